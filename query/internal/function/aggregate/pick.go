package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/function"
)

var picks = []definition{
	{"first, arbitrary", "The first value, even if NULL.", "first(s)", "a", resolveByPosition(Func{SeesNulls: true, Ordered: true, TakesFirst: true}, false)},
	{"last", "The last value, even if NULL.", "last(s ORDER BY x)", "d", resolveByPosition(Func{SeesNulls: true, Ordered: true}, true)},
	{"any_value", "The first value that is not NULL.", "any_value(s)", "a", resolveByPosition(Func{Ordered: true, IgnoresRepeats: true, TakesFirst: true}, false)},
	{"arg_min, argmin, min_by", "The first argument of the row with the least second or, given a constant n, the list for n rows.", "arg_min(s, x)", "a", resolveByOrder(false)},
	{"arg_max, argmax, max_by", "The first argument of the row with the greatest second, or the list for n rows.", "arg_max(s, x)", "d", resolveByOrder(true)},
}

// A preference says which of two rows a picker keeps: the one that sorts first by its last
// arguments. Of two that tie it keeps the earlier, or else the later.
type preference struct {
	keys     []SortKey
	compares []func(a *column.Vector, i int, b *column.Vector, j int) int
	later    bool
}

func newPreference(later bool, keys ...SortKey) preference {
	p := preference{keys: keys, later: later}
	for _, key := range keys {
		p.compares = append(p.compares, column.RowComparer(key.Type))
	}
	return p
}

func byOrder(t column.Type, greatest bool) preference {
	return newPreference(false, SortKey{Type: t, Descending: greatest})
}

// replaces reports whether a new row replaces the one held.
func (p *preference) replaces(candidate []*column.Vector, candidateRow int, held []*column.Vector, heldRow int) bool {
	first := len(held) - len(p.keys)
	for i, key := range p.keys {
		a, b := candidate[first+i], held[first+i]
		if aNull, bNull := a.IsNull(candidateRow), b.IsNull(heldRow); aNull != bNull {
			return aNull == key.NullsFirst
		} else if aNull {
			continue
		}
		if order := p.compares[i](a, candidateRow, b, heldRow); order != 0 {
			return order > 0 == key.Descending
		}
	}
	return p.later
}

func resolveByPosition(traits Func, last bool) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) != 1 {
			return nil, nil
		}
		f := traits
		f.Params, f.Result = []column.Type{args[0].Type}, args[0].Type
		f.NewOrdered = func(memory *resource.Account, keys []SortKey) Accumulator {
			types, keys := slices.Clone(f.Params), slices.Clone(keys)
			for i, key := range keys {
				types, keys[i] = append(types, key.Type), SortKey{key.Type, key.Descending != last, key.NullsFirst != last, key.Rising}
			}
			return newPicker(memory, types, newPreference(last, keys...))
		}
		f.New = func(memory *resource.Account) Accumulator { return f.NewOrdered(memory, nil) }
		return &f, nil
	}
}

func resolveByOrder(greatest bool) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) == 3 {
			return topOf(args, greatest)
		}
		if len(args) != 2 {
			return nil, nil
		}
		params := []column.Type{args[0].Type, args[1].Type}
		return &Func{
			Params: params, Result: params[0], IgnoresRepeats: true,
			New: func(memory *resource.Account) Accumulator {
				return newPicker(memory, params, byOrder(params[1], greatest))
			},
		}, nil
	}
}

// A picker keeps the arguments of one row per group, of any type, and gives the first of them.
type picker struct {
	// states has each group's row of held. Row zero is NULL, for groups that have none.
	states[uint32]
	types  []column.Type
	prefer preference
	arena  *resource.Arena
	held   []*column.Vector

	// thresholds has a rough key for each group, above which a row cannot win.
	thresholds states[int64]
	met        int64
	// lastCodes has the code of the key that each group was last offered, plus codesBase. That is raised for each dictionary.
	lastCodes           states[int64]
	codesOf             column.DictionaryID
	codesBase, codesEnd int64
	resting             int // batches for which codes are not compared

	winners, rows, groups []uint32
	best                  bitmap.Mask
	picked                column.Vector
	rough                 vecops.RoughOrder
	arrivals              []int64
}

func newPicker(memory *resource.Account, types []column.Type, prefer preference) *picker {
	p := &picker{states: states[uint32]{memory: memory}, types: types, prefer: prefer}
	p.thresholds = states[int64]{memory: memory, empty: math.MaxInt64}
	p.lastCodes = states[int64]{memory: memory, empty: -1}
	p.startHolding()
	return p
}

func (p *picker) startHolding() {
	p.arena, p.held = newHeld(p.memory, p.types)
}

