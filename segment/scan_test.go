package segment

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

// The columns of orders.
const (
	orderKey = iota
	orderDay
	orderDiscount
	orderQuantity
	orderPrice
	orderMode
	orderNote
	orderAdded
)

func orderColumns() []*column.Vector {
	r := rand.New(rand.NewPCG(7, 8))
	uniform := func(lo, n, step int64) *column.Vector {
		return ints(column.BigInt, MaxRows, func(int) int64 { return step * (lo + r.Int64N(n)) })
	}
	words := []string{"quiet ", "parcels ", "wait ", "beside ", "the ", "northern ", "gate ", "until ", "morning ", "comes "}
	return []*column.Vector{
		ints(column.BigInt, MaxRows, func(row int) int64 { return int64(row / 4 * 3) }),
		uniform(8000, 2500, 1), uniform(0, 11, 1), uniform(1, 50, 100), uniform(90_000, 10_000_000, 1),
		strs(MaxRows, func(int) string { return words[r.IntN(7)] }),
		strs(MaxRows, func(int) string {
			return fmt.Sprint(words[r.IntN(10)], words[r.IntN(10)], r.IntN(1e5), words[r.IntN(10)])
		}),
	}
}

func orders(t testing.TB) *testGroup {
	g := new(testGroup)
	for _, v := range orderColumns() {
		g.add(t, Options{Dict: newDict()}, v)
	}
	g.metas = append(g.metas, ConstantMeta(column.NewText(column.Varchar, "added"), MaxRows))
	return g
}

func between(index int, lo, hi int64) column.Filter {
	return columntest.DomainFilter(index, &column.Domain{Min: column.NewInt(column.BigInt, lo), Max: column.NewInt(column.BigInt, hi)})
}

type matchFunc func(b *column.Batch, row int) bool

func (f matchFunc) Match(b *column.Batch, keep bitmap.Mask) error {
	for row := range keep.Rows() {
		if !f(b, row) {
			keep.Clear(row)
		}
	}
	return nil
}

func matching(f matchFunc, columns ...int) column.Filter {
	return column.Filter{Columns: columns, NewMatcher: func() (column.Matcher, error) { return f, nil }}
}

func TestScanOfSeveralColumns(t *testing.T) {
	g, plain := orders(t), orderColumns()
	for _, limit := range []int64{8010, 8200, 9400, 10_300} {
		s, _ := NewScanner(column.ScanRequest{
			Columns: []int{catalog.RowID, orderNote, orderMode, orderKey, orderAdded},
			Filters: []column.Filter{
				matching(func(b *column.Batch, row int) bool { return b.Columns[0].Int(row) < 2e6*b.Columns[1].Int(row) }, orderPrice, orderDiscount),
				between(orderDay, 0, limit), between(catalog.RowID, testFirstRowID+5, testFirstRowID+9000),
			},
		})
		for range 2 { // the second time, the filters may have changed places
			if err := s.Start(g); err != nil {
				t.Fatal(err)
			}
			got := drain(t, s)
			for row := 5; row <= 9000; row++ {
				if plain[orderDay].Int(row) > limit || plain[orderPrice].Int(row) >= 2e6*plain[orderDiscount].Int(row) {
					continue
				}
				want := []column.Value{
					column.NewInt(column.BigInt, testFirstRowID+int64(row)), plain[orderNote].Value(row),
					plain[orderMode].Value(row), plain[orderKey].Value(row), g.metas[orderAdded].Min,
				}
				for i := range want {
					if !got[0][i].Identical(want[i]) {
						t.Fatalf("got %v, want %v", got[0], want)
					}
				}
				got = got[1:]
			}
			if len(got) > 0 {
				t.Fatalf("%d rows too many", len(got))
			}
		}
	}
}

