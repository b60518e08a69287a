// Package catalog is the contract between queries and storage: tables, their definitions and the changes to them.
// Package txn implements it, and package query sees nothing else of storage.
package catalog

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
)

// A Catalog is the tables and views that one transaction sees. Names match in any letter case.
type Catalog interface {
	Table(name string) (Table, bool)
	View(name string) (*ViewDef, bool)
	// Names lists the tables and views, sorted.
	Names() []string
	// Materialized lists the materialized views.
	Materialized() []*ViewDef
	// Definition finds anything else that has a name, and Definitions lists all of those, by kind and then by name.
	Definition(kind Object, name string) (*Definition, bool)
	Definitions() []*Definition
	Sequence(name string) (Sequence, bool)
	// SchemaVersion is equal for two catalogs of a database only if their definitions are.
	SchemaVersion() uint64
	// Apply changes the definitions, as part of the transaction.
	Apply(ctx context.Context, change Change) error
	// Cascade follows the deletes of a statement. It carries out ON DELETE CASCADE, and returns the rows that
	// ON DELETE SET NULL is to change. The caller changes them and calls again, until there are none.
	Cascade(ctx context.Context) (*Orphans, error)
}

// A Table is a source that can be written to.
//
// It shows the rows as they were when the current statement began, whatever that statement writes,
// and even after the statement has dropped or replaced it. Keys and foreign keys are checked when the
// statement ends, with its deletes done first. A scan whose filters fix a whole key may find the rows by index.
// Its EstimateRows is exact. All methods are safe for concurrent use.
type Table interface {
	column.Source
	Def() *TableDef
	// Append returns a sink for rows of all columns of Def().Expanded(). It enforces NOT NULL.
	Append(ctx context.Context) (column.Sink, error)
	// Delete removes rows by their RowID, and returns how many had not been removed before.
	Delete(ctx context.Context, rowIDs []int64) (int, error)
	// DeleteCovered removes, without reading them, the stretches of rows that statistics show to pass
	// all the filters. It returns the other rows, and how many it removed.
	DeleteCovered(filters []column.Filter) (rest column.Source, removed int64, err error)
	// Revise starts a bulk update of some columns, which are Revisable.
	Revise(columns []int) Reviser
	// CompareRows orders two row ids as a scan would.
	CompareRows(a, b int64) int
	// Fetch returns some columns of at most 65,536 rows, in the order of their ids.
	Fetch(ctx context.Context, rowIDs []int64, columns []int) (*column.Batch, error)
	// Lookup sets rowIDs[i] to the row whose Def().Expanded().Keys[key] equals row i of values, or to -1.
	// It takes up to 65,536 rows.
	Lookup(ctx context.Context, key int, values *column.Batch, rowIDs []int64) error
	// Parts lists the parts in order, and Only returns the rows of some of them.
	Parts() []Part
	// ColumnID is never that of another column, even one that takes this one's name or place.
	ColumnID(index int) uint64
	Only(parts []Part) column.Source
	// NextIdentity reserves n consecutive numbers for an identity column and returns the first.
	NextIdentity(index, n int) (int64, error)
	// CheckError returns the error for a row that fails Def().Checks[check], which reads some columns with these values.
	CheckError(check int, columns []int, values []column.Value) error
}

// RowID stands for a column index in a column.ScanRequest, and yields a BIGINT that identifies the row within a Table
// for as long as the statement runs.
const RowID = -1

// RowGroupRows is the most rows that are stored together.
const RowGroupRows = 1 << 16

// RowGroupOf returns a number that is the same for the ids of rows that are stored together.
func RowGroupOf(rowID int64) int64 { return rowID >> 16 }