func (p *picker) Grow(groups int) {
	p.states.Grow(groups)
	for _, v := range p.held {
		if v.Len == 0 {
			v.Resize(1)
			v.SetNull(0)
		}
	}
}

func (p *picker) Free() {
	p.states.Free()
	p.thresholds.Free()
	p.lastCodes.Free()
	p.arena.Free()
	p.startHolding()
}

// Update compares only the rows that have their group's best rough key.
func (p *picker) Update(args []*column.Vector, rows *Rows) error {
	if p.offerBestNumber(args, rows) {
		return nil
	}
	if masks, ok := rows.Masks(); ok && (len(p.prefer.keys) == 0 || p.prefer.keys[0].Rising) {
		p.rows, p.groups = p.rows[:0], p.groups[:0]
		for _, m := range masks {
			p.rows, p.groups = append(p.rows, edgeOf(m.Rows, p.prefer.later)), append(p.groups, m.Group)
		}
		p.offer(args, p.rows, p.groups)
		return nil
	}
	if len(p.prefer.keys) == 0 && !p.prefer.later {
		p.holdFirsts(args, rows.Groups()[:rows.Len])
		return nil
	}
	if p.offerChangedCodes(args, rows) {
		return nil
	}
	keys := p.roughKeys(args)
	p.thresholds.Grow(len(p.all))
	thresholds, groups := p.thresholds.all, rows.Groups()[:len(keys)]
	thresholds[Discard] = math.MinInt64
	for row, key := range keys {
		if threshold := &thresholds[groups[row]]; key < *threshold {
			*threshold = key
		}
	}
	p.rows, p.groups = p.rows[:0], p.groups[:0]
	for row, key := range keys {
		if group := groups[row]; key == thresholds[group] {
			p.rows, p.groups = append(p.rows, uint32(row)), append(p.groups, group)
		}
	}
	p.offer(args, p.rows, p.groups)
	return nil
}

// offerChangedCodes is the short cut for a string that its group mostly determines, as in min(name) by id. A row that has the code
// of the one before it in its group cannot win. It declines if many rows have another.
func (p *picker) offerChangedCodes(args []*column.Vector, rows *Rows) bool {
	const restBatches, fewShare = 15, 4
	v := args[len(args)-1]
	if len(p.prefer.keys) != 1 || p.prefer.later || v.Form != column.Coded || v.Nulls != nil {
		return false
	}
	if p.resting > 0 {
		p.resting--
		return false
	}
	if v.Dict.ID() != p.codesOf {
		p.codesOf, p.codesBase = v.Dict.ID(), p.codesEnd
	}
	p.codesEnd = max(p.codesEnd, p.codesBase+v.Max()+1)
	p.arrivals = slices.Grow(p.arrivals[:0], v.Len)[:v.Len]
	column.ConvertOffsets(resource.Cast[uint64](p.arrivals), v, uint64(p.codesBase+v.Base))
	p.lastCodes.Grow(len(p.all))
	p.rows, p.groups = p.rows[:0], p.groups[:0]
	changed := 0
	for row, group := range rows.Groups()[:v.Len] {
		if last := &p.lastCodes.all[group]; *last != p.arrivals[row] && group != Discard {
			if *last >= 0 {
				changed++
			}
			*last, p.rows, p.groups = p.arrivals[row], append(p.rows, uint32(row)), append(p.groups, group)
		}
	}
	if changed > v.Len/fewShare {
		p.resting = restBatches
		return false
	}
	p.offer(args, p.rows, p.groups)
	return true
}

// holdFirsts keeps the first row of each group that has none yet.
func (p *picker) holdFirsts(args []*column.Vector, groups []uint32) {
	all, stored, winners := p.all, uint32(p.held[0].Len), p.winners[:0]
	for row, group := range groups {
		if all[group] == 0 && group != Discard {
			all[group] = stored + uint32(len(winners))
			winners = append(winners, uint32(row))
		}
	}
	p.winners = winners
	p.hold(args, winners)
}

// offerBestNumber is the short cut for rows that are all of one group, and are ordered by one number.
// It looks at all rows, and so declines where the best is not in the group.
func (p *picker) offerBestNumber(args []*column.Vector, rows *Rows) bool {
	v := args[len(args)-1]
	if !rows.OneGroup() || len(p.prefer.keys) != 1 || p.prefer.later || v.Nulls != nil {
		return false
	}
	var row uint32
	switch greatest := p.prefer.keys[0].Descending; {
	case v.Form == column.Narrow:
		row = p.bestNarrow(v, greatest)
	case v.Form == column.Flat && v.Type.Class() == column.ClassWide:
		row = bestWide(column.Values[column.Int128](v), greatest)
	default:
		return false
	}
	if !rows.masks[0].Rows.Has(int(row)) {
		return false
	}
	p.rows, p.groups = append(p.rows[:0], row), append(p.groups[:0], rows.masks[0].Group)
	p.offer(args, p.rows, p.groups)
	return true
}

