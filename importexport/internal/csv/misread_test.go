package csv_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

// A reading is a file, the table that it goes into if any, and the start of its rows or a part of its error.
type reading struct{ text, table, options, want, note string }

func (c reading) check(t *testing.T) {
	t.Helper()
	for _, buffer := range []string{"buffer_size=4194304", "buffer_size=1"} {
		spec := specOf(append(strings.Fields(c.options), buffer)...)
		for field := range strings.FieldsSeq(c.table) {
			name, typeName, _ := strings.Cut(field, ":")
			typ, err := parseType(typeName)
			if typeName == "MILLI" {
				typ, err = column.Decimal(9, 3), nil
			}
			if err != nil {
				t.Fatal(err)
			}
			spec.Target = append(spec.Target, column.Field{Name: name, Type: typ})
		}
		r, err := read(t, c.text, spec)
		if wantErr, fails := strings.CutPrefix(c.want, "error: "); fails || err != nil {
			if !fails || err == nil || !strings.Contains(err.Error(), wantErr) {
				t.Errorf("%.80q: got %.200s, %v; want %s", c.text, r, err, c.want)
			}
			continue
		}
		if got := r.String(); got != c.want {
			t.Errorf("%q with %s\n got %q\nwant %q", c.text, buffer, got, c.want)
		}
		if notes := strings.Join(r.report.Notes, "\n"); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%q: the notes are %q, and should mention %q", c.text, notes, c.note)
		}
	}
}

func TestFirstLine(t *testing.T) {
	const zips, words = "id:INTEGER zip:VARCHAR", "name:VARCHAR city:VARCHAR"
	for _, c := range []reading{
		{text: "1,EC2 9XX\n2,20095\n3,69001\n", table: zips, want: "id INTEGER, zip VARCHAR | 1 'EC2 9XX' | 2 '20095' | 3 '69001'"},
		{text: "1,EC2 9XX\n2,20095\n3,69001\n", want: "column0 BIGINT, column1 VARCHAR | 1 'EC2 9XX' | 2 '20095' | 3 '69001'", note: "header=true"},
		{text: "1,zip\n2,20095\n", table: zips, want: "id INTEGER, zip VARCHAR | 1 'zip' | 2 '20095'"},
		{text: ",EC2\n2,20095\n", table: zips, want: "id INTEGER, zip VARCHAR | NULL 'EC2' | 2 '20095'", note: "header=true"},
		{text: "no,code\n2,20095\n", table: zips, want: "no BIGINT, code BIGINT | 2 20095", note: "header=false"},
		{text: "1,oops\n2,3\n", table: "a:INTEGER b:INTEGER", want: "error: line 1, column b: cannot read 'oops'"},
		{text: "7,2019,2020\n8,1,2\n", table: "a:INTEGER b:INTEGER c:INTEGER", want: "a INTEGER, b INTEGER, c INTEGER | 7 2019 2020 | 8 1 2"},
		{text: "2019,2020,all\n8,1,9\n", want: `"2019" BIGINT, "2020" BIGINT, all BIGINT | 8 1 9`},
		{text: "Ann,x\n1,2\n", table: words, want: "name VARCHAR, city VARCHAR | 'Ann' 'x' | '1' '2'", note: "header=true"},
		{text: "name,mail\nAnn,x\n", table: words, want: "name VARCHAR, mail VARCHAR | 'Ann' 'x'", note: "header=false"},
		{text: "Order ID\nx\n", table: "order_id:VARCHAR", want: `"Order ID" VARCHAR | 'x'`},
		{text: "Staff,\nname,city\nAnn,Oslo\n", table: words, want: "name VARCHAR, city VARCHAR | 'Ann' 'Oslo'", note: "title"},
		{text: "Ann,\nBo,Oslo\nCy,Rome\n", table: words, want: "name VARCHAR, city VARCHAR | 'Ann' NULL | 'Bo' 'Oslo' | 'Cy' 'Rome'", note: "header=true"},
		{text: "\n", table: "n:INTEGER", want: "n INTEGER | NULL", note: "NULLs"},
		{text: "\n5\n", table: "n:INTEGER", want: "n INTEGER | NULL | 5", note: "NULLs"},
		{text: ",\n", table: zips, want: "id INTEGER, zip VARCHAR | NULL NULL", note: "NULLs"},
	} {
		c.check(t)
	}
}

func TestEveryExportLoadsBackWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	types := slices.Concat(slices.Repeat([]column.Type{column.Varchar}, 40), columntest.ScalarTypes, columntest.NestedTypes,
		slices.Repeat([]column.Type{column.Decimal(5, 3), column.Integer, column.Blob}, 5))
	words := []string{"1", "2019", "2020", "1.200", "19,90 €", "14.02.2026", "a 1 2", " x", "  ", "NA", `\N`, "\ufeffx", "#", "Total", "'q'", "x;y;z"}
	for range 6000 {
		chosen := make([]column.Type, 1+r.IntN(3))
		for i := range chosen {
			chosen[i] = types[r.IntN(len(types))]
		}
		schema, rows := randomRows(r, chosen, r.IntN(6))
		for _, row := range rows {
			for c, typ := range chosen {
				switch pick := r.IntN(4); {
				case pick == 0:
					row[c] = column.NullOf(typ)
				case typ.Kind == column.KindBlob:
					row[c] = column.NewText(typ, randomText(r, "\x00af4", 4))
				case typ.Kind != column.KindVarchar:
				case pick == 1:
					row[c] = column.NewText(typ, randomText(r, "a1,;|\t\"'\n\r \\#", 6))
				default:
					row[c] = column.NewText(typ, words[r.IntN(len(words))])
				}
			}
		}
		if len(rows) > 0 && len(chosen) > 1 && chosen[0].Kind == column.KindVarchar && r.IntN(4) == 0 {
			rows[0][0], rows[0][1] = column.NewText(column.Varchar, "c0"), column.NullOf(chosen[1])
		}
		spec := specOf()
		spec.Target = schema
		text := write(t, schema, rows, fmt.Sprint("header=", r.IntN(3) == 0), "delim="+[]string{",", ",", ";", "\t", "|"}[r.IntN(5)])
		if got, err := read(t, text, spec); err != nil || got.String() != (result{schema: schema, rows: rows}).String() {
			t.Fatalf("%q of %s was read as %q: %v", text, schema, got, err)
		}
	}
}

