package aggregate

import (
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/cairn/cairn/column"
)

// The states that are bytes lie as they do in memory, which is the same on all processors that Cairn builds for.
// TestStoredStates fails if one changes.

// bytesOf returns the memory of values that hold no pointer.
func bytesOf[S any](values []S) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(S))))
}

func appendRaw[S any](dst []byte, value *S) []byte {
	return append(dst, bytesOf(unsafe.Slice(value, 1))...)
}

// cutRaw fills a value from the start of a state, and returns the rest.
func cutRaw[S any](value *S, state []byte) (rest []byte, ok bool) {
	to := bytesOf(unsafe.Slice(value, 1))
	return state[copy(to, state):], len(state) >= len(to)
}

func setRaw[S any](value *S, state []byte) bool {
	rest, ok := cutRaw(value, state)
	return ok && len(rest) == 0
}

// setList makes the rest of a state the list of a group.
func (l *groupLists[T]) setList(group uint32, state []byte) bool {
	size := int(unsafe.Sizeof(*new(T)))
	copy(bytesOf(l.extend(group, len(state)/size)), state)
	return len(state)%size == 0
}

func (c *count) appendState(dst []byte, g uint32) []byte        { return appendRaw(dst, &c.all[g]) }
func (c *count) setState(g uint32, state []byte) bool           { return setRaw(&c.all[g], state) }
func (s *floatSum) appendState(dst []byte, g uint32) []byte     { return appendRaw(dst, &s.all[g]) }
func (s *floatSum) setState(g uint32, state []byte) bool        { return setRaw(&s.all[g], state) }
func (s *floatMean) appendState(dst []byte, g uint32) []byte    { return appendRaw(dst, &s.all[g]) }
func (s *floatMean) setState(g uint32, state []byte) bool       { return setRaw(&s.all[g], state) }
func (s *momentSums) appendState(dst []byte, g uint32) []byte   { return appendRaw(dst, &s.all[g]) }
func (s *momentSums) setState(g uint32, state []byte) bool      { return setRaw(&s.all[g], state) }
func (f *folder[T, S]) appendState(dst []byte, g uint32) []byte { return appendRaw(dst, &f.all[g]) }
func (f *folder[T, S]) setState(g uint32, state []byte) bool    { return setRaw(&f.all[g], state) }

func (b *binCounts) appendState(dst []byte, g uint32) []byte { return append(dst, bytesOf(b.of(g))...) }
func (b *binCounts) setState(g uint32, state []byte) bool {
	return copy(bytesOf(b.of(g)), state) == len(state) && len(state) == 8*b.keys.Len
}

// An exact sum is a 64-bit sum and the count, and then a 192-bit sum if that has the value in its place.
func (s *exactSum) appendState(dst []byte, g uint32) []byte {
	sum, narrow := s.sum(g), total[int64]{count: s.total(g).count}
	if low := int64(sum.lo); sum == widen(column.Int128From(low)) && math.Abs(float64(low)) < safeReach {
		narrow.sum = low
		return appendRaw(dst, &narrow)
	}
	return appendRaw(appendRaw(dst, &narrow), &sum)
}

func (s *exactSum) setState(g uint32, state []byte) bool {
	rest, ok := cutRaw(&s.all[g], state)
	if len(rest) == 0 {
		return ok
	}
	s.wide.Grow(len(s.all))
	return setRaw(&s.wide.all[g], rest)
}

// An extreme is its key, or nothing.
func (e *extreme) appendState(dst []byte, g uint32) []byte {
	if !e.hasRows(g) {
		return dst
	}
	return appendRaw(dst, &e.all[g])
}

func (e *extreme) setState(g uint32, state []byte) bool {
	if len(state) == 0 {
		return true
	}
	ok := setRaw(&e.all[g], state)
	if e.all[g] == noKey {
		e.metNoKey.Grow(len(e.all))
		e.metNoKey.all[g] = true
	}
	return ok
}

// A distinct sketch is 0 and its hashes, or 1 and its registers.
func (s *distinctSketch) appendState(dst []byte, g uint32) []byte {
	if s.sketched[g] {
		return append(append(dst, 1), s.sketchOf(g)[:]...)
	}
	hashes := s.dropRepeats(g)
	if len(hashes) <= maxListedHashes {
		return append(append(dst, 0), bytesOf(hashes)...)
	}
	var made hyperLogLog
	made.add(hashes...)
	return append(append(dst, 1), made[:]...)
}

func (s *distinctSketch) setState(g uint32, state []byte) bool {
	if len(state) == 0 || state[0] != 0 && len(state) != 1+len(hyperLogLog{}) {
		return false
	}
	s.sketched[g] = state[0] != 0
	return s.setList(g, state[1:])
}

// storedDigest precedes the centroids of a digest.
type storedDigest[T any] struct {
	first, last                                     T
	weight, least, greatest                         float64
	negativeInfinities, infinities, nans, centroids int
}

// A quantile sketch is 0, or 1 and its digest, and then the items that it lists.
func (s *quantileSketches[T]) appendState(dst []byte, g uint32) []byte {
	if d := s.sketches[g]; d == nil {
		dst = append(dst, 0)
	} else {
		head := storedDigest[T]{d.first, d.last, d.weight, d.least, d.greatest, d.negativeInfinities, d.infinities, d.nans, len(d.centroids)}
		dst = append(appendRaw(append(dst, 1), &head), bytesOf(d.centroids)...)
	}
	return append(dst, bytesOf(s.lists[g])...)
}

