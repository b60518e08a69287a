package segment

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

var damageTypes = []column.Type{
	column.TinyInt, column.Integer, column.Timestamp, column.UUID, column.Double, column.Float,
	column.Interval, column.Varchar, columntest.NestedTypes[1], columntest.NestedTypes[2], column.JSON,
}

// soundSegments yields stored bytes in every encoding, with the index of their type.
func soundSegments(t testing.TB, yield func(typ int, data []byte)) {
	r := rand.New(rand.NewPCG(9, 10))
	for i, typ := range damageTypes {
		for _, encoding := range append(Encodings(), "") {
			if encoding == "" || CheckEncoding(encoding, typ) == nil {
				g := new(testGroup)
				g.add(t, Options{Encoding: encoding, Dict: newDict()}, column.VectorOf(typ, shapedValues(r, typ, []int{40, 70, 90, 1100}[r.IntN(4)])...))
				yield(i, g.data[0])
			}
		}
		if typ.Equal(column.JSON) {
			documents := strs(90, func(row int) string { return fmt.Sprintf(`{"a":%d.5,"b":{"a":"%d"},"c%d":[]}`, row, row%3, row%5) })
			documents.Type = typ
			g := new(testGroup)
			g.add(t, Options{Encoding: shreddedName}, documents)
			yield(i, g.data[0])
		}
		if typ.Equal(column.Varchar) { // few strings, which the segment lists
			g := new(testGroup)
			g.add(t, Options{}, strs(90, func(row int) string { return "pear"[row%4:] }))
			yield(i, g.data[0])
		}
	}
}

var damageDict = newDict()

// readDamaged requires that bytes are refused as damaged, or give safe vectors however they are read.
func readDamaged(t *testing.T, typ column.Type, data []byte) {
	readDamagedWith(t, typ, data, LoadOptions{Limit: 32 << 20})
	if MayDefer(&Meta{UsesDictionary: len(data) > 2 && data[0] == wrapNone && data[1] < 128 && data[2] == layoutCodes}, typ) {
		readDamagedWith(t, typ, data, LoadOptions{Limit: 32 << 20, Deferred: true})
	}
}

func readDamagedWith(t *testing.T, typ column.Type, data []byte, options LoadOptions) {
	s, err := open(data, typ, nil, options)
	if err != nil {
		if _, large := errors.AsType[*resource.MemoryError](err); !large && !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
		return
	}
	if damageDict.Len() == 0 {
		if _, err := damageDict.Encode(strs(200, func(row int) string { return string(rune(row)) }), make([]uint32, 200)); err != nil {
			t.Fatal(err)
		}
	}
	if s.root.values == (shell{}) {
		return // it has only NULLs, and reading it takes other segments
	}
	_, coded := s.root.values.(codes)
	g := &testGroup{metas: []Meta{{Rows: s.root.rows, Size: len(data), UsesDictionary: coded}}, segments: []*Segment{s}}
	g.dicts = append(g.dicts, damageDict)
	var v column.Vector
	r := rand.New(rand.NewPCG(uint64(len(data)), 0))
	if err := new(Fetcher).Fetch(&v, g, 0, randomPositions(r, g.Rows(), 8)); err != nil {
		if !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
		return
	}
	checkSafe(t, &v)
	filters := []column.Filter{columntest.DomainFilter(0, &column.Domain{Min: v.Value(0), Max: v.Value(r.IntN(2))})}
	filters[0].NewMatcher = matching(func(_ *column.Batch, row int) bool { return row%3 == 0 }).NewMatcher
	for n := range 2 {
		scanner, _ := NewScanner(column.ScanRequest{Columns: []int{0}, Filters: filters[:n]})
		err := scanner.Start(g)
		for b := new(column.Batch); b != nil && err == nil; {
			if b, err = scanner.Next(); b != nil {
				checkSafe(t, b.Columns[0])
			}
		}
		if err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
		scanner.Close()
	}
}

func TestDamagedBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	soundSegments(t, func(typ int, data []byte) {
		for i := 0; i < 60 && len(data) > 0; i++ {
			damaged := slices.Clone(data)
			at := r.IntN(1 + r.IntN(len(data))) // the headers are at the start
			damaged[at] = []byte{byte(r.Uint32()), damaged[at] ^ 1<<r.IntN(8), damaged[at] + 1}[r.IntN(3)]
			readDamaged(t, damageTypes[typ], damaged)
			if _, err := Open(data[:at], damageTypes[typ]); i < 5 && !errors.Is(err, ErrDamaged) {
				t.Fatalf("%d of %d bytes: %v", at, len(data), err)
			}
		}
	})
}

