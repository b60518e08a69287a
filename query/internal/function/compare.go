package function

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

func comparisons() []definition {
	return []definition{
		{"=, ==", "Equal. NaN equals NaN, and -0.0 equals 0.0.", "2 = 2.0", "true", comparison(OpEqual)},
		{"<>, !=", "Not equal.", "'a' <> 'A'", "true", comparison(OpNotEqual)},
		{"<", "Less than. Text is ordered by its bytes.", "'Z' < 'a'", "true", comparison(OpLess)},
		{"<=", "Less than or equal.", "2 <= 1", "false", comparison(OpLessOrEqual)},
		{">", "Greater than. NaN is the greatest number.", "'nan'::DOUBLE > 1e300", "true", comparison(OpGreater)},
		{">=", "Greater than or equal.", "INTERVAL 30 DAY >= INTERVAL 1 MONTH", "true", comparison(OpGreaterOrEqual)},
		{"is not distinct from", "Equal, with NULL equal to NULL.", "NULL IS NOT DISTINCT FROM NULL", "true", comparison(OpNotDistinct)},
		{"is distinct from", "Not equal, with NULL equal to NULL.", "1 IS DISTINCT FROM NULL", "true", comparison(OpDistinct)},
		{"between", "Whether a value lies between two others, or equals one.", "random() BETWEEN 0 AND 1", "true", between},
		{"not", "Logical negation.", "NOT true", "false", logicalNot},
		{"isnull", "Whether a value is NULL.", "NULL IS NULL", "true", nullTest(OpIsNull)},
		{"isnotnull", "Whether a value is not NULL.", "NULL IS NOT NULL", "false", nullTest(OpIsNotNull)},
	}
}

// IsComparison reports whether op is one of =, <>, <, <=, > and >=.
func (op Op) IsComparison() bool { return OpEqual <= op && op <= OpGreaterOrEqual }

// Mirror returns the comparison that holds when the two sides are swapped.
func (op Op) Mirror() Op {
	switch op {
	case OpLess, OpLessOrEqual:
		return op + OpGreater - OpLess
	case OpGreater, OpGreaterOrEqual:
		return op - (OpGreater - OpLess)
	}
	return op
}

var comparisonOps = [...]struct {
	name string
	// accepts has a bit for each of less, equal and greater.
	accepts uint8
}{
	OpEqual: {"=", 0b010}, OpNotEqual: {"<>", 0b101}, OpLess: {"<", 0b001}, OpLessOrEqual: {"<=", 0b011},
	OpGreater: {">", 0b100}, OpGreaterOrEqual: {">=", 0b110},
	OpNotDistinct: {name: "is not distinct from"}, OpDistinct: {name: "is distinct from"},
}

// Comparison returns a comparison, or IS [NOT] DISTINCT FROM, between two values of a type.
func Comparison(op Op, t column.Type) *Scalar {
	f := signature(column.Boolean, kernel{test: compareFlat, directTest: compareDirect}, t, t)
	if !op.IsComparison() {
		f = stateful(column.Boolean, setUpDistinct, t, t).seesNulls()
	}
	f.Name, f.Op = comparisonOps[op].name, op
	return &f
}

func comparison(op Op) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) != 2 {
			return Scalar{}, nil
		}
		a, b := args[0], args[1]
		t, err := CommonType(args)
		switch ordered := OpLess <= op && op <= OpGreaterOrEqual; {
		case !ordered && namesLabel(b, a):
			t = a.Type
		case !ordered && namesLabel(a, b):
			t = b.Type
		case err == nil:
			if convertsExactly(b, a, t) {
				t = a.Type
			} else if convertsExactly(a, b, t) {
				t = b.Type
			}
		case a.Type.Kind == column.KindJSON && b.Type.Kind != column.KindVarchar:
			t = comparedWithJSON(b.Type)
		case b.Type.Kind == column.KindJSON && a.Type.Kind != column.KindVarchar:
			t = comparedWithJSON(a.Type)
		case !ordered && a.Type.Kind == column.KindVarchar:
			t = b.Type
		case !ordered && b.Type.Kind == column.KindVarchar:
			t = a.Type
		default:
			return Scalar{}, err
		}
		return *Comparison(op, t), nil
	}
}

// comparedWithJSON returns the type in which to compare JSON with a value of type t. That is t, unless it is nested, or would round a
// JSON number, so that 5.4 equalled 5.
func comparedWithJSON(t column.Type) column.Type {
	if t.IsNested() {
		return column.JSON
	}
	if !t.IsInteger() && !isDecimal(t) {
		return t
	}
	const exactInDouble = 15
	precision, scale := t.Digits()
	if precision <= exactInDouble {
		return column.Double
	}
	return column.Decimal(column.MaxPrecision, column.MaxPrecision-precision+scale)
}

