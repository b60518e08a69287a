package pipeline

import (
	"github.com/cairn/cairn/column"
)

// Each stage has buffers of the size of its batches, which no account sees. So a batch may take only
// a small share of the memory limit.
const (
	batchesPerLimit = 256
	minBatchBytes   = 1 << 20
)

// A slicer passes on batches of wide rows in slices. It serves one worker.
type slicer struct {
	mostBytes int
	compactor column.Compactor
	slice     column.Batch
}

func (x *Execution) newSlicer() slicer {
	return slicer{mostBytes: int(max(x.Memory.Limit()/batchesPerLimit, minBatchBytes))}
}

func (s *slicer) push(b *column.Batch, next Push) error {
	bytes := 0
	for _, v := range b.Columns {
		if v.Footprint()*len(b.Columns) > s.mostBytes { // far quicker to tell, and seldom so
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
