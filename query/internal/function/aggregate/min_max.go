package aggregate

import (
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/simd"
)

var extremes = []definition{
	{"min", "The least value or, given a constant n, the list of the n least.", "min(x)", "1", resolveExtreme(false)},
	{"max", "The greatest value, or the list of the n greatest.", "max(s)", "d", resolveExtreme(true)},
	{"bool_and", "Whether every value is true.", "bool_and(x > 1)", "false", onBooleans(resolveExtreme(false))},
	{"bool_or", "Whether some value is true.", "bool_or(x > 1)", "true", onBooleans(resolveExtreme(true))},
}

func resolveExtreme(greatest bool) resolver {
	return func(args []function.Arg) (*Func, error) {
		if len(args) == 2 {
			return topOf(args, greatest)
		}
		return extremeOf(args, greatest), nil
	}
}

func extremeOf(args []function.Arg, greatest bool) *Func {
	if len(args) != 1 {
		return nil
	}
	t, name := args[0].Type, "min"
	if greatest {
		name = "max"
	}
	return &Func{
		Params: []column.Type{t}, Result: t, IgnoresRepeats: true, FromBounds: true, CombinedBy: name,
		New: func(memory *resource.Account) Accumulator {
			if t.Class() == column.ClassWide {
				return wideExtreme(greatest).overload(t, t).New(memory)
			}
			if class := t.Class(); class != column.ClassInt && class != column.ClassFloat {
				return newPicker(memory, []column.Type{t}, byOrder(t, greatest))
			}
			e := &extreme{result: t, states: states[int64]{memory: memory, empty: noKey}, metNoKey: states[bool]{memory: memory}}
			if !greatest {
				e.flip = -1
			}
			return e
		},
	}
}

// wideExtreme is min or max of 128-bit numbers.
func wideExtreme(greatest bool) *fold[column.Int128, seen[column.Int128]] {
	offer := func(s *seen[column.Int128], v column.Int128) {
		if less := v.Hi < s.value.Hi || v.Hi == s.value.Hi && v.Lo < s.value.Lo; less != greatest || !s.any {
			s.value, s.any = v, true
		}
	}
	return &fold[column.Int128, seen[column.Int128]]{
		add: func(state *seen[column.Int128], values []column.Int128) {
			s := *state
			for _, v := range values {
				offer(&s, v)
			}
			*state = s
		},
		scatter: func(all []seen[column.Int128], groups []uint32, values []column.Int128) {
			for i, group := range groups {
				offer(&all[group], values[i])
			}
		},
		merge: func(s *seen[column.Int128], other seen[column.Int128]) {
			if other.any {
				offer(s, other.value)
			}
		},
		finish: func(s *seen[column.Int128], out *column.Vector, row int) bool {
			column.Values[column.Int128](out)[row] = s.value
			return s.any
		},
	}
}

// extreme is min or max of what can be ordered as an int64. A minimum is the maximum of the complements.
type extreme struct {
	// states has the greatest key of each group, and noKey for one without.
	states[int64]
	// metNoKey marks the groups that have had noKey as a real one. It is empty until that may happen.
	metNoKey   states[bool]
	flip       int64
	result     column.Type
	flat, keys column.Vector
}

const noKey = math.MinInt64

func (e *extreme) Free() {
	e.states.Free()
	e.metNoKey.Free()
}

// Update raises each group's key to the greatest of its rows. For a batch of few groups the vector's bounds give that,
// or usually show that no row can. noKey doubles as the empty state, so a batch that may hold it as a real value marks its
// groups in metNoKey.
func (e *extreme) Update(args []*column.Vector, rows *Rows) error {
	v := args[0]
	if !v.HasOffsets() {
		v = v.Flatten(&e.flat)
	}
	if e.result.Class() == column.ClassFloat {
		e.keys.ResetToFloatKeys(v)
		v = &e.keys
	}
	var lo, hi int64
	masks, masked := rows.Masks()
	if masked {
		lo, hi = v.TightBounds()
	} else {
		lo, hi, _ = v.Bounds()
	}
	if min(lo^e.flip, hi^e.flip) == noKey {
		e.metNoKey.Grow(len(e.all))
		for _, group := range rows.Groups() {
			e.metNoKey.all[group] = true // no harm if it has had a greater one
		}
	}
	best := max(lo^e.flip, hi^e.flip)
	if rows.Whole() {
		e.all[masks[0].Group] = max(e.all[masks[0].Group], best)
		return nil
	}
	if masked && !slices.ContainsFunc(masks, func(m GroupMask) bool { return e.all[m.Group] < best }) {
		return nil
	}
	switch v.ElementSize() {
	case 1:
		raise(e.all, column.Values[uint8](v), v.Base, e.flip, rows.Groups())
	case 2:
		raise(e.all, column.Values[uint16](v), v.Base, e.flip, rows.Groups())
	case 4:
		raise(e.all, column.Values[uint32](v), v.Base, e.flip, rows.Groups())
	default:
		raise(e.all, column.Values[uint64](v), v.Base, e.flip, rows.Groups())
	}
	return nil
}

func raise[T simd.Lane](all []int64, offsets []T, base, flip int64, groups []uint32) {
	groups = groups[:len(offsets)]
	for i, offset := range offsets {
		state := &all[groups[i]]
		*state = max(*state, (base+int64(offset))^flip)
	}
}

func (e *extreme) hasRows(group uint32) bool {
	return e.all[group] != noKey || int(group) < len(e.metNoKey.all) && e.metNoKey.all[group]
}

func (e *extreme) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*extreme)
	for i, group := range to {
		key := theirs.all[from[i]]
		if key == noKey && theirs.hasRows(from[i]) {
			e.metNoKey.Grow(len(e.all))
			e.metNoKey.all[group] = true
		}
		e.all[group] = max(e.all[group], key)
	}
	return nil
}

func (e *extreme) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(e.result, len(groups))
	results, floats := column.Values[int64](out), e.result.Class() == column.ClassFloat
	for i, group := range groups {
		switch key := e.all[group] ^ e.flip; {
		case !e.hasRows(group):
			out.SetNull(i)
		case floats:
			column.Values[float64](out)[i] = simd.FloatFromKey(key)
		default:
			results[i] = key
		}
	}
	return nil
}
