package segment

import (
	"math"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/internal/vecops"
)

// This file reads one path of shredded documents. In the place of each document it gives one that has only that path, such as
// {"geo":{"city":"Oslo"}}. The query's functions run on those as they would on the whole, so they need not know of shredding,
// and where the values repeat they are codes, so that a function sees each once.

// A pathReader is the values of one scan's view of a segment.
type pathReader struct {
	*shredded
	// sources are the fields that may have the path, in the order in which they decide it.
	sources []pathSource
	// opening and closing go around a value.
	opening, closing []byte
	// coded is the source that has most values, if dictionary has a document for each of its codes.
	coded      *jsonField
	codes      func(v *column.Vector, values *selection)
	dictionary column.Dictionary
}

// A pathSource is a field, and the keys that are left to follow in its leaves.
type pathSource struct {
	field int
	keys  []string
}

// narrowTo returns the node that a reader of one path should read, for about so many rows. It is n if that needs whole documents.
func (n *node) narrowTo(path column.JSONPath, rows int) *node {
	x, ok := n.values.(*shredded)
	if !ok || len(path.Keys()) == 0 {
		return n
	}
	r, keys := &pathReader{shredded: x}, path.Keys()
	for at, depth := 0, 0; at >= 0; depth++ {
		child := -1
		if depth < len(keys) {
			child = slices.Index(x.paths[1:], jsonKey{at, keys[depth]})
		} else if slices.ContainsFunc(x.paths[1:], func(k jsonKey) bool { return k.parent == at }) {
			return n // the object at the path has been taken apart itself
		}
		for kind := range leafKinds {
			holds := kind == leafValue || kind == leafNumber && depth == len(keys) || kind >= leafRest && child < 0 && depth < len(keys)
			if field := slices.IndexFunc(x.fields, func(f jsonField) bool { return f.path == at && f.kind == kind }); holds && field >= 0 {
				r.sources = append(r.sources, pathSource{field, keys[depth:]})
			}
		}
		if at = child; child >= 0 {
			at++
		}
	}
	for _, key := range keys {
		r.opening, r.closing = append(jsonscan.AppendQuoted(append(r.opening, '{'), []byte(key)), ':'), append(r.closing, '}')
	}
	r.chooseCodes(rows, path.Numbers)
	if f := r.coded; f != nil && len(r.sources) == 1 && f.rows == nil && f.texts != nil {
		return &node{typ: n.typ, rows: n.rows, values: &localDictionary{f.texts.values.(*localDictionary).codes, plainEntries(r.dictionary)}}
	}
	return &node{typ: n.typ, rows: n.rows, values: r}
}

// chooseCodes makes a dictionary, if one has fewer entries than there are rows to read.
func (r *pathReader) chooseCodes(rows int, wantsNumbers bool) {
	var f *jsonField
	for _, source := range r.sources {
		if other := &r.fields[source.field]; len(source.keys) == 0 && (f == nil || other.count > f.count) {
			f = other
		}
	}
	switch {
	case f == nil:
	case f.texts != nil:
		if local, ok := f.texts.values.(*localDictionary); ok && local.count <= rows {
			r.coded, r.dictionary = f, r.dictionaryOf(local.dictionary().Entries())
			r.codes = func(v *column.Vector, values *selection) { local.codes.read(v, column.BigInt, values) }
		}
	case wantsNumbers && 8*rows >= f.count:
		r.coded, r.dictionary = f, newNumberDictionary(r, f)
		r.codes = func(v *column.Vector, values *selection) {
			values.readPositions(v, f.count)
		}
	case f.scales.Spread == 0 && f.digits.Spread < uint64(min(rows, f.count)/4):
		var texts column.Vector
		texts.Reset(column.Varchar, int(f.digits.Spread)+1)
		for i := range texts.Len {
			texts.SetAppended(i, textform.AppendDecimal(texts.Heap, f.digits.Base+int64(i), int(f.scales.Base)))
		}
		r.coded, r.dictionary = f, r.dictionaryOf(&texts)
		r.codes = func(v *column.Vector, values *selection) {
			integers{f.digits}.read(v, column.BigInt, values)
			v.Base = 0
		}
	}
}

