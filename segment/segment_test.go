package segment

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/columntest"
)

// testGroup is a row group in memory that counts its loads.
type testGroup struct {
	metas    []Meta
	data     [][]byte
	segments []*Segment
	dicts    []*dict.Dict
	deleted  *bitmap.Set
	loads    int
}

const testFirstRowID = 1 << 40

func (g *testGroup) Rows() int                     { return g.metas[0].Rows }
func (g *testGroup) FirstRowID() int64             { return testFirstRowID }
func (g *testGroup) ClearDeleted(live bitmap.Mask) { g.deleted.ClearIn(live) }
func (g *testGroup) Meta(index int) *Meta          { return &g.metas[index] }

func (g *testGroup) Segment(index int) (*Segment, error) {
	g.loads++
	return g.segments[index], nil
}

func (g *testGroup) Dictionary(index int) (column.Dictionary, error) {
	return g.dicts[index].Snapshot(g.dicts[index].Len())
}

// add builds a column, and takes its bytes and its Meta through their stored forms.
func (g *testGroup) add(t testing.TB, options Options, parts ...*column.Vector) *Meta {
	t.Helper()
	typ := parts[0].Type
	data, built, err := new(Builder).Build(typ, parts, options)
	if err != nil {
		t.Fatal(err)
	}
	m, rest, err := ParseMeta(built.AppendBinary(nil), typ)
	if err != nil || len(rest) > 0 || fmt.Sprintf("%#v", m) != fmt.Sprintf("%#v", built) || m.Size != len(data) {
		t.Fatalf("Meta %+v of %d bytes came back as %+v, %v", built, len(data), m, err)
	}
	var s *Segment
	if !m.IsConstant() {
		// Half of the segments are read as they are stored.
		load := LoadOptions{Deferred: m.Rows%2 == 1}
		if s, err = Load(&m, typ, load, func(dst []byte) error { copy(dst, data); return nil }); err != nil {
			t.Fatalf("%s as %s: %v", typ, m.Encoding, err)
		}
	}
	g.metas, g.data, g.segments, g.dicts = append(g.metas, m), append(g.data, data), append(g.segments, s), append(g.dicts, options.Dict)
	return &g.metas[len(g.metas)-1]
}

func newDict() *dict.Dict { return dict.New(dict.Options{}) }

// shapedValues returns values in one of the patterns that different encodings suit.
func shapedValues(r *rand.Rand, t column.Type, rows int) []column.Value {
	values := columntest.RandomValues(r, t, rows)
	shape, few := r.IntN(8), columntest.RandomValues(r, t, 1+r.IntN(9))
	for i := range values {
		switch {
		case shape == 0, shape == 1 && r.IntN(50) > 0:
			values[i] = few[0]
		case shape == 2:
			values[i] = few[r.IntN(len(few))]
		case shape == 3 && i > 0 && r.IntN(20) > 0:
			values[i] = values[i-1]
		case shape == 4 && t.Class() == column.ClassFloat:
			values[i] = column.NewFloat(t, float64(r.IntN(4000)-2000)/8)
		case shape == 4 && t.Class() <= column.ClassWide && t.Kind != column.KindBoolean:
			values[i] = column.NewInt(t, int64(5*r.IntN(25)))
		}
	}
	if r.IntN(2) == 0 {
		if at := slices.IndexFunc(values, func(v column.Value) bool { return !v.IsNull() }); at >= 0 {
			for i := range values {
				if values[i].IsNull() {
					values[i] = values[at]
				}
			}
		}
	}
	if r.IntN(4) == 0 {
		slices.SortFunc(values, column.Compare)
	}
	return values
}

// randomParts cuts values into vectors of random lengths and forms.
func randomParts(r *rand.Rand, t column.Type, values []column.Value) (parts []*column.Vector) {
	for len(values) > 0 {
		n := min(len(values), 1+r.IntN(column.BatchRows))
		forms := columntest.Forms(t, values[:n])
		if !slices.ContainsFunc(values[:n], func(v column.Value) bool { return !v.Identical(values[0]) }) {
			forms = append(forms, new(column.Vector))
			forms[len(forms)-1].ResetConstant(values[0], n)
		}
		parts, values = append(parts, forms[r.IntN(len(forms))]), values[n:]
	}
	return parts
}

