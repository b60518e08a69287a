package catalog

import (
	"slices"

	"github.com/cairn/cairn/column"
)

// Check is a CHECK constraint: a row is refused if Text, a SQL expression over its columns, is false.
type Check struct {
	Name, Text string
	Uses       []Reference
}

// A ForeignKey requires that the values of Columns, unless one is NULL, are a key of a row of the table Parent.
type ForeignKey struct {
	Name    string
	Columns []int
	Parent  string
	// Referenced names the parent's column for each of Columns. Together they are one of its keys.
	Referenced []string
	OnDelete   Action
}

// An Action is what becomes of a row when its parent is deleted. Its number is stored.
type Action uint8

// The actions. With the first two, the statement fails if it leaves such a row.
const (
	NoAction Action = iota
	Restrict
	Cascade
	SetNull
)

func (a Action) String() string {
	return [...]string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL"}[a]
}

// Orphans are the rows of a table whose parents a statement has deleted, under a key with ON DELETE SET NULL.
type Orphans struct {
	Table Table
	Key   *ForeignKey
	// RowIDs has lists of at most 65,536.
	RowIDs [][]int64
}

// An ExpressionIndex is an index on expressions, or on only the rows for which Where is true.
// A unique one is a key over hidden columns. Any other stores nothing.
type ExpressionIndex struct {
	Name, Comment string
	Unique        bool
	// Keys has the SQL of each expression as a name, and its type.
	Keys  column.Schema
	Where string
	Uses  []Reference
}

// Expanded returns the table as it is stored. After the declared columns and keys come, for each unique
// ExpressionIndex, a hidden column for each expression and a key over those. They are NULL where Where is not true.
func (d *TableDef) Expanded() *TableDef {
	if columns, _ := d.Hidden(); columns == 0 {
		return d
	}
	full := *d
	full.Columns, full.Keys = slices.Clone(d.Columns), slices.Clone(d.Keys)
	for _, index := range d.ExpressionIndexes {
		if !index.Unique {
			continue
		}
		var key KeyDef
		for _, field := range index.Keys {
			key.Columns = append(key.Columns, len(full.Columns))
			full.Columns = append(full.Columns, ColumnDef{Name: field.Name, Type: field.Type})
		}
		full.Keys = append(full.Keys, key)
	}
	return &full
}

// Hidden counts what Expanded adds.
func (d *TableDef) Hidden() (columns, keys int) {
	for _, index := range d.ExpressionIndexes {
		if index.Unique {
			columns, keys = columns+len(index.Keys), keys+1
		}
	}
	return columns, keys
}

// HasExpressions reports whether writing a row needs expressions to be computed over all of it.
func (d *TableDef) HasExpressions() bool {
	hidden, _ := d.Hidden()
	return hidden > 0 || len(d.Checks) > 0 || slices.ContainsFunc(d.Columns, func(c ColumnDef) bool { return c.Generated != "" })
}

// Writable returns the names and types of the columns that are not generated.
func (d *TableDef) Writable() (schema column.Schema) {
	for _, c := range d.Columns {
		if c.Generated == "" {
			schema = append(schema, column.Field{Name: c.Name, Type: c.Type})
		}
	}
	return schema
}

// Uses lists the definitions that the table's expressions need.
func (d *TableDef) Uses() (uses []Reference) {
	for i := range d.Columns {
		uses = append(uses, d.Columns[i].Uses...)
	}
	for _, check := range d.Checks {
		uses = append(uses, check.Uses...)
	}
	for _, index := range d.ExpressionIndexes {
		uses = append(uses, index.Uses...)
	}
	return append(uses, d.TTL.Uses...)
}

// Clone returns a copy in whose lists the caller may add, remove and replace elements.
func (d *TableDef) Clone() *TableDef {
	c := *d
	c.Columns, c.Keys, c.Indexes, c.OrderBy = slices.Clone(d.Columns), slices.Clone(d.Keys), slices.Clone(d.Indexes), slices.Clone(d.OrderBy)
	c.Checks, c.ForeignKeys, c.ExpressionIndexes = slices.Clone(d.Checks), slices.Clone(d.ForeignKeys), slices.Clone(d.ExpressionIndexes)
	return &c
}
