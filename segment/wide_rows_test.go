package segment

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

func TestScanCutsWideRowsByBytes(t *testing.T) {
	const rows = 5000
	text := func(row int) string {
		if row < 900 || row >= 1200 { // so the mean width says little
			return fmt.Sprint(row)
		}
		return strings.Repeat(fmt.Sprint(row*7919, " "), 5000)
	}
	g := new(testGroup)
	g.add(t, Options{}, strs(rows, text))
	// The estimate of decoded bytes may be four times too low.
	most := 5 * new(resource.Account).BatchBytes()
	largest := 0
	s, _ := NewScanner(column.ScanRequest{Columns: []int{catalog.RowID, 0}, Filters: []column.Filter{
		between(catalog.RowID, testFirstRowID+5, testFirstRowID+rows),
		matching(func(b *column.Batch, row int) bool {
			largest = max(largest, b.Columns[0].Footprint())
			return b.Columns[0].Bytes(row)[0] != '9'
		}, 0),
	}})
	defer s.Close()
	if err := s.Start(g); err != nil {
		t.Fatal(err)
	}
	var got, want []int
	for b, _ := s.Next(); b != nil; b, _ = s.Next() {
		largest = max(largest, b.Columns[1].Footprint())
		for i := range b.LiveCopy(nil).Rows() {
			row := int(b.Columns[0].Int(i) - testFirstRowID)
			if got = append(got, row); string(b.Columns[1].Bytes(i)) != text(row) {
				t.Fatalf("row %d has another's text", row)
			}
		}
	}
	for row := 5; row < rows; row++ {
		if text(row)[0] != '9' {
			want = append(want, row)
		}
	}
	if !slices.Equal(got, want) || largest > most {
		t.Errorf("got %d rows, want %d; the largest batch has %d bytes", len(got), len(want), largest)
	}
}
