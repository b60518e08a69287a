package plan

import "github.com/cairn/cairn/column"

type (
	// Prepare keeps the statement that it was bound from under a name, in lower case.
	Prepare struct{ Name string }
	// Execute runs a prepared statement, or explains it.
	Execute struct {
		Name string
		Args []column.Value
		// ArgNames has a name for each of Args, or is nil if they go by position.
		ArgNames         []string
		Explain, Analyze bool
	}
	// Deallocate forgets a prepared statement, or all of them if Name is empty.
	Deallocate struct{ Name string }
	// SetVariable gives a value to a variable, whose name is in lower case. With Reset it removes the variable.
	SetVariable struct {
		Name  string
		Value column.Value
		Reset bool
	}
)

func (*Prepare) statement()     {}
func (*Execute) statement()     {}
func (*Deallocate) statement()  {}
func (*SetVariable) statement() {}
