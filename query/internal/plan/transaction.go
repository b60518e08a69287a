package plan

// Savepoint sets a savepoint, whose Name is in lower case, or does one of two things with it.
type Savepoint struct {
	Name              string
	Release, Rollback bool
}

// Lock locks tables until the transaction ends.
type Lock struct {
	Tables []string
	NoWait bool
}

func (*Savepoint) statement() {}
func (*Lock) statement()      {}
