package sqlgen

import "strings"

// A kind is a family of types whose values can be compared with each other.
type kind int

const (
	integer kind = iota
	text
	decimal
	double
	boolean
	date
	timestamp
	instant
	clock
	interval
	blob
	uuid
	list
	record
	// rounded is a float that depends on the order of its terms.
	rounded
)

// A columnType says how to fill a column. Its values are text, to be cast to it.
type columnType struct {
	name             string
	kind             kind
	common, extremes []string
	// formula makes many distinct values of a number that is not negative, written #.
	formula string
}

func split(values string) []string { return strings.Split(values, "|") }

var (
	signed   = split("0|1|2|3|5|7|-1|-2|10|100")
	unsigned = split("0|1|2|3|5|7|10|100")
	quarters = split("0|1|2|0.25|-1.5|2.5|7|100.75")
	words    = split("a|b|ab|abc|B||apple|a b|a longer text than twelve bytes|a longer text than twelve bytes too")
	oddWords = split("é|日本語|%|_| |it''s|1|abcdefg|abcdefgh|" + strings.Repeat("xy", 150))
	moments  = split("2020-01-01 00:00:00|2020-02-29 12:30:00|2020-02-29 12:30:00.5|2021-12-31 23:59:59|1999-06-15 06:00:00")
)

const momentFormula = "TIMESTAMP '2020-01-01' + to_seconds(# * 61)"

// columnTypes begins with the usual type of each kind, in the order of the kinds.
var columnTypes = []columnType{
	{"INTEGER", integer, signed, split("2147483647|-2147483648|65536|255|256"), "# - 3"},
	{"VARCHAR", text, words, oddWords, "'word ' || (#)"},
	{"DECIMAL(9,2)", decimal, quarters, split("9999999.99|-9999999.99|0.01"), "(# % 100000) * 0.25"},
	{"DOUBLE", double, quarters, split("nan|inf|-inf|-0.0|1048576.5"), "# * 0.25"},
	{"BOOLEAN", boolean, split("true|false"), split("true"), "# % 3 = 0"},
	{"DATE", date, split("2020-01-01|2020-01-02|2020-02-29|2021-12-31|1999-06-15"), split("1970-01-01|1969-12-31|1600-03-01|9000-12-31"), "DATE '2020-01-01' + (# % 9000)::INTEGER"},
	{"TIMESTAMP", timestamp, moments, split("1969-12-31 23:59:59.999999|9000-01-01 00:00:00"), momentFormula},
	{"TIMESTAMPTZ", instant, moments, split("1969-12-31 23:59:59+02"), momentFormula},
	{"TIME", clock, split("00:00:00|12:30:00|06:00:01.5"), split("23:59:59.999999"), "TIME '00:00:00' + to_seconds(#)"},
	{"INTERVAL", interval, split("1 day|2 hours|3 months|0 seconds|-5 days"), split("100 years|1 microsecond"), "to_seconds(# % 80000)"},
	{"BLOB", blob, split(`a|ab||\x00|\xFF\x00`), split(`a\x00|a\x00\x00`), "'b' || (#)"},
	{"UUID", uuid, split("00000000-0000-0000-0000-000000000001|80000000-0000-0000-0000-000000000000|7fffffff-0000-0000-0000-000000000000"), split("ffffffff-ffff-ffff-ffff-ffffffffffff"), "md5((#)::VARCHAR)"},
	{"INTEGER[]", list, split("[]|[1]|[1, 2]|[2, 1, 3]|[0]"), split("[NULL]|[1, NULL]"), "[# % 5, #]"},
	{"STRUCT(n INTEGER, s VARCHAR)", record, split("{n: 1, s: a}|{n: 1, s: b}|{n: 2, s: a}"), split("{n: NULL, s: a}|{n: 1, s: NULL}"), "{n: # % 7, s: 's' || (#)}"},
	{"TINYINT", integer, signed, split("127|-128"), "# % 200 - 100"},
	{"SMALLINT", integer, signed, split("32767|-32768"), "# % 30000"},
	{"BIGINT", integer, signed, split("9223372036854775807|-9223372036854775808|4294967296"), "# * 1000003"},
	{"BIGINT", integer, signed, split("1000|-1000"), "#"},
	{"HUGEINT", integer, signed, split("18446744073709551616|-1000000000000000000000000"), "#::HUGEINT * 10000000000000000"},
	{"UTINYINT", integer, unsigned, split("255|128"), "# % 256"},
	{"USMALLINT", integer, unsigned, split("65535"), "# % 65536"},
	{"UINTEGER", integer, unsigned, split("4294967295"), "#"},
	{"UBIGINT", integer, unsigned, split("18446744073709551615|9223372036854775808"), "#"},
	{"DECIMAL(18,3)", decimal, quarters, split("999999999999999.999|-0.001"), "# * 0.125"},
	{"DECIMAL(28,4)", decimal, quarters, split("-999999999999999999999999.9999"), "# * 1.5"},
	{"FLOAT", double, quarters, split("nan|inf|-0.0"), "(# % 4096) * 0.5"},
	{"VARCHAR", text, words, oddWords, "md5((#)::VARCHAR) || ' and some prose'"},
	{"VARCHAR", text, words, oddWords, "chr((97 + # % 26)::INTEGER)"},
}

// anyKind favours the kinds that most queries use.
func (g *Generator) anyKind() kind {
	if g.chance(65) {
		return pick(g, []kind{integer, integer, text})
	}
	return kind(g.below(int(rounded)))
}

func (g *Generator) typeOf(k kind) columnType {
	for {
		if t := pick(g, columnTypes); t.kind == k {
			return t
		}
	}
}

// value returns a quoted value of a type.
func (g *Generator) value(t columnType, extremePercent int) string {
	if g.chance(extremePercent) {
		return "'" + pick(g, t.extremes) + "'"
	}
	return "'" + pick(g, t.common) + "'"
}

func (g *Generator) literal(k kind) string {
	switch t := columnTypes[k]; {
	case g.chance(3):
		return "NULL::" + t.name
	case k == integer && g.chance(95):
		return "(" + pick(g, signed) + ")"
	}
	t := g.typeOf(k)
	return g.value(t, 10) + "::" + t.name
}
