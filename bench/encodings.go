package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/segment"
)

// encodings forces each encoding on one segment of values that suit it. It needs no peer.
type encodings struct{}

// suitedColumn falls back on uniform numbers, so that every encoding is measured.
func suitedColumn(encoding string) *column.Vector {
	r, values := rand.New(rand.NewPCG(1, 2)), make([]column.Value, segment.MaxRows)
	rarely := func(n int64) int64 { return n * (r.Int64N(50) / 49) }
	for i := range int64(len(values)) {
		n, t := r.Int64N(4096), column.BigInt
		switch encoding {
		case "constant":
			n = 7
		case "scaled":
			n *= 100
		case "patched":
			n += rarely(r.Int64N(1 << 40))
		case "huffman":
			n = int64(r.ExpFloat64() * 20)
		case "rle":
			n = i / 100 * 7919 % 4096
		case "dict":
			n = n % 64 * (n % 64) * (n % 64) * 1_000_003
		case "delta":
			n = 1000*i + n%8
		case "sparse":
			n = rarely(n)
		case "indirect":
			n = (i/1024*8 + n%8) * 7919 % 1009 * 1_000_003
		case "prefix":
			n *= i % 1024 / 768
		case "datetime":
			n, t = (20_000+n%30)*86_400e6+r.Int64N(3600)*1e6, column.Timestamp
		case "streamvbyte":
			n = r.Int64N(1 << (8 * (1 + n%4)))
		case "roaring":
			n = rarely(n % 8)
		case "recency":
			n = i/4 - n%2*int64(r.ExpFloat64()*4)
		case "zstd":
			n = i % 1024 * 7919 % 4096
		}
		values[i] = column.NewInt(t, n)
		switch encoding {
		case "dict_fsst":
			values[i] = column.NewText(column.Varchar, fmt.Sprintf("https://example.com/items/%d", i/8+n%4))
		case "shredded":
			values[i] = column.NewText(column.JSON, fmt.Sprintf(`{"plan":"plan %d","ms":%d}`, n%4, n))
		case "alp":
			values[i] = column.NewFloat(column.Double, float64(n)/100)
		case "fsst", "front", "phrases":
			values[i] = column.NewText(column.Varchar, fmt.Sprintf("https://example.com/items/%d?page=%d", r.IntN(1e6), n))
		}
	}
	return column.VectorOf(values[0].Type, values...)
}

func (encodings) run(h *harness, name string) (*report, error) {
	r := h.newFigures(name, "one segment; speeds in millions of values a second", "encoding", "bits a value", "encode", "open", "decode", "filter =")
	for _, encoding := range segment.Encodings() {
		if encoding == "related" { // it needs a row group, and is scanned as another encoding
			continue
		}
		figures, err := h.measureEncoding(encoding, suitedColumn(encoding))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", encoding, err)
		}
		r.Figures.add(encoding, figures...)
	}
	return r, nil
}

// measureEncoding returns the bits per value of one segment, and then the millions of values a second at which it is
// built, opened, decoded, and filtered for one value. It fails if the builder chose another encoding.
func (h *harness) measureEncoding(encoding string, v *column.Vector) (figures []float64, err error) {
	var (
		builder segment.Builder
		data    []byte
		g       oneSegment
	)
	wanted, equal := v.Value(v.Len/2), 0
	for row := range v.Len {
		if column.Compare(v.Value(row), wanted) == 0 {
			equal++
		}
	}
	filter := columntest.DomainFilter(0, &column.Domain{Min: wanted, Max: wanted, Values: []column.Value{wanted}})
	for _, step := range []func() error{
		func() (err error) {
			data, g.meta, err = builder.Build(v.Type, []*column.Vector{v}, segment.Options{Encoding: encoding})
			return err
		},
		func() (err error) {
			if !g.meta.IsConstant() {
				g.segment, err = segment.Open(data, v.Type)
			}
			return err
		},
		func() error { return g.scan(column.ScanRequest{Columns: []int{0}}, v.Len) },
		func() error { return g.scan(column.ScanRequest{Filters: []column.Filter{filter}}, equal) },
	} {
		nanos, err := h.fastest(step)
		if err != nil {
			return nil, err
		}
		figures = append(figures, 1e3*float64(v.Len)/max(nanos, 1))
	}
	if g.meta.Encoding != encoding {
		return nil, fmt.Errorf("the segment has the encoding %s", g.meta.Encoding)
	}
	return slices.Insert(figures, 0, 8*float64(len(data))/float64(v.Len)), nil
}

// oneSegment is a row group of one column.
type oneSegment struct {
	meta    segment.Meta
	segment *segment.Segment
}

func (g *oneSegment) Rows() int                             { return g.meta.Rows }
func (g *oneSegment) FirstRowID() int64                     { return 0 }
func (g *oneSegment) ClearDeleted(bitmap.Mask)              {}
func (g *oneSegment) Meta(int) *segment.Meta                { return &g.meta }
func (g *oneSegment) Segment(int) (*segment.Segment, error) { return g.segment, nil }
func (g *oneSegment) Dictionary(int) (column.Dictionary, error) {
	return nil, errors.New("the column has no dictionary")
}

func (g *oneSegment) scan(request column.ScanRequest, want int) error {
	scanner, err := segment.NewScanner(request)
	if err != nil {
		return err
	}
	defer scanner.Close()
	if err := scanner.Start(g); err != nil {
		return err
	}
	for got := 0; ; {
		b, err := scanner.Next()
		switch {
		case b != nil:
			got += b.Rows()
		case got != want:
			return cmp.Or(err, fmt.Errorf("a scan gives %d rows, and should give %d", got, want))
		default:
			return err
		}
	}
}