func randomDomain(r *rand.Rand, t column.Type, values []column.Value) *column.Domain {
	pick := func() column.Value {
		if r.IntN(5) == 0 {
			return columntest.RandomValue(r, t)
		}
		return values[r.IntN(len(values))]
	}
	d := &column.Domain{Null: r.IntN(4) == 0, OnlyNull: r.IntN(12) == 0}
	picked := []column.Value{pick(), pick()}
	localDictionary := r.IntN(2) == 0
	for range r.IntN(3) * 5 {
		picked = append(picked, pick())
	}
	picked = picked[:1+r.IntN(len(picked))]
	slices.SortFunc(picked, column.Compare)
	picked = slices.CompactFunc(picked, func(a, b column.Value) bool { return column.Compare(a, b) == 0 })
	if localDictionary && !picked[0].IsNull() {
		d.Values = slices.DeleteFunc(picked, column.Value.IsNull)
		d.Min, d.Max = d.Values[0], d.Values[len(d.Values)-1]
		return d
	}
	d.Min, d.Max, d.MinOpen, d.MaxOpen = picked[0], picked[len(picked)-1], r.IntN(3) == 0, r.IntN(3) == 0
	if r.IntN(4) == 0 {
		d.Min = column.Value{}
	}
	return d
}

func inDomain(d *column.Domain, v column.Value) bool {
	return d.Overlap(column.Stats{Min: v, Max: v, NoNulls: !v.IsNull(), OnlyNulls: v.IsNull()}) == column.OverlapAll
}

func scanRows(t testing.TB, g RowGroup, request column.ScanRequest) (rows [][]column.Value) {
	t.Helper()
	s, err := NewScanner(request)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := s.Start(g); err != nil {
		t.Fatal(err)
	}
	return drain(t, s)
}

func drain(t testing.TB, s *Scanner) (rows [][]column.Value) {
	t.Helper()
	for {
		b, err := s.Next()
		if err != nil {
			t.Fatal(err)
		}
		if b == nil {
			return rows
		}
		if b.Len > column.BatchRows || b.Rows() == 0 {
			t.Fatalf("a batch has %d rows, %d of them live", b.Len, b.Rows())
		}
		for _, v := range b.Columns {
			checkSafe(t, v)
		}
		rows = append(rows, columntest.Rows(b)...)
	}
}

// checkSafe looks at the elements of dead and NULL rows too.
func checkSafe(t testing.TB, v *column.Vector) {
	t.Helper()
	for row := 0; row < v.Len && v.HasOffsets(); row++ {
		if offset := uint64(v.Int(row) - v.Base); offset > v.Spread {
			t.Fatalf("offset %d is above the spread %d", offset, v.Spread)
		}
	}
	for row := 0; row < v.Len && v.Type.Class() == column.ClassBytes; row++ {
		v.Bytes(row)
	}
	for _, child := range v.Children {
		checkSafe(t, child)
	}
}

// checkScan holds a scan of column 0 and the row ids against the values that should pass.
func checkScan(t *testing.T, g *testGroup, values []column.Value, domains []*column.Domain, exact bool) {
	t.Helper()
	request := column.ScanRequest{Columns: []int{0, catalog.RowID}}
	for _, d := range domains {
		f := columntest.DomainFilter(0, d)
		f.Exact = exact
		request.Filters = append(request.Filters, f)
	}
	got := scanRows(t, g, request)
	for row, v := range values {
		if g.deleted.Has(row) || slices.ContainsFunc(domains, func(d *column.Domain) bool { return !inDomain(d, v) }) {
			continue
		}
		if len(got) == 0 || !got[0][0].Identical(v) || got[0][1].Int() != testFirstRowID+int64(row) {
			t.Fatalf("%s as %s: row %d should be %v, but the scan goes on with %v", v.Type, g.metas[0].Encoding, row, v, got[:min(1, len(got))])
		}
		got = got[1:]
	}
	if len(got) > 0 {
		t.Fatalf("%s as %s: %d rows too many, such as %v", values[0].Type, g.metas[0].Encoding, len(got), got[0])
	}
}