// documentsOf returns a new vector with a document around each of some flat values.
func (r *pathReader) documentsOf(values *column.Vector) *column.Vector {
	documents, spans := column.NewVector(column.JSON, values.Len), column.Values[column.Span](values)
	heap := documents.GrowHeap(totalBytes(spans) + values.Len*(len(r.opening)+len(r.closing)))[:0]
	for i, span := range spans {
		start := len(heap)
		heap = r.appendDocument(heap, span.In(values.Heap))
		column.Values[column.Span](documents)[i] = column.NewSpan(start, min(len(heap)-start, column.MaxValueBytes))
	}
	return documents
}

func (r *pathReader) appendDocument(dst, value []byte) []byte {
	return append(append(append(dst, r.opening...), value...), r.closing...)
}

func (r *pathReader) dictionaryOf(values *column.Vector) column.Dictionary {
	return dictionaryOver(r.documentsOf(values))
}

func (r *pathReader) read(v *column.Vector, t column.Type, rows *selection) {
	s := jsonScratches.Get().(*jsonScratch)
	defer jsonScratches.Put(s)
	others := slices.ContainsFunc(r.sources, func(source pathSource) bool {
		f := &r.fields[source.field]
		return f != r.coded && f.valuesOf(rows, &s.values).count > 0
	})
	switch {
	case others:
		r.readFlat(v, t, rows, s)
	case r.coded == nil || r.coded.valuesOf(rows, &s.values).count == 0:
		v.ResetConstant(column.NullOf(t), rows.count)
	case r.coded.rows == nil || s.values.count == rows.count:
		r.codes(v, r.coded.valuesOf(rows, &s.values))
		v.SetDictionary(t, r.dictionary)
	default:
		r.codes(&s.codes, &s.values)
		s.spread(v, r.coded, rows)
		v.SetDictionary(t, r.dictionary)
	}
}

// spread makes v the scratch's codes, each in its row, and NULL in the rows that a field lacks.
func (s *jsonScratch) spread(v *column.Vector, f *jsonField, rows *selection) {
	s.positions, s.marked = slices.Grow(s.positions[:0], rows.count)[:rows.count], s.marked.Cleared(rows.count)
	rows.writePositions(s.positions)
	next, last := uint64(0), uint64(s.codes.Len-1)
	for i, row := range s.positions {
		has := f.rows.Bit(int(row))
		s.positions[i] = uint16(min(next, last))
		s.marked[i>>6] |= (has ^ 1) << (i & 63)
		next += has
	}
	column.Gather(v, &s.codes, s.positions)
	copy(v.OwnNulls(), s.marked)
}

// readFlat gives each row the value of the first source that has one for it.
func (r *pathReader) readFlat(v *column.Vector, t column.Type, rows *selection, s *jsonScratch) {
	v.Reset(t, rows.count)
	spans := column.Values[column.Span](v)
	clear(spans)
	s.positions, s.marked = slices.Grow(s.positions[:0], rows.count)[:rows.count], s.marked.Cleared(rows.count)
	rows.writePositions(s.positions)
	for _, source := range r.sources {
		f := &r.fields[source.field]
		leaves, leafHeap := s.readField(r.shredded, source.field, rows)
		if len(leaves) == 0 {
			continue
		}
		used := len(v.Heap)
		v.GrowHeap(totalBytes(leaves) + len(leaves)*(len(r.opening)+len(r.closing)))
		heap := v.Heap[:used]
		for i, row := range s.positions {
			if f.rows != nil && !f.rows.Has(int(row)) {
				continue
			}
			value := leaves[0].In(leafHeap)
			leaves = leaves[1:]
			keys := source.keys
			if f.kind >= leafRest { // of two runs with the key, the first decides
				if value, keys = jsonscan.Member(value, keys[0]), keys[1:]; value == nil || s.marked.Has(i) {
					continue
				}
				s.marked.Set(i)
			}
			if len(source.keys) > 0 {
				value = follow(value, keys)
			}
			if start := len(heap); len(value) > 0 {
				heap = r.appendDocument(heap, value)
				spans[i] = column.NewSpan(start, min(len(heap)-start, column.MaxValueBytes))
			}
		}
		v.Heap = heap
	}
	for i, span := range spans {
		if span == 0 {
			v.SetNull(i)
		}
	}
}

