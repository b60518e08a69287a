package txn

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A sink makes a part of each chunk, and hands them all to the statement when it finishes.
type sink struct {
	*handle

	mu    sync.Mutex
	parts []*part // by chunk number; nil for an empty chunk
	load  *load   // nil until a chunk is too large for the tail
}

func (s *sink) ChunkRows() int { return s.tx.db.limits.groupRows }

// Write keeps a statement's only, small chunk as a tail, and encodes any other as a row group.
func (s *sink) Write(ctx context.Context, number int, rows column.Chunk) error {
	db, count := s.tx.db, rows.Rows()
	if err := ctx.Err(); err != nil || count == 0 {
		return err
	}
	if count > db.limits.groupRows {
		return fmt.Errorf("a chunk has %d rows, and a row group holds %d", count, db.limits.groupRows)
	}
	if slices.ContainsFunc(rows, isEmpty) {
		rows = slices.DeleteFunc(slices.Clone(rows), isEmpty)
	}
	if err := s.table.schema.admit(rows, nil); err != nil {
		return err
	}
	var p *part
	if number == 0 && count < db.limits.smallRows && rawBytes(rows) <= db.limits.smallBytes {
		p = newTail(db.store.NewID(), s.table.schema.layout, rows)
	} else {
		l, err := s.startLoad(ctx)
		if err != nil {
			return err
		}
		if p, err = l.add(s.table, rows, true); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.parts) <= number {
		s.parts = append(s.parts, nil)
	}
	s.parts[number] = p
	return nil
}

func isEmpty(b *column.Batch) bool { return b.Len == 0 }

func (s *sink) startLoad(ctx context.Context) (*load, error) {
	tx := s.tx
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.writable(); err != nil {
		return nil, err
	}
	if s.load == nil {
		s.load = tx.newLoad(ctx, s.workspace.space.temporary)
	}
	return s.load, nil
}

// newLoad returns one that the transaction frees, unless its commit adopts it. The caller holds mu.
func (tx *Tx) newLoad(ctx context.Context, temporary bool) *load {
	l := tx.db.newLoad(temporary)
	l.threads = resource.Threads(ctx)
	tx.made.loads = append(tx.made.loads, l)
	return l
}

func (s *sink) Finish(context.Context) error {
	if s.load != nil {
		if err := s.load.finish(); err != nil {
			return err
		}
	}
	s.tx.mu.Lock()
	defer s.tx.mu.Unlock()
	writes, err := s.tx.writesTo(s.handle)
	if err != nil {
		return err
	}
	writes.parts = append(writes.parts, slices.DeleteFunc(s.parts, func(p *part) bool { return p == nil })...)
	s.parts, s.load = nil, nil
	return nil
}

func (s *sink) Abort() {
	if s.load != nil {
		s.load.abandon()
	}
}

// admit enforces NOT NULL, and moves identity columns past the numbers that the rows have.
// They have some columns or, if that list is nil, all.
func (s *schema) admit(rows column.Chunk, columns []int) error {
	for _, b := range rows {
		for i, v := range b.Columns {
			if columns != nil {
				i = columns[i]
			}
			if s.def.Columns[i].NotNull && v.Nulls.Any() {
				return notNullError(s.def, i)
			}
			if counter := s.columns[i].identity; counter != nil {
				if stats := vectorStats(v); !stats.Max.IsNull() {
					if greatest, fits := stats.Max.Wide().Int64(); fits {
						counter.pass(greatest)
					}
				}
			}
		}
	}
	return nil
}
