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

func TestFormsOfEveryLetter(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		if lower := unicode.ToLower(r); lower != r && !slices.Contains(formsOf(lower), r) {
			t.Errorf("%q is missing from the forms of %q", r, lower)
		}
	}
}
