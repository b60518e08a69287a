package csv

import (
	"bytes"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

// A spelling is one way to read the texts of a column. Several make a set.
type spelling uint16

const (
	asBoolean    spelling = 1 << iota
	asPlain               // 1234.5
	asGrouped             // 1,234.5
	asComma               // 1234,5 and 1.234,5
	asDayFirst            // 25/03/2025, and every date that can be read in only one way
	asMonthFirst          // 03/25/2025, likewise
	asPatterned           // as dateformat or timestampformat says
	asTime

	anyNumber   = asPlain | asGrouped | asComma
	anyDate     = asDayFirst | asMonthFirst | asPatterned
	anySpelling = asBoolean | anyNumber | anyDate | asTime
)

// spellings is what the options say about numbers and dates.
type spellings struct {
	excluded spelling
	// pointMarks and commaMarks may stand between thousands, by the decimal separator in use.
	pointMarks, commaMarks []string
	patterns               []pattern
}

var defaultSpellings = spellings{pointMarks: []string{",", "'", "’"}, commaMarks: []string{".", " ", "\u00a0", "\u202f"}}

func readSpellings(o *format.Options) spellings {
	s := defaultSpellings
	separator, thousands := o.Choice([]string{"auto", ".", ","}, "decimal_separator"), o.Text("", "thousands")
	if thousands != "" {
		s.pointMarks, s.commaMarks = []string{thousands}, []string{thousands}
	}
	switch {
	case separator == thousands || strings.ContainsAny(thousands, "0123456789"):
		o.Fail("thousands", "cannot be a digit or the decimal separator")
	case separator == "," || thousands == ".":
		s.excluded = asPlain | asGrouped
	case separator == "." || thousands != "":
		s.excluded = asComma
	}
	for _, p := range []pattern{patternOption(o, "timestampformat", "timestamp_format"), patternOption(o, "dateformat", "date_format")} {
		if p != nil {
			s.patterns = append(s.patterns, p)
		}
	}
	return s
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func trimSpaces(text []byte) []byte {
	if len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return bytes.Trim(text, " \t")
}

// isMissing reports whether trimmed text is a usual way to write that there is no number or date.
func isMissing(text []byte) bool {
	switch string(text) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaT", "NULL", "null", "Null", "None", `\N`:
		return true
	}
	return false
}

// plainNumber rewrites a number with marks between thousands, or a decimal comma, to dst as a cast
// would take it. It checks the marks, and leaves the rest to whoever reads the result.
func (s *spellings) plainNumber(dst, text []byte, as spelling) ([]byte, bool) {
	point, marks := byte('.'), s.pointMarks
	if as == asComma {
		point, marks = ',', s.commaMarks
	}
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		dst, text = append(dst, text[0]), text[1:]
	}
	for first := true; ; first = false {
		digits := countDigits(text)
		if !first && digits != 3 {
			return nil, false
		}
		mark := markLength(text[digits:], marks)
		if mark > 0 && first && (digits == 0 || digits > 3 || text[0] == '0') {
			return nil, false
		}
		if dst, text = append(dst, text[:digits]...), text[digits+mark:]; mark == 0 {
			break
		}
	}
	if len(text) > 0 && text[0] == point {
		dst, text = append(dst, '.'), text[1:]
	}
	return append(dst, text...), bytes.IndexByte(text, '.') < 0
}

func countDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func markLength(text []byte, marks []string) int {
	for _, mark := range marks {
		if len(text) >= len(mark) && string(text[:len(mark)]) == mark {
			return len(mark)
		}
	}
	return 0
}

var (
	// certainDates can be read in only one way.
	certainDates = patterns("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y",
		"%a, %d %b %Y", "%a, %b %d, %Y")
	dayFirstDates   = patterns("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")
	monthFirstDates = patterns("%m/%d/%Y", "%m-%d-%Y")
	shortYearDates  = patterns("%d/%m/%y", "%m/%d/%y", "%d-%b-%y")
	clocks          = patterns("%H:%M:%S", "%H:%M", "%H:%M:%S.%n", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p", "%H:%M:%S%z", "%H:%M:%S %z")
)

// isoMoment reads what a cast does, but only with a year of four digits or more and hyphens.
func isoMoment(text []byte) (column.Moment, bool) {
	if digits := countDigits(text); digits < 4 || len(text) < digits+6 || text[digits] != '-' || text[digits+3] != '-' {
		return column.Moment{}, false
	}
	return column.ParseMoment(text)
}

// moment reads a date, with perhaps a time, in one spelling.
func (s *spellings) moment(text []byte, as spelling) (m column.Moment, ok bool) {
	switch {
	case as == asPatterned:
		return parseMoment(text, s.patterns)
	case s.patterns != nil: // the user has said which comes first
		m, ok = parseMoment(text, s.patterns)
	case as == asDayFirst:
		m, ok = parseMoment(text, dayFirstDates)
	case as == asMonthFirst:
		m, ok = parseMoment(text, monthFirstDates)
	}
	if !ok {
		m, ok = isoMoment(text)
	}
	if !ok {
		m, ok = parseMoment(text, certainDates)
	}
	return m, ok
}

func parseMoment(text []byte, dates []pattern) (column.Moment, bool) {
	for _, date := range dates {
		m, rest, ok := date.parse(text)
		if ok && len(rest) == 0 {
			return m, true
		}
		if !ok || m.HasTime || strings.IndexByte(" T,", rest[0]) < 0 {
			continue
		}
		if clock, ok := parseClock(trimSpaces(rest[1:])); ok {
			clock.Days = m.Days
			return clock, true
		}
	}
	return column.Moment{}, false
}

func parseClock(text []byte) (column.Moment, bool) {
	for _, clock := range clocks {
		if m, rest, ok := clock.parse(text); ok && len(rest) == 0 {
			return m, true
		}
	}
	return column.Moment{}, false
}

// parseTime reads a time of day without a zone, as nanoseconds.
func parseTime(text []byte) (int64, bool) {
	if len(text) < 4 || !isDigit(text[0]) || text[1] != ':' && text[2] != ':' || len(text) < 5 && text[1] != ':' {
		return 0, false
	}
	if nanos, ok := column.ParseTime(text); ok {
		return nanos, true
	}
	m, ok := parseClock(text)
	return m.Nanos, ok && !m.HasZone
}