// follow returns the value at some keys of the value that a text starts with, or nothing.
func follow(text []byte, keys []string) []byte {
	text = text[jsonscan.SpaceEnd(text, 0):]
	for _, key := range keys {
		if len(text) == 0 || text[0] != '{' {
			return nil
		}
		text = jsonscan.Member(text, key)
	}
	end, _ := jsonscan.Extent(text, 0)
	return text[:end]
}

func (r *pathReader) decodedBytes(start, end int) (bytes int) {
	for _, source := range r.sources {
		bytes += r.fields[source.field].decodedBytes(start, end)
	}
	return bytes
}

// A numberDictionary has a document for each value of a field of numbers, whose code is its position.
type numberDictionary struct {
	field *jsonField
	id    column.DictionaryID
	plain func() column.Dictionary
}

func newNumberDictionary(r *pathReader, f *jsonField) *numberDictionary {
	d := &numberDictionary{field: f, id: vecops.NewDictionaryID()}
	d.plain = sync.OnceValue(func() column.Dictionary {
		var all selection
		var texts column.Vector
		all.reset(blockLen)
		all.addRange(0, f.count)
		f.read(&texts, &all, nil)
		return vecops.NewDictionary(d.id, r.documentsOf(&texts))
	})
	return d
}

func (d *numberDictionary) ID() column.DictionaryID    { return d.id }
func (d *numberDictionary) Entries() *column.Vector    { return d.plain().Entries() }
func (d *numberDictionary) Ranks() []uint32            { return d.plain().Ranks() }
func (*numberDictionary) Unique() bool                 { return false }
func (*numberDictionary) Lookup([]byte) (uint32, bool) { return 0, false }
func (*numberDictionary) Transient()                   {}

func (d *numberDictionary) Numbers(dst, codes *column.Vector, t column.Type) bool {
	const exactInDouble = 1 << 53
	f := d.field
	least, greatest := t.Range()
	switch {
	case t.Kind == column.KindDouble && f.digits.Base > -exactInDouble && f.digits.Max() < exactInDouble:
	case !t.IsInteger() || f.scales.Max() > 0, column.Int128From(f.digits.Base).Compare(least) < 0, column.Int128From(f.digits.Max()).Compare(greatest) > 0:
		return false
	}
	s := jsonScratches.Get().(*jsonScratch)
	defer jsonScratches.Put(s)
	if !s.values.selectStretch(codes) {
		s.positions = slices.Grow(s.positions[:0], codes.Len)[:codes.Len]
		column.ConvertOffsets(s.positions, codes, uint16(codes.Base))
		s.values.selectPositions(s.positions)
	}
	if t.IsInteger() {
		integers{f.digits}.read(dst, t, &s.values)
		return true
	}
	// Both are exact as floats, so their quotient is the nearest float to the number.
	digits, scales := readPart(f.digits, &s.values), readPart(f.scales, &s.values)
	dst.Reset(t, codes.Len)
	for i, out := 0, column.Values[float64](dst); i < len(out); i++ {
		out[i] = float64(digits[i]) / powersOfTen[scales[i]]
	}
	resource.Free(nil, digits)
	resource.Free(nil, scales)
	return true
}

var powersOfTen = func() (powers [maxJSONScale + 1]float64) {
	for i := range powers {
		powers[i] = math.Pow10(i)
	}
	return powers
}()