func TestScanLoadsOnlyWhatItNeeds(t *testing.T) {
	g := orders(t)
	for name, c := range map[string]struct {
		request     column.ScanRequest
		rows, loads int
		pruned      bool
	}{
		"ruled out":    {column.ScanRequest{Columns: []int{orderNote}, Filters: []column.Filter{between(orderDay, 0, 10)}}, 0, 0, true},
		"ruled in":     {column.ScanRequest{Filters: []column.Filter{between(orderDay, 0, 1e6)}}, MaxRows, 0, false},
		"no survivors": {column.ScanRequest{Columns: []int{orderNote}, Filters: []column.Filter{between(orderKey, 4, 5)}}, 0, 1, false},
		"tested too":   {column.ScanRequest{Columns: []int{orderKey, orderAdded}, Filters: []column.Filter{between(orderKey, 3, 6)}}, 8, 1, false},
	} {
		g.loads = 0
		if rows := len(scanRows(t, g, c.request)); rows != c.rows || g.loads != c.loads || Pruned(g, c.request.Filters) != c.pruned {
			t.Errorf("%s: %d rows from %d loads", name, rows, g.loads)
		}
	}
}

func TestSelectiveFilterMovesToTheFront(t *testing.T) {
	g, tested := orders(t), 0
	s, _ := NewScanner(column.ScanRequest{Filters: []column.Filter{
		matching(func(*column.Batch, int) bool { tested++; return true }, orderPrice),
		matching(func(b *column.Batch, row int) bool { return b.Columns[0].Int(row) < 30 }, orderKey),
	}})
	for _, want := range []int{MaxRows, 40} {
		tested = 0
		if err := s.Start(g); err != nil || tested != want {
			t.Fatalf("the filter that removes nothing saw %d rows, not %d: %v", tested, want, err)
		}
	}
}

type failingMatcher struct{}

func (failingMatcher) Match(*column.Batch, bitmap.Mask) error { return errors.ErrUnsupported }

func TestScanReportsErrorsAndFreesMemory(t *testing.T) {
	account := resource.NewAccount(0)
	failing := column.Filter{Columns: []int{orderNote}, NewMatcher: func() (column.Matcher, error) { return failingMatcher{}, nil }}
	s, _ := NewScanner(column.ScanRequest{Filters: []column.Filter{failing}, Memory: account})
	if err := s.Start(orders(t)); !errors.Is(err, errors.ErrUnsupported) || account.Used() == 0 {
		t.Fatalf("%v, with %d bytes charged", err, account.Used())
	}
	if s.Close(); account.Used() != 0 {
		t.Fatalf("%d bytes are still charged", account.Used())
	}
}

func BenchmarkScan(b *testing.B) {
	g := orders(b)
	cheap := matching(func(*column.Batch, int) bool { return true }, orderPrice)
	for name, request := range map[string]column.ScanRequest{
		"selective": {Columns: []int{orderPrice, orderDiscount}, Filters: []column.Filter{between(orderDay, 8700, 9064), between(orderDiscount, 5, 7), between(orderQuantity, 0, 2399)}},
		"dense":     {Columns: []int{orderPrice, orderDiscount, orderQuantity, orderMode}, Filters: []column.Filter{between(orderDay, 0, 10_450)}},
		"half":      {Columns: []int{orderPrice, orderDiscount, orderKey}, Filters: []column.Filter{between(orderDay, 0, 9300)}},
		"tenth":     {Columns: []int{orderPrice, orderDiscount, orderKey}, Filters: []column.Filter{between(orderDay, 0, 8250)}},
		"matcher":   {Filters: []column.Filter{between(orderDay, 0, 8100), cheap}},
		"text":      {Columns: []int{orderNote}},
		"sometext":  {Columns: []int{orderNote}, Filters: []column.Filter{between(orderDay, 0, 8250)}},
	} {
		b.Run(name, func(b *testing.B) {
			s, _ := NewScanner(request)
			b.ReportAllocs()
			for b.Loop() {
				if err := s.Start(g); err != nil {
					b.Fatal(err)
				}
				for batch, _ := s.Next(); batch != nil; batch, _ = s.Next() {
				}
			}
		})
	}
}

func BenchmarkColumn(b *testing.B) {
	g := orders(b)
	for index, v := range orderColumns() {
		name := fmt.Sprint(index, g.metas[index].Encoding)
		b.Run("build/"+name, func(b *testing.B) {
			var builder Builder
			for b.Loop() {
				if _, _, err := builder.Build(v.Type, []*column.Vector{v}, Options{Dict: g.dicts[index]}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("open/"+name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Open(g.data[index], v.Type); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("fetch/"+name, func(b *testing.B) {
			var f Fetcher
			var dst column.Vector
			for b.Loop() {
				if err := f.Fetch(&dst, g, index, []uint16{40_000}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
