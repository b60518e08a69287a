package json

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

// An item is a member of an object, or an element of an array, as it is written.
type item struct {
	name  string
	value []byte
}

// itemsOf takes apart a valid value, and reports whether it opens with that bracket.
func itemsOf(value []byte, opener byte) (items []item, ok bool) {
	if jsonscan.Peek(value, 0) != opener {
		return nil, false
	}
	var l jsonscan.Lexer
	l.Items(value, 0, func(name []byte, at int) int {
		it := item{name: string(name)}
		end := skip(value, at, 0)
		it.value = value[at:end]
		items = append(items, it)
		return end
	})
	return items, true
}

func memberNamed(members []item, name string) []byte {
	if i := slices.IndexFunc(members, func(m item) bool { return m.name == name }); i >= 0 {
		return members[i].value
	}
	return nil
}

func isInteger(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == text
}

// A frame is a table with labelled rows, each of which is the members of an object, with a comma before each.
type frame struct {
	labels, rows [][]byte
	names        map[string]bool
}

// transpose makes a document with labels the source's file, one record a line. It reports whether it had such a layout.
func (s *source) transpose(document []byte) (bool, error) {
	start := jsonscan.SpaceEnd(document, 0)
	if end := skip(document, start, 0); end == failed || jsonscan.SpaceEnd(document, end) < len(document) {
		if s.layout == auto {
			return false, nil
		}
		return false, s.syntaxError(document)
	}
	const copies = 6 // items, rows and lines, on a heap that the collector lets double
	if err := s.in.Memory.Need(copies * int64(len(document))); err != nil {
		return false, fmt.Errorf("%s is one value, and so is read whole: %w", s.File.Name, err)
	}
	members, ok := itemsOf(document[start:], '{')
	as := s.layout
	if as == auto {
		if as = s.recognise(members); as == auto {
			return false, nil
		}
	}
	f := frame{names: map[string]bool{}}
	ok = ok && map[layout]func([]item) bool{columns: f.readColumns, index: f.readIndex, split: f.readSplit}[as](members)
	if !ok && s.layout == auto {
		return false, nil
	}
	if !ok {
		return false, fmt.Errorf("%s does not have the layout %s", s.File.Name, as)
	}
	if s.layout == auto {
		s.in.Note(fmt.Sprintf("%s has the layout %s; set layout='lines' to read it as one row", s.File.Name, as))
	}
	label := cmp.Or(s.label, "index")
	if s.label == "" && f.isNumbered() {
		f.labels = nil
	} else if f.labels != nil && f.names[label] {
		return false, fmt.Errorf("%s has a column %s; set index to another name for the row labels", s.File.Name, textform.QuoteName(label))
	}
	text := f.lines(label)
	s.Size, s.Settings = int64(len(text)), s.Settings.Decoded()
	s.File = &format.File{Name: s.File.Name + " (with a line for each row)", Size: s.Size, Compression: format.None,
		Open: func() (format.Handle, error) { return memoryFile{bytes.NewReader(text)}, nil }}
	return true, nil
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// recognise returns the layout of which an object leaves no doubt, or auto.
func (s *source) recognise(members []item) layout {
	if memberNamed(members, "columns") != nil && memberNamed(members, "data") != nil {
		return split
	}
	outerNumbers, innerNumbers, empty := true, true, true
	for _, m := range members {
		inner, ok := itemsOf(m.value, '{')
		if !ok {
			return auto
		}
		outerNumbers, empty = outerNumbers && isInteger(m.name), empty && len(inner) == 0
		innerNumbers = innerNumbers && !slices.ContainsFunc(inner, func(it item) bool { return !isInteger(it.name) })
	}
	switch {
	case empty:
	case innerNumbers && !outerNumbers:
		return columns
	case outerNumbers && !innerNumbers:
		return index
	default:
		s.in.Note(s.File.Name + " is read as one row; set layout to 'columns' or 'index' if it is a table")
	}
	return auto
}

func (f *frame) add(row int, name string, value []byte) {
	f.names[name] = true
	f.rows[row] = appendOneLine(append(jsonscan.AppendQuoted(append(f.rows[row], ','), []byte(name)), ':'), value)
}

// setLabels keeps keys as numbers if all are.
func (f *frame) setLabels(keys []string) {
	numbers := !slices.ContainsFunc(keys, func(key string) bool { return !isInteger(key) })
	for _, key := range keys {
		label := []byte(key)
		if !numbers {
			label = jsonscan.AppendQuoted(nil, label)
		}
		f.labels = append(f.labels, label)
	}
}

// readColumns turns pandas' layout {column: {label: value}} into rows, and reports whether the members have that layout.
func (f *frame) readColumns(members []item) bool {
	var keys []string
	// A label may repeat, so a row is known by its label and by how often the column has had that.
	type occurrence struct {
		label string
		nth   int
	}
	rows := map[occurrence]int{}
	for _, m := range members {
		cells, ok := itemsOf(m.value, '{')
		if !ok {
			if cells, ok = itemsOf(m.value, '['); !ok {
				return false
			}
			for i := range cells {
				cells[i].name = strconv.Itoa(i)
			}
		}
		seen := make(map[string]int, len(cells))
		for _, cell := range cells {
			key := occurrence{cell.name, seen[cell.name]}
			seen[cell.name]++
			row, known := rows[key]
			if !known {
				row, rows[key] = len(keys), len(keys)
				keys, f.rows = append(keys, cell.name), append(f.rows, nil)
			}
			f.add(row, m.name, cell.value)
		}
	}
	f.setLabels(keys)
	return true
}

func (f *frame) readIndex(members []item) bool {
	keys := make([]string, len(members))
	f.rows = make([][]byte, len(members))
	for row, m := range members {
		cells, ok := itemsOf(m.value, '{')
		if !ok {
			return false
		}
		keys[row] = m.name
		for _, cell := range cells {
			f.add(row, cell.name, cell.value)
		}
	}
	f.setLabels(keys)
	return true
}

// readSplit turns pandas' layout {columns, index, data} into rows, and reports whether the members have that layout.
func (f *frame) readSplit(members []item) bool {
	names, hasNames := itemsOf(memberNamed(members, "columns"), '[')
	rows, hasRows := itemsOf(memberNamed(members, "data"), '[')
	labels, hasLabels := itemsOf(memberNamed(members, "index"), '[')
	if !hasNames || !hasRows || hasLabels && (len(labels) != len(rows) || len(members) != 3) || !hasLabels && len(members) != 2 {
		return false
	}
	var l jsonscan.Lexer
	texts := make([]string, len(names))
	for i, name := range names {
		if name.value[0] == '"' {
			name.value, _ = l.Text(name.value, 0)
		}
		texts[i] = string(name.value)
	}
	texts, f.rows = format.UniqueNames(texts), make([][]byte, len(rows))
	for row, r := range rows {
		cells, ok := itemsOf(r.value, '[')
		if !ok || len(cells) != len(names) {
			return false
		}
		for i, cell := range cells {
			f.add(row, texts[i], cell.value)
		}
	}
	for _, label := range labels {
		f.labels = append(f.labels, label.value)
	}
	return true
}

// isNumbered reports whether the labels only count the rows from zero.
func (f *frame) isNumbered() bool {
	for i, label := range f.labels {
		if string(label) != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

func (f *frame) lines(label string) (text []byte) {
	for i, row := range f.rows {
		if text = append(text, '{'); f.labels != nil {
			text = appendOneLine(append(jsonscan.AppendQuoted(text, []byte(label)), ':'), f.labels[i])
		} else {
			row = bytes.TrimPrefix(row, []byte{','})
		}
		text = append(append(text, row...), '}', '\n')
	}
	return text
}
