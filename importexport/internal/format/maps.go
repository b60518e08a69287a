package format

import (
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
)

// A MapRepairer makes the maps of a file keep the rule of their type. Of the entries that have one key,
// it keeps the last, as Parquet's specification says.
type MapRepairer struct {
	prints, sorted []uint64
	kept           []uint32
	entries        column.Vector
	// byCode has the fingerprints of the entries of a dictionary.
	dictionary column.Dictionary
	byCode     []uint64
}

// Repair may replace the spans and the child of a flat vector of maps, which the caller owns. They are
// valid until the next call.
func (r *MapRepairer) Repair(maps *column.Vector) error {
	spans, keys := column.Values[column.Span](maps), maps.Children[0].Children[0]
	for row := 0; keys.Nulls != nil && row < len(spans); row++ {
		for at := spans[row].Start(); at < spans[row].End(); at++ {
			if keys.IsNull(at) && !maps.IsNull(row) {
				return errors.New("a key of a map is NULL")
			}
		}
	}
	r.fingerprint(keys)
	if !slices.ContainsFunc(spans, r.mayRepeat) {
		return nil
	}
	compare := column.RowComparer(keys.Type)
	byKey := func(a, b uint32) int { return compare(keys, int(a), keys, int(b)) }
	r.kept = r.kept[:0]
	for row, span := range spans {
		start := len(r.kept)
		for at := span.End() - 1; at >= span.Start(); at-- { // backwards, since the first of each run stays
			r.kept = append(r.kept, uint32(at))
		}
		slices.SortStableFunc(r.kept[start:], byKey)
		distinct := slices.CompactFunc(r.kept[start:], func(a, b uint32) bool { return byKey(a, b) == 0 })
		slices.Sort(distinct)
		r.kept, spans[row] = r.kept[:start+len(distinct)], column.NewSpan(start, len(distinct))
	}
	column.Gather(&r.entries, maps.Children[0], r.kept)
	maps.Children = []*column.Vector{&r.entries}
	return nil
}

// fingerprint gives equal keys equal numbers. Keys of the rarer types all get the same.
func (r *MapRepairer) fingerprint(keys *column.Vector) {
	const oddMultiplier = 0x9e3779b97f4a7c15
	r.prints = slices.Grow(r.prints[:0], keys.Len)[:keys.Len]
	switch class := keys.Type.Class(); {
	case keys.Form == column.Coded:
		if r.dictionary != keys.Dict {
			entries := keys.Dict.Entries()
			r.dictionary, r.byCode = keys.Dict, r.byCode[:0]
			for code := range entries.Len {
				r.byCode = append(r.byCode, xxh3.Hash(entries.Bytes(code)))
			}
		}
		column.ConvertOffsets(r.prints, keys, uint64(keys.Base))
		for at, code := range r.prints {
			r.prints[at] = r.byCode[code]
		}
	case class == column.ClassBytes:
		for at := range r.prints {
			r.prints[at] = xxh3.Hash(keys.Bytes(at))
		}
	case class == column.ClassInt, class == column.ClassWide:
		for at := range r.prints {
			r.prints[at] = keys.Wide(at).Lo * oddMultiplier
		}
	default:
		clear(r.prints)
	}
}

// mayRepeat reports whether two keys of a map have one fingerprint.
func (r *MapRepairer) mayRepeat(span column.Span) bool {
	const fewKeys = 32 // up to here, searching on a hit in a Bloom filter of one word beats sorting
	prints := r.prints[span.Start():span.End()]
	if len(prints) > fewKeys {
		r.sorted = append(r.sorted[:0], prints...)
		slices.Sort(r.sorted)
		return len(slices.Compact(r.sorted)) < len(prints)
	}
	var seen uint64
	for i, hash := range prints {
		bit := uint64(1) << (hash >> 58)
		if seen&bit != 0 && slices.Contains(prints[:i], hash) {
			return true
		}
		seen |= bit
	}
	return false
}