// A Reviser gives rows new values in some columns, and leaves them in their places. It is safe for concurrent use.
type Reviser interface {
	// Foresee names one row of each row group whose rows are yet to be written. It follows all concurrent calls.
	Foresee(rowIDs []int64)
	// Wants reports whether so many live rows of one row group are worth rewriting its columns for.
	Wants(rowIDs []int64) bool
	// Write takes the values for such rows, each named once, and enforces NOT NULL. It may decline them, as it does the
	// second time for a row group. The caller then deletes and appends those rows.
	Write(ctx context.Context, rowIDs []int64, values column.Chunk) (written bool, err error)
	// Finish follows the last Write.
	Finish() error
}

// A Sizer is a Table that can tell what rows would cost to store.
type Sizer interface {
	// StoredSize returns the bytes of one row group of those rows, of all columns. It stores nothing.
	StoredSize(rows column.Chunk) (int, error)
}

// TableDef defines a table. Columns are referred to by position. It is never changed in place.
type TableDef struct {
	Name    string
	Columns []ColumnDef
	// Keys has the primary key, if there is one, first.
	Keys    []KeyDef
	Indexes []IndexDef
	// OrderBy is the order in which loads and merges store rows.
	OrderBy []SortColumn
	// Temporary tables belong to one connection and do not outlast it.
	Temporary bool

	Checks            []Check
	ForeignKeys       []ForeignKey
	ExpressionIndexes []ExpressionIndex
	TTL               TTL
	Comment           string
}

// ColumnDef defines a column.
type ColumnDef struct {
	Name    string
	Type    column.Type
	NotNull bool
	// Default is the text of a SQL expression, or empty.
	Default  string
	Identity bool
	// IdentityStart, if above zero, is the first number of an identity column that is being created. It is not stored.
	IdentityStart int64
	// Always marks an identity column that takes no value from the user.
	Always bool
	// Dictionary names a shared dictionary, and Encoding forces an encoding. Either may be empty.
	Dictionary, Encoding string
	// Generated, unless empty, is the SQL that computes the column from others. A Virtual one is stored as NULL.
	Generated string
	Virtual   bool
	// Uses is what Default or Generated needs.
	Uses    []Reference
	Comment string
}

// KeyDef is a PRIMARY KEY or UNIQUE constraint. Name is set if CREATE UNIQUE INDEX made it.
type KeyDef struct {
	Name    string
	Columns []int
	Primary bool
	// Constraint is the name after CONSTRAINT, if there was one.
	Constraint string
	Comment    string
}

// An IndexKind is a kind of skipping index. Its number is stored.
type IndexKind uint8

// IndexBloom keeps a Bloom filter of each row group.
const IndexBloom IndexKind = 0

// IndexDef is a skipping index on each of some columns.
type IndexDef struct {
	Name    string
	Kind    IndexKind
	Columns []int
	Comment string
}

// SortColumn is one part of a table's order.
type SortColumn struct {
	Column     int
	Descending bool
}

// Schema returns the names and types of the columns.
func (d *TableDef) Schema() column.Schema {
	schema := make(column.Schema, len(d.Columns))
	for i, c := range d.Columns {
		schema[i] = column.Field{Name: c.Name, Type: c.Type}
	}
	return schema
}

// Revisable reports whether a column can change with no look at the rest of its row, or at other rows.
func (d *TableDef) Revisable(index int) bool {
	return !d.HasExpressions() && !slices.ContainsFunc(d.ForeignKeys, func(key ForeignKey) bool { return slices.Contains(key.Columns, index) }) &&
		!slices.ContainsFunc(d.Keys, func(key KeyDef) bool { return slices.Contains(key.Columns, index) }) &&
		!slices.ContainsFunc(d.OrderBy, func(order SortColumn) bool { return order.Column == index })
}

// ViewDef defines a view by the text of its query. Columns, if any, rename the query's.
type ViewDef struct {
	Name      string
	Columns   []string
	Query     string
	Temporary bool
	Comment   string
	// ColumnComments goes by the names of the columns, in lower case.
	ColumnComments map[string]string
	Materialized   *Materialized // nil for a plain view
}