func (s *quantileSketches[T]) setState(g uint32, state []byte) bool {
	if len(state) == 0 {
		return false
	}
	if state[0] == 0 {
		return s.setList(g, state[1:]) && len(s.lists[g]) <= maxUndigested
	}
	var head storedDigest[T]
	rest, ok := cutRaw(&head, state[1:])
	if !ok || head.centroids < 0 || head.centroids > len(rest)/int(unsafe.Sizeof(centroid{})) {
		return false
	}
	d := s.sketchOf(g)
	d.first, d.last, d.weight, d.least, d.greatest = head.first, head.last, head.weight, head.least, head.greatest
	d.negativeInfinities, d.infinities, d.nans = head.negativeInfinities, head.infinities, head.nans
	d.centroids = slices.Grow(d.centroids, head.centroids)[:head.centroids]
	return s.setList(g, rest[copy(bytesOf(d.centroids), rest):]) && len(s.lists[g]) <= maxUndigested
}

// The other states hold values of the arguments' types.

func tupleOf(types ...column.Type) column.Type {
	fields := make([]column.Field, len(types))
	for i, t := range types {
		fields[i] = column.Field{Name: "v" + strconv.Itoa(i+1), Type: t}
	}
	return column.Struct(fields...)
}

// A picker's state is the arguments of its row, or NULL.
func (p *picker) stateType() column.Type { return tupleOf(p.types...) }

func (p *picker) exportStates(groups []uint32, out *column.Vector) {
	out.Reset(p.stateType(), len(groups))
	rows := make([]uint32, len(groups))
	for i, group := range groups {
		if rows[i] = p.all[group]; rows[i] == 0 {
			out.SetNull(i)
		}
	}
	for i, held := range p.held {
		column.Gather(out.Children[i], held, rows)
	}
}

func (p *picker) mergeStates(states *column.Vector, groups []uint32) error { //nolint:unparam // as exporter has it
	p.rows = p.rows[:0]
	for row := range groups {
		p.rows = append(p.rows, uint32(row))
	}
	p.offer(states.Children, p.rows, groups)
	return nil
}

// exportLists resets out to a list of tuples for each group, and returns the ids of the tuples, whose fields are left to fill.
func exportLists(t column.Type, groups []uint32, out *column.Vector, appendIDs func(ids []uint32, group uint32) []uint32) (ids []uint32) {
	out.Reset(t, len(groups))
	for i, group := range groups {
		first := len(ids)
		ids = appendIDs(ids, group)
		column.Values[column.Span](out)[i] = column.NewSpan(first, len(ids)-first)
	}
	out.Children[0].Reset(t.Element(), len(ids))
	return ids
}

// eachTuples visits the fields of the tuples in the lists of some rows, a batch at a time, with the group of each.
func eachTuples(states *column.Vector, groups []uint32, visit func(fields []*column.Vector, groups []uint32) error) error {
	var elements, owners []uint32
	for row, span := range column.Values[column.Span](states)[:len(groups)] {
		for at := span.Start(); at < span.End() && groups[row] != Discard; at++ {
			elements, owners = append(elements, uint32(at)), append(owners, groups[row])
		}
	}
	var tuples, flat column.Vector
	for start := 0; start < len(elements); start += column.BatchRows {
		end := min(start+column.BatchRows, len(elements))
		column.Gather(&tuples, states.Children[0], elements[start:end])
		if err := visit(tuples.Flatten(&flat).Children, owners[start:end]); err != nil {
			return err
		}
	}
	return nil
}

// The state of counts is a list of values, each with its count.
func (c *valueCounts) stateType() column.Type { return column.List(tupleOf(c.t, column.BigInt)) }

func (c *valueCounts) exportStates(groups []uint32, out *column.Vector) {
	ids := exportLists(c.stateType(), groups, out, c.appendEntries)
	fields := out.Children[0].Children
	column.Gather(fields[0], c.held, ids)
	for i, id := range ids {
		column.Values[int64](fields[1])[i] = c.entries[id].count
	}
}

func (c *valueCounts) mergeStates(states *column.Vector, groups []uint32) error {
	var counts column.Vector
	return eachTuples(states, groups, func(fields []*column.Vector, groups []uint32) error {
		c.add(fields[0], groups, column.Values[int64](fields[1].Flatten(&counts)))
		c.prune()
		return nil
	})
}

// The state of a top n is a list of the arguments of its rows.
func (t *topRows) stateType() column.Type { return column.List(tupleOf(t.types...)) }

func (t *topRows) exportStates(groups []uint32, out *column.Vector) {
	rows := exportLists(t.stateType(), groups, out, func(rows []uint32, group uint32) []uint32 {
		for _, ranked := range t.best(t.lists[group]) {
			rows = append(rows, ranked.row)
		}
		return rows
	})
	for i, held := range t.held {
		column.Gather(out.Children[0].Children[i], held, rows)
	}
}

func (t *topRows) mergeStates(states *column.Vector, groups []uint32) error {
	var rows Rows
	return eachTuples(states, groups, func(fields []*column.Vector, groups []uint32) error {
		rows.SetGroups(groups)
		return t.Update(fields, &rows)
	})
}
