package segment

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/compress/fsst"
	"github.com/cairn/cairn/internal/resource"
)

// A string list holds the rows of texts, or the entries of a local dictionary. Loading undoes its form.
//
//	compress.StringForm, symbol table or nothing, the strings: in FSST's codes if there is a table
//
// Entries that have a table are followed by their decoded bytes in all, which the cache is charged for.

// withLengths is set in the form of a list that has a table, if ints of the decoded lengths follow the strings.
const withLengths compress.StringForm = 1 << 7

// The decoded lengths are stored if they add at most one byte in lengthsShare. They save a pass over all the codes, which
// for longer strings is what a query that only measures them would spend its time on.
const lengthsShare = 32

// plainStrings lays strings end to end.
func (b *Builder) plainStrings(spans []column.Span, heap []byte) compress.Strings {
	s := compress.Strings{Data: resource.Take[byte](&b.arena, totalBytes(spans))[:0], Starts: resource.Take[uint32](&b.arena, len(spans)+1)}
	s.Starts[0] = 0
	for i, span := range spans {
		s.Data = append(s.Data, span.In(heap)...)
		s.Starts[i+1] = uint32(len(s.Data))
	}
	return s
}

// encodedStrings trains a symbol table, and returns it in its stored form. The strings are valid until b.wrapped is used.
func (b *Builder) encodedStrings(spans []column.Span, heap []byte) (table []byte, s compress.Strings) {
	symbols, lengths := fsst.Train(sampleTexts(spans, heap)), b.int64s(len(spans))
	b.wrapped = symbols.AppendEach(b.wrapped[:0], lengths, spans, heap)
	s = compress.Strings{Data: b.wrapped, Starts: resource.Take[uint32](&b.arena, len(spans)+1)}
	s.Starts[0] = 0
	for i, length := range lengths {
		s.Starts[i+1] = s.Starts[i] + uint32(length)
	}
	return symbols.AppendTo(nil), s
}

// writeSymbols appends strings in FSST's codes, and returns the name of their encoding.
func (b *Builder) writeSymbols(spans []column.Span, heap []byte) (encoding string) {
	table, s := b.encodedStrings(spans, heap)
	start := len(b.out)
	form := b.writeList(table, s)
	b.writeLengths(start, spans)
	switch {
	case form&compress.FrontCoded != 0:
		return frontName
	case form&compress.InPhrases != 0:
		return phrasesName
	}
	return fsstName
}

// writeLengths adds them to the list that begins at start, if they take little room.
func (b *Builder) writeLengths(start int, spans []column.Span) {
	end := len(b.out)
	// A length takes about a byte, so short strings are not tried.
	if 2*(end-start) < lengthsShare*len(spans) || len(spans) == 0 {
		return
	}
	lengths := b.int64s(len(spans))
	for i, span := range spans {
		lengths[i] = int64(span.Len())
	}
	if b.out, _ = compress.AppendInts(b.out, lengths, b.options("")); lengthsShare*(len(b.out)-end) > end-start {
		b.out = b.out[:end]
	} else {
		b.out[start] |= byte(withLengths)
	}
}

// writeEntries appends those of a local dictionary. FSST is only the quick way to shrink them: the slow ways do better
// on the plain bytes.
func (b *Builder) writeEntries(spans []column.Span, heap []byte, large bool) {
	if large && (b.quick || b.force == dictFSSTName) {
		b.writeSymbols(spans, heap)
		b.out = compress.AppendCount(b.out, totalBytes(spans))
	} else {
		b.writeList(nil, b.plainStrings(spans, heap))
	}
}

// writeList appends a list in the form that is forced, or else in that which ends smallest after zstd.
func (b *Builder) writeList(table []byte, s compress.Strings) (form compress.StringForm) {
	start := len(b.out)
	appendAs := func(dst []byte, form compress.StringForm) []byte {
		return compress.AppendStrings(compress.AppendSized(append(dst, byte(form)), table), s, form, b.options(""))
	}
	switch {
	case len(s.Data) > maxBytes/2: // the segment may yet prove too large, and then the starts have wrapped around
	case b.force == frontName:
		form = compress.FrontCoded
	case b.force == phrasesName:
		form = compress.InPhrases
	case b.force == "" && !b.quick && len(s.Data) >= shortListBytes:
		if s.SharedBytes() >= len(s.Data)/frontCodedFrom {
			form = compress.FrontCoded
		}
		b.out = appendAs(b.out, form)
		rival := appendAs(nil, form|compress.InPhrases)
		if float64(len(rival)) > phrasesRatio*float64(wrappedSize(b.out[start:])) {
			return form
		}
		b.out = append(b.out[:start], rival...)
		return form | compress.InPhrases
	}
	b.out = appendAs(b.out, form)
	return form
}

const (
	// shortListBytes leave nothing to learn.
	shortListBytes = 1 << 10
	// Front coding is used if it leaves out one byte in frontCodedFrom. Below that zstd or phrases find the same repeats.
	frontCodedFrom = 4
	// phrasesRatio is what phrases must reach against zstd, which loads faster.
	phrasesRatio = 0.97
)
