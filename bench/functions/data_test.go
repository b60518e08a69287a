//go:build cgo

package functions

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A pool is the columns of one type, and the text of the values that they draw from.
type pool struct {
	columns, kind string
	values        []string
}

var texts = []string{
	"", "a", "ab", "b", " ", ",", "%", "_b%", "abab ab", "  padded ", "ÉCOLE é", "naïve,café", "日本語 12", "😀a😀", "Straße", "İıǅ", "a\nb", "\ta\u00a0",
	`it's "q" \`, "12", "-1.5", "1e3", " 7 ", "true", "2024-02-29", "2023-02-29", "6162", "NULL", "a much longer text, with 3 parts, ab 100% of it",
}

var pools = []pool{
	{"i j", "BIGINT", strings.Fields("0 1 -1 2 7 -13 150 -250 1000000 2147483648 1700000000123 9007199254740993 9223372036854775807 -9223372036854775808")},
	{"n o", "INTEGER", strings.Fields("0 1 2 3 4 5 12 -1 -2 -3 -7 20")},
	{"ti", "TINYINT", strings.Fields("0 1 -1 11 64 127 -128")},
	{"ub", "UBIGINT", strings.Fields("0 1 255 9223372036854775808 18446744073709551615")},
	{"h", "HUGEINT", strings.Fields("0 -1 99 18446744073709551616 -99999999999999999999999 170141183460469231731687303715884105727")},
	{"x y", "DOUBLE", strings.Fields("0 -0.0 1 -1 0.5 -0.5 1.5 2.5 2.675 0.1 -123.456 59.9999 1e-7 1e15 1e21 1e300 -1e300 1e-300 inf -inf nan")},
	{"r", "FLOAT", strings.Fields("0 0.1 -2.5 16777216 3e38 1e-10 inf nan")},
	{"m", "DECIMAL(12,3)", strings.Fields("0 0.001 -0.5 1.5 2.5 1.005 -12.345 15 999999999.999 -999999999.999")},
	{"w", "DECIMAL(30,10)", strings.Fields("0 0.0000000001 -1.5 3.1415926535 12345678901.00005 99999999999999999999.9999999999")},
	{"b", "BOOLEAN", []string{"true", "false"}},
	{"s t", "VARCHAR", texts},
	{"bl", "BLOB", []string{"", "a", "hi!", `\x00\xFF`, `\xC3\xA9`}},
	{"d e", "DATE", strings.Fields("1970-01-01 1969-12-31 2000-02-29 2020-12-31 2021-01-03 2024-01-31 2024-02-29 2024-12-30 1900-03-01 0001-01-01 9999-12-31")},
	{"tm", "TIME", strings.Fields("00:00:00 12:34:56.789 23:59:59.999999 01:00:00")},
	{"ts tu", "TIMESTAMP", []string{
		"1970-01-01 00:00:00", "1969-12-31 23:59:59.5", "2024-01-31 12:34:56.789123", "2024-02-29 00:00:00", "2025-03-30 02:30:00",
		"2025-10-26 02:30:00", "2021-01-03 23:59:59", "1901-06-15 06:00:00", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999",
	}},
	{"tz", "TIMESTAMPTZ", []string{
		"1970-01-01 00:00:00+00", "1969-12-31 22:59:59.5+00", "2025-03-30 00:59:59+00", "2025-03-30 01:00:00+00", "2025-10-26 00:30:00+00",
		"2025-10-26 01:30:00+00", "2024-12-31 23:30:00+00", "2100-07-01 12:00:00+00",
	}},
	{"iv", "INTERVAL", []string{"0 days", "1 day", "1 month", "-1 month", "30 days", "25 hours", "1 year 2 months 3 days 04:05:06.789", "-90 minutes", "150 years", "1 day -1 hour"}},
	{"js", "JSON", []string{
		`{}`, `[]`, `null`, `12`, `"é\n"`, `[1, "two", null]`, `{"a": 1, "c": [1, 2.5, {"z": null}]}`, `{"a": "\u00e9\"x", "c": []}`, `{"a": null}`,
		`{"c": {"a": true}, "a": [18446744073709551615, -1]}`, `{"a": 1.50}`,
	}},
	{"l k", "INTEGER[]", []string{"[]", "[1]", "[NULL]", "[3, 1, 2]", "[2, NULL, 2, 0]", "[2147483647, -2147483648, 2147483647]", "[1, 2, 3, 4, 5]"}},
	{"ls", "VARCHAR[]", []string{"[]", "[a]", "[NULL, b]", "[é, ab, '', ab]", "['x, y', ' ']"}},
	{"st", "STRUCT(a INTEGER, z VARCHAR)", []string{"{a: 1, z: é}", "{a: NULL, z: NULL}", "{a: -5, z: ''}"}},
	{"mp", "MAP(VARCHAR, INTEGER)", []string{"{}", "{a=1}", "{b=NULL, a=2, é=3}"}},
}

// A row has a SQL literal for each column.
type row map[string]string

func columnNames() (names []string) {
	for _, p := range pools {
		names = append(names, strings.Fields(p.columns)...)
	}
	return names
}

// randomRows gives each column all its values and NULL, in an order of its own, again and again.
func randomRows(seed uint64, count int) []row {
	random, rows := rand.New(rand.NewPCG(seed, 0)), make([]row, count)
	for i := range rows {
		rows[i] = row{}
	}
	for _, p := range pools {
		for name := range strings.FieldsSeq(p.columns) {
			for i, at := range random.Perm(count) {
				text := "NULL"
				if pick := i % (len(p.values) + 1); pick < len(p.values) {
					text = "'" + strings.ReplaceAll(p.values[pick], "'", "''") + "'"
				}
				rows[at][name] = fmt.Sprintf("CAST(%s AS %s)", text, p.kind)
			}
		}
	}
	return rows
}

func createTable(name string, rows []row) string {
	names, tuples := columnNames(), make([]string, len(rows))
	for id, r := range rows {
		tuples[id] = fmt.Sprint("(", id)
		for _, name := range names {
			tuples[id] += ", " + r[name]
		}
		tuples[id] += ")"
	}
	return fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM (VALUES %s) v(id, %s)", name, strings.Join(tuples, ", "), strings.Join(names, ", "))
}

var tokens = regexp.MustCompile(`'[^']*'|\.?\w+`)

// fill puts the row's literals in place of a call's columns, except for the one called keep.
func (r row) fill(call, keep string) string {
	return tokens.ReplaceAllStringFunc(call, func(token string) string {
		if literal, ok := r[token]; ok && token != keep {
			return "(" + literal + ")"
		}
		return token
	})
}

func (r row) firstColumn(call string) string {
	for _, token := range tokens.FindAllString(call, -1) {
		if r[token] != "" {
			return token
		}
	}
	return ""
}
