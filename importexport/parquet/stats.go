package parquet

import (
	"bytes"
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
)

// bound returns the value that a minimum or maximum stands for, or NULL if it is malformed.
func (l *leaf) bound(raw []byte) column.Value {
	if l.typ.Class() == column.ClassBytes {
		return column.NewText(l.typ, string(raw)) // if it was cut short it need not be UTF-8
	}
	if l.physical == pq.Boolean && len(raw) == 1 {
		return column.NewBool(raw[0] != 0)
	}
	quiet, v := *l, new(column.Vector)
	quiet.note = func(string) {}
	values := physicalValues{count: 1, data: raw, spans: []column.Span{column.NewSpan(0, len(raw))}}
	if len(raw) == 0 || l.width > 0 && len(raw) != l.width || quiet.convert(v, values) != nil {
		return column.NullOf(l.typ)
	}
	return v.Value(0)
}

func (s *statistics) isLegacy() bool { return !s.Min.Valid && !s.Max.Valid }

func (s *statistics) rawBounds() (lo, hi thrift.Null[[]byte]) {
	if s.isLegacy() {
		return s.SignedMin, s.SignedMax
	}
	return s.Min, s.Max
}

// inTypeOrder reports whether the bounds are known to follow the order of the leaf's type.
func (f *File) inTypeOrder(l *leaf, s *statistics) bool {
	switch {
	case l.unordered:
		return false
	case l.typ.Kind == column.KindDecimal && l.isBytes() && strings.HasPrefix(f.footer.CreatedBy, "parquet-cpp version"):
		return false // it compared each byte as signed (PARQUET-1655)
	case s.isLegacy() || len(f.footer.ColumnOrders) != len(f.leaves):
		return !l.isBytes() && !l.typ.IsUnsigned() // all writers agree on signed numbers
	}
	order := f.footer.ColumnOrders[l.index]
	return order.TypeDefined.Valid || order.TotalFloat.Valid && l.typ.Class() == column.ClassFloat
}

// bounds returns the stated limits to the values that are neither NULL nor NaN, or NULLs if there
// are none that can be trusted.
func (f *File) bounds(l *leaf, s *statistics) (lo, hi column.Value) {
	if rawMin, rawMax := s.rawBounds(); rawMin.Valid && rawMax.Valid && f.inTypeOrder(l, s) {
		lo, hi = l.bound(rawMin.V), l.bound(rawMax.V)
		if !hi.IsNull() && !isNaN(hi) && column.Compare(lo, hi) <= 0 {
			return lo, hi
		}
	}
	return column.NullOf(l.typ), column.NullOf(l.typ)
}

func isNaN(v column.Value) bool { return v.Type.Class() == column.ClassFloat && math.IsNaN(v.Float()) }

// afterPrefix returns a bound to the strings that begin with prefix, since not every writer that
// cuts a maximum short rounds it up.
func afterPrefix(t column.Type, prefix []byte) column.Value {
	for end := len(prefix); end > 0; end-- {
		if prefix[end-1] < math.MaxUint8 {
			next := bytes.Clone(prefix[:end])
			next[end-1]++
			return column.NewText(t, string(next))
		}
	}
	return column.NullOf(t)
}

// A zoneMap is what is certain about the rows of a chunk or a page. Its bounds leave out NaN.
type zoneMap struct {
	column.Stats
	mayHaveNaN bool
}

// zoneMapOf serves leaves that are not nested.
func (f *File) zoneMapOf(l *leaf, s *statistics, rows int64) (z zoneMap) {
	z.Min, z.Max = f.bounds(l, s)
	if l.typ.Class() == column.ClassBytes && !s.MaxExact.V {
		z.Max = afterPrefix(l.typ, []byte(z.Max.Text()))
	}
	hasBounds := s.Min.Valid || s.SignedMin.Valid
	// Some writers leave the count of NULLs at zero when they keep no statistics.
	z.NoNulls = l.definition == 0 || hasBounds && s.Nulls == thrift.New[int64](0)
	z.OnlyNulls = !z.NoNulls && !hasBounds && s.Nulls == thrift.New(rows)
	z.mayHaveNaN = l.typ.Class() == column.ClassFloat && !z.OnlyNulls && s.NaNs != thrift.New[int64](0)
	return z
}

// excludes reports whether no row can lie in a domain.
func (s zoneMap) excludes(t column.Type, d *column.Domain) bool {
	nan := column.NewFloat(t, math.NaN())
	return d.Overlap(s.Stats) == column.OverlapNone &&
		(!s.mayHaveNaN || d.Overlap(column.Stats{Min: nan, Max: nan, NoNulls: true}) == column.OverlapNone)
}

// Stats joins the statistics of the row groups.
func (s *source) Stats(index int) column.Stats {
	if index < 0 || s.columns[index].leaf == nil {
		return column.Stats{}
	}
	l := s.columns[index].leaf
	all := column.Stats{NoNulls: true, OnlyNulls: true}
	for _, g := range s.groups {
		group := &s.footer.RowGroups[g]
		if group.Rows == 0 {
			continue
		}
		stored := &group.Chunks[l.index].Meta.Statistics
		part := s.zoneMapOf(l, stored, group.Rows)
		if part.mayHaveNaN {
			part.Max = column.NewFloat(l.typ, math.NaN())
		}
		switch {
		case part.OnlyNulls:
		case all.OnlyNulls:
			all.Min, all.Max = part.Min, part.Max
		default:
			all.Min, all.Max = outer(all.Min, part.Min, -1), outer(all.Max, part.Max, 1)
		}
		all.NoNulls, all.OnlyNulls = all.NoNulls && part.NoNulls, all.OnlyNulls && part.OnlyNulls
		all.Distinct = max(all.Distinct, min(stored.Distinct.V, group.Rows))
	}
	all.OnlyNulls = all.OnlyNulls && !all.NoNulls
	return all
}

// outer returns the bound that lies further in a direction. An unknown one is furthest.
func outer(a, b column.Value, direction int) column.Value {
	if a.IsNull() || !b.IsNull() && column.Compare(a, b)*direction >= 0 {
		return a
	}
	return b
}
