package parquet

import (
	"bytes"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

var errLevels = damaged("the levels of a column's values contradict each other")

// A leafReader reads the chunks of one leaf, some rows at a time.
type leafReader struct {
	*leaf
	*workspace
	// nested says that the leaf is in a list or struct, which is built from the levels below.
	nested bool
	// definitions and repetitions are those of the entries that were read last.
	definitions, repetitions []uint8

	pager   pager
	decoder valueDecoder
	page    page
	// unread counts the chunk's entries in the pages to come.
	unread     int64
	mostValues int

	// entries has the dictionary page, if any; strings are delivered as codes in dictionary.
	entries, numbers *column.Vector
	dictionary       column.Dictionary

	out, part *column.Vector
	parts     []*column.Vector
	positions []uint32
	nulls     bitmap.Mask
}

func newLeafReader(l *leaf, w *workspace, nested bool) *leafReader {
	r := &leafReader{leaf: l, workspace: w, nested: nested, pager: pager{workspace: w}, decoder: valueDecoder{leaf: l, arena: w.arena}}
	for _, v := range []**column.Vector{&r.page.plain, &r.numbers, &r.out, &r.part} {
		*v = column.NewVectorIn(w.arena)
	}
	return r
}

func (r *leafReader) start(group *rowGroup) {
	meta := &group.Chunks[r.index].Meta
	r.pager.start(meta)
	r.unread, r.entries, r.dictionary = meta.Values, nil, nil
	r.page.entries, r.page.nextEntry = 0, 0
}

func (r *leafReader) exhausted() bool { return r.page.left() == 0 && r.unread == 0 }

// measure returns how many of the page's next entries belong to the row in progress and at most
// `rows` more, and how many rows they begin.
func (r *leafReader) measure(rows int64) (entries int, begun int64) {
	p := &r.page
	if r.repetition == 0 {
		begun = min(rows, int64(p.left()))
		return int(begun), begun
	}
	for i, level := range p.repetitions[p.nextEntry:] {
		if level == 0 {
			if begun == rows {
				return i, begun
			}
			begun++
		}
	}
	return p.left(), begun
}

// wantsPage reports whether the next page is needed: for more rows, or to see if the last goes on.
func (r *leafReader) wantsPage(rows int64) bool {
	return r.page.left() == 0 && (rows > 0 || r.repetition > 0 && r.unread > 0)
}

// skip passes over rows, of which more follow.
func (r *leafReader) skip(rows int64) (err error) {
	for rows > 0 || r.wantsPage(rows) {
		if r.wantsPage(rows) {
			if rows, err = r.loadPage(rows); err != nil {
				return err
			}
		}
		entries, begun := r.measure(rows)
		r.consume(entries)
		rows -= begun
	}
	return nil
}

// consume moves past entries of the page, and returns the range of their values.
func (r *leafReader) consume(entries int) (from, to int) {
	p, values := &r.page, entries
	if !p.full {
		values = bytes.Count(p.definitions[p.nextEntry:][:entries], []byte{r.definition})
	}
	p.nextEntry, p.nextValue = p.nextEntry+entries, p.nextValue+values
	return p.nextValue - values, p.nextValue
}

// read returns the leaf's part of the next rows. It is a view of the page if they lie in one.
func (r *leafReader) read(rows int64) (*column.Vector, error) {
	r.definitions, r.repetitions, r.parts = r.definitions[:0], r.repetitions[:0], r.parts[:0]
	for {
		if r.wantsPage(rows) {
			if _, err := r.loadPage(0); err != nil {
				return nil, err
			}
		}
		entries, begun := r.measure(rows)
		r.take(entries)
		rows -= begun
		if r.wantsPage(rows) {
			r.parts = append(r.parts, r.part.Clone(r.partArena))
			continue
		}
		if len(r.parts) == 0 {
			return r.part, nil
		}
		r.out.Concat(r.typ, append(r.parts, r.part))
		r.partArena.Free()
		return r.out, nil
	}
}

// take makes r.part the values and NULLs of the page's next entries.
func (r *leafReader) take(entries int) {
	p, first := &r.page, r.page.nextEntry
	if r.nested {
		r.definitions = append(r.definitions, p.definitions[first:][:entries]...)
		r.repetitions = append(r.repetitions, p.repetitions[first:][:entries]...)
	}
	switch from, to := r.consume(entries); {
	case to-from < entries || entries == 0:
		r.takeSparse(p.definitions[first:][:entries], from, to)
	case p.indexed:
		r.lookUp(p.indexes[from:to])
	default:
		r.part.Slice(p.plain, from, to)
	}
}

// takeSparse spreads the page's values from `from` up to `to` among NULLs.
func (r *leafReader) takeSparse(definitions []uint8, from, to int) {
	r.positions, r.nulls = sized(r.arena, r.positions, len(definitions)), r.nulls.Cleared(len(definitions))
	positions, nulls, rows, next := r.positions, r.nulls, 0, from
	for _, level := range definitions {
		if level < r.slot {
			continue
		}
		positions[rows] = uint32(min(next, to-1)) // a NULL borrows a neighbour's value
		if level == r.definition {
			next++
		} else {
			nulls.Set(rows)
		}
		rows++
	}
	switch positions = positions[:rows]; {
	case from == to:
		r.part.Reset(r.typ, rows)
		clear(column.Values[uint8](r.part))
	case r.page.indexed:
		for i, position := range positions {
			positions[i] = r.page.indexes[position]
		}
		r.lookUp(positions)
	default:
		column.Gather(r.part, r.page.plain, positions)
	}
	if rows > to-from {
		r.part.Nulls = nulls[:bitmap.Words(rows)]
	}
}

// lookUp makes r.part the dictionary's entries at indexes.
func (r *leafReader) lookUp(indexes []uint32) {
	if r.dictionary == nil {
		column.Gather(r.part, r.entries, indexes)
		return
	}
	spread := uint64(r.entries.Len - 1)
	switch lane := column.LaneFor(spread); lane {
	case column.Lane8:
		r.part.ResetNarrow(r.typ, len(indexes), lane, 0, spread)
		simd.Convert(column.Values[uint8](r.part), indexes, 0)
	case column.Lane16:
		r.part.ResetNarrow(r.typ, len(indexes), lane, 0, spread)
		simd.Convert(column.Values[uint16](r.part), indexes, 0)
	default:
		column.WrapNarrow(r.part, r.typ, indexes, 0, spread)
	}
	r.part.SetDictionary(r.typ, r.dictionary)
}
