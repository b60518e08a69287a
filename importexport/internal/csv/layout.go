package csv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

const maxColumns = 100_000

// A layout says where a file's table lies and how it is cut.
type layout struct {
	chunk.Body
	dialect
	// names is empty for an empty file.
	names []string
	// named is the number of columns up to the last whose name was not made up, and least the
	// number of fields that a record must have.
	named, least int
	hasHeader    bool
	blobs        []blobClue // by column, for as many as the first rows have
}

// findLayout detects from the head of a file what the settings leave open, and adds to the locale.
func (t *table) findLayout(file *format.File) (_ *layout, err error) {
	set, memory := t.settings, t.in.Memory
	c, err := chunk.Open(file, set.text, memory)
	if err != nil {
		return nil, err
	}
	var head []byte
	defer func() {
		resource.Free(memory, head)
		err = errors.Join(err, c.Close())
	}()
	for length := chunk.HeadBytes; ; length *= 4 {
		if head, err = c.Fill(head, length); err != nil {
			return nil, err
		}
		s := sniffHead(file.Name, *set, head, c.Ended())
		// Long records need a longer head, but one that never ends is left for the scan to refuse.
		if n := len(s.records); c.Ended() || n > 2 || n > 0 && s.records[0].end < len(head) && length >= 16*chunk.HeadBytes {
			l := &layout{dialect: s.dialect}
			l.Body = chunk.Body{File: file, Settings: set.text, Size: c.TextSize(), Boundary: l.boundary}
			rows, err := l.place(s, set, t.in.Note)
			if err != nil {
				return nil, err
			}
			s.addLocale(&t.hints, rows, func(index int) bool {
				if index >= len(l.names) {
					return false
				}
				target := set.target.Index(l.names[index])
				return target >= 0 && set.target[target].Type.Kind == column.KindVarchar
			})
			l.blobs = s.blobClues(rows)
			return l, nil
		}
		if length > set.text.RecordBytes {
			return nil, &format.RowError{File: file.Name, Line: max(set.skip, 0) + 1, Problem: chunk.LongRecord(set.text.RecordBytes)}
		}
	}
}

// sniffHead passes the lines to skip, and the one by which spreadsheets name the delimiter.
func sniffHead(name string, set settings, head []byte, complete bool) *sample {
	at := 0
	for line := int64(0); line < set.skip && at < len(head); line++ {
		at = afterLineBreak(head, indexLineBreak(head, at))
	}
	end := indexLineBreak(head, at)
	if hint, ok := bytes.CutPrefix(bytes.Trim(head[at:end], `"`), []byte("sep=")); ok && len(hint) == 1 && hint[0] != set.dialect.quote && set.dialect.dump == noDump {
		at = afterLineBreak(head, end)
		if set.dialect.delimiter == "" {
			set.dialect.delimiter = string(hint)
		}
	}
	return sniffDialect(name, &set, head, at, complete)
}

// place finds the header and the first row. It returns the rows of the sample.
func (l *layout) place(s *sample, set *settings, note func(string)) ([]sampleRecord, error) {
	known := set.known(s.width)
	if len(s.records) == 0 { // any lines are rows of NULLs
		offset := s.begin
		if set.hasHeader && set.header {
			offset = len(s.data)
		}
		l.startAt(s, offset)
		return nil, l.name(make([]string, len(known)), set, known)
	}
	if s.looksLikeDump() && set.nulls == nil {
		note(l.File.Name + `: the file has \N among tabs; set dump='postgres' or 'mysql' if its backslashes are escapes`)
	}
	start := l.findHeader(s, set, known, note)
	first, rows := &s.records[start], s.records[start:]
	names, offset := make([]string, len(first.fields)), s.begin
	if l.hasHeader {
		if err := l.checkHeader(s, first); err != nil {
			return nil, err
		}
		for i, f := range first.fields {
			names[i] = strings.TrimSpace(string(s.text(f)))
		}
		offset, rows = first.end, rows[1:]
	}
	l.startAt(s, offset)
	return rows, l.name(l.resize(names, s, set, known), set, known)
}

