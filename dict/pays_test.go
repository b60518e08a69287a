package dict

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cairn/cairn/column"
)

const groupRows = 1 << 16

// rowGroup returns the rows from first on in several parts. A negative number is NULL.
func rowGroup(first, rows int, number func(row int) int) (parts []*column.Vector) {
	for start := first; start < first+rows; start += 5000 {
		v := column.NewVector(column.Varchar, min(5000, first+rows-start))
		for row := range v.Len {
			if n := number(start + row); n < 0 {
				v.SetNull(row)
			} else {
				v.SetAppended(row, strconv.AppendInt(append(v.Heap, "string "...), int64(n), 10))
			}
		}
		parts = append(parts, v)
	}
	return parts
}

func TestPays(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	among := func(distinct int) func(int) int { return func(int) int { return r.IntN(distinct) } }
	unique := func(row int) int { return row }
	mixed := func(percent int, common, rest func(int) int) func(int) int {
		return func(row int) int {
			if r.IntN(100) < percent {
				return common(row)
			}
			return rest(row)
		}
	}
	null := func(int) int { return -1 }
	for name, c := range map[string]struct {
		rows     int
		maxBytes int64
		number   func(row int) int
		want     string // a letter for each row group
	}{
		"few values":              {groupRows, 0, among(100), "yy"},
		"100,000 at random":       {groupRows, 0, among(100000), "yyyy"},
		"100,000 sorted":          {groupRows, 0, func(row int) int { return row / 100 }, "yyy"},
		"100,000 in a cycle":      {groupRows, 0, func(row int) int { return row % 100000 }, "nyyyy"},
		"short runs":              {groupRows, 0, func(row int) int { return row / 4 }, "yyy"},
		"millions at random":      {groupRows, 0, among(2000000), "nnn"},
		"unique":                  {groupRows, 0, unique, "nnn"},
		"unique but for a few":    {groupRows, 0, mixed(30, among(5), unique), "nnn"},
		"unique among NULLs":      {groupRows, 0, mixed(80, null, unique), "nn"},
		"few values among NULLs":  {groupRows, 0, mixed(99, null, among(20)), "yy"},
		"only NULLs":              {groupRows, 0, null, "n"},
		"a small table of names":  {25, 0, unique, "y"},
		"unique, in small groups": {3000, 0, unique, "ynn"},
		"past the cap":            {groupRows, 700000, func(row int) int { return row / 4 }, "yynn"},
		"turning unique":          {groupRows, 0, func(row int) int { return max(0, row-groupRows) }, "ynn"},
		"turning repetitive":      {groupRows, 0, func(row int) int { return min(row, groupRows) }, "nyy"},
	} {
		r = rand.New(rand.NewPCG(1, 2))
		d, got := New(Options{MaxBytes: c.maxBytes}), ""
		for group := range len(c.want) {
			parts := rowGroup(group*c.rows, c.rows, c.number)
			pays, err := d.Pays(parts...)
			if err != nil {
				t.Fatal(err)
			}
			if !pays {
				got += "n"
				continue
			}
			got += "y"
			for _, v := range parts {
				encode(t, d, v)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func estimateDistinct(parts ...*column.Vector) float64 {
	c := takeSample(parts, &table{slots: make([]uint64, 1)})
	c.countAll(parts)
	return c.population()
}

func TestSampleEstimatesThePopulation(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, distinct := range []int{1, 30, 3000, 20000, 100000, 500000} {
		for range 3 {
			got := estimateDistinct(rowGroup(0, groupRows, func(int) int { return r.IntN(distinct) })...)
			if math.Abs(got/float64(distinct)-1) > 0.25 {
				t.Errorf("estimated %.0f for %d", got, distinct)
			}
		}
	}
	if got := estimateDistinct(numbered(0, 5000)); !math.IsInf(got, 1) {
		t.Errorf("estimated %.0f for unique strings", got)
	}
}