func TestPointsBetweenThousands(t *testing.T) {
	const german, advice = "Datum;Menge;Preis\n14.02.2026;1.200;19,90 €\n15.02.2026;12.000;1.234,50 €\n", "set decimal_separator"
	for _, c := range []reading{
		{text: german, want: "Datum DATE, Menge VARCHAR, Preis VARCHAR | 2026-02-14 '1.200' '19,90 €' | 2026-02-15 '12.000' '1.234,50 €'", note: advice},
		{text: german, options: "decimal_separator=,", want: "Datum DATE, Menge BIGINT, Preis VARCHAR | 2026-02-14 1200 '19,90 €' | 2026-02-15 12000 '1.234,50 €'", note: "currency"},
		{text: german, table: "Datum:DATE Menge:MILLI Preis:VARCHAR", want: "error: " + advice},
		{text: "id;n\n1;2.000\n2;950\n", table: "id:INTEGER n:INTEGER", want: "error: line 2, column n: cannot read '2.000' as INTEGER: a point"},
		{text: "id\tn\n1\t2.000\n", table: "id:INTEGER n:INTEGER", want: "error: " + advice},
		{text: "id;n\n1;2.125\n2;950\n", table: "id:INTEGER n:DOUBLE", want: "error: " + advice},
		{text: "id,n\n1,12.500\n2,950\n", want: "id BIGINT, n VARCHAR | 1 '12.500' | 2 '950'", note: advice},
		{text: "d|n\n14.02.2026|1.125\n", want: "d DATE, n VARCHAR | 2026-02-14 '1.125'", note: advice},
		{text: "id;n\n1;2\u00a0000\n2;950\n", want: "id BIGINT, n BIGINT | 1 2000 | 2 950"},
		{text: "id;n\n" + lines("%d;5\n", 300) + "0;2.000\n", table: "id:INTEGER n:INTEGER", want: "error: " + advice},
		{text: "id;n\n" + lines("%d;5\n", 300) + "0;2.000\n", table: "id:INTEGER n:DOUBLE", want: "error: " + advice},

		{text: "id,n\n1,1.200\n2,2.125\n", want: "id BIGINT, n DOUBLE | 1 1.2 | 2 2.125"},
		{text: "id,n\n1,2.000\n", table: "id:INTEGER n:INTEGER", want: "id INTEGER, n INTEGER | 1 2"},
		{text: "m;n\n0.5;1.200\n", want: "m DOUBLE, n DOUBLE | 0.5 1.2"},
		{text: "id;n\n1;nan\n2;3\n", want: "id BIGINT, n DOUBLE | 1 nan | 2 3.0"},
		{text: "id;n\n1;1.200\n", table: "id:INTEGER n:MILLI", want: "id INTEGER, n DECIMAL(9,3) | 1 1.200"},
		{text: "id;n\n1;1.200\n", options: "decimal_separator=.", want: "id BIGINT, n DOUBLE | 1 1.2"},
	} {
		c.check(t)
	}
}

func TestListsOfIDsStayText(t *testing.T) {
	const tags, kept = "post,tags\n1,\"3,7\"\n2,\"12,40\"\n3,\"12,4\"\n4,5\n", "post BIGINT, tags VARCHAR | 1 '3,7' | 2 '12,40' | 3 '12,4' | 4 '5'"
	for _, c := range []reading{
		{text: tags, want: kept, note: "decimal_separator"},
		{text: "post;tags\n1;3,7\n2;12,40\n3;12,4\n4;5\n", want: kept, note: "decimal_separator"},
		{text: "post\ttags\n1\t3,7\n", want: "post BIGINT, tags VARCHAR | 1 '3,7'", note: "decimal_separator"},
		{text: "tags\n\"0,1\"\n", want: "tags VARCHAR | '0,1'", note: "decimal_separator"},
		{text: tags, options: "decimal_separator=,", want: "post BIGINT, tags DOUBLE | 1 3.7 | 2 12.4 | 3 12.4 | 4 5.0"},
		{text: "a,b\n1,\"3,7\"\n", table: "a:BIGINT b:DOUBLE", want: "a BIGINT, b DOUBLE | 1 3.7"},
		{text: "a,b\n\"3,7\",\"-0,50\"\n", want: "a DOUBLE, b DOUBLE | 3.7 -0.5"},
		{text: "a\tb\n3,7\t0,5\n", want: "a DOUBLE, b DOUBLE | 3.7 0.5"},
	} {
		c.check(t)
	}
}