// convertsExactly reports whether comparing in the type of other, which leaves that bare, gives
// the same as comparing in the common type.
func convertsExactly(constant, other Arg, common column.Type) bool {
	v, ok := constant.known()
	if !ok || other.Constant != nil || other.Type.Equal(common) || other.Type.Kind == column.KindBoolean {
		return false
	}
	to := other.Type
	// Beyond this, several integers or decimals round to the same float.
	distinct := 1e15
	if v.Type.Kind == column.KindFloat {
		distinct = 1e6
	}
	sameFamily := v.Type.IsNumeric() && to.IsNumeric() || v.Type.Kind == column.KindTimestamp && to.Kind == column.KindDate
	if !sameFamily || isFloat(v.Type) && isExact(to) && !(math.Abs(v.Float())*column.Pow10(int(to.Scale)).Float64() < distinct) {
		return false
	}
	narrowed, err := CastValue(v, to, nil)
	if err != nil {
		return false
	}
	back, err := CastValue(narrowed, v.Type, nil)
	return err == nil && column.Compare(back, v) == 0
}

// compareDirect compares without decoding: narrow integers in their lanes, strings by their dictionary codes, and a
// column with a constant as a range test. Codes are not in order, so they serve only = and <>, and only if no string
// has two. It reports false for what is left to compareFlat.
func compareDirect(c *call, args []*column.Vector, keep bitmap.Mask) bool {
	a, b, op := args[0], args[1], c.f.Op
	if a.Form == column.Constant {
		a, b, op = b, a, op.Mirror()
	}
	if a.Form == column.Coded && (op != OpEqual && op != OpNotEqual || !a.Dict.Unique()) {
		return false
	}
	switch {
	case b.Form != column.Constant:
		if !hasLanes(a) || !hasLanes(b) || a.Form == column.Coded && a.Dict.ID() != b.Dict.ID() {
			return false
		}
		compareLanes(c, op, a, b, keep)
	case a.Form == column.Coded:
		r := bounds{-1, -1}
		if code, ok := a.Dict.Lookup(b.Bytes(0)); ok {
			r = bounds{int64(code), int64(code)}
		}
		a.KeepRange(keep, r.lo, r.hi, op == OpEqual)
	case hasLanes(a):
		r, inside := acceptedRange(op, b.Wide(0))
		a.KeepRange(keep, r.lo, r.hi, inside)
	case isFloat(a.Type) && op != OpNotEqual && !math.IsNaN(b.Float(0)) && !math.IsInf(b.Float(0), 0):
		keepFloats(keep, column.Values[float64](a), op, b.Float(0))
	case a.Type.Class() == column.ClassBytes && (op == OpEqual || op == OpNotEqual):
		keepText(keep, a, b.Bytes(0), op == OpEqual)
	default:
		return false
	}
	return true
}

// keepText keeps the rows of a flat vector that equal a text, or else the others. It reads only the strings of the same length.
func keepText(keep bitmap.Mask, v *column.Vector, text []byte, equal bool) {
	spans := column.Values[column.Span](v)
	for w, word := range keep[:bitmap.Words(len(spans))] {
		var same uint64
		rows := spans[64*w : min(64*w+64, len(spans))]
		for i := len(rows) - 1; i >= 0 && word != 0; i-- {
			same = same<<1 | uint64((rows[i].Len()^len(text))-1)>>63
		}
		for unsure := same & word; unsure != 0 && len(text) > 0; unsure &= unsure - 1 {
			if !bytes.Equal(rows[bits.TrailingZeros64(unsure)].In(v.Heap), text) {
				same &^= unsure & -unsure
			}
		}
		if !equal {
			same = ^same
		}
		keep[w] &= same
	}
}

// acceptedRange returns the int64s that compare so with k: those inside a range, or else those outside it.
func acceptedRange(op Op, k column.Int128) (r bounds, inside bool) {
	near := saturate(k)
	if side := column.Int128From(near).Compare(k); side != 0 {
		return bounds{math.MinInt64, math.MaxInt64}, comparisonOps[op].accepts>>(side+1)&1 != 0
	}
	switch op {
	case OpLess, OpGreaterOrEqual:
		return bounds{near, math.MaxInt64}, op == OpGreaterOrEqual
	case OpGreater, OpLessOrEqual:
		return bounds{math.MinInt64, near}, op == OpLessOrEqual
	}
	return bounds{near, near}, op == OpEqual
}

