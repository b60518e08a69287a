package parquet

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

// A reader decodes the columns of the filters first, and the others only for batches in which some row passes. So
// a page without such a row is never fetched.
type reader struct {
	scan    *scan
	sieve   *column.Sieve
	columns []*columnReader
	batch   column.Batch
	// batchStart is the batch's first row in its row group.
	batchStart int64

	morsel
	begun bool
	// group is nil until its first batch is asked for. candidates are its rows that may pass the filters.
	candidates []rowRange
	group      *rowGroup
	batchRows  int64 // fewer than usual if the group's rows are wide
	// wanted has the morsel's candidates that are still to come.
	wanted []rowRange
}

// A rowRange is the rows of a row group from start up to end.
type rowRange struct{ start, end int64 }

// A columnReader reads one column of the table. Its leaves stand at a row of the row group.
type columnReader struct {
	*assembler
	leaves []*leafReader
	row    int64
}

func (r *reader) NextMorsel() (int, bool, error) {
	number := int(r.scan.claimed.Add(1) - 1)
	if number >= len(r.scan.morsels) {
		return 0, false, nil
	}
	if r.scan.morsels[number].index != r.index {
		r.group = nil
	}
	r.morsel, r.begun = r.scan.morsels[number], false
	return number, true, nil
}

func (r *reader) Next() (*column.Batch, error) {
	for {
		if err := r.scan.ctx.Err(); err != nil {
			return nil, err
		}
		if more, err := r.advance(); err != nil || !more {
			return nil, r.locate(err)
		}
		passed, err := r.sieve.Test(&r.batch, r.decode)
		if passed {
			err = r.decode(r.sieve.Wanted)
		}
		if err != nil {
			return nil, err
		}
		if passed {
			return r.sieve.Result(&r.batch), nil
		}
	}
}

// locate names the row group in an error.
func (r *reader) locate(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, row group %d: %w", r.scan.stored.Name, r.index, err)
}

// advance chooses the rows of the next batch, unless the morsel has ended.
func (r *reader) advance() (more bool, err error) {
	defer resource.Recover(&err)
	if r.group == nil {
		if err := r.startGroup(); err != nil {
			return false, err
		}
	}
	if !r.begun {
		r.begun, r.wanted = true, intersect(r.candidates, []rowRange{r.rowRange})
	}
	if len(r.wanted) == 0 {
		return false, nil
	}
	next := &r.wanted[0]
	r.batchStart, r.batch.Len = next.start, int(min(next.end-next.start, r.batchRows))
	next.start += int64(r.batch.Len)
	if next.start == next.end {
		r.wanted = r.wanted[1:]
	}
	return true, nil
}

// decode fills in some columns of the batch, unless that has been done.
func (r *reader) decode(positions []int) (err error) {
	for _, i := range positions {
		if c := r.columns[i]; c.row <= r.batchStart {
			if r.batch.Columns[i], err = c.readRows(r.batchStart, r.batch.Len, r.group.Rows); err != nil {
				return r.locate(err)
			}
		}
	}
	return r.locate(r.scan.request.Memory.Err())
}

// readRows skips to a row, and reads some from there on.
func (c *columnReader) readRows(start int64, rows int, groupRows int64) (v *column.Vector, err error) {
	defer resource.Recover(&err)
	for i := 0; i < len(c.leaves) && start > c.row; i++ {
		if err := c.leaves[i].skip(start - c.row); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.leaves[i].label(), err)
		}
	}
	c.row = start + int64(rows)
	v, err = c.read(rows)
	if err == nil && (v.Len != rows || c.row == groupRows && !c.first.exhausted()) {
		err = errLevels
	}
	if err != nil {
		return nil, fmt.Errorf("column %s: %w", textform.QuoteName(c.name), err)
	}
	return v, nil
}

func (r *reader) startGroup() (err error) {
	r.group = &r.scan.footer.RowGroups[r.index]
	var rowBytes int64
	for _, c := range r.columns {
		c.row = 0
		for _, l := range c.leaves {
			l.start(r.group)
			rowBytes += r.group.Chunks[l.index].Meta.Bytes / max(r.group.Rows, 1)
		}
	}
	r.batchRows = int64(column.RowsWithin(r.scan.request.Memory.BatchBytes(), rowBytes))
	r.candidates, err = r.scan.candidates(r.group)
	if r.start == 0 { // a shared group counts once
		r.scan.request.Counters.Count(len(r.candidates) == 0)
	}
	return err
}
