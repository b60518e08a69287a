package csv

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
)

// A dump is the text format of PostgreSQL's COPY or of MySQL's SELECT INTO OUTFILE. It has no quotes: a backslash
// escapes the next byte, even a delimiter or a line break, and \N is NULL.
type dump uint8

const (
	noDump dump = iota
	postgresDump
	mysqlDump
)

const dumpNull = `\N`

// readDump reads the option dump, which changes the defaults of the others.
func (s *settings) readDump(o *format.Options) {
	switch o.Choice([]string{"none", "postgres", "postgresql", "mysql"}, "dump") {
	case "none":
		return
	case "mysql":
		s.dialect.dump = mysqlDump
	default:
		s.dialect.dump = postgresDump
	}
	if s.hasQuote || s.hasEscape || strings.Contains(s.dialect.delimiter, `\`) {
		o.Fail("dump", "has backslashes in place of quote and escape, and cannot have one in delim")
	}
	if s.dialect.delimiter == "" {
		s.dialect.delimiter = "\t"
	}
	if s.nulls == nil {
		s.nulls = []string{dumpNull}
	}
	s.dialect.quote, s.header = 0, s.header && s.hasHeader
	s.hasQuote, s.hasEscape, s.hasHeader, s.skip = true, true, true, max(s.skip, 0)
}

// dumpRecord is record for a dump. Only LF ends a record, since MySQL leaves CR unescaped.
func (d *dialect) dumpRecord(fields []field, data []byte, at int) (_ []field, next int) {
	start := at
	for f := (field{start: at}); ; {
		switch {
		case at+1 < len(data) && data[at] == '\\':
			at, f.escaped = at+2, true
		case at == len(data) || data[at] == '\n':
			f.end = at
			if d.crlf && at > f.start && data[at-1] == '\r' {
				f.end--
			}
			if d.dump != postgresDump || string(data[start:f.end]) != `\.` { // that marks the end of the data
				fields = append(fields, f)
			}
			return fields, min(at+1, len(data))
		case d.delimiterAt(data, at):
			f.end = at
			if len(fields) < maxColumns {
				fields = append(fields, f)
			}
			at += len(d.delimiter)
			f = field{start: at}
		default:
			at++
		}
	}
}

// dumpBoundary is boundary for a dump.
func dumpBoundary(data []byte, from int) int {
	for at := from; at < len(data); at++ {
		if data[at] == '\n' && (at-len(bytes.TrimRight(data[:at], `\`)))%2 == 0 {
			return at + 1
		}
	}
	return -1
}

// endsLinesWithCRLF tells the line ends of Windows from a CR at the end of some values.
func endsLinesWithCRLF(head []byte) bool {
	for end := dumpBoundary(head, 0); end > 0; end = dumpBoundary(head, end) {
		if !bytes.HasSuffix(head[:end], []byte("\r\n")) {
			return false
		}
	}
	return bytes.Contains(head, []byte("\r\n"))
}

// unescape appends a field without its escapes.
func (d dump) unescape(dst, text []byte) []byte {
	letters, meanings := "bfnrtv", "\b\f\n\r\t\v"
	if d == mysqlDump {
		letters, meanings = "0bnrtZ", "\x00\b\n\r\t\x1a"
	}
	for {
		plain, rest, _ := bytes.Cut(text, []byte{'\\'})
		if len(rest) == 0 {
			return append(dst, text...)
		}
		c, length := rest[0], 1
		if i := strings.IndexByte(letters, c); i >= 0 {
			c = meanings[i]
		} else if code, digits := byteCode(rest, 8, 3); d == postgresDump && digits > 0 {
			c, length = code, digits
		} else if code, digits := byteCode(rest[1:], 16, 2); d == postgresDump && c == 'x' && digits > 0 {
			c, length = code, 1+digits
		}
		dst, text = append(append(dst, plain...), c), rest[length:]
	}
}

// byteCode reads at most that many digits of a base.
func byteCode(text []byte, base, most int) (code byte, digits int) {
	for ; digits < min(most, len(text)); digits++ {
		c := text[digits]
		if spell.IsLetter(c) {
			c |= 0x20
		}
		value := strings.IndexByte("0123456789abcdef"[:base], c)
		if value < 0 {
			break
		}
		code = code*byte(base) + byte(value)
	}
	return code, digits
}

// byteaDigits returns the digits of a value in PostgreSQL's hex format, such as \x00ff41. A dump doubles the backslash.
func byteaDigits(text []byte) ([]byte, bool) {
	digits, ok := bytes.CutPrefix(text, []byte(`\x`))
	if !ok {
		digits, ok = bytes.CutPrefix(text, []byte(`\\x`))
	}
	return digits, ok && len(digits)%2 == 0 && len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF")) == 0
}

// convertBlob reads a field that is not NULL. A cast would take only the first two digits of bytea for a byte.
func (c *converter) convertBlob(row int, raw, text []byte) bool {
	d := c.splitter.dump
	digits, isHex := byteaDigits(raw)
	switch {
	case d == mysqlDump:
	case isHex && (d == postgresDump || !c.castBlobs):
		c.plain, _ = hex.AppendDecode(c.plain[:0], digits) // the digits have been checked
		text = c.plain
	case d == postgresDump: // the older format of bytea has octal escapes of its own
		c.plain = d.unescape(c.plain[:0], text)
		text = c.plain
	default:
		return c.cast(&c.vector, row, text)
	}
	c.vector.SetBytes(row, text)
	return true
}

// A blobClue says how the first values of a column would be spelled if they were BLOBs.
type blobClue uint8

const (
	someBytea blobClue = 1 << iota
	someNotBytea
)

func (s *sample) blobClues(rows []sampleRecord) []blobClue {
	clues := make([]blobClue, s.width)
	for _, r := range rows {
		for i, f := range r.fields[:min(len(r.fields), s.width)] {
			raw := s.data[f.start:f.end]
			if _, ok := byteaDigits(raw); ok {
				clues[i] |= someBytea
			} else if !spell.IsMissing(raw) {
				clues[i] |= someNotBytea
			}
		}
	}
	return clues
}

// looksLikeDump reports whether a file that is not read as a dump has the tabs and NULLs of one.
func (s *sample) looksLikeDump() bool {
	return s.dump == noDump && s.delimiter == "\t" && slices.ContainsFunc(s.records, func(r sampleRecord) bool {
		return slices.ContainsFunc(r.fields, func(f field) bool { return string(s.text(f)) == dumpNull })
	})
}
