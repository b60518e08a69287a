package ast

// Prepare is PREPARE Name AS Statement. The parameters are those of Statement, and get their values from an Execute.
type Prepare struct {
	Pos
	Name      Ident
	Statement Statement
	// Start and End are the offsets of Statement in the text.
	Start, End int
	NumParams  int
	ParamNames []string
}

// Execute is EXECUTE Name(Args), or EXECUTE Name(Named).
type Execute struct {
	Pos
	Name  Ident
	Args  []Expr
	Named []Option
}

// Deallocate is DEALLOCATE Name, or DEALLOCATE ALL if Name is absent.
type Deallocate struct {
	Pos
	Name Ident
}

// SetVariable is SET VARIABLE Name = Value, or RESET VARIABLE Name if Value is nil.
type SetVariable struct {
	Pos
	Name  Ident
	Value Expr
}

// Analyze is ANALYZE [Table [(Columns)]].
type Analyze struct {
	Pos
	Table   ObjectName
	Columns []Ident
}

func (*Prepare) statement()     {}
func (*Execute) statement()     {}
func (*Deallocate) statement()  {}
func (*SetVariable) statement() {}
func (*Analyze) statement()     {}
