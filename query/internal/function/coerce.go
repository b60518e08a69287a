package function

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/coerce"
	"github.com/cairn/cairn/internal/sqlstate"
)

// impossible is the cost of a cast that must be explicit. Sums of a few costs do not overflow.
const impossible = 1 << 20

// implicitCost is the cost of casting an argument to a parameter's type. Overload resolution picks the least sum.
func implicitCost(arg Arg, to column.Type) int {
	from := arg.Type
	switch {
	case from.Equal(to):
		return 0
	case from.Kind == column.KindNull:
		return castPreference(to)
	case arg.isUntypedText():
		return 20 + castPreference(to)
	case arg.fitsInteger(to):
		return 10 + castPreference(to)
	case widens(from, to):
		return 100 + castPreference(to)
	}
	return impossible
}

// castPreference breaks ties between the types that an argument could be cast to.
func castPreference(t column.Type) int {
	switch t.Kind {
	case column.KindBigInt:
		return 1
	case column.KindInteger:
		return 2
	case column.KindHugeInt:
		return 3
	case column.KindDouble:
		return 4
	case column.KindTimestamp:
		return 5
	case column.KindTimestampTZ:
		return 12
	}
	return 10
}

func (a Arg) isUntypedText() bool { return a.Untyped && a.Type.Kind == column.KindVarchar }

// yields reports whether the argument takes whatever type is wanted, as NULL and a string literal do.
func (a Arg) yields() bool { return a.Type.Kind == column.KindNull || a.isUntypedText() }

// fitsInteger reports whether a is an untyped integer that an integer type holds.
func (a Arg) fitsInteger(to column.Type) bool {
	return a.Untyped && a.Constant != nil && a.Type.IsInteger() && to.IsInteger() && inRange(a.Constant.Wide(), to)
}

// known returns the argument's value if planning knows it and it is not NULL.
func (a Arg) known() (column.Value, bool) {
	if a.Constant == nil || a.Constant.IsNull() {
		return column.Value{}, false
	}
	return *a.Constant, true
}

func inRange(v column.Int128, t column.Type) bool {
	lo, hi := t.Range()
	return v.Compare(lo) >= 0 && v.Compare(hi) <= 0
}

func isFloat(t column.Type) bool   { return t.Class() == column.ClassFloat }
func isDecimal(t column.Type) bool { return t.Kind == column.KindDecimal }

// isExact reports whether t holds numbers as scaled integers.
func isExact(t column.Type) bool {
	return t.IsInteger() || isDecimal(t) || t.Kind == column.KindBoolean
}

// widens reports whether a cast between two different types may be implicit.
func widens(from, to column.Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger():
		return to.Holds(from)
	case from.IsNumeric():
		return to.Kind == column.KindDouble || !isFloat(from) && (isFloat(to) || isDecimal(to))
	case from.Kind == column.KindDate:
		return to.IsTimestamp()
	case from.Kind == column.KindTime:
		return to.Kind == column.KindTimeTZ
	case from.IsTimestamp():
		return to.IsTimestamp() && from.Kind != column.KindTimestampTZ
	case from.Kind == column.KindJSON, from.Kind == column.KindEnum:
		return to.Kind == column.KindVarchar
	case from.Kind == column.KindVarchar:
		return to.Kind == column.KindJSON
	case from.Kind == column.KindList && to.Kind == column.KindList:
		return implicitCost(Arg{Type: from.Element()}, to.Element()) < impossible
	}
	return false
}

// CommonType returns the type that all the arguments can be cast to implicitly.
func CommonType(args []Arg) (column.Type, error) {
	common := Arg{Type: column.Null}
	for _, arg := range args {
		switch {
		case arg.Type.Kind == column.KindNull:
		case arg.Type.Kind == column.KindEnum && common.isUntypedText(), common.Type.Kind == column.KindEnum && arg.isUntypedText():
			common = Arg{Type: column.Varchar} // the text need be no label
		case common.Type.Kind == column.KindNull, common.isUntypedText() && !arg.isUntypedText():
			common = arg
		case arg.isUntypedText():
		case arg.fitsInteger(common.Type) && !common.Untyped:
		case common.fitsInteger(arg.Type) && !arg.Untyped:
			common = arg
		default:
			t, ok := coerce.InExpression.Unify(common.Type, arg.Type)
			if !ok {
				return t, sqlstate.DatatypeMismatch.Errorf("%s and %s cannot be mixed without a cast", common.Type, arg.Type)
			}
			common = Arg{Type: t}
		}
	}
	return common.Type, nil
}

var numericTypes = []column.Type{
	column.BigInt, column.Integer, column.HugeInt, column.Double, column.Float, column.SmallInt, column.TinyInt,
	column.UBigInt, column.UInteger, column.USmallInt, column.UTinyInt,
}

// numericType returns the type in which to compute on numbers. For decimals only its Kind counts.
func numericType(args []Arg) (best column.Type, ok bool) {
	var decimal, float, number, text bool
	for _, arg := range args {
		if !arg.Type.IsNumeric() && !arg.yields() {
			return best, false
		}
		decimal, float = decimal || isDecimal(arg.Type), float || isFloat(arg.Type)
		number, text = number || arg.Type.IsNumeric(), text || arg.isUntypedText()
	}
	switch {
	case text && (!number || decimal): // nothing says how many digits the text has
		return column.Double, true
	case decimal && !float:
		return column.Decimal(column.MaxPrecision, 0), true
	}
	least := impossible
	for _, t := range numericTypes {
		cost := 0
		for _, arg := range args {
			cost += implicitCost(arg, t)
		}
		if cost < least {
			best, least = t, cost
		}
		if cost == 0 {
			break
		}
	}
	return best, least < impossible
}

// repeated returns a list of n times the same type.
func repeated(t column.Type, n int) []column.Type { return slices.Repeat([]column.Type{t}, n) }