func (p *picker) bestNarrow(v *column.Vector, greatest bool) uint32 {
	best, most := v.TightBounds()
	if greatest {
		best = most
	}
	p.best = p.best.Filled(v.Len)
	v.KeepRange(p.best, best, best, true)
	return edgeOf(p.best, false)
}

// bestWide returns the first row with the least or the greatest value.
func bestWide(values []column.Int128, greatest bool) (row uint32) {
	var flip uint64
	if greatest {
		flip = math.MaxUint64
	}
	bestHi, bestLo := uint64(math.MaxUint64), uint64(math.MaxUint64)
	for i, v := range values {
		hi, lo := uint64(v.Hi)^1<<63^flip, v.Lo^flip
		_, borrow := bits.Sub64(lo, bestLo, 0)
		if _, borrow = bits.Sub64(hi, bestHi, borrow); borrow != 0 {
			bestHi, bestLo, row = hi, lo, uint32(i)
		}
	}
	return row
}

// edgeOf returns the first or the last row of a mask that has some.
func edgeOf(mask []uint64, last bool) (row uint32) {
	for i, word := range mask {
		if word != 0 && !last {
			return uint32(i<<6 + bits.TrailingZeros64(word))
		} else if word != 0 {
			row = uint32(i<<6 + bits.Len64(word) - 1)
		}
	}
	return row
}

func (p *picker) roughKeys(args []*column.Vector) []int64 {
	if keys := p.prefer.keys; len(keys) > 0 {
		return p.rough.Keys(args[len(args)-len(keys)], keys[0].Descending, keys[0].NullsFirst)
	}
	p.arrivals = slices.Grow(p.arrivals[:0], args[0].Len)[:args[0].Len]
	for row := range p.arrivals {
		p.met-- // with no keys the latest row wins
		p.arrivals[row] = p.met
	}
	return p.arrivals
}

func (p *picker) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*picker)
	if theirs == p {
		p.mergeOwn(from, to)
		return nil
	}
	rows, groups := make([]uint32, len(from)), slices.Clone(to)
	for i, group := range from {
		if rows[i] = theirs.all[group]; rows[i] == 0 {
			groups[i] = Discard
		}
	}
	p.offer(theirs.held, rows, groups)
	return nil
}

// mergeOwn lets groups share rows of held, so it copies nothing.
func (p *picker) mergeOwn(from, to []uint32) {
	held := p.held
	for i, group := range to {
		if theirs, ours := p.all[from[i]], p.all[group]; theirs != 0 && (ours == 0 || p.prefer.replaces(held, int(theirs), held, int(ours))) {
			p.all[group] = theirs
		}
	}
}

// offer gives rows of args to their groups. Only the rows that are
// still the best at the end are copied.
func (p *picker) offer(args []*column.Vector, rows, groups []uint32) {
	stored := uint32(p.held[0].Len)
	p.winners = p.winners[:0]
	for i, group := range groups {
		row := int(rows[i])
		switch at := p.all[group]; {
		case group == Discard:
		case at >= stored:
			if winner := &p.winners[at-stored]; p.prefer.replaces(args, row, args, int(*winner)) {
				*winner = uint32(row)
			}
		case at == 0 || p.prefer.replaces(args, row, p.held, int(at)):
			p.all[group] = stored + uint32(len(p.winners))
			p.winners = append(p.winners, uint32(row))
		}
	}
	p.hold(args, p.winners)
	if p.held[0].Len > 4*len(p.all)+column.BatchRows {
		p.dropReplaced()
	}
}

func (p *picker) hold(args []*column.Vector, rows []uint32) {
	for i, arg := range args {
		column.Gather(&p.picked, arg, rows)
		p.held[i].Append(&p.picked)
	}
}

func (p *picker) dropReplaced() {
	arena, held, rows := p.arena, p.held, []uint32{0}
	for group, at := range p.all {
		if at != 0 {
			p.all[group] = uint32(len(rows))
			rows = append(rows, at)
		}
	}
	p.startHolding()
	p.hold(held, rows)
	arena.Free()
}

func (p *picker) Finish(groups []uint32, out *column.Vector) error {
	rows := make([]uint32, len(groups))
	for i, group := range groups {
		rows[i] = p.all[group]
	}
	column.Gather(out, p.held[0], rows)
	return nil
}
