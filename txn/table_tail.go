package txn

import (
	"slices"
	"sort"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// A tail is a list of immutable batches, so that readers need no lock and a statement is undone by
// forgetting it. A small batch absorbs those after it once they are half its size, which keeps the
// list short and copies each row about ten times.
type tailBatch struct {
	column.Batch
	start int // the position of its first row

	stats   lazyMap[zoneMap]
	indexes lazyMap[keyindex.Index]
}

// newTail returns an extensible part with a copy of some rows.
func newTail(id uint64, l *layout, rows column.Chunk) *part {
	p := &part{id: id, layout: l}
	for len(rows) > 0 {
		n, length := 1, rows[0].Len
		for ; n < len(rows) && length+rows[n].Len <= column.BatchRows; n++ {
			length += rows[n].Len
		}
		p.push(joinBatches(rows[:n]))
		rows = rows[n:]
	}
	return p
}

// newPooledTail returns a part with a copy of some rows, in the forms that they have.
func newPooledTail(id uint64, l *layout, rows column.Chunk, memory *resource.Account) *part {
	p := &part{id: id, layout: l, arena: resource.NewArena(memory)}
	for _, b := range rows {
		p.push(*b.Clone(p.arena))
	}
	return p
}

func (p *part) push(b column.Batch) {
	p.batches = append(p.batches, &tailBatch{Batch: b, start: p.rows})
	p.rows += b.Len
	for _, v := range b.Columns {
		p.bytes += v.Footprint()
	}
}

// followedBy returns p with the rows of another tail after its own.
func (p *part) followedBy(next *part) *part {
	joined := &part{id: p.id, order: p.order, rows: p.rows, bytes: p.bytes + next.bytes, layout: p.layout}
	joined.batches = append(make([]*tailBatch, 0, len(p.batches)+len(next.batches)), p.batches...)
	for _, b := range next.batches {
		keep, length := len(joined.batches), b.Len
		for ; keep > 0; keep-- {
			before := joined.batches[keep-1].Len
			if before >= 2*length || before+length > column.BatchRows {
				break
			}
			length += before
		}
		joined.rows += b.Len
		last := &tailBatch{Batch: b.Batch, start: joined.rows - length}
		if keep < len(joined.batches) {
			last.Batch = joinBatches(append(chunkOf(joined.batches[keep:]), &b.Batch))
			clear(joined.batches[keep:])
		}
		joined.batches = append(joined.batches[:keep], last)
	}
	return joined
}

func chunkOf(batches []*tailBatch) column.Chunk {
	chunk := make(column.Chunk, len(batches), len(batches)+1)
	for i, b := range batches {
		chunk[i] = &b.Batch
	}
	return chunk
}

// batchAt returns the batch that has a position.
func (p *part) batchAt(position int) *tailBatch {
	return p.batches[sort.Search(len(p.batches), func(i int) bool { return p.batches[i].start > position })-1]
}

// joinBatches copies rows into one batch on the Go heap that refers to no dictionary.
func joinBatches(rows column.Chunk) column.Batch {
	joined := column.Batch{Len: rows.Rows()}
	joined.SetWidth(len(rows[0].Columns))
	parts := make([]*column.Vector, len(rows))
	for i, v := range joined.Columns {
		for j, b := range rows {
			parts[j] = b.Columns[i]
		}
		if !slices.ContainsFunc(parts, func(part *column.Vector) bool { return part.Form == column.Coded }) {
			v.Concat(parts[0].Type, parts)
			continue
		}
		v.Reset(parts[0].Type, 0)
		for _, part := range parts {
			v.Append(part)
		}
	}
	return joined
}

// rawBytes estimates the size of rows as flat vectors.
func rawBytes(rows column.Chunk) (bytes int) {
	var scratch column.Vector
	for _, b := range rows {
		for _, v := range b.Columns {
			bytes += 8 * v.Len
			if v.Type.IsNested() {
				bytes += v.Footprint()
			} else if v.Type.Class() == column.ClassBytes {
				for _, span := range column.Values[column.Span](v.Flatten(&scratch)) {
					bytes += span.Len()
				}
			}
		}
	}
	return bytes
}