func randomPositions(r *rand.Rand, rows, n int) []uint16 {
	positions := make([]uint16, n)
	for i := range positions {
		positions[i] = uint16(r.IntN(rows))
	}
	return positions
}

func checkFetch(t *testing.T, r *rand.Rand, g *testGroup, values []column.Value) {
	t.Helper()
	var f Fetcher
	var v column.Vector
	positions := randomPositions(r, len(values), r.IntN(40))
	if err := f.Fetch(&v, g, 0, positions); err != nil || v.Len != len(positions) {
		t.Fatalf("fetched %d of %d rows: %v", v.Len, len(positions), err)
	}
	for i, position := range positions {
		if !v.Value(i).Identical(values[position]) {
			t.Fatalf("%s: fetched %v for %v", g.metas[0].Encoding, v.Value(i), values[position])
		}
	}
	if !g.metas[0].Ascending {
		return
	}
	for _, sought := range []column.Value{values[r.IntN(len(values))], columntest.RandomValue(r, values[0].Type)} {
		wantStart, _ := slices.BinarySearchFunc(values, sought, column.Compare)
		wantEnd := wantStart
		for wantEnd < len(values) && column.Compare(values[wantEnd], sought) == 0 {
			wantEnd++
		}
		if start, end, err := f.Search(g, 0, sought, 0, len(values)); start != wantStart || end != wantEnd || err != nil {
			t.Fatalf("found %v at %d to %d, not %d to %d: %v", sought, start, end, wantStart, wantEnd, err)
		}
	}
}

func checkMeta(t *testing.T, m *Meta, values []column.Value) {
	t.Helper()
	present := slices.DeleteFunc(slices.Clone(values), column.Value.IsNull)
	if m.Rows != len(values) || m.Nulls != len(values)-len(present) {
		t.Fatalf("%+v is not for %d values in %d rows", m, len(present), len(values))
	}
	if len(present) == 0 || present[0].Type.IsNested() {
		return
	}
	below := column.Compare(m.Min, slices.MinFunc(present, column.Compare))
	above := column.Compare(m.Max, slices.MaxFunc(present, column.Compare))
	if below > 0 || above < 0 || !m.Truncated && (below != 0 || above != 0) {
		t.Fatalf("wrong bounds in %+v", m)
	}
	if m.Ascending != (m.Nulls == 0 && slices.IsSortedFunc(values, column.Compare)) {
		t.Fatalf("wrong order in %+v", m)
	}
}

func TestEveryTypeInEveryEncoding(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, typ := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes) {
		for _, encoding := range append(Encodings(), "", "", "", "", "", "") {
			if encoding != "" && CheckEncoding(encoding, typ) != nil {
				continue
			}
			values := shapedValues(r, typ, []int{1 + r.IntN(70), 1 + r.IntN(70), blockLen, 1 + r.IntN(3*blockLen)}[r.IntN(4)])
			options := Options{Encoding: encoding, Shared: r.IntN(2) == 0}
			if r.IntN(4) > 0 {
				options.Dict = newDict()
			}
			g := new(testGroup)
			checkMeta(t, g.add(t, options, randomParts(r, typ, values)...), values)
			checkScan(t, g, values, nil, true)
			checkFetch(t, r, g, values)
			g.deleted = g.deleted.With(randomPositions(r, len(values), r.IntN(3)*r.IntN(len(values))))
			for range 2 {
				checkScan(t, g, values, []*column.Domain{randomDomain(r, typ, values)}, r.IntN(4) > 0)
			}
		}
	}
}

func TestDomainsOnEncodedValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		for _, typ := range []column.Type{column.Integer, column.HugeInt, column.Double, column.Float, column.Varchar} {
			values, g := shapedValues(r, typ, 1+r.IntN(300)), new(testGroup)
			g.add(t, Options{Dict: []*dict.Dict{nil, newDict()}[r.IntN(2)], Shared: true}, column.VectorOf(typ, values...))
			checkScan(t, g, values, []*column.Domain{{Null: true, Values: []column.Value{}}}, true)
			for range 10 {
				domains := []*column.Domain{randomDomain(r, typ, values), randomDomain(r, typ, values)}
				checkScan(t, g, values, domains[:1+r.IntN(2)], r.IntN(6) > 0)
			}
		}
	}
}

