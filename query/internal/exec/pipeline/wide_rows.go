package pipeline

import (
	"github.com/cairn/cairn/column"
)

// A slicer passes on batches of wide rows in slices. It serves one worker.
type slicer struct {
	mostBytes int
	// repeats says that rows may share their strings, so that a copy can be larger than its source.
	repeats   bool
	compactor column.Compactor
	slice     column.Batch
}

func (x *Execution) newSlicer() slicer {
	return slicer{mostBytes: x.Memory.BatchBytes()}
}

// Slicing returns a stage that cuts batches of wide rows, for an operator that makes rows wider or repeats them.
func (x *Execution) Slicing(next Push) Push {
	s := x.newSlicer()
	s.repeats = true
	return func(b *column.Batch) error { return s.push(b, next) }
}

func (s *slicer) push(b *column.Batch, next Push) error {
	bytes := 0
	for _, v := range b.Columns {
		if s.repeats || v.Footprint()*len(b.Columns) > s.mostBytes { // far quicker to tell, and seldom so
			bytes += v.VariableBytes()
		}
	}
	if bytes <= s.mostBytes {
		return next(b)
	}
	rows := max(b.Len/(bytes/s.mostBytes+1), 1)
	b = s.compactor.Compact(b)
	for start := 0; start < b.Len; start += rows {
		s.slice.Slice(b, start, min(start+rows, b.Len))
		if err := next(&s.slice); err != nil {
			return err
		}
	}
	return nil
}