func (l *layout) startAt(s *sample, offset int) {
	l.Offset, l.Line = int64(offset), 1+chunk.CountLines(s.data[:offset])
}

// findHeader settles whether there is a header, and returns the first record after any title.
func (l *layout) findHeader(s *sample, set *settings, known column.Schema, note func(string)) int {
	l.hasHeader = set.header
	if set.skip < 0 && set.header {
		if start := s.tableStart(); start > 0 && (set.hasHeader || s.hasTitle(start, set, known)) {
			lines := chunk.CountLines(s.data[:s.records[start].start])
			note(fmt.Sprintf("%s: the %d line(s) above the header were taken for a title; set skip=0 to read them", l.File.Name, lines))
			return start
		}
	}
	if set.hasHeader {
		return 0
	}
	var doubted bool
	switch l.hasHeader, doubted = s.isHeader(set, known); {
	case doubted && l.hasHeader:
		note(l.File.Name + ": the first line was taken for names; set header=false if it is a row")
	case doubted:
		note(l.File.Name + ": the first line was taken for a row; set header=true if it holds names")
	}
	return 0
}

func (l *layout) checkHeader(s *sample, header *sampleRecord) error {
	bad := &format.RowError{File: l.File.Name, Line: 1 + chunk.CountLines(s.data[:header.start])}
	switch text := s.data[header.start:header.end]; {
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		bad.Problem = chunk.EncodingAdvice
	case header.fault != noFlaw:
		bad.Problem = l.describe(badRecord{fault: header.fault}, 0)
	default:
		return nil
	}
	return bad
}

// resize settles the number of columns, given the names in the first record.
func (l *layout) resize(names []string, s *sample, set *settings, known column.Schema) []string {
	width := len(names)
	switch {
	case set.columns != nil:
		width = len(known)
	case set.padRows:
		for _, r := range s.records {
			width = max(width, r.used)
		}
	case !l.hasHeader && 0 < len(known) && len(known) < width && s.usedWidth() <= len(known):
		width = len(known)
	case l.hasHeader && width > s.width && strings.Join(names[s.width:], "") == "":
		width = s.width
	}
	return append(names, make([]string, max(0, width-len(names)))...)[:width]
}

// name applies the options that name columns.
func (l *layout) name(names []string, set *settings, known column.Schema) error {
	if len(names) > maxColumns {
		return fmt.Errorf("%s: the file has more than the limit of %d columns", l.File.Name, maxColumns)
	}
	if len(set.names) > len(names) && len(names) > 0 {
		return fmt.Errorf("%s: option names has %d names for %d columns", l.File.Name, len(set.names), len(names))
	}
	if set.columns != nil || !l.hasHeader {
		for i, field := range known[:min(len(known), len(names))] {
			names[i] = field.Name
		}
	}
	copy(names, set.names)
	for i, name := range names {
		if name != "" {
			l.named = i + 1
		}
	}
	l.names, l.least = format.UniqueNames(names), len(names)
	if set.padRows {
		l.least = 0
	}
	return nil
}

// describe says what is wrong with a record, and what would help.
func (l *layout) describe(bad badRecord, limit int) string {
	counts := fmt.Sprintf("the record has %d field(s) and the table %d", bad.fields, len(l.names))
	switch bad.fault {
	case openQuote:
		return "a quote is never closed; set quote='' if quotes are plain text here"
	case textAfterQuote:
		return "text follows a closing quote; set escape if quotes are not doubled, or quote='' if they are plain text"
	case tooFewFields:
		return counts + "; set null_padding=true to fill it with NULLs, skip to pass a title, or ignore_errors=true to leave it out"
	case tooManyFields:
		return fmt.Sprintf("%s; quote the values that hold %s, or set delim, skip or ignore_errors=true", counts, textform.QuoteText(l.delimiter))
	case tooLong:
		return chunk.LongRecord(limit)
	}
	return chunk.EncodingAdvice
}
