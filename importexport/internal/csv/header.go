package csv

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/spell"
)

// maxTitleRecords is how far down a header is looked for.
const maxTitleRecords = 50

// tableStart returns the number of title records above the table.
func (s *sample) tableStart() int {
	fullest := 0 // of the records above that have the table's width
	loneCells := true
	for i := range s.records[:min(len(s.records), maxTitleRecords)] {
		r := &s.records[i]
		full := s.fits(r) && 2*r.filled > s.usedWidth() || s.fits(r) && r.used == s.width && r.filled == s.width-1
		switch {
		case full && i == 0:
			return 0
		case full && r.filled > fullest && s.typedCells(r) == 0 && (loneCells || s.namesTypedColumns(i)):
			return i
		case full && loneCells && s.namesTypedColumns(i):
			return i
		case full:
			return 0
		case s.fits(r):
			fullest = max(fullest, r.filled)
		}
		loneCells = loneCells && (r.filled == 1 || s.data[r.start] == '#')
		if i == 0 && s.fits(r) && s.isData(0) {
			return 0
		}
	}
	return 0
}

// usedWidth is the width without the columns at the end that no record fills.
func (s *sample) usedWidth() (width int) {
	for _, r := range s.records {
		width = max(width, min(r.used, s.width))
	}
	return width
}

func (s *sample) typedCells(r *sampleRecord) (n int) {
	for _, f := range r.fields {
		if spell.LooksTyped(s.text(f)) {
			n++
		}
	}
	return n
}

// columnBelow returns the spellings that most values beneath a cell have, and whether none is quoted.
func (s *sample) columnBelow(record, index int, set *spell.Rules) (fits spell.Set, unquoted bool) {
	var typed spell.Evidence
	balance := 0
	unquoted = true
	for _, r := range s.records[record+1 : min(len(s.records), record+maxTitleRecords)] {
		if index >= len(r.fields) || spell.IsMissing(spell.TrimSpaces(s.text(r.fields[index]))) {
			continue
		}
		unquoted = unquoted && !r.fields[index].quoted
		if e := set.Examine(spell.TrimSpaces(s.text(r.fields[index])), spell.AnySpelling); e.RuledOut == spell.AnySpelling {
			balance--
		} else {
			balance++
			typed.Merge(e)
		}
	}
	if balance <= 0 {
		return 0, false
	}
	return spell.AnySpelling &^ typed.RuledOut, unquoted
}

// votes counts the cells of a record that differ in kind from the numbers or dates beneath them,
// and those that are like them.
func (s *sample) votes(record int, set *spell.Rules) (names, values int) {
	for i, f := range s.records[record].fields {
		text := spell.TrimSpaces(s.text(f))
		if spell.IsMissing(text) {
			continue
		}
		below, unquoted := s.columnBelow(record, i, set)
		alike := below&^set.Examine(text, spell.AnySpelling).RuledOut != 0 || isNumber(text) && below&spell.AnyNumber != 0
		needlessQuotes := f.quoted && unquoted && !slices.Contains(text, ',')
		switch {
		case below == 0:
		case !alike || needlessQuotes:
			names++
		default:
			values++
		}
	}
	return names, values
}

func (s *sample) namesTypedColumns(record int) bool {
	names, _ := s.votes(record, &spell.Default)
	return names > 0
}

func (s *sample) isData(record int) bool {
	names, values := s.votes(record, &spell.Default)
	return names == 0 && values > 0
}

// isHeader decides whether the first record holds names, and says whether there is evidence against that verdict.
// known are the columns that the user expects.
func (s *sample) isHeader(set *settings, known column.Schema) (header, doubted bool) {
	r := &s.records[0]
	names, values := s.votes(0, &set.spellings)
	if len(known) > 0 {
		matches := s.matches(r, known)
		typed, suits := s.asRowOf(r, known, set)
		switch {
		case matches > 1, matches == 1 && (typed == 0 || len(known) == 1):
			return true, suits && matches < r.filled
		case suits || typed > 0 && matches == 0 && r.used <= len(known):
			return false, typed == 0 && (len(s.records) > 1 || names > 0) && names >= values
		case r.used <= len(known):
			return true, matches == 0
		}
	}
	switch {
	case s.countsYears(r) && !s.countsYears(&s.records[len(s.records)-1]):
		return true, false
	case names > 0 && values > 0:
		// A table of numbers may have numbers for names, but hardly for the name of its first column.
		return names > values || !spell.LooksTyped(s.text(r.fields[0])), true
	case names > 0 || values > 0:
		return names > 0, false
	}
	// Over columns of text, names are the likelier; a lone record is data if any of it is typed.
	header = len(s.records) > 1 || s.typedCells(r) == 0 || r.fields[0].quoted && s.typedCells(r) == r.filled
	return header, !header
}

// nameKey is equal for the spellings of a name, such as Order ID and order_id.
func nameKey(name string) string {
	key := strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || c == '_' || c == '-' {
			return -1
		}
		return unicode.ToLower(c)
	}, name)
	return cmp.Or(key, name)
}

func nameKeys(columns column.Schema) map[string]bool {
	keys := make(map[string]bool, len(columns))
	for _, field := range columns {
		keys[nameKey(field.Name)] = true
	}
	return keys
}

// matches counts the cells of a record that name a column. None counts if just those are in quotes that
// they do not need, since that is how an export marks them in a first row that is no header.
func (s *sample) matches(r *sampleRecord, known column.Schema) (n int) {
	keys, marked, bareValue := nameKeys(known), true, false
	for _, f := range r.fields {
		if text := s.text(f); keys[nameKey(string(text))] {
			n, marked = n+1, marked && f.quoted
		} else {
			bareValue = bareValue || !f.quoted
		}
	}
	if marked && bareValue && len(r.fields) == len(known) {
		return 0
	}
	return n
}

// countsYears reports whether a record has consecutive years side by side, as the header of a wide table does.
func (s *sample) countsYears(r *sampleRecord) bool {
	before := 0
	for _, f := range r.fields[:r.used] {
		year, _ := strconv.Atoi(string(s.text(f)))
		if r.used >= 3 && 1800 < year && year < 2200 && year == before+1 {
			return true
		}
		before = year
	}
	return false
}

// asRowOf reports whether a record can be a row of some columns, and counts its values for those that are not text.
func (s *sample) asRowOf(r *sampleRecord, columns column.Schema, set *settings) (typed int, suits bool) {
	suits = r.used <= len(columns)
	for i, f := range r.fields[:min(len(r.fields), len(columns))] {
		t, text := columns[i].Type, spell.TrimSpaces(s.text(f))
		if t.Kind == column.KindVarchar || t.Kind == column.KindBlob || set.isMissing(text) || set.isNullMarker(text) {
			continue
		}
		if _, err := column.ParseValue(t, string(text), nil); err == nil || set.spellings.Examine(text, spell.AnySpelling).RuledOut != spell.AnySpelling {
			typed++
		} else {
			suits = false
		}
	}
	return typed, suits
}

// hasTitle reports whether the records above one are a title, and not the first rows of the known columns.
func (s *sample) hasTitle(header int, set *settings, known column.Schema) bool {
	if len(known) == 0 || s.matches(&s.records[header], known) > len(known)/2 {
		return true
	}
	return slices.ContainsFunc(s.records[:header+1], func(r sampleRecord) bool {
		_, suits := s.asRowOf(&r, known, set)
		return !suits || len(r.fields) != len(known)
	})
}
