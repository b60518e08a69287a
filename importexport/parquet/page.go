package parquet

import (
	"bytes"
	"fmt"
	"math/bits"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

// legacyDictionary is PLAIN_DICTIONARY, which older files have for both a dictionary and its indexes.
const legacyDictionary pq.Encoding = 2

// A page is a decoded data page. Each entry has levels, and a value if it is fully defined.
type page struct {
	entries, nextEntry, nextValue int
	// full says that all entries have values. A column that is not nested then has no definitions.
	full                     bool
	definitions, repetitions []uint8
	// The values are indexes into the chunk's dictionary, or else plain.
	indexed bool
	indexes []uint32
	plain   *column.Vector
}

func (p *page) left() int { return p.entries - p.nextEntry }

// loadPage decodes the next data page. It passes over those that lie within the first skip rows,
// where their headers tell, and returns how many rows remain to be skipped.
func (r *leafReader) loadPage(skip int64) (int64, error) {
	for r.unread > 0 {
		h, err := r.pager.header()
		if err != nil {
			return 0, err
		}
		entries := int64(h.Data.V.Values)
		switch h.Type {
		case pq.DataPage:
		case pq.DataPageV2:
			entries = int64(h.DataV2.V.NumValues)
		case pq.DictionaryPage:
			if err := r.loadDictionary(h); err != nil {
				return 0, err
			}
			continue
		default:
			entries = 0
		}
		if entries < 0 || entries > r.unread {
			return 0, damaged("a page has more values than its column")
		}
		r.unread -= entries
		if entries > 0 && (entries > skip || r.repetition > 0) {
			return skip, r.decodePage(h, int(entries))
		}
		skip -= entries
		r.pager.advance(int(h.CompressedBytes))
	}
	return 0, damaged("the column ends before its last row")
}

// body reads a page, once it is known that its values may be held in memory.
func (r *leafReader) body(h *pageHeader, count int) ([]byte, error) {
	if count < 0 || count > maxPageValues {
		return nil, pageTooLong(count)
	}
	if count > r.mostValues {
		const usualValueBytes = 8
		if err := r.account.Need(int64(count) * usualValueBytes); err != nil {
			return nil, err
		}
		r.mostValues = count
	}
	return r.pager.read(h)
}

func (r *leafReader) loadDictionary(h *pageHeader) error {
	count := int(h.Dictionary.V.NumValues)
	body, err := r.body(h, count)
	if err != nil {
		return err
	}
	if encoding := h.Dictionary.V.Encoding; encoding != pq.Plain && encoding != legacyDictionary {
		return fmt.Errorf("the encoding %s is not supported for a dictionary", encoding)
	}
	if err := r.decodePlain(pq.Plain, body, count); err != nil {
		return err
	}
	if r.typ.Class() == column.ClassBytes {
		// A dictionary outlives the scan, so it is on the Go heap.
		r.entries = r.page.plain.Clone(nil)
		r.dictionary = vecops.NewDictionary(vecops.NewDictionaryID(), r.entries)
	} else {
		r.entries = r.numbers
		r.entries.Concat(r.typ, []*column.Vector{r.page.plain})
	}
	return nil
}

func (r *leafReader) decodePlain(encoding pq.Encoding, body []byte, count int) error {
	values, err := r.decoder.decode(encoding, body, count)
	if err != nil {
		return err
	}
	return r.convert(r.page.plain, values)
}

// decodePage decodes a data page of either version: its repetition and definition levels, and then its values or
// dictionary indexes.
func (r *leafReader) decodePage(h *pageHeader, entries int) error {
	body, err := r.body(h, entries)
	if err != nil {
		return err
	}
	p := &r.page
	p.entries, p.nextEntry, p.nextValue = entries, 0, 0
	encoding := h.Data.V.Encoding
	var repetitions, definitions []byte
	if v2 := &h.DataV2.V; h.Type == pq.DataPageV2 {
		encoding = v2.Encoding
		repetitions, body = body[:v2.RepetitionLevelsByteLength], body[v2.RepetitionLevelsByteLength:]
		definitions, body = body[:v2.DefinitionLevelsByteLength], body[v2.DefinitionLevelsByteLength:]
	} else if repetitions, body, err = cutLevels(body, h.Data.V.Repetitions, r.repetition, entries); err == nil {
		definitions, body, err = cutLevels(body, h.Data.V.Definitions, r.definition, entries)
	}
	if err != nil {
		return err
	}
	count, err := r.loadLevels(repetitions, definitions)
	if err != nil {
		return err
	}
	p.full, p.indexed = count == entries, encoding == pq.RLEDictionary || encoding == legacyDictionary
	if p.indexed {
		return r.loadIndexes(body, count)
	}
	return r.decodePlain(encoding, body, count)
}

// cutLevels splits the levels, in the hybrid encoding, off a data page of the first version.
func cutLevels(body []byte, encoding pq.Encoding, greatest uint8, entries int) (levels, rest []byte, err error) {
	switch {
	case greatest == 0:
		return nil, body, nil
	case encoding == pq.RLE:
		return cutPrefixed(body)
	case encoding != pq.BitPacked:
		return nil, nil, fmt.Errorf("the encoding %s is not supported for levels", encoding)
	}
	// The oldest files pack from the highest bit down.
	width := bits.Len8(greatest)
	size := (entries*width + 7) / 8
	if size > len(body) {
		return nil, nil, errShortPage
	}
	values := make([]uint32, entries)
	for bit := range entries * width {
		values[bit/width] = values[bit/width]<<1 | uint32(body[bit/8]>>(7-bit%8)&1)
	}
	return appendPacked(nil, values, width), body[size:], nil
}

// loadLevels returns the number of values.
func (r *leafReader) loadLevels(repetitions, definitions []byte) (count int, err error) {
	p := &r.page
	if !r.nested && (r.definition == 0 || isOneRun(definitions, p.entries)) {
		return p.entries, nil
	}
	if p.repetitions, err = r.decodeLevels(p.repetitions, repetitions, r.repetition); err != nil {
		return 0, err
	}
	p.definitions, err = r.decodeLevels(p.definitions, definitions, r.definition)
	return bytes.Count(p.definitions, []byte{r.definition}), err
}

// isOneRun reports whether one-bit levels begin with count ones.
func isOneRun(levels []byte, count int) bool {
	r, _, err := readRun(levels, 1)
	return err == nil && r.value == 1 && r.count >= count
}

func (r *leafReader) decodeLevels(dst []uint8, src []byte, greatest uint8) ([]uint8, error) {
	dst = sized(r.arena, dst, r.page.entries)
	if greatest == 0 {
		clear(dst)
		return dst, nil
	}
	r.words = sized(r.arena, r.words, len(dst))
	if err := decodeHybrid(r.words, src, bits.Len8(greatest)); err != nil {
		return dst, err
	}
	if _, found := simd.MinMax(r.words); found > uint32(greatest) {
		return dst, errLevels
	}
	simd.Convert(dst, r.words, 0)
	return dst, nil
}

func (r *leafReader) loadIndexes(body []byte, count int) error {
	p := &r.page
	p.indexes = sized(r.arena, p.indexes, count)
	if count == 0 {
		return nil
	}
	if len(body) == 0 {
		return errShortPage
	}
	if err := decodeHybrid(p.indexes, body[1:], int(body[0])); err != nil {
		return err
	}
	if _, greatest := simd.MinMax(p.indexes); r.entries == nil || int(greatest) >= r.entries.Len {
		return damaged("a value is not in the column's dictionary")
	}
	return nil
}
