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
// Entries that have a table are followed by their decoded bytes in all, which saves measuring them.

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
	switch form := b.writeList(table, s); {
	case form&compress.FrontCoded != 0:
		return frontName
	case form&compress.InPhrases != 0:
		return phrasesName
	}
	return fsstName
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

func parseSymbolTable(c *compress.Cursor, stored []byte) *fsst.Table {
	table, _, err := fsst.Parse(stored)
	c.Require(err == nil, "its symbol table is malformed")
	return table
}

func parseEncoded(c *compress.Cursor, count int, form compress.StringForm) compress.Strings {
	list := compress.ParseStrings(c, count, form)
	c.Require(c.Err() == nil && fsst.Whole(list.Data, list.Starts), "a string is malformed")
	return list
}

// parseSymbols reads a list that has a symbol table. That of layoutTexts has no form.
func parseSymbols(c *compress.Cursor, rows int, layout byte) (*fsst.Table, compress.Strings) {
	var form compress.StringForm
	if layout != layoutTexts {
		form = compress.StringForm(c.Byte())
	}
	return parseSymbolTable(c, c.Sized()), parseEncoded(c, rows, form)
}

// parseEntries reads any list, and returns its strings plain.
func parseEntries(c *compress.Cursor, count int) compress.Strings {
	form, stored := compress.StringForm(c.Byte()), c.Sized()
	if len(stored) == 0 {
		return compress.ParseStrings(c, count, form)
	}
	table := parseSymbolTable(c, stored)
	list := compress.Passing(c, func() compress.Strings { return parseEncoded(c, count, form) })
	total := c.Count(min(fsst.MaxSymbolLen*len(list.Data), maxBytes))
	if c.Err() != nil {
		return list
	}
	plain := c.Take(total + fsst.Slack)
	if plain == nil {
		return list
	}
	ranges := resource.Alloc[fsst.Range](nil, count)
	defer resource.Free(nil, ranges)
	for i := range ranges {
		ranges[i] = fsst.Range{Start: list.Starts[i], End: list.Starts[i+1]}
	}
	decoded, err := table.DecodeEach(plain, list.Data, ranges)
	if !c.Require(err == nil && decoded == total, "its strings do not have their stated length") {
		return list
	}
	for i, r := range ranges {
		list.Starts[i+1] = r.End
	}
	list.Data = plain[:total]
	return list
}