func TestDumps(t *testing.T) {
	const escaped, texts, blobs = "1\ta\\nb\n2\t\n3\t\\N\n", "id:INTEGER s:VARCHAR", "id:INTEGER b:BLOB"
	for _, c := range []reading{
		{text: escaped, table: texts, options: "dump=postgres", want: "id INTEGER, s VARCHAR | 1 'a\nb' | 2 '' | 3 NULL"},
		{text: escaped, options: "dump=mysql", want: "column0 BIGINT, column1 VARCHAR | 1 'a\nb' | 2 '' | 3 NULL"},
		{text: escaped, table: texts, want: `id INTEGER, s VARCHAR | 1 'a\nb' | 2 NULL | 3 '\N'`, note: "set dump"},
		{text: "\\N\t\"\\\\N\\t\\101\\x42\\q\r\n2\t\\\\N\r\n\\.\r\n", table: texts, options: "dump=postgres", want: "id INTEGER, s VARCHAR | NULL '\"\\N\tABq' | 2 '\\N'"},
		{text: "1\ta\\\nb\\\tc\\01\\\\\n2\tx\r\n", table: texts, options: "dump=mysql", want: "id INTEGER, s VARCHAR | 1 'a\nb\tc\x001\\' | 2 'x\r'"},
		{text: "1\ta\r\n2\tb\r\n", table: texts, options: "dump=mysql", want: "id INTEGER, s VARCHAR | 1 'a' | 2 'b'"},
		{text: "\n\\N\nname\n", table: "name:VARCHAR", options: "dump=postgres", want: "name VARCHAR | '' | NULL | 'name'"},
		{text: "0\n\n\\8\n", options: "dump=postgres", want: "column0 VARCHAR | '0' | '' | '8'"},
		{text: "1\t\xff\n", table: texts, options: "dump=mysql", want: "error: line 1, column s: the text is not UTF-8"},
		{text: "1\t\\\\x00ff41\n2\t\\x00ff41\n3\t\\\\x\n4\t\\N\n", options: "dump=postgres", want: `column0 BIGINT, column1 BLOB | 1 \x00\xFFA | 2 \x00\xFFA | 3  | 4 NULL`},
		{text: "1\ta\\\\377\\\\\\\\\n", table: blobs, options: "dump=postgres", want: `id INTEGER, b BLOB | 1 a\xFF\x5C`},
		{text: "1\t\\0\xffA\n", table: blobs, options: "dump=mysql", want: `id INTEGER, b BLOB | 1 \x00\xFFA`},
		{text: "id,b\n1,\\x00ff41\n", table: blobs, want: `id INTEGER, b BLOB | 1 \x00\xFFA`},
		{text: "id,b\n1,\\x00ff41\n2,\\x00\\xFF\n", table: blobs, want: `id INTEGER, b BLOB | 1 \x00ff41 | 2 \x00\xFF`},
		{text: "1\tinfinity\t-infinity\n2\t2020-01-02\t2020-01-02 03:04:05+00\n",
			want: "column0 BIGINT, column1 DATE, column2 TIMESTAMPTZ | 1 infinity -infinity | 2 2020-01-02 2020-01-02 03:04:05+00"},
		{text: "infinity\n2020-01-02\n", table: "d:DATE", want: "d DATE | infinity | 2020-01-02"},
		{text: "d\n-infinity\n200102\n", options: "dateformat=%y%m%d", want: "d DATE | -infinity | 2020-01-02"},
	} {
		c.check(t)
	}
}

func FuzzDump(f *testing.F) {
	f.Add("1\ta\\\nb\\\\\n\\N\t\\x4\\777\r\n\\.\n", uint8(3), true)
	f.Fuzz(func(t *testing.T, text string, size uint8, mysql bool) {
		checkChunking(t, text, int(size)+1, map[bool]string{true: "dump=mysql", false: "dump=postgres"}[mysql], "null_padding=true")
	})
}

func TestTotalRowIsPointedOut(t *testing.T) {
	reading{text: "item,n\na,1\nb,2\nTotal,3\n", want: "item VARCHAR, n BIGINT | 'a' 1 | 'b' 2 | 'Total' 3", note: "last row begins with 'Total'"}.check(t)
}

func TestImpossibleTimesAreRefused(t *testing.T) {
	for _, text := range []string{"2023-02-29 00:00:00", "2024-02-29 25:00:00", "2024-02-29T00:60:00", "2024-02-29 00:00:6x", "2024-02-29 0/:00:00"} {
		reading{text: "at\n" + text + "\n", table: "at:TIMESTAMP", want: "error: cannot read '" + text}.check(t)
	}
}
