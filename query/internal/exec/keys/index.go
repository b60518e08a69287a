package keys

import (
	"context"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// An Index finds the rows of a join's build side that have a key. It first finds the key's id:
// the rank of its bit in an exact Set if there is one, or else its group in a Table, less one.
type Index struct {
	memory *resource.Account

	set   *Set
	ranks []uint32 // the members before each word of the set; nil if it is full
	table *Table

	// The rows with id i are rows[starts[i]:starts[i+1]]. If keys are unique there are
	// no starts; if ids are also the rows' own numbers there are no rows either.
	starts, rows []uint32
	keys         int
	unique       bool
}

// IndexInput is what an index is built from.
type IndexInput struct {
	// Numbers are Narrow vectors of Rows rows, of which there is at least one. With no numbers, all
	// rows have the same key.
	Numbers []*column.Vector
	Rows    int
	// Valid has the rows that can match, or is nil for all.
	Valid bitmap.Mask
	// Set, which may be nil, is that of the only number, if none of the valid rows is NULL.
	Set *Set
	// KeysOnly says that Find will not be asked for ids.
	KeysOnly bool
	Workers  int
}

// NewIndex builds an index. After an error, that is only fit to be freed.
func NewIndex(ctx context.Context, memory *resource.Account, in IndexInput) (*Index, error) {
	x := &Index{memory: memory}
	if in.Set != nil && in.Set.exact {
		x.set = in.Set
		if in.KeysOnly {
			return x, memory.Context().Err()
		}
	}
	if x.set != nil {
		return x, x.rankRows(ctx, in)
	}
	ids := resource.Alloc[uint32](memory, in.Rows)[:0]
	defer resource.Free(memory, ids)
	x.table = NewTable(memory, len(in.Numbers))
	x.table.admit(in.Numbers, in.Rows)
	if !x.table.fitsArray() {
		return x, x.hashRows(ctx, in, ids[:in.Rows])
	}
	ids = x.groupRows(in, ids)
	if !in.KeysOnly {
		x.keys = x.table.Len()
		x.listRows(ids, x.keys, in.Valid)
	}
	return x, memory.Context().Err()
}

// hashRows makes each key's id its first row.
func (x *Index) hashRows(ctx context.Context, in IndexInput, ids []uint32) error {
	repeats, err := x.table.load(ctx, in, ids)
	x.unique = repeats == 0
	if err != nil || x.unique || in.KeysOnly {
		return err
	}
	if in.Valid != nil {
		ids = ids[:simd.Compact(ids, ids, in.Valid)]
	}
	x.keys = len(ids) - repeats
	x.listRows(ids, in.Rows, in.Valid)
	return x.memory.Context().Err()
}

// rankRows makes each key's id its rank in the set.
func (x *Index) rankRows(ctx context.Context, in IndexInput) error {
	x.keys = x.set.count
	if !x.set.Full() {
		x.ranks = resource.Alloc[uint32](x.memory, len(x.set.words))
		members := 0
		for i, word := range x.set.words {
			x.ranks[i] = uint32(members)
			members += bits.OnesCount64(word)
		}
	}
	if x.keys == in.Rows && x.set.descents == 0 { // each row's rank is its number
		x.unique = true
		return x.memory.Context().Err()
	}
	ids := resource.Alloc[uint32](x.memory, in.Rows)
	defer resource.Free(x.memory, ids)
	shares, ranked := max(in.Workers, 1), in.Rows
	if in.Valid != nil {
		shares, ranked = 1, in.Valid.Count()
	}
	err := resource.ForEach(ctx, shares, shares, func(_, share int) error {
		var numbers column.Vector
		start := share * in.Rows / shares
		numbers.Slice(in.Numbers[0], start, (share+1)*in.Rows/shares)
		eachOffsets(x.memory, &numbers, in.Valid, x.set.Min, func(offsets []uint64) {
			for i, offset := range offsets {
				ids[start+i] = x.rank(uint32(offset))
			}
			start += len(offsets)
		})
		return nil
	})
	if err != nil {
		return err
	}
	x.listRows(ids[:ranked], x.keys, in.Valid)
	return x.memory.Context().Err()
}

func (x *Index) rank(offset uint32) uint32 {
	if x.ranks == nil {
		return offset
	}
	return x.ranks[offset>>6] + uint32(bits.OnesCount64(x.set.words[offset>>6]&(1<<(offset&63)-1)))
}

// groupRows appends the id of each valid row.
func (x *Index) groupRows(in IndexInput, ids []uint32) []uint32 {
	all, part := &column.Batch{Len: in.Rows, Columns: in.Numbers}, new(column.Batch)
	x.table.index(in.Rows)
	for start := 0; start < in.Rows && !x.memory.Cancelled(); start += column.BatchRows {
		part.Slice(all, start, min(start+column.BatchRows, in.Rows))
		if in.Valid != nil {
			part.Live = maskOf(in.Valid, start, part.Len)
		}
		for _, group := range x.table.insert(part.Columns, part.Len, part.Live) {
			if group != 0 {
				ids = append(ids, group-1)
			}
		}
	}
	return ids
}

// listRows sorts the valid rows by their ids, which are below limit.
func (x *Index) listRows(ids []uint32, limit int, valid bitmap.Mask) {
	x.unique = x.keys == len(ids)
	if x.memory.Cancelled() || x.unique && valid == nil && ascending(ids) {
		return
	}
	x.rows = resource.Alloc[uint32](x.memory, len(ids))
	var next []uint32
	if !x.unique {
		x.starts = resource.AllocZeroed[uint32](x.memory, limit+2)
		next = CountIDs(x.starts, ids)
	}
	row := 0
	for i, at := range ids {
		if i%(1<<16) == 0 && x.memory.Cancelled() {
			return
		}
		for valid != nil && !valid.Has(row) {
			row++
		}
		if next != nil {
			id := at
			at = next[id]
			next[id]++
		}
		x.rows[at] = uint32(row)
		row++
	}
}

// CountIDs begins a counting sort in zeroed starts, two more than there are ids. It returns the next
// place for each id. Once the caller has moved those past the id's items, starts has where each id starts.
func CountIDs(starts, ids []uint32) (next []uint32) {
	for _, id := range ids {
		starts[id+2]++
	}
	for id := 2; id < len(starts); id++ {
		starts[id] += starts[id-1]
	}
	return starts[1:]
}

func ascending(ids []uint32) bool {
	for i, id := range ids {
		if id != uint32(i) {
			return false
		}
	}
	return true
}

// Free gives back the index's memory, but not that of its Set.
func (x *Index) Free() {
	resource.Free(x.memory, x.ranks)
	resource.Free(x.memory, x.starts)
	resource.Free(x.memory, x.rows)
	if x.table != nil {
		x.table.Free()
	}
}

// Unique reports whether no two rows have the same key.
func (x *Index) Unique() bool { return x.unique }

// Keys returns how many different keys an index has that is not Unique.
func (x *Index) Keys() int { return x.keys }

// Lists returns, for an index that is not Unique, the rows of each id i as rows[starts[i]:starts[i+1]].
// The caller may reorder those.
func (x *Index) Lists() (starts, rows []uint32) { return x.starts[:max(len(x.starts)-1, 0)], x.rows }

// ToRows replaces each id by its row, in an index that is Unique.
func (x *Index) ToRows(ids []uint32) {
	if rows := x.rows; rows != nil {
		for i, id := range ids {
			ids[i] = rows[id]
		}
	}
}

// A Prober reads an index on one goroutine.
type Prober struct {
	index   *Index
	cursor  *Cursor
	number  *column.Vector
	groups  []uint32
	hits    []uint16
	ids     []uint32
	scratch column.Vector
}

// NewProber returns a prober for one goroutine.
func (x *Index) NewProber() *Prober {
	p := &Prober{index: x}
	if x.table != nil {
		p.cursor = x.table.NewCursor()
	}
	return p
}

// Find leaves in live the rows whose keys the index has.
func (p *Prober) Find(numbers []*column.Vector, rows int, live bitmap.Mask) {
	if p.cursor != nil {
		p.groups = p.cursor.Find(numbers, rows, live)
		return
	}
	p.number = numbers[0]
	p.index.set.Keep(p.number, live, &p.scratch)
}

// Hits returns the rows that Find has just left in live, and their ids. The caller may change both.
func (p *Prober) Hits(live bitmap.Mask) (rows []uint16, ids []uint32) {
	x := p.index
	p.hits = positionsOf(p.hits, live)
	p.ids = sized(p.ids, len(p.hits))
	rows, ids = p.hits, p.ids
	if p.cursor != nil {
		for i, row := range rows {
			ids[i] = p.groups[row] - 1
		}
		return rows, ids
	}
	number := p.number
	if len(rows) < number.Len {
		column.Gather(&p.scratch, number, rows)
		number = &p.scratch
	}
	offsetsFrom(ids, number, x.set.Min)
	if x.ranks != nil {
		for i, offset := range ids {
			ids[i] = x.rank(offset)
		}
	}
	return rows, ids
}
