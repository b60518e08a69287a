// Package timefmt writes and reads dates and timestamps in formats with the % codes of C's strftime.
// It serves SQL's strftime and strptime, and the dateformat and timestampformat of files.
package timefmt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A Format is a compiled format.
type Format struct {
	items            []item
	hasTime, hasZone bool
	// weeks is the code that says how weeks are counted, if they decide the date that is read: U, V or W.
	weeks byte
	// mixesWeeks marks a format whose weeks go with another kind of year or day, so that no text names a date in it.
	mixesWeeks bool
	// ForFiles suits reading to files, where a wrong guess must not pass: %Y needs four digits, so that
	// 1/2/25 is not of the year 25. In return, any name of a month or day may be whole or short.
	ForFiles bool
}

// An item is a % code or, if code is zero, a byte that stands for itself.
type item struct {
	code, literal byte
	unpadded      bool
	number
}

// A number describes a code that is one: its width, the field that it is read into, and its range.
type number struct {
	digits, field uint8
	least, most   int32
}

// The fields of a date and time.
const (
	ignored = iota
	year
	month
	day
	dayOfYear
	hour
	minute
	second
	nanos
	week
	weekday
	fieldCount
)

var numbers = map[byte]number{
	'Y': {4, year, 0, 9999}, 'y': {2, year, 0, 99}, 'm': {2, month, 1, 12}, 'd': {2, day, 1, 31}, 'j': {3, dayOfYear, 1, 366},
	'H': {2, hour, 0, 23}, 'I': {2, hour, 1, 12}, 'M': {2, minute, 0, 59}, 'S': {2, second, 0, 59},
	'g': {3, nanos, 0, 999}, 'f': {6, nanos, 0, 999_999}, 'n': {9, nanos, 0, 999_999_999},
	'u': {1, weekday, 1, 7}, 'w': {1, weekday, 0, 6}, 'G': {4, year, 0, 9999}, 'U': {2, week, 0, 53}, 'V': {2, week, 1, 53}, 'W': {2, week, 0, 53},
}

// nanosPerUnit has what the last digit of a fraction of a second is worth, by the number of digits.
var nanosPerUnit = [...]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

var shorthands = map[byte]string{
	'c': "%Y-%m-%d %H:%M:%S", 'x': "%Y-%m-%d", 'F': "%Y-%m-%d", 'X': "%H:%M:%S", 'T': "%H:%M:%S", 'h': "%b",
}

// Compile checks a format.
func Compile(text string) (*Format, error) {
	if text == "" {
		return nil, errors.New("the format is empty")
	}
	items, err := appendItems(nil, text)
	if err != nil {
		return nil, err
	}
	f := &Format{items: items}
	f.hasTime, f.hasZone = f.has("HIMSgfnp"), f.has("zZ")
	f.settleWeeks()
	return f, nil
}

// settleWeeks decides what the weeks and the ISO year mean for reading. Beside a whole date they only repeat it.
func (f *Format) settleWeeks() {
	for i := range f.items {
		if f.items[i].code == 'G' && f.has("Yy") {
			f.items[i].field = ignored
		}
	}
	switch {
	case f.has("d"):
		f.mixesWeeks = f.has("G") && !f.has("Yy")
	case f.has("V") || f.has("G") && !f.has("Yy"):
		f.weeks, f.mixesWeeks = 'V', f.has("UWjYymbB")
	case f.has("U"):
		f.weeks, f.mixesWeeks = 'U', f.has("WjmbB")
	case f.has("W"):
		f.weeks, f.mixesWeeks = 'W', f.has("jmbB")
	}
}

// appendItems parses a strftime format into literals and codes, and expands the shorthands.
func appendItems(items []item, text string) (_ []item, err error) {
	for text != "" && err == nil {
		rest, isCode := strings.CutPrefix(text, "%")
		if !isCode {
			items, text = append(items, item{literal: text[0]}), text[1:]
			continue
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		if rest == "" {
			return nil, errors.New("the format ends with %")
		}
		switch code := rest[0]; {
		case code == '%':
			items = append(items, item{literal: code})
		case shorthands[code] != "":
			items, err = appendItems(items, shorthands[code])
		case numbers[code].digits > 0 || strings.IndexByte("aAbBpzZ", code) >= 0:
			items = append(items, item{code: code, unpadded: unpadded, number: numbers[code]})
		default:
			letter, _ := utf8.DecodeRuneInString(rest)
			return nil, fmt.Errorf("there is no format code %%%c", letter)
		}
		text = rest[1:]
	}
	return items, err
}

func (f *Format) has(codes string) bool {
	return slices.ContainsFunc(f.items, func(it item) bool { return strings.IndexByte(codes, it.code) >= 0 })
}

// HasTime reports whether the format has a part of the time of day.
func (f *Format) HasTime() bool { return f.hasTime }

// HasNanos reports whether the format has nanoseconds.
func (f *Format) HasNanos() bool { return f.has("n") }

// HasZone reports whether the format has an offset or the name of a zone.
func (f *Format) HasZone() bool { return f.hasZone }

// nameFor returns the name of a weekday or month, shortened for a code in lower case.
func nameFor(code byte, n int) string {
	name := time.Weekday(n % 7).String()
	if code|0x20 == 'b' {
		name = time.Month(n).String()
	}
	if code >= 'a' {
		return name[:3]
	}
	return name
}
