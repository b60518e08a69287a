package format

import (
	"context"

	"github.com/cairn/cairn/column"
)

// A Describer tells about files of one format, as a table.
type Describer func(ctx context.Context, in *Input) (*Report, error)

// A Report is a small table, made row by row.
type Report struct {
	schema column.Schema
	batch  *column.Batch
}

// A Cell is a value of a Report, with the name of its column.
type Cell struct {
	Name  string
	Value column.Value
}

// NewReport returns a table with no rows, whose columns have the names and types of a row.
func NewReport(model []Cell) *Report {
	r := &Report{batch: column.NewBatch(len(model))}
	for i, cell := range model {
		r.schema = append(r.schema, column.Field{Name: cell.Name, Type: cell.Value.Type})
		r.batch.Columns[i].Reset(cell.Value.Type, 0)
	}
	return r
}

// Add appends a row.
func (r *Report) Add(row []Cell) {
	r.batch.Len++
	for i, v := range r.batch.Columns {
		v.Resize(r.batch.Len)
		v.SetValue(r.batch.Len-1, row[i].Value)
	}
}

// Source returns the rows so far.
func (r *Report) Source() column.Source {
	return column.NewMemorySource(r.schema, column.Chunk{r.batch})
}

// Text returns a VARCHAR cell.
func Text(name, text string) Cell { return Cell{name, column.NewText(column.Varchar, text)} }

// Number returns a BIGINT cell.
func Number[T int | int32 | int64](name string, n T) Cell {
	return Cell{name, column.NewInt(column.BigInt, int64(n))}
}

// Flag returns a BOOLEAN cell.
func Flag(name string, set bool) Cell { return Cell{name, column.NewBool(set)} }

// If returns the cell, but NULL unless it is known.
func (c Cell) If(known bool) Cell {
	if !known {
		c.Value = column.NullOf(c.Value.Type)
	}
	return c
}
