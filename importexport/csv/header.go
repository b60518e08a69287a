package csv

import (
	"slices"
	"strconv"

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

// isHeader decides whether a record holds names. known are the columns that the user expects.
func (s *sample) isHeader(record int, set *settings, known column.Schema) bool {
	r := &s.records[record]
	matches := 0
	for _, f := range r.fields[:min(len(r.fields), sniffFields)] {
		if known.Index(string(spell.TrimSpaces(s.text(f)))) >= 0 {
			matches++
		}
	}
	names, values := s.votes(record, &set.spellings)
	switch {
	case names > 0 || matches > 0 && (values == 0 || matches > 1) || s.countsYears(r) && !s.countsYears(&s.records[len(s.records)-1]):
		return true
	case values > 0:
		return false
	case len(known) > 0:
		return !s.suits(r, known)
	}
	// Over columns of text, names are the likelier; a lone record is data if any of it is typed.
	return len(s.records) > record+1 || s.typedCells(r) == 0 || r.fields[0].quoted && s.typedCells(r) == r.filled
}

// countsYears reports whether a record ends with consecutive years, as the header of a wide table does.
func (s *sample) countsYears(r *sampleRecord) bool {
	if r.used < 3 {
		return false
	}
	before, _ := strconv.Atoi(string(s.text(r.fields[r.used-2])))
	last, _ := strconv.Atoi(string(s.text(r.fields[r.used-1])))
	return 1800 < last && last < 2200 && last == before+1
}

// suits reports whether a record can be a row of some columns.
func (s *sample) suits(r *sampleRecord, columns column.Schema) bool {
	for i, f := range r.fields[:min(len(r.fields), len(columns))] {
		text := spell.TrimSpaces(s.text(f))
		if _, err := column.ParseValue(columns[i].Type, string(text), nil); err != nil && !spell.IsMissing(text) && !spell.LooksTyped(text) {
			return false
		}
	}
	return true
}
