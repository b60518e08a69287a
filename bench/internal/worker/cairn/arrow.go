package main

import "github.com/apache/arrow-go/v18/arrow/array"

// An arrowCursor takes each value out of Arrow records, as the other interfaces do out of their rows.
type arrowCursor struct {
	array.RecordReader
	row, rows int
}

func (c *arrowCursor) Next() bool {
	for c.row++; c.row >= c.rows; c.row, c.rows = 0, int(c.RecordBatch().NumRows()) {
		if !c.RecordReader.Next() {
			return false
		}
	}
	return true
}

func (c *arrowCursor) Scan(targets ...any) error {
	for i, values := range c.RecordBatch().Columns() {
		*targets[i].(*any) = values.GetOneForMarshal(c.row)
	}
	return nil
}
