package keys

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/shorttext"
	"github.com/cairn/cairn/simd"
)

// A stringEncoder is one goroutine's way to an interner.
type stringEncoder struct {
	shared   *interner
	interned int // by all goroutines, as of the last batch
	seen     int // strings that were not codes of the base
	// hashed counts the strings that it has looked for in the shards, and hashedBytes their bytes.
	hashed, hashedBytes int

	// translation maps the codes of the last foreign dictionary to ours. It holds each of our codes plus two,
	// so that absent is one and an entry not yet seen is zero.
	translation     []uint32
	translationOf   column.DictionaryID
	translationRows int

	// recent is made at the first full batch. It rests for some batches after one that it mostly missed.
	recent  *shorttext.CodeCache
	resting int
	padded  []byte

	flat           column.Vector
	wanted, missed bitmap.Mask
	rows, firsts   []uint16
	foreign        []uint32
	queries        [][]query
}

// A translation table pays once a dictionary has at most this many entries per row seen.
const translatedEntriesPerRow = 64

// encode makes out the codes of v's strings. Codes of the interner's base dictionary stand as they are, those of
// another dictionary are translated once each, and flat strings are hashed. Unless add is set, it clears in live the
// rows whose strings have no code.
func (e *stringEncoder) encode(out, v *column.Vector, live bitmap.Mask, add bool) {
	in := e.shared
	if add {
		in.adopt(v)
	}
	if v.Form == column.Coded && in.base != nil && v.Dict.ID() == in.base.ID() && v.Max() < int64(in.baseLen) {
		out.Alias(v)
		out.Type, out.Form, out.Dict = column.BigInt, column.Narrow, nil
		return
	}
	if v.Form != column.Coded || !e.prepareTranslation(v) {
		v = v.Flatten(&e.flat)
	}
	e.wanted = (&column.Batch{Len: v.Len, Live: live}).LiveCopy(e.wanted)
	e.wanted.AndNot(v.Nulls)
	e.seen += e.wanted.Count()
	if v.Form != column.Coded || !e.translateFew(out, v) {
		e.encodeEach(out, v, live, add)
	}
	codesGiven := in.next.Load()
	out.Spread, e.interned = uint64(max(codesGiven, 1)-1), int(codesGiven-in.baseLen)
	if out.Lane == column.Lane8 {
		out.Spread = min(out.Spread, math.MaxUint8)
	}
	if v.Nulls != nil {
		copy(out.OwnNulls(), v.Nulls)
	}
}

// translateFew translates in a register, if v has few codes and those of the wanted rows have translations of one byte.
func (e *stringEncoder) translateFew(out, v *column.Vector) bool {
	var table simd.Table
	if v.Lane != column.Lane8 || v.Spread >= uint64(len(table)) {
		return false
	}
	var lacking [4]uint64
	for i := range int(v.Spread) + 1 {
		if at := int(v.Base) + i; at < len(e.translation) && e.translation[at]-2 <= math.MaxUint8 {
			table[i] = uint8(e.translation[at] - 2)
		} else {
			lacking[0] |= 1 << i
		}
	}
	if lacking[0] != 0 {
		e.missed = append(e.missed[:0], e.wanted...)
		if simd.KeepInSet(e.missed, column.Values[uint8](v), 0, lacking[:]); e.missed.Any() {
			return false
		}
	}
	out.ResetNarrow(column.BigInt, v.Len, column.Lane8, 0, 0)
	simd.Lookup(column.Values[uint8](out), column.Values[uint8](v), &table)
	return true
}

func (e *stringEncoder) encodeEach(out, v *column.Vector, live bitmap.Mask, add bool) {
	e.rows = positionsOf(e.rows, e.wanted)
	out.ResetNarrow(column.BigInt, v.Len, column.Lane32, 0, 0)
	codes := column.Values[uint32](out)
	clear(codes)
	if v.Form == column.Coded {
		e.translate(v, codes, add)
	} else {
		e.internFlat(v, codes, add)
	}
	if !add {
		simd.KeepRange(live, codes, 0, absent-1)
		for i, code := range codes {
			if code == absent {
				codes[i] = 0
			}
		}
	}
}

func positionsOf(scratch []uint16, mask bitmap.Mask) []uint16 {
	scratch = sized(scratch, mask.Count())
	simd.Positions(scratch, mask, 0)
	return scratch
}

// sized returns n elements with arbitrary contents, in scratch's memory if it can.
func sized[T any](scratch []T, n int) []T { return slices.Grow(scratch[:0], n)[:n] }

// prepareTranslation reports whether the translation table is worth having for v's dictionary, and then makes it ready.
func (e *stringEncoder) prepareTranslation(v *column.Vector) bool {
	if v.Dict.ID() != e.translationOf {
		e.translation, e.translationOf, e.translationRows = e.translation[:0], v.Dict.ID(), 0
	}
	e.translationRows += v.Len
	entries := v.Dict.Entries().Len
	if entries > translatedEntriesPerRow*e.translationRows {
		return false
	}
	if in := e.shared; e.translation == nil {
		in.mu.Lock()
		in.translations = append(in.translations, &e.translation)
		in.mu.Unlock()
	}
	e.translation = resource.GrowFilled(e.shared.memory, e.translation, max(entries, 1), 0)
	return true
}