func keepFloats(keep bitmap.Mask, values []float64, op Op, k float64) {
	lo, hi := math.Inf(-1), math.Inf(1)
	switch op {
	case OpLess:
		hi = math.Nextafter(k, lo)
	case OpLessOrEqual:
		hi = k
	case OpGreater:
		lo = math.Nextafter(k, hi)
	case OpGreaterOrEqual:
		lo = k
	default:
		lo, hi = k, k
	}
	simd.KeepFloatRange(keep, values, lo, hi, op >= OpGreater)
}

// compareFlat is the general comparison, with a loop for each class of value. An order of -1, 0 or 1 picks a bit of
// accepts, so that one loop serves all six operators. Floats are compared as integer keys, which gives NaN and -0.0
// their SQL meaning.
func compareFlat(c *call, keep bitmap.Mask) error {
	a, b, op := c.args[0], c.args[1], c.f.Op
	accepts := comparisonOps[op].accepts
	switch class := a.Type.Class(); {
	case class == column.ClassBytes && (op == OpEqual || op == OpNotEqual):
		left, right := c.texts(0), c.texts(1)
		for _, i := range c.rows {
			keepIf(keep, i, bytes.Equal(left.at(i), right.at(i)) == (op == OpEqual))
		}
	case class == column.ClassBytes:
		left, right := c.texts(0), c.texts(1)
		for _, i := range c.rows {
			keepIf(keep, i, accepts>>(bytes.Compare(left.at(i), right.at(i))+1)&1 != 0)
		}
	case class == column.ClassFloat:
		c.temp(2).ResetToFloatKeys(a)
		c.temp(3).ResetToFloatKeys(b)
		compareLanes(c, op, c.temp(2), c.temp(3), keep)
	case class == column.ClassInterval:
		left, right := column.Values[interval](a), column.Values[interval](b)
		for _, i := range c.rows {
			keepIf(keep, i, accepts>>(order(left[i].Length(), right[i].Length())+1)&1 != 0)
		}
	case class == column.ClassWide:
		left, right := c.wides(0), c.wides(1)
		for _, i := range c.rows {
			keepIf(keep, i, accepts>>(order(left[i], right[i])+1)&1 != 0)
		}
	default:
		compare := column.RowComparer(a.Type)
		for _, i := range c.rows {
			keepIf(keep, i, accepts>>(compare(a, int(i), b, int(i))+1)&1 != 0)
		}
	}
	return nil
}

// order is Int128.Compare without a branch.
func order(a, b column.Int128) int {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, less := bits.Sub64(uint64(a.Hi)^1<<63, uint64(b.Hi)^1<<63, borrow)
	differ := hi | lo
	return int((differ|-differ)>>63) - 2*int(less)
}

func setUpDistinct(c *call) (kernel, error) {
	equal := Comparison(OpEqual, c.f.Params[0]).NewInvoker(c.fixed, c.env)
	var same, bothNull bitmap.Mask
	return kernel{directTest: func(c *call, args []*column.Vector, keep bitmap.Mask) bool {
		same, bothNull = append(same[:0], keep...), append(bothNull[:0], keep...)
		keepNulls(bothNull, args[0], true)
		keepNulls(bothNull, args[1], true)
		_ = equal.Keep(args, c.len, same, true) // comparisons cannot fail
		same.Or(bothNull)
		if c.f.Op == OpDistinct {
			keep.AndNot(same)
		} else {
			keep.And(same)
		}
		return true
	}}, nil
}

// keepNulls keeps the rows in which v is NULL, or else those in which it is not.
func keepNulls(keep bitmap.Mask, v *column.Vector, null bool) {
	switch {
	case v.Form == column.Constant:
		if v.IsNull(0) != null {
			clear(keep)
		}
	case null:
		keep.And(v.Nulls)
	default:
		keep.AndNot(v.Nulls)
	}
}

func nullTest(op Op) resolver {
	k := kernel{directTest: func(_ *call, args []*column.Vector, keep bitmap.Mask) bool {
		keepNulls(keep, args[0], op == OpIsNull)
		return true
	}}
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) != 1 {
			return Scalar{}, nil
		}
		f := signature(column.Boolean, k, args[0].Type).seesNulls()
		f.Op = op
		return f, nil
	}
}

func logicalNot(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 1 || !isExact(args[0].Type) && !args[0].yields() {
		return Scalar{}, nil
	}
	f := signature(column.Boolean, kernel{directTest: func(_ *call, args []*column.Vector, keep bitmap.Mask) bool {
		KeepTruth(args[0], keep, false)
		return true
	}}, column.Boolean)
	f.Op = OpNot
	return f, nil
}
