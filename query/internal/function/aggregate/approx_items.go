package aggregate

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// An itemKind says how approx_quantile holds the values of one class, as items of the type T.
type itemKind[T any] struct {
	// of returns the items of a flat vector. It may keep them in scratch.
	of      func(v, scratch *column.Vector) []T
	sort    func(items, spare []T)
	compare func(a, b T) int
	// weigh sets a centroid of weight 1 for each item.
	weigh func(dst []centroid, items []T)
	// nearest returns the item for a number that lies strictly between those of two items.
	nearest func(number float64) T
	value   func(t column.Type, item T) column.Value
}

var intItems = itemKind[int64]{
	of: func(v, _ *column.Vector) []int64 { return column.Values[int64](v) }, sort: sortItems, compare: cmp.Compare[int64],
	weigh: func(dst []centroid, items []int64) {
		for i, item := range items {
			dst[i] = centroid{float64(item), 1}
		}
	},
	nearest: func(number float64) int64 { return int64(math.RoundToEven(number)) },
	value:   column.NewInt,
}

// floatItems are keys that sort as the floats do.
var floatItems = itemKind[int64]{
	of: func(v, scratch *column.Vector) []int64 {
		scratch.ResetToFloatKeys(v)
		return column.Values[int64](scratch)
	},
	sort: sortItems, compare: cmp.Compare[int64],
	weigh: func(dst []centroid, items []int64) {
		for i, item := range items {
			dst[i] = centroid{simd.FloatFromKey(item), 1}
		}
	},
	nearest: simd.FloatKey,
	value: func(t column.Type, item int64) column.Value {
		if t.Kind == column.KindFloat {
			return column.NewFloat(t, float64(float32(simd.FloatFromKey(item))))
		}
		return column.NewFloat(t, simd.FloatFromKey(item))
	},
}

var wideItems = itemKind[column.Int128]{
	of:   func(v, _ *column.Vector) []column.Int128 { return column.Values[column.Int128](v) },
	sort: sortWideItems, compare: column.Int128.Compare,
	weigh: func(dst []centroid, items []column.Int128) {
		for i, item := range items {
			dst[i] = centroid{item.Float64(), 1}
		}
	},
	nearest: func(number float64) column.Int128 {
		whole, _ := big.NewFloat(math.RoundToEven(number)).Int(nil)
		item, _ := column.Int128FromBig(whole)
		return item
	},
	value: column.NewWide,
}

// sortWideItems sorts as int64s if all fit one, as most do.
func sortWideItems(items, spare []column.Int128) {
	halves := resource.Cast[int64](spare)
	narrow := halves[:len(items)]
	for i, item := range items {
		var fits bool
		if narrow[i], fits = item.Int64(); !fits {
			slices.SortFunc(items, column.Int128.Compare)
			return
		}
	}
	sortItems(narrow, halves[len(items):])
	for i, item := range narrow {
		items[i] = column.Int128From(item)
	}
}

// sortItems sorts fewer than 65,536 items by their leading bits, which spares most of the comparisons that a
// processor cannot predict.
func sortItems(items, spare []int64) {
	const fewItems, maxBits = 24, 11
	if len(items) > fewItems {
		if slices.IsSorted(items) {
			return
		}
		lo := slices.Min(items)
		spread := uint64(slices.Max(items) - lo)
		shift := max(bits.Len64(spread)-min(bits.Len(uint(len(items))), maxBits), 0)
		var room [1 << maxBits]uint16
		ends, start := room[:spread>>shift+1], uint16(0)
		for _, item := range items {
			ends[uint64(item-lo)>>shift]++
		}
		for bucket, count := range ends {
			ends[bucket], start = start, start+count
		}
		for _, item := range items {
			end := &ends[uint64(item-lo)>>shift]
			spare[*end] = item
			*end++
		}
		copy(items, spare)
		if shift == 0 {
			return
		}
		start = 0
		for _, end := range ends {
			if end-start > fewItems {
				sortItems(items[start:end], spare[start:end])
			}
			start = end
		}
	}
	for i, item := range items {
		for ; i > 0 && items[i-1] > item; i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}
