package segment

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/cairn/cairn/column"
)

func link(page int) string {
	return fmt.Sprintf("https://site%d.example/%x/%%D0%%BA%%D0%%B0?page=%d", page%50, uint64(page)*0x9e3779b97f4a7c15, page)
}

func TestRepeatsGetALocalDictionary(t *testing.T) {
	const rows = 20_000
	r := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		page     func(row int) int
		encoding string
	}{
		"clustered": {func(row int) int { return row/7 + r.IntN(3) }, dictFSSTName},
		"scattered": {func(int) int { return r.IntN(rows / 4) }, dictFSSTName},
		"few":       {func(int) int { return r.IntN(20) }, dictName},
		"distinct":  {func(row int) int { return row }, fsstName},
	} {
		g := new(testGroup)
		if m := g.add(t, Options{Quick: true}, strs(rows, func(row int) string { return link(c.page(row)) })); m.Encoding != c.encoding {
			t.Errorf("%s strings are stored as %s", name, m.Encoding)
		}
	}
}

func TestPopularStringsDoNotKeepADictionaryGrowing(t *testing.T) {
	g, global := new(testGroup), newDict()
	for group := range 3 {
		m := g.add(t, Options{Quick: true, Dict: global}, strs(MaxRows, func(row int) string {
			if row%4 == 0 {
				return link(row / 4 % 900)
			}
			return link(1000 + (group*MaxRows+row)/3)
		}))
		if m.UsesDictionary != (group == 0) {
			t.Errorf("row group %d is stored as %s", group, m.Encoding)
		}
	}
}

func TestFilterMeetsEachEntryOnce(t *testing.T) {
	const rows, pages = 20_000, 2500
	g, met := new(testGroup), 0
	g.add(t, Options{Quick: true}, strs(rows, func(row int) string { return link(row % pages) }))
	f := matching(func(b *column.Batch, row int) bool {
		met++
		return strings.HasSuffix(string(b.Columns[0].Bytes(row)), "=7")
	})
	f.Columns = []int{0}
	if got := scanRows(t, g, column.ScanRequest{Columns: []int{0}, Filters: []column.Filter{f}}); len(got) != rows/pages || met != pages {
		t.Errorf("%d rows pass after %d tests", len(got), met)
	}
}

func TestCopiesLetGoOfALargeLocalDictionary(t *testing.T) {
	g, v := new(testGroup), new(column.Vector)
	g.add(t, Options{Quick: true}, strs(8000, func(row int) string { return link(row / 4) }))
	scanRows(t, g, column.ScanRequest{Columns: []int{0}}) // which decodes the entries
	if err := new(Fetcher).Fetch(v, g, 0, []uint16{5, 7000}); err != nil || v.Form != column.Coded {
		t.Fatalf("the rows have form %d: %v", v.Form, err)
	}
	joined := new(column.Vector)
	joined.Concat(v.Type, []*column.Vector{v, v})
	for _, copied := range []*column.Vector{v.Clone(nil), joined} {
		if copied.Dict != nil || string(copied.Bytes(1)) != link(1750) {
			t.Errorf("a copy has form %d and the string %q", copied.Form, copied.Bytes(1))
		}
	}
}

func TestEntriesAreDecodedOnlyWhenThatPays(t *testing.T) {
	const rows, pages = 20_000, 2500
	g := new(testGroup)
	g.add(t, Options{Quick: true}, strs(rows, func(row int) string { return link(row % pages) }))
	decoded := func() bool { return g.segments[0].root.values.(*localDictionary).encoded.Load() == nil }

	measured := scanRows(t, g, column.ScanRequest{Columns: []int{0}, TextNeeds: map[int]column.TextNeed{0: column.TextLengths}})
	for row, values := range measured {
		if got, want := len(values[0].Text()), len(link(row%pages)); got != want {
			t.Fatalf("row %d has %d bytes, and is measured as %d", row, want, got)
		}
	}
	if len(measured) != rows || decoded() {
		t.Fatalf("measuring gives %d rows, and decodes: %v", len(measured), decoded())
	}

	search := matching(func(b *column.Batch, row int) bool {
		return strings.Contains(string(b.Columns[0].Bytes(row)), "page=1234")
	})
	search.Columns, search.Part = []int{0}, &column.TextPart{Text: "page=1234", Decides: true}
	for pass := 1; pass <= decodingPasses+1; pass++ {
		found := scanRows(t, g, column.ScanRequest{Columns: []int{0}, Filters: []column.Filter{search}})
		if len(found) != rows/pages || found[0][0].Text() != link(1234) || decoded() != (pass >= decodingPasses) {
			t.Fatalf("search %d finds %v, and decodes: %v", pass, found, decoded())
		}
	}
}

func TestFormsOfEveryLetter(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		if lower := unicode.ToLower(r); lower != r && !slices.Contains(formsOf(lower), r) {
			t.Errorf("%q is missing from the forms of %q", r, lower)
		}
	}
}
