package column_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/zoneinfo"
)

func TestTextRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	zone, err := zoneinfo.Load("America/St_Johns")
	if err != nil {
		t.Fatal(err)
	}
	for _, typ := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes, []column.Type{column.Decimal(5, 5), column.Decimal(38, 38)}) {
		values := columntest.RandomValues(r, typ, 2000)
		format, parse := column.FormatterFor(typ, zone), column.ParserFor(typ, zone)
		for _, v := range columntest.Forms(typ, values) {
			back := column.NewVector(typ, len(values))
			for row, want := range values {
				if want.IsNull() {
					continue
				}
				text := format([]byte("x"), v, row)[1:]
				if !parse(back, row, text) || !back.Value(row).Identical(want) {
					t.Fatalf("%s: %q does not read back", typ, text)
				}
			}
		}
	}
}

func TestTextSpellings(t *testing.T) {
	const refused = "refused"
	pair := column.Struct(column.Field{Name: "a", Type: column.Integer}, column.Field{Name: "b", Type: column.Varchar})
	for _, c := range []struct {
		typ   column.Type
		pairs []string
	}{
		{column.Integer, []string{" 1 ", "1", "+1", "1", "-2.5", "-3", "1e2", "100", "1_000", "1000", "0x1F", "31", ".5", "1", "5.", "5",
			"1e-2", "0", ".", refused, "1e", refused, "-", refused, "", refused, "2147483648", refused, "1e999999", refused, "1.2.3", refused}},
		{column.Decimal(6, 2), []string{"1.005", "1.01", "-0.004", "0.00", "9999.995", refused, "12e-1", "1.20", "0x1F", refused}},
		{column.Decimal(22, 2), []string{"90071992547409931.07", "90071992547409931.07"}},
		{column.Decimal(3, 3), []string{"-0.5", "-.500"}},
		{column.Double, []string{"1e15", "1000000000000000.0", "1e16", "1e+16", "1e-4", "0.0001", "1e-5", "1e-05", "-0", "-0.0",
			"Infinity", "inf", "-nan", "nan", "1_000", "1000.0", "0x1p2", refused}},
		{column.Float, []string{"0.1", "0.1", "1e-4", "0.0001"}},
		{column.Boolean, []string{"Yes", "true", "F", "false", "on", refused}},
		{column.Date, []string{"2020/1/2", "2020-01-02", "-0044-03-15", "0045-03-15 (BC)", "2020-01-02T03:04", "2020-01-02",
			"2023-02-29", refused, "2020-01-02 xx", refused, "2020-0:-02", refused, "infinity", "infinity"}},
		{column.Time, []string{"3:04", "03:04:00", "03:04:05.120+02", "03:04:05.12", "24:00:01", refused}},
		{column.Timestamp, []string{"2020-01-02 03:04:05.1234567+02", "2020-01-02 03:04:05.123456", "2020-01-02 23:59:60", refused,
			"0001-12-31 (BC) 01:00:00", "0001-12-31 (BC) 01:00:00", "300000-01-01", refused}},
		{column.TimestampTZ, []string{"2020-01-02 03:04:05+05:30", "2020-01-01 21:34:05+00", "2020-01-02 03:04 Nowhere/Else", refused,
			"2025-10-26 02:30:00 Europe/Berlin", "2025-10-26 01:30:00+00", "2025-03-30 02:30:00 Europe/Berlin", "2025-03-30 01:30:00+00"}},
		{column.Interval, []string{"1 year 2 days 03:00:00", "1 year 2 days 03:00:00", "-14 months", "-1 year -2 months", "5", "00:00:05",
			"1.5 weeks", "10 days 12:00:00", "1.3 months", "1 month 9 days", "1d2h ago", "-1 day -02:00:00", "5 Minutes", "00:05:00",
			"0 s", "00:00:00", "1 day 5", refused, "", refused, "3000000000 days", refused}},
		{column.Blob, []string{`a\x00'\x5c`, `a\x00\x27\x5C`, "é", refused, `a\b`, refused}},
		{column.UUID, []string{"{A0EEBC999c0b4ef8bb6d6bb9bd380a11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0", refused}},
		{column.JSON, []string{`{"a": 1}`, `{"a": 1}`, `{a}`, refused}},
		{column.List(column.Varchar), []string{`[a b, 'b,c', null, "NULL", '']`, `[a b, 'b,c', NULL, 'NULL', '']`, "[a", refused}},
		{pair, []string{"{A: 1}", "{'a': 1, 'b': NULL}", "(1, x)", "{'a': 1, 'b': x}", "{c: 1}", refused}},
		{column.Map(column.Varchar, column.Integer), []string{"{a = 1, b c=2}", "{a=1, b c=2}", "{NULL=1}", refused}},
	} {
		for i := 0; i < len(c.pairs); i += 2 {
			got := refused
			if v, err := column.ParseValue(c.typ, c.pairs[i], nil); err == nil {
				got = v.String()
			}
			if got != c.pairs[i+1] {
				t.Errorf("%q as %s: got %s, want %s", c.pairs[i], c.typ, got, c.pairs[i+1])
			}
		}
	}
}

func TestValueSQL(t *testing.T) {
	list := column.NewNested(column.List(column.Varchar), []column.Value{column.NewText(column.Varchar, "it's"), column.NullOf(column.Varchar)})
	for want, v := range map[string]column.Value{
		"['it''s', NULL]": list, "'1970-01-02'::DATE": column.NewInt(column.Date, 1),
		"'inf'::DOUBLE": column.NewFloat(column.Double, math.Inf(1)), "-1.50": column.NewInt(column.Decimal(4, 2), -150),
	} {
		if got := v.SQL(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
