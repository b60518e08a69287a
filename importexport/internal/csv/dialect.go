package csv

import (
	"bytes"

	"github.com/cairn/cairn/importexport/internal/spell"
)

// usualDelimiters are tried in this order.
const usualDelimiters = ",\t;|"

// A dialect says how a file is cut into records and fields. A record ends at LF, CRLF or CR.
// A quote counts only at the start of a field, so that 5" is plain text.
type dialect struct {
	// delimiter is empty in a file of one column.
	delimiter string
	// Each of these is zero if there is none. A doubled quote needs no escape.
	quote, escape, comment byte
	// padded says that spaces follow each delimiter.
	padded bool
	// A dump has a grammar of its own, in which CR is text unless crlf is set.
	dump dump
	crlf bool
}

func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }

// closingQuote returns where the quoted field whose text begins at start ends, or len(data), and
// whether its text must be unescaped.
func (d *dialect) closingQuote(data []byte, start int) (end int, escaped bool) {
	for at := start; ; at, escaped = end+1, true {
		next := bytes.IndexByte(data[at:], d.quote)
		if next < 0 {
			return len(data), escaped
		}
		end = at + next
		if d.escape != 0 && bytes.IndexByte(data[at:end], d.escape) >= 0 {
			escaped = true
			if run := end - at - len(bytes.TrimRight(data[at:end], string(rune(d.escape)))); run%2 == 1 {
				continue
			}
		}
		if end+1 == len(data) || data[end+1] != d.quote {
			return end, escaped
		}
		end++
	}
}

// unescape appends the text of a quoted field to dst, which may be text[:0].
func (d *dialect) unescape(dst, text []byte) []byte {
	if d.dump != noDump {
		return d.dump.unescape(dst, text)
	}
	for i := 0; i < len(text); i++ {
		if c := text[i]; i+1 < len(text) && (c == d.quote || c == d.escape && c != 0) && (text[i+1] == d.quote || text[i+1] == c) {
			i++
		}
		dst = append(dst, text[i])
	}
	return dst
}

// opensField reports whether the quote at a position is the first byte of a field. The bytes from
// start up to it lie outside quotes.
func (d *dialect) opensField(data []byte, start, at int) bool {
	before := data[start:at]
	if d.padded {
		if before = bytes.TrimRight(before, " "); d.delimiter == " " && start+len(before) < at {
			return true
		}
	}
	if len(before) == 0 {
		return start == 0
	}
	return isLineBreak(before[len(before)-1]) || d.endsInDelimiter(before)
}

func (d *dialect) endsInDelimiter(text []byte) bool {
	if len(d.delimiter) <= 1 {
		return d.delimiter != "" && text[len(text)-1] == d.delimiter[0]
	}
	// Delimiters are taken from the left, and one such as || may overlap itself.
	for len(text) > 0 {
		_, rest, found := bytes.Cut(text, []byte(d.delimiter))
		if !found {
			return false
		}
		text = rest
	}
	return true
}

// inComment reports whether a position outside quotes lies in a comment line that begins at or after start.
func (d *dialect) inComment(data []byte, start, at int) bool {
	if d.comment == 0 {
		return false
	}
	line := start + bytes.LastIndexAny(data[start:at], "\r\n") + 1
	return (line > start || start == 0) && data[line] == d.comment
}

// boundary returns the end of the first record that reaches past from, or -1 if data, which begins
// with a record, ends too soon to tell. It visits only the quotes, so it is far cheaper than splitting.
func (d *dialect) boundary(data []byte, from int) int {
	if d.dump != noDump {
		return dumpBoundary(data, from)
	}
	lineEnd := -1
	for start, at := 0, 0; at < len(data); {
		if lineEnd < at {
			if lineEnd = indexLineBreak(data, max(at, from)); lineEnd >= len(data)-1 {
				return -1
			}
		}
		quote := -1
		if d.quote != 0 {
			quote = bytes.IndexByte(data[at:lineEnd], d.quote)
		}
		switch at += quote; {
		case quote < 0:
			return afterLineBreak(data, lineEnd)
		case d.inComment(data, start, at):
			at = indexLineBreak(data, at)
			start = at
		case d.opensField(data, start, at):
			start, _ = d.closingQuote(data, at+1)
			at = start + 1
		default:
			start, at = at, at+1
		}
	}
	return -1
}

// indexLineBreak returns the first CR or LF at or after a position, or len(data).
func indexLineBreak(data []byte, at int) int {
	for at < len(data) && !isLineBreak(data[at]) {
		at++
	}
	return at
}

// afterLineBreak returns the position after the line break that begins at a position.
func afterLineBreak(data []byte, at int) int {
	if at+1 < len(data) && data[at] == '\r' && data[at+1] == '\n' {
		at++
	}
	return min(at+1, len(data))
}

// A flaw is what makes a record unreadable.
type flaw uint8

const (
	noFlaw flaw = iota
	openQuote
	textAfterQuote
	tooFewFields
	tooManyFields
	notUTF8
	tooLong
)

// A field is a range of a file's text, without its quotes.
type field struct {
	start, end      int
	quoted, escaped bool
}

// record appends the fields of the record that begins at a position, and returns where the next
// begins. It is the plain statement of the grammar, which the splitter only speeds up.
func (d *dialect) record(fields []field, data []byte, at int) (_ []field, next int, fault flaw) {
	if d.comment != 0 && data[at] == d.comment {
		return fields, afterLineBreak(data, indexLineBreak(data, at)), noFlaw
	}
	if d.dump != noDump {
		fields, next = d.dumpRecord(fields, data, at)
		return fields, next, noFlaw
	}
	for {
		for d.padded && at < len(data) && data[at] == ' ' {
			at++
		}
		f := field{start: at}
		if f.quoted = d.quote != 0 && at < len(data) && data[at] == d.quote; f.quoted {
			f.start++
			if f.end, f.escaped = d.closingQuote(data, f.start); f.end == len(data) {
				return append(fields, f), len(data), openQuote
			}
			at = f.end + 1
		}
		for at < len(data) && !isLineBreak(data[at]) && !d.delimiterAt(data, at) {
			at++
		}
		if !f.quoted {
			f.end = at
		} else if len(spell.TrimSpaces(data[f.end+1:at])) > 0 {
			fault = textAfterQuote
		}
		if len(fields) <= maxColumns {
			fields = append(fields, f)
		} else if !f.isBlank(data) { // one is enough to show that there are too many
			fields[maxColumns] = f
		}
		if at == len(data) || isLineBreak(data[at]) {
			return fields, afterLineBreak(data, at), fault
		}
		at += len(d.delimiter)
	}
}

func (d *dialect) delimiterAt(data []byte, at int) bool {
	end := at + len(d.delimiter)
	return end > at && data[at] == d.delimiter[0] && end <= len(data) && string(data[at:end]) == d.delimiter
}

// isBlank reports whether a field holds nothing but spaces.
func (f field) isBlank(data []byte) bool { return len(spell.TrimSpaces(data[f.start:f.end])) == 0 }