func ints(t column.Type, rows int, value func(row int) int64) *column.Vector {
	v := column.NewVector(t, rows)
	for row := range rows {
		v.SetValue(row, column.NewInt(t, value(row)))
	}
	return v
}

func strs(rows int, value func(row int) string) *column.Vector {
	v := column.NewVector(column.Varchar, rows)
	for row := range rows {
		v.SetBytes(row, []byte(value(row)))
	}
	return v
}

func TestForcedEncodingIsUsed(t *testing.T) {
	for _, encoding := range Encodings() {
		v := ints(column.Timestamp, 3000, func(row int) int64 { return int64(row % 7 * 1000) })
		switch encoding {
		case relatedName:
			continue // which Relate applies to whole row groups
		case constantName:
			v = ints(column.Timestamp, 3000, func(int) int64 { return 7 })
		case "alp":
			v = column.VectorOf(column.Double, column.NewFloat(column.Double, math.Pi), column.NewFloat(column.Double, math.E))
		case fsstName, dictFSSTName, frontName, phrasesName:
			v = strs(100, func(int) string { return "same" })
		case shreddedName:
			v = strs(100, func(int) string { return `{"a":1}` })
			v.Type = column.JSON
		}
		if m := new(testGroup).add(t, Options{Encoding: strings.ToUpper(encoding), Dict: newDict()}, v); m.Encoding != encoding {
			t.Errorf("forced %s, got %s", encoding, m.Encoding)
		}
	}
	for name, typ := range map[string]column.Type{"gzip": column.Integer, "alp": column.Integer, "fsst": column.Double, "datetime": column.Varchar} {
		if err := CheckEncoding(name, typ); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s for %s: %v", name, typ, err)
		}
	}
}

func TestStringsChooseTheirLayout(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	few := strs(MaxRows, func(int) string { return fmt.Sprint("city ", r.IntN(100)) })
	unique := strs(MaxRows, func(int) string { return fmt.Sprintf("%016x", r.Uint64()) })
	g := new(testGroup)
	if m := g.add(t, Options{Dict: newDict()}, few); m.Encoding != dictName || m.Distinct != 100 || g.segments[0].Size() > MaxRows {
		t.Errorf("few strings: %+v, %d bytes in memory", m, g.segments[0].Size())
	}
	if m := g.add(t, Options{Dict: newDict()}, unique); m.Encoding != fsstName || m.Distinct < MaxRows/2 || g.segments[1].Size() > 18*MaxRows {
		t.Errorf("unique strings: %+v, %d bytes in memory", m, g.segments[1].Size())
	}
	if m := g.add(t, Options{Dict: dict.New(dict.Options{MaxBytes: 100}), Shared: true}, few); m.UsesDictionary {
		t.Errorf("a full dictionary: %+v", m)
	}
}

func TestLongBoundsStillBound(t *testing.T) {
	for _, text := range []string{strings.Repeat("x", 100), strings.Repeat("\xff", 100), "a" + strings.Repeat("\xff", 100)} {
		values, g := []column.Value{column.NewText(column.Blob, text), column.NewText(column.Blob, text)}, new(testGroup)
		checkMeta(t, g.add(t, Options{}, column.VectorOf(column.Blob, values...)), values)
		checkScan(t, g, values, []*column.Domain{{Min: values[0], Max: values[0]}}, true)
	}
}

func TestCodeOutsideDictionary(t *testing.T) {
	g := new(testGroup)
	g.add(t, Options{Dict: newDict(), Shared: true}, strs(10, func(row int) string { return fmt.Sprint(row) }))
	g.dicts[0] = newDict()
	if err := new(Fetcher).Fetch(new(column.Vector), g, 0, []uint16{0}); !errors.Is(err, ErrDamaged) {
		t.Fatal(err)
	}
}
