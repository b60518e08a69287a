package sort

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
)

// A worstRow is the last of the rows that one worker has kept. The cutoffs let through all rows that tie with it on
// their keys. It compares the other keys too, so that those rows are not copied and sorted only to be dropped.
type worstRow struct {
	x  *pipeline.Execution
	by []Column
	// values has the row's keys, and bounds the matchers for as many of them as ties have called for.
	values []column.Value
	bounds []keyBounds

	key          column.Batch
	tied, before bitmap.Mask
}

type keyBounds struct{ before, notAfter column.Matcher }

// set takes a row of a batch.
func (w *worstRow) set(b *column.Batch, row int) {
	w.values, w.bounds = w.values[:0], w.bounds[:0]
	for _, key := range w.by {
		w.values = append(w.values, b.Columns[key.Position].Value(row))
	}
}

// keepBetter clears in b.Live the rows that do not sort before the worst. One that ties on all keys has come later.
func (w *worstRow) keepBetter(b *column.Batch) error {
	// Fewer rows cost less to sort than the matchers do to make.
	const fewestRows = column.BatchRows / 16
	if w.values == nil || b.Rows() < fewestRows {
		return nil
	}
	w.tied = b.LiveCopy(w.tied)
	clear(b.Live)
	for i := 0; i < len(w.by) && w.tied.Any(); i++ {
		w.key.Project(b, []int{w.by[i].Position})
		bounds, err := w.boundsOf(i, w.key.Columns[0].Type)
		if err != nil {
			return err
		}
		w.before = append(w.before[:0], w.tied...)
		if err := bounds.before.Match(&w.key, w.before); err != nil {
			return err
		}
		b.Live.Or(w.before)
		w.tied.AndNot(w.before)
		if err := bounds.notAfter.Match(&w.key, w.tied); err != nil {
			return err
		}
	}
	return nil
}

func (w *worstRow) boundsOf(key int, t column.Type) (bounds keyBounds, err error) {
	if key < len(w.bounds) {
		return w.bounds[key], nil
	}
	if bounds.before, err = compileBound(w.x, w.by[key], t, w.values[key], true); err == nil {
		bounds.notAfter, err = compileBound(w.x, w.by[key], t, w.values[key], false)
	}
	w.bounds = append(w.bounds, bounds)
	return bounds, err
}
