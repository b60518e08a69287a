package bind

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// typeNames has the names by which SQL knows each kind. Nested types have a syntax of their own, and NULL has no name.
//
//exhaustive:enforce
var typeNames = map[column.Kind][]string{
	column.KindBoolean:     {"boolean", "bool", "logical"},
	column.KindTinyInt:     {"tinyint", "int1"},
	column.KindSmallInt:    {"smallint", "int2", "int16", "short"},
	column.KindInteger:     {"integer", "int", "int4", "int32", "signed"},
	column.KindBigInt:      {"bigint", "int8", "int64", "long"},
	column.KindHugeInt:     {"hugeint", "int128"},
	column.KindUTinyInt:    {"utinyint", "uint8"},
	column.KindUSmallInt:   {"usmallint", "uint16"},
	column.KindUInteger:    {"uinteger", "uint32"},
	column.KindUBigInt:     {"ubigint", "uint64"},
	column.KindFloat:       {"float", "float4", "real"},
	column.KindDouble:      {"double", "float8", "double precision"},
	column.KindDecimal:     {"decimal", "numeric", "dec"},
	column.KindVarchar:     {"varchar", "text", "string", "char", "bpchar", "character", "nvarchar", "character varying", "nchar", "char varying"},
	column.KindBlob:        {"blob", "bytea", "binary", "varbinary"},
	column.KindUUID:        {"uuid", "guid"},
	column.KindDate:        {"date"},
	column.KindTime:        {"time"},
	column.KindTimeTZ:      {"timetz", "time with time zone"},
	column.KindTimestamp:   {"timestamp", "datetime", "timestamp_us"},
	column.KindTimestampNS: {"timestamp_ns"},
	column.KindTimestampTZ: {"timestamptz", "timestamp with time zone"},
	column.KindInterval:    {"interval"},
	column.KindJSON:        {"json", "jsonb"},

	column.KindNull: nil, column.KindEnum: nil, column.KindList: nil, column.KindStruct: nil, column.KindMap: nil,
}

// refusedTypes are those of DuckDB and PostgreSQL that Cairn lacks.
var refusedTypes = []string{
	"bignum", "varint", "uhugeint", "uint128", "bit", "bitstring", "varbit", "geometry", "variant",
	"time_ns", "timestamptz_ns",
	"inet", "cidr", "macaddr", "money", "xml", "tsvector", "citext", "hstore", "point",
}

var typesByName = func() map[string]column.Type {
	types := map[string]column.Type{}
	for kind, names := range typeNames {
		t := column.Type{Kind: kind}
		if kind == column.KindDecimal {
			t.Precision, t.Scale, t.ScaleOrigin = 18, 3, column.ScaleUnnamed
		}
		for _, name := range names {
			types[name] = t
		}
	}
	types["timestamp_s"], types["timestamp_ms"] = column.TimestampS, column.TimestampMS
	return types
}()

// typeOf resolves the name of a type. It takes a size or precision only where Cairn has a type for it: TIMESTAMPTZ(3) is
// refused, since its values would not be rounded to milliseconds.
func typeOf(t *ast.TypeName) column.Type {
	if t.Collation != "" {
		return collatedColumn(t)
	}
	name := fold(t.Name)
	if t.Labels != nil {
		return enumType(t)
	}
	if len(t.Children) > 0 {
		return nestedType(t, name)
	}
	base, ok := typesByName[name]
	if !ok {
		base, ok = postgresTypes[name]
	}
	if slices.Contains(refusedTypes, name) {
		unsupported(t, "the type "+t.Name)
	}
	if !ok {
		failAs(sqlstate.UndefinedObject, t, "there is no type %s%s", t.Name, suggest(name, slices.Sorted(maps.Keys(typesByName))))
	}
	if len(t.Modifiers) == 0 {
		return base
	}
	switch n, one := t.Modifiers[0], len(t.Modifiers) == 1; {
	case base.Kind == column.KindDecimal && len(t.Modifiers) <= 2:
		return decimalType(t)
	case one && base.Kind == column.KindVarchar: // as in DuckDB, the length is no limit
		return base
	case one && name == "float" && n <= 24:
		return column.Float
	case one && name == "float" && n <= 53:
		return column.Double
	case one && base.Equal(column.Timestamp) && n == 0:
		return column.TimestampS
	case one && base.Equal(column.Timestamp) && n <= 3:
		return column.TimestampMS
	case one && base.Kind == column.KindTimestamp && 7 <= n && n <= 9:
		return column.TimestampNS
	case one && (base.Kind == column.KindTimestamp || base.Kind == column.KindTimestampTZ) && 4 <= n && n <= 6:
		return base
	}
	panic(ast.ErrorAs(sqlstate.FeatureNotSupported, t.Pos, "the type %s with that size or precision is not supported", t.Name))
}

func decimalType(t *ast.TypeName) column.Type {
	precision, scale := t.Modifiers[0], 0
	if len(t.Modifiers) == 2 {
		scale = t.Modifiers[1]
	}
	if precision < 1 || precision > column.MaxPrecision || scale > precision {
		failAs(sqlstate.InvalidParameterValue, t, "a DECIMAL has from 1 to %d digits, and at most that many after the point", column.MaxPrecision)
	}
	return column.Decimal(precision, scale)
}

