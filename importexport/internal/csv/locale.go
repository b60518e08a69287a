package csv

import (
	"bytes"
	"regexp"

	"github.com/cairn/cairn/importexport/internal/spell"
)

const currencyOrUnit = `(\p{Sc}|%|\pL{1,3}\.?)`

var (
	// commaCountry matches what only countries with a decimal comma write: 14.02.2026, 19,90 € and EUR 1.234,5.
	commaCountry = regexp.MustCompile(`^\d\d?\.\d\d?\.\d{4}\b|^-?\d[\d.\pZ]*,\d\d?\pZ?` + currencyOrUnit + `$|^-?` + currencyOrUnit + `\pZ?-?\d[\d.\pZ]*,\d\d$`)
	// amount matches a number with a currency or percent sign.
	amount = regexp.MustCompile(`^[-+(]?(\p{Sc}\pZ?-?\d[\d.,'\pZ]*|\d[\d.,'\pZ]*[\p{Sc}%])\)?$`)
)

// addLocale adds what the delimiter and the first rows of a file say about its numbers. What a column of the
// table holds as text is weak evidence, since an export may have written it beside numbers with a decimal point.
func (s *sample) addLocale(l *spell.Locale, rows []sampleRecord, isText func(index int) bool) {
	// Spreadsheets that write decimal commas use semicolons, and so leave the commas of a lone column unquoted.
	points, trusted := spell.SuspectedInIntegers, false
	switch {
	case s.delimiter == "," && s.width > 1 || s.width <= 1 && s.usesQuotes():
		points, l.CommaDelimited = spell.NotSuspected, true
	case s.delimiter == ";":
		points, trusted = spell.Suspected, true
	case s.width <= 1:
		points, trusted = spell.NotSuspected, true
	}
	collides := false
	for index := range s.width {
		c := s.numberClues(rows, index)
		if c.commaCountry && !l.CommaDelimited && !isText(index) {
			points, trusted = spell.StronglySuspected, true
		} else if c.commaCountry || c.paddedFraction && c.whole {
			points = max(points, spell.Suspected)
		}
		collides = collides || c.collides
	}
	l.Points, l.TrustsCommas = max(l.Points, points), l.TrustsCommas || trusted && !collides
}

// numberClues are what some value of a column has.
type numberClues struct {
	commaCountry bool
	// No one format for fractions writes both 1.200 and 950.
	paddedFraction, whole bool
	// collides says that values such as 12,4 and 12,40 would become one number.
	collides bool
}

// numberClues looks in one sampled column for signs of whether commas and points mark decimals or thousands.
func (s *sample) numberClues(rows []sampleRecord, index int) (c numberClues) {
	var spellings map[string]int // the length of each fraction with a comma, by its text without trailing zeros
	for _, r := range rows {
		if index >= len(r.fields) {
			continue
		}
		text := spell.TrimSpaces(s.text(r.fields[index]))
		unsigned := bytes.TrimPrefix(text, []byte("-"))
		digits := spell.CountDigits(unsigned)
		switch rest := unsigned[digits:]; {
		case len(rest) == 0:
			c.whole = c.whole || 0 < digits && digits <= 3
		case digits == 0 || 1+spell.CountDigits(rest[1:]) < len(rest):
			const longestAmount = 32
			c.commaCountry = c.commaCountry || len(text) <= longestAmount && bytes.ContainsAny(text, ".,") && commaCountry.Match(text)
		case rest[0] == '.':
			c.paddedFraction = c.paddedFraction || len(rest) == 4 && rest[3] == '0' && digits <= 3
		case rest[0] == ',':
			if spellings == nil {
				spellings = make(map[string]int)
			}
			number := string(bytes.TrimRight(text, "0"))
			c.collides = c.collides || spellings[number] != 0 && spellings[number] != len(text)
			spellings[number] = len(text)
		}
	}
	return c
}
