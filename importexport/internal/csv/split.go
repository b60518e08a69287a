package csv

import (
	"math/bits"
	"unicode/utf8"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

const (
	// maxBatchFields makes the batches of a wide file shorter.
	maxBatchFields = 1 << 18
	// markWindow is as many bytes as stay in the first-level cache between passes.
	markWindow = 16 << 10
)

// A splitter finds the fields of a chunk, a batch of records at a time.
//
// It first marks every delimiter and line break in a bit mask, with vector instructions, and then
// steps from mark to mark. Any record that is out of the ordinary goes to dialect.record instead.
type splitter struct {
	dialect
	memory *resource.Account
	width  int
	// least is the number of fields that a record must have.
	least, limit  int
	skipEmptyRows bool

	data  []byte
	at    int
	marks []uint64
	// checkText says that the chunk holds invalid UTF-8.
	checkText bool

	// Of the latest batch: the records' starts, and their fields column by column. One column's
	// begin stride after another's, which is no power of two so that they share no cache set.
	rows, stride int
	starts       []int
	spans        []column.Span
	// escaped has the columns in which some field must be unescaped.
	escaped []bool
	// bad has the records left out of the batch.
	bad []badRecord
	// emptyRows says that some record had no text.
	emptyRows bool

	fields []field
}

type badRecord struct {
	start  int
	fault  flaw
	fields int
}

func newSplitter(l *layout, s *settings, memory *resource.Account) *splitter {
	width := len(l.names)
	rows := max(1, min(column.BatchRows, maxBatchFields/max(width, 1), int(l.Size)+1))
	p := &splitter{
		dialect: l.dialect, memory: memory, width: width, least: l.least, limit: s.text.RecordBytes, skipEmptyRows: s.skipEmptyRows,
		stride: rows + 8, starts: make([]int, rows), escaped: make([]bool, width),
	}
	p.spans = resource.Alloc[column.Span](memory, width*p.stride)
	return p
}

func (p *splitter) free() {
	resource.Free(p.memory, p.spans)
	resource.Free(p.memory, p.marks)
	p.spans, p.marks = nil, nil
}

// column returns the fields of one column of the batch.
func (p *splitter) column(index int) []column.Span { return p.spans[index*p.stride:][:p.rows] }

// isQuoted reports whether a field was in quotes. A padded field begins at zero.
func (p *splitter) isQuoted(span column.Span) bool {
	return p.quote != 0 && span.Start() > 0 && p.data[span.Start()-1] == p.quote
}

func (p *splitter) start(data []byte) {
	p.data, p.at, p.checkText = data, 0, p.dump == noDump && !utf8.Valid(data) // the BLOBs of a dump are not text
	p.marks = resource.Grow(p.memory, p.marks[:0], bitmap.Words(len(data)))
	var scratch [markWindow / 64]uint64
	for at := 0; at < len(data); at += markWindow {
		window := data[at:min(at+markWindow, len(data))]
		marks := bitmap.Mask(p.marks[at/64:]).Filled(len(window))
		simd.KeepRange(marks, window, '\n', '\r')
		if p.delimiter != "" {
			delimiters := bitmap.Mask(scratch[:]).Filled(len(window))
			simd.KeepRange(delimiters, window, p.delimiter[0], p.delimiter[0])
			marks.Or(delimiters)
		}
	}
}

// next splits the next batch, and reports whether there was one. It may have only bad records.
func (p *splitter) next() bool {
	if p.at == len(p.data) {
		return false
	}
	p.rows, p.bad = 0, p.bad[:0]
	clear(p.escaped)
	ordinary := len(p.delimiter) <= 1 && !p.padded && !p.checkText && p.dump == noDump
	for p.at < len(p.data) && p.rows+len(p.bad) < len(p.starts) {
		if ordinary {
			p.splitOrdinary()
		}
		if p.at < len(p.data) && p.rows < len(p.starts) {
			p.splitAny()
		}
	}
	return true
}

// splitOrdinary splits records until the batch is full or it meets one that it leaves to splitAny.
func (p *splitter) splitOrdinary() {
	data, marks, spans, stride := p.data, p.marks, p.spans, p.stride
	delimiter, quote := byte('\n'), p.quote
	if p.delimiter != "" {
		delimiter = p.delimiter[0]
	}
	last := (p.width - 1) * stride
	for at, row := p.at, p.rows; row < len(p.starts) && at < len(data) && data[at] != p.comment; row++ {
		index := at >> 6
		word := marks[index] &^ (1<<(at&63) - 1)
		for slot := row; ; slot += stride {
			if data[at] == quote {
				end := p.splitQuoted(at, slot)
				if end == len(data) || marks[end>>6]>>(end&63)&1 == 0 {
					return
				}
				at, index = end, end>>6
				word = marks[index] &^ (2<<(at&63) - 1)
			} else {
				for word == 0 { // the chunk ends with a line break, so there is a next mark
					index++
					word = marks[index]
				}
				end := index<<6 + bits.TrailingZeros64(word)
				word &= word - 1
				spans[slot], at = column.NewSpan(at, end-at), end
			}
			if slot >= last {
				break
			}
			if data[at] != delimiter {
				return
			}
			at++
		}
		if length := at - p.at; !isLineBreak(data[at]) || length < p.width || length > p.limit {
			return
		}
		at = afterLineBreak(data, at)
		p.starts[row], p.at, p.rows = p.at, at, row+1
	}
}

// splitQuoted stores the quoted field at a position, and returns the position after it, or the
// length of the chunk if it cannot.
func (p *splitter) splitQuoted(at, slot int) int {
	end, escaped := p.closingQuote(p.data, at+1)
	if end == len(p.data) || p.quote == 0 {
		return len(p.data)
	}
	if escaped {
		p.escaped[slot/p.stride] = true
	}
	p.spans[slot] = column.NewSpan(at+1, end-at-1)
	return end + 1
}

// splitAny takes one record of any kind.
func (p *splitter) splitAny() {
	start := p.at
	var fault flaw
	p.fields, p.at, fault = p.record(p.fields[:0], p.data, start)
	fields, empty := p.fields, true
	for _, f := range fields {
		empty = empty && f.start == f.end && !f.quoted
	}
	for len(fields) > p.width && fields[len(fields)-1].isBlank(p.data) {
		fields = fields[:len(fields)-1]
	}
	switch {
	case fault != noFlaw:
	case len(fields) == 0, empty && p.skipEmptyRows:
		return
	case len(fields) < p.width && (empty || len(fields) == 1 && !fields[0].quoted && fields[0].isBlank(p.data)):
		return
	case p.at-start-len("\r\n") > p.limit || p.at-start-1 > p.limit && p.data[p.at-2] != '\r':
		fault = tooLong
	case len(fields) > p.width:
		fault = tooManyFields
	case len(fields) < p.least:
		fault = tooFewFields
	case p.checkText && !utf8.Valid(p.data[start:p.at]):
		fault = notUTF8
	}
	if fault != noFlaw {
		p.bad = append(p.bad, badRecord{start, fault, len(fields)})
		return
	}
	for c := range p.width {
		var f field
		if c < len(fields) {
			f = fields[c]
		}
		p.spans[c*p.stride+p.rows] = column.NewSpan(f.start, f.end-f.start)
		p.escaped[c] = p.escaped[c] || f.escaped
	}
	p.emptyRows = p.emptyRows || empty && p.dump == noDump
	p.starts[p.rows] = start
	p.rows++
}
