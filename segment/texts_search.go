package segment

import (
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress/fsst"
	"github.com/cairn/cairn/internal/resource"
)

// keepEqual clears the rows that differ from text, by comparing encoded bytes.
func (x *texts) keepEqual(live bitmap.Mask, text []byte) {
	fsst.KeepEqual(live, x.data, x.starts, x.table.AppendEncoded(nil, text))
}

// keepPart clears the rows that lack a part. It reports false if it has kept some that may lack it too.
func (x *texts) keepPart(live bitmap.Mask, part *column.TextPart) (exact bool) {
	text := []byte(part.Text)
	switch {
	case part.AnyCase:
		return x.keepInAnyCase(live, part.Text) && part.Place == column.Anywhere
	case part.Place == column.Throughout:
		x.keepEqual(live, text)
		return true
	case part.Place == column.AtStart:
		x.table.KeepPrefix(live, x.data, x.starts, text)
		return true
	case part.Place == column.AtEnd:
		x.table.KeepSuffix(live, x.data, x.starts, text[max(0, len(text)-fsst.MaxNeedle):])
	default:
		x.table.KeepContaining(live, x.data, x.starts, text[:min(len(text), fsst.MaxNeedle)])
	}
	return len(text) <= fsst.MaxNeedle
}

// keepInAnyCase keeps the rows whose lower case may contain a text.
//
// The search accepts, at each place, the byte of any form of that letter. That is exact for ASCII. A few letters have
// a form of another length, as k has the Kelvin sign, so the rows with one of those are kept as well.
func (x *texts) keepInAnyCase(live bitmap.Mask, text string) (exact bool) {
	var places [][]byte
	var odd bitmap.Mask
	exact = true
	for _, letter := range text {
		at, size := len(places), utf8.RuneLen(letter)
		if exact = exact && size == 1 && at < fsst.MaxNeedle; at+size > fsst.MaxNeedle {
			break
		}
		places = append(places, make([][]byte, size)...)
		for _, form := range formsOf(letter) {
			spelt := utf8.AppendRune(nil, form)
			if len(spelt) == size {
				for i, b := range spelt {
					places[at+i] = append(places[at+i], b)
				}
			} else if x.table.MayContain(x.data, spelt) {
				found := resource.Take[uint64](nil, len(live))
				copy(found, live)
				x.table.KeepContaining(found, x.data, x.starts, spelt)
				bitmap.Mask(found).Or(odd)
				odd = found
			}
		}
	}
	x.table.KeepMatching(live, x.data, x.starts, places)
	live.Or(odd)
	return exact && !odd.Any()
}

// formsOf returns the letters whose lower case is the given one.
func formsOf(lower rune) []rune {
	forms := []rune{lower}
	for r := unicode.SimpleFold(lower); r != lower; r = unicode.SimpleFold(r) {
		if unicode.ToLower(r) == lower {
			forms = append(forms, r)
		}
	}
	if lower == 'i' {
		forms = append(forms, 'İ') // the one letter that does not fold to its lower case
	}
	return forms
}
