package segment

import (
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/column"
)

// peekInto returns a row of some stored bytes, and how many of them that reads.
func peekInto(t *testing.T, data []byte, m *Meta, typ column.Type, position int) (v *column.Vector, read int) {
	v = new(column.Vector)
	ok, err := Peek(v, m, typ, position, func(dst []byte, offset int) error {
		read += copy(dst, data[offset:offset+len(dst):len(data)])
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if !ok {
		return nil, read
	}
	return v, read
}

func TestPeekReadsOneBlock(t *testing.T) {
	const rows = 20*blockLen + 77
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		typ   column.Type
		value func() column.Int128
	}{
		{column.UUID, func() column.Int128 { return column.Int128{Lo: r.Uint64(), Hi: int64(r.Uint64())} }},
		{column.HugeInt, func() column.Int128 { return column.Int128{Lo: uint64(-1 - r.Int64N(1<<40)), Hi: -1} }},
		{column.BigInt, func() column.Int128 { return column.Int128{Lo: r.Uint64N(1 << 27)} }},
		{column.Integer, func() column.Int128 { return column.Int128{Lo: 1000 + r.Uint64N(1<<11)} }},
		{column.Integer, func() column.Int128 { return column.Int128{Lo: r.Uint64N(1 << 7)} }},
	} {
		values := make([]column.Value, rows)
		for i := range values {
			if wide := c.value(); c.typ.Class() == column.ClassWide {
				values[i] = column.NewWide(c.typ, wide)
			} else {
				values[i] = column.NewInt(c.typ, int64(wide.Lo))
			}
		}
		data, m, err := new(Builder).Build(c.typ, []*column.Vector{column.VectorOf(c.typ, values...)}, Options{Quick: true})
		if err != nil || !m.MayPeek(c.typ) {
			t.Fatalf("random values of %s give %+v, %v", c.typ, m, err)
		}
		for _, position := range []int{0, 1, blockLen - 1, blockLen, 7777, rows - 77, rows - 1} {
			if v, read := peekInto(t, data, &m, c.typ, position); v == nil || !v.Value(0).Identical(values[position]) || read > len(data)/10 {
				t.Fatalf("row %d of %s is %v, after %d bytes of %d", position, c.typ, v, read, len(data))
			}
		}
	}
}

// FuzzPeek requires that Peek stays within the bytes, and agrees with any segment that they load as.
func FuzzPeek(f *testing.F) {
	soundSegments(f, func(typ int, data []byte) { f.Add(uint8(typ), uint16(len(data)), data) })
	f.Fuzz(func(t *testing.T, typeNumber uint8, position uint16, data []byte) {
		typ, m := damageTypes[int(typeNumber)%len(damageTypes)], Meta{Rows: 40, Size: len(data), Encoding: bitpackName}
		if !m.MayPeek(typ) {
			return
		}
		s, err := Open(data, typ)
		if err == nil {
			m.Rows = s.root.rows
		}
		row := int(position) % m.Rows
		got, _ := peekInto(t, data, &m, typ, row)
		if got == nil || err != nil {
			return
		}
		var want column.Vector
		if err := new(Fetcher).Fetch(&want, &testGroup{metas: []Meta{m}, segments: []*Segment{s}}, 0, []uint16{uint16(row)}); err != nil || !got.Value(0).Identical(want.Value(0)) {
			t.Errorf("row %d is %v, and Peek gives %v: %v", row, want.Value(0), got.Value(0), err)
		}
	})
}

func TestFetchFromADeferredSegment(t *testing.T) {
	const rows = 5*blockLen + 77
	r := rand.New(rand.NewPCG(1, 2))
	for _, typ := range []column.Type{column.BigInt, column.UUID} {
		values, n := make([]column.Value, rows), int64(0)
		for i := range values {
			switch n += int64(r.IntN(8) / 7); {
			case i%50 == 0:
				values[i] = column.NullOf(typ)
			case typ.Class() == column.ClassWide:
				values[i] = column.NewWide(typ, column.Int128{Lo: uint64(n % 40), Hi: n / 9})
			default:
				values[i] = column.NewInt(typ, n%40)
			}
		}
		for _, encoding := range Encodings() {
			if CheckEncoding(encoding, typ) != nil {
				continue
			}
			data, m, err := new(Builder).Build(typ, []*column.Vector{column.VectorOf(typ, values...)}, Options{Encoding: encoding})
			for _, positions := range [][]uint16{{0}, {blockLen, 3*blockLen - 1}, {rows - 1, 7}} {
				var s *Segment
				var got column.Vector
				if err == nil {
					s, err = OpenDeferred(data, typ, 0)
				}
				if err == nil {
					err = new(Fetcher).Fetch(&got, &testGroup{metas: []Meta{m}, segments: []*Segment{s}}, 0, positions)
				}
				for i, position := range positions {
					if err != nil || !got.Value(i).Identical(values[position]) {
						t.Fatalf("row %d of %s in %s is wrong: %v", position, typ, encoding, err)
					}
				}
			}
		}
	}
}