func nestedType(t *ast.TypeName, name string) column.Type {
	fields := mapped(t.Children, func(f ast.TypeField) column.Field { return column.Field{Name: f.Name, Type: typeOf(f.Type)} })
	switch name {
	case "list":
		if t.Modifiers == nil {
			return column.List(fields[0].Type)
		}
		if t.Modifiers[0] < 1 || t.Modifiers[0] > column.MaxArrayLength {
			fail(t, "an array has from 1 to %d elements", column.MaxArrayLength)
		}
		return column.Array(fields[0].Type, t.Modifiers[0])
	case "map":
		if len(fields) != 2 {
			fail(t, "a MAP has a type of key and a type of value")
		}
		return column.Map(fields[0].Type, fields[1].Type)
	}
	if names := namesOf(fields); !slices.Equal(names, uniqueNames(names)) {
		failAs(sqlstate.DuplicateColumn, t, "two fields of this STRUCT have the same name")
	}
	return column.Struct(fields...)
}

func namesOf(schema column.Schema) []string {
	return mapped(schema, func(f column.Field) string { return f.Name })
}

// adaptable returns a constant that gives way to the other operand's type where a literal of its kind would.
func adaptable(v column.Value) *expr.Literal {
	return &expr.Literal{Value: v, Untyped: adapts(v.Type) || v.Type.IsInteger()}
}

func adapts(t column.Type) bool { return t.Kind == column.KindVarchar || t.Kind == column.KindNull }

func text(s string) column.Value   { return column.NewText(column.Varchar, s) }
func bigint(n int64) expr.Expr     { return &expr.Literal{Value: column.NewInt(column.BigInt, n)} }
func boolean(v bool) expr.Expr     { return &expr.Literal{Value: column.NewBool(v)} }
func null(t column.Type) expr.Expr { return &expr.Literal{Value: column.NullOf(t)} }

func literalValue(e *ast.Literal) column.Value {
	switch e.Kind {
	case ast.Null:
		return column.Value{}
	case ast.True, ast.False:
		return column.NewBool(e.Kind == ast.True)
	case ast.String:
		return text(e.Text)
	case ast.Integer, ast.Decimal:
		v, ok := exactValue(e)
		if !ok {
			failAs(sqlstate.NumericValueOutOfRange, e, "this number has too many digits for a HUGEINT or a DECIMAL; to round it, cast it to DOUBLE or add e0")
		}
		return v
	case ast.Float:
	}
	f, err := strconv.ParseFloat(e.Text, 64)
	if err != nil {
		failAs(sqlstate.NumericValueOutOfRange, e, "this number is out of the range of DOUBLE")
	}
	return column.NewFloat(column.Double, f)
}

// exactValue returns the value of a number without an exponent, if an integer type or a DECIMAL holds it.
func exactValue(e *ast.Literal) (column.Value, bool) {
	if e.Kind == ast.Integer {
		return integerValue(e.Text)
	}
	whole, fraction, _ := strings.Cut(e.Text, ".")
	wholeDigits := len(strings.TrimPrefix(whole, "-"))
	if wholeDigits+len(fraction) > column.MaxPrecision { // the zeros at either end give way
		wholeDigits = len(strings.TrimLeft(whole, "-0"))
		fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), min(len(fraction), column.MaxPrecision-wholeDigits))]
	}
	unscaled, ok := integerValue(whole + fraction)
	digits := wholeDigits + len(fraction)
	return column.NewWide(column.Decimal(max(digits, 1), len(fraction)), unscaled.Wide()), ok && digits <= column.MaxPrecision
}

// castOperand lets a cast read a number that no exact type holds from its text, so that it is rounded only once.
func castOperand(e ast.Expr) ast.Expr {
	if literal, ok := e.(*ast.Literal); ok && (literal.Kind == ast.Integer || literal.Kind == ast.Decimal) {
		if _, exact := exactValue(literal); !exact {
			return &ast.Literal{Pos: literal.Pos, Kind: ast.String, Text: literal.Text}
		}
	}
	return e
}

// integerValue gives digits the first of INTEGER, BIGINT and HUGEINT that holds them.
func integerValue(digits string) (column.Value, bool) {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		if math.MinInt32 <= n && n <= math.MaxInt32 {
			return column.NewInt(column.Integer, n), true
		}
		return column.NewInt(column.BigInt, n), true
	}
	if len(strings.TrimLeft(digits, "-0")) > column.MaxPrecision+1 {
		return column.Value{}, false
	}
	n, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		return column.Value{}, false
	}
	wide, ok := column.Int128FromBig(n)
	return column.NewWide(column.HugeInt, wide), ok
}

// Type returns the type that some text names, such as DECIMAL(9,2).
func Type(text string) (t column.Type, err error) {
	name, err := parse.Type(text)
	if err != nil {
		return t, err
	}
	if fault := attempt(func() { t = typeOf(name) }); fault != nil {
		return t, fault
	}
	return t, nil
}