func (e *stringEncoder) translate(v *column.Vector, codes []uint32, add bool) {
	e.foreign = sized(e.foreign, v.Len)
	column.ConvertOffsets(e.foreign, v, uint32(v.Base))
	if lookUpTranslations(codes, e.translation, e.foreign, e.rows) {
		return
	}
	e.firsts = firstUntranslated(sized(e.firsts, len(e.rows)), e.translation, e.foreign, e.rows)
	e.intern(v.Flatten(&e.flat), e.firsts, codes, add)
	for _, row := range e.firsts {
		e.translation[e.foreign[row]] = codes[row] + 2
	}
	lookUpTranslations(codes, e.translation, e.foreign, e.rows)
}

// lookUpTranslations sets the codes of some rows, and gives up at the first whose entry has not been seen.
func lookUpTranslations(codes, translation, foreign []uint32, rows []uint16) (complete bool) {
	for _, row := range rows {
		known := translation[foreign[row]]
		if known == 0 {
			return false
		}
		codes[row] = known - 2
	}
	return true
}

// firstUntranslated lists one row for each entry that has not been seen, and marks those as absent until they have their
// codes. It has no branch, since repeats come in no pattern.
func firstUntranslated(firsts []uint16, translation, foreign []uint32, rows []uint16) []uint16 {
	count := 0
	for _, row := range rows {
		known := &translation[foreign[row]]
		unseen := isZero(*known)
		firsts[count] = row
		count += int(unseen)
		*known += unseen
	}
	return firsts[:count]
}

// isZero returns one or zero, without a branch.
func isZero(n uint32) uint32 { return uint32((uint64(n) - 1) >> 63) }

const (
	restingBatches = 15
	smallHeapBytes = 4 << 10
)

// internFlat sets the codes of e.rows, from the cache where it can.
func (e *stringEncoder) internFlat(v *column.Vector, codes []uint32, add bool) {
	if e.resting > 0 || e.recent == nil && len(e.rows) < column.BatchRows/2 {
		e.resting = max(e.resting-1, 0)
		e.intern(v, e.rows, codes, add)
		return
	}
	first := e.recent == nil
	if first {
		e.recent = new(shorttext.CodeCache)
	}
	spans, heap := column.Values[column.Span](v), v.Heap
	if len(heap) < smallHeapBytes { // or its last strings, which may be all, would be too near the end
		e.padded = append(append(e.padded[:0], heap...), make([]byte, shorttext.MaxBytes)...)
		heap = e.padded
	}
	e.missed = e.missed.Cleared(v.Len)
	findRecent(e.recent, codes, spans, heap, e.missed)
	e.missed.And(e.wanted)
	for row := range e.wanted.Missing(v.Len) {
		codes[row] = 0
	}
	rows := len(e.rows)
	e.rows = positionsOf(e.rows, e.missed)
	missed := e.rows
	if !first && 2*len(missed) > rows {
		e.resting = restingBatches
	}
	e.intern(v, missed, codes, add)
	for _, row := range missed {
		if value := spans[row].In(heap); len(value) <= shorttext.MaxBytes {
			text := shorttext.Pad(value)
			e.recent.SlotFor(text).Set(text, len(value), codes[row])
		}
	}
}

// findRecent sets the codes of the strings that a cache has, and the others' bits in missed.
func findRecent(cache *shorttext.CodeCache, codes []uint32, spans []column.Span, heap []byte, missed bitmap.Mask) {
	codes = codes[:len(spans)]
	for row, span := range spans {
		start, length := span.Start(), span.Len()
		if length <= shorttext.MaxBytes && start+shorttext.MaxBytes <= len(heap) {
			text := shorttext.Of((*[shorttext.MaxBytes]byte)(heap[start:start+shorttext.MaxBytes]), length)
			if slot := cache.SlotFor(text); slot.Holds(text, length) {
				codes[row] = slot.Code
				continue
			}
		}
		missed.Set(row)
	}
}

// intern sets the codes of some rows of a flat vector, visiting each shard once.
func (e *stringEncoder) intern(v *column.Vector, rows []uint16, codes []uint32, add bool) {
	in := e.shared
	if e.queries == nil {
		e.queries = make([][]query, len(in.shards))
	}
	// Once the base has failed to find more strings than it has, moving it costs less than has been lost.
	if add && in.base != nil && e.hashed > int(in.baseLen) {
		in.shareBase()
	}
	spans, askBase := column.Values[column.Span](v), in.base != nil && !in.baseShared.Load()
	// A join repeats a row's span for each of its matches.
	repeats := func(i int) bool { return i > 0 && spans[rows[i]] == spans[rows[i-1]] }
	for i, row := range rows {
		if repeats(i) {
			continue
		}
		value := spans[row].In(v.Heap)
		if askBase {
			if code, ok := in.base.Lookup(value); ok && code < in.baseLen {
				codes[row] = code
				continue
			}
		}
		hash := xxh3.Hash(value)
		e.hashed, e.hashedBytes = e.hashed+1, e.hashedBytes+len(value)
		queries := &e.queries[in.shardOf(hash)]
		*queries = append(*queries, query{spans[row], uint32(hash), uint32(row)})
	}
	for i, queries := range e.queries {
		if len(queries) > 0 {
			in.resolve(&in.shards[i], v.Heap, queries, codes, add)
			e.queries[i] = queries[:0]
		}
	}
	for i, row := range rows {
		if repeats(i) {
			codes[row] = codes[rows[i-1]]
		}
	}
}
