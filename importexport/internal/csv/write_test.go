package csv_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

func TestNullAndEmptyStayApart(t *testing.T) {
	const text = "id,s\n1,\n2,\"\"\n3,NULL\n4, \n"
	r := mustRead(t, text, specOf())
	if got := r.String(); got != "id BIGINT, s VARCHAR | 1 NULL | 2 '' | 3 'NULL' | 4 ' '" {
		t.Errorf("read as %s", got)
	}
	if got := write(t, r.schema, r.rows); got != text {
		t.Errorf("written as %q", got)
	}
}

func TestWriteOptions(t *testing.T) {
	r := mustRead(t, "=n,s,d,at\n-1.5,=1+1,2025-03-04,2025-03-04 15:06:07.25\n,\"a,\"\"b\",,\n", specOf())
	for options, want := range map[string]string{
		"spreadsheet=true": "\ufeff\"'=n\",s,d,at\n-1.5,\"'=1+1\",2025-03-04,2025-03-04 15:06:07.25\n,\"a,\"\"b\",,\n",
		"header=false sep=; decimal_separator=, nullstr=NA force_quote=[d]":     "-1,5;=1+1;\"2025-03-04\";2025-03-04 15:06:07.25\nNA;\"a,\"\"b\";NA;NA\n",
		"header=false dateformat=%-d.%b.%y timestampformat=%I:%M:%S.%g%p sep=|": "-1.5|=1+1|4.Mar.25|03:06:07.250PM\n|\"a,\"\"b\"||\n",
	} {
		if got := write(t, r.schema, r.rows, strings.Fields(options)...); got != want {
			t.Errorf("%s\n got %q\nwant %q", options, got, want)
		}
	}
}

func TestNumberAsNameReadsBack(t *testing.T) {
	schema := column.Schema{{Name: "1", Type: column.BigInt}}
	text := write(t, schema, [][]column.Value{{column.NewInt(column.BigInt, 1)}})
	if got := mustRead(t, text, specOf()).String(); got != `"1" BIGINT | 1` {
		t.Errorf("%q was read as %s", text, got)
	}
}

func TestStringsAreQuotedWhereNeededAtAnyPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	schema := column.Schema{{Name: "a", Type: column.Varchar}, {Name: "b", Type: column.Varchar}}
	rows, want := make([][]column.Value, 6000), []byte("a,b\n")
	for i := range rows {
		for _, end := range []byte(",\n") {
			text := []byte(strings.Repeat("x", 1+random.IntN(130)))
			if random.IntN(2) == 0 {
				text[random.IntN(len(text))] = ",\n\r\""[random.IntN(3+i/5000)]
			}
			field := string(text)
			if rows[i] = append(rows[i], column.NewText(column.Varchar, field)); strings.ContainsAny(field, ",\n\r\"") {
				field = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
			}
			want = append(append(want, field...), end)
		}
	}
	var chunk column.Chunk
	for part := range slices.Chunk(rows, column.BatchRows) {
		chunk = append(chunk, columntest.Batch(schema, part))
	}
	if writeChunk(t, schema, chunk) != string(want) {
		t.Error("the texts differ")
	}
}
