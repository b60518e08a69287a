package aggregate

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/simd"
)

var extremes = []definition{
	{"min", "The least value.", "min(x)", "1", resolveExtreme(false)},
	{"max", "The greatest value.", "max(s)", "d", resolveExtreme(true)},
	{"bool_and", "Whether every value is true.", "bool_and(x > 1)", "false", onBooleans(resolveExtreme(false))},
	{"bool_or", "Whether some value is true.", "bool_or(x > 1)", "true", onBooleans(resolveExtreme(true))},
}

func resolveExtreme(greatest bool) resolver {
	return func(args []function.Arg) (*Func, error) { return extremeOf(args, greatest), nil }
}

func extremeOf(args []function.Arg, greatest bool) *Func {
	if len(args) != 1 {
		return nil
	}
	t := args[0].Type
	return &Func{
		Params: []column.Type{t}, Result: t, IgnoresRepeats: true, FromBounds: true,
		New: func(memory *resource.Account) Accumulator {
			if class := t.Class(); class != column.ClassInt && class != column.ClassFloat {
				return newPicker(memory, []column.Type{t}, byOrder(t, greatest))
			}
			e := &extreme{result: t, states: states[best]{memory: memory, empty: best{key: math.MinInt64}}}
			if !greatest {
				e.flip = -1
			}
			return e
		},
	}
}

// extreme is min or max of what can be ordered as an int64. A minimum is the maximum of the complements.
type extreme struct {
	states[best]
	flip       int64
	result     column.Type
	flat, keys column.Vector
}

type best struct {
	key  int64
	seen bool
}

func (e *extreme) Update(args []*column.Vector, rows *Rows) error {
	v := args[0]
	if !v.HasOffsets() {
		v = v.Flatten(&e.flat)
	}
	if e.result.Class() == column.ClassFloat {
		e.keys.ResetToFloatKeys(v)
		v = &e.keys
	}
	if rows.OneGroup() {
		lo, hi := v.TightBounds()
		state, key := &e.all[rows.masks[0].Group], max(lo^e.flip, hi^e.flip)
		if rows.Whole() || state.seen && key <= state.key { // or else the best may be of a row that does not count
			*state = best{max(state.key, key), true}
			return nil
		}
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

func raise[T simd.Lane](all []best, offsets []T, base, flip int64, groups []uint32) {
	groups = groups[:len(offsets)]
	for i, offset := range offsets {
		state := &all[groups[i]]
		state.key, state.seen = max(state.key, (base+int64(offset))^flip), true
	}
}

func (e *extreme) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*extreme).all
	for i, group := range to {
		if state := theirs[from[i]]; state.seen {
			e.all[group] = best{max(e.all[group].key, state.key), true}
		}
	}
	return nil
}

func (e *extreme) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(e.result, len(groups))
	results, floats := column.Values[int64](out), e.result.Class() == column.ClassFloat
	for i, group := range groups {
		switch state := e.all[group]; {
		case !state.seen:
			out.SetNull(i)
		case floats:
			column.Values[float64](out)[i] = column.FloatFromKey(state.key ^ e.flip)
		default:
			results[i] = state.key ^ e.flip
		}
	}
	return nil
}
