package function

import (
	"errors"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

// An infinityRule says what a function gives where a date or timestamp among its arguments is infinite.
// The Invoker applies it, so that kernels and their short cuts need be right only for finite values.
type infinityRule uint8

const (
	// infinityPlain is for functions to which it is a value like any other, such as comparisons.
	infinityPlain infinityRule = iota
	infinityNull
	// infinityKept gives the infinity of the first date or timestamp, in the type of the result or as
	// text. If a later one is infinite, such as the origin of a time bucket, it gives NULL.
	infinityKept
	infinityRefused
)

var errInfinite = errors.New("infinity is not allowed")

func (f Scalar) atInfinity(rule infinityRule) Scalar { f.infinity = rule; return f }

// allAtInfinity sets the infinityRule of each overload in place, and returns them.
func allAtInfinity(rule infinityRule, overloads ...Scalar) []Scalar {
	for i := range overloads {
		overloads[i].infinity = rule
	}
	return overloads
}

// NullAtInfinity reports whether f gives NULL for an infinite date or timestamp.
// If it is Ascending, then that holds between the infinities.
func (f *Scalar) NullAtInfinity() bool { return f.infinity == infinityNull }

// resultLimits is limitsOf for a computed value, which must not become infinite by overflow.
func resultLimits(t column.Type) bounds {
	if !t.HasInfinity() {
		return limitsOf(t)
	}
	lo, hi := t.FiniteRange()
	return bounds{lo, hi}
}

var finiteTimestamps = resultLimits(column.Timestamp)

// infiniteRows is an Invoker's room for the rows to which its rule applies.
type infiniteRows struct {
	rows, finite bitmap.Mask
	result       column.Vector
}

// findInfinite reports whether a row that counts has an infinite argument. If so, it divides them between the masks of in.infinite.
func (in *Invoker) findInfinite(args []*column.Vector, rows int, active bitmap.Mask) bool {
	x, suspect := &in.infinite, false
	for _, v := range args {
		if !v.Type.HasInfinity() {
			continue
		}
		greatest := v.Type.Infinity() - 1
		if r, _ := boundsOf(v); -greatest <= r.lo && r.hi <= greatest {
			continue
		}
		if !suspect {
			x.rows = append(x.rows[:0], in.liveRows(rows, active, in.nullsOf(args))...)
			x.finite, suspect = append(x.finite[:0], x.rows...), true
		}
		if v.Form == column.Constant {
			clear(x.finite)
		} else {
			v.KeepRange(x.finite, -greatest, greatest, true)
		}
	}
	if suspect {
		x.rows.AndNot(x.finite)
	}
	return suspect && x.rows.Any()
}

// evalAroundInfinite computes the finite rows as usual, and then fills in the others.
func (in *Invoker) evalAroundInfinite(args []*column.Vector, rows int) error {
	x := &in.infinite
	if err := in.evalFinite(args, rows, x.finite); err != nil {
		return err
	}
	x.result.Reset(in.f.Result, 0)
	x.result.Append(in.out)
	in.out.Alias(&x.result)
	if in.f.infinity == infinityRefused {
		return in.refuseInfinite(args)
	}
	for row := range x.rows.Rows() {
		switch sign := keptInfinity(args, row); {
		case in.f.infinity == infinityNull || sign == 0:
			x.result.SetNull(row)
		case in.f.Result.Kind == column.KindVarchar:
			x.result.SetAppended(row, textform.AppendInfinity(x.result.Heap, sign))
		default:
			column.Values[int64](&x.result)[row] = sign * in.f.Result.Infinity()
		}
	}
	in.out.Alias(&x.result)
	return nil
}

func (in *Invoker) refuseInfinite(args []*column.Vector) error {
	failed := call{f: in.f, args: args, out: &in.infinite.result}
	for row := range in.infinite.rows.Rows() {
		if err := failed.reject(uint16(row), errInfinite); err != nil {
			return err
		}
	}
	in.out.Alias(failed.out)
	return nil
}

// keptInfinity returns the sign of the first date or timestamp, or zero if a later one is infinite.
func keptInfinity(args []*column.Vector, row int) (sign int64) {
	for _, v := range args {
		if !v.Type.HasInfinity() {
			continue
		}
		own := v.Type.InfinitySign(v.Int(row))
		if sign == 0 && own == 0 || sign != 0 && own != 0 {
			return 0
		}
		sign += own
	}
	return sign
}