// failsWhenRead requires that a segment which has loaded gives an error to a fetch of one row, and to a scan.
func failsWhenRead(t *testing.T, m Meta, load func() (*Segment, error), row uint16) {
	t.Helper()
	group := func() *testGroup {
		s, err := load()
		if err != nil {
			t.Fatal(err)
		}
		return &testGroup{metas: []Meta{m}, segments: []*Segment{s}}
	}
	if err := new(Fetcher).Fetch(new(column.Vector), group(), 0, []uint16{row}); !errors.Is(err, ErrDamaged) {
		t.Errorf("a fetch gives %v", err)
	}
	scanner, _ := NewScanner(column.ScanRequest{Columns: []int{0}})
	defer scanner.Close()
	err := scanner.Start(group())
	for b := new(column.Batch); b != nil && err == nil; {
		b, err = scanner.Next()
	}
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("a scan gives %v", err)
	}
}

func TestDeferredDamageIsAnErrorWhenItIsRead(t *testing.T) {
	const rows = 3 * blockLen
	values := make([]column.Value, rows)
	for row := range values {
		values[row] = column.NewInt(column.BigInt, int64(row*7%100))
	}
	g := new(testGroup)
	m := g.add(t, Options{Encoding: bitpackName}, column.VectorOf(column.BigInt, values...))
	data := g.data[0]
	data[len(data)-1] = 0xff // the last row is now 127
	failsWhenRead(t, *m, func() (*Segment, error) { return OpenDeferred(data, column.BigInt, 0) }, rows-1)

	s, _ := OpenDeferred(data, column.BigInt, 0)
	if _, err := s.Prepared(0, nil); !errors.Is(err, ErrDamaged) {
		t.Errorf("preparing it gives %v", err)
	}
}

func TestWrongStoredLengthsAreAnErrorWhenTheStringsAreRead(t *testing.T) {
	const rows, length = 300, 160
	g := new(testGroup)
	m := g.add(t, Options{Encoding: fsstName}, strs(rows, func(row int) string { return (link(row) + link(row+rows) + link(row+2*rows))[:length] }))
	lengths := func(length int64) []byte {
		data, _ := compress.AppendInts(nil, slices.Repeat([]int64{length}, rows), compress.Options{})
		return data
	}
	strings, stored := bytes.CutSuffix(g.data[0], lengths(length))
	if !stored {
		t.Fatal("the lengths are not stored")
	}
	for _, wrong := range []int64{length - 1, length + 1} {
		failsWhenRead(t, *m, func() (*Segment, error) { return Open(slices.Concat(strings, lengths(wrong)), column.Varchar) }, 5)
	}
}

func TestCraftedListsTakeNoMemory(t *testing.T) {
	const limit = 64 << 20
	list := func(elements int, layout byte) []byte {
		data, _ := compress.AppendInts([]byte{wrapNone, 1, layoutLists, 0}, []int64{int64(elements)}, compress.Options{})
		return append(compress.AppendCount(data, elements), layout, 0)
	}
	// A constant serves for any number of rows: as the lengths of lists, and as the entries and the codes of dict.
	lengths, _ := compress.AppendInts(list(1<<27, layoutLists), []int64{0}, compress.Options{})
	id := func(name string) byte { return byte(slices.Index(compress.IntEncodings(), name)) }
	entries := compress.AppendCount(append(list(limit/4, layoutIntegers), 0), 1<<40)
	entries = append(compress.AppendCount(append(entries, 0, id(dictName)), limit/4), id(constantName), 0, id(constantName), 0)
	for i, data := range [][]byte{entries, lengths} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := open(data, column.List([]column.Type{column.BigInt, column.List(column.BigInt)}[i]), nil, LoadOptions{Limit: limit})
		runtime.ReadMemStats(&after)
		if _, large := errors.AsType[*resource.MemoryError](err); !large || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%d bytes give %v, after allocating %d", len(data), err, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func FuzzOpen(f *testing.F) {
	soundSegments(f, func(typ int, data []byte) { f.Add(uint8(typ), data) })
	f.Fuzz(func(t *testing.T, typ uint8, data []byte) {
		readDamaged(t, damageTypes[int(typ)%len(damageTypes)], data)
	})
}
