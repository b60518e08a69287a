package csv

import (
	"bytes"
	"math"
	"strconv"

	"github.com/cairn/cairn/column"
)

// A trait is something that at least one value of a column has. Several make a set.
type trait uint16

const (
	hasValue trait = 1 << iota
	hasFraction
	hasComma
	hasLeadingZero // or a plus before many digits, as a telephone number has
	exceedsBigInt
	exceedsDouble
	dependsOnOrder // of day and month
	hasShortYear
	hasTime
	hasZone
	hasNanos
	exceedsNanos // the range of TIMESTAMP_NS
)

// The digits that always survive a DOUBLE, and the most that are needed to tell two apart.
const (
	safeDigits   = 15
	doubleDigits = 17
)

// evidence is what some values say about their column. Merging it is commutative, so chunks can be
// examined in any order, and the zero value says nothing.
type evidence struct {
	ruledOut spelling
	traits   trait
}

func (e *evidence) merge(other evidence) {
	e.ruledOut |= other.ruledOut
	e.traits |= other.traits
}

// examine returns the evidence of one trimmed value, trying only the candidates.
func (s *spellings) examine(text []byte, candidates spelling) evidence {
	var fits spelling
	traits := hasValue
	if candidates&anyNumber != 0 {
		fits, traits = s.examineNumber(text, candidates)
	}
	if candidates&asPatterned != 0 {
		if m, ok := s.moment(text, asPatterned); ok {
			fits, traits = fits|asPatterned, traits|momentTraits(m)
		}
	}
	if fits&anyNumber == 0 {
		other, more := s.examineOther(text, candidates)
		fits, traits = fits|other, traits|more
	}
	return evidence{ruledOut: anySpelling&^fits | s.excluded, traits: traits | hasValue}
}

func (s *spellings) examineOther(text []byte, candidates spelling) (spelling, trait) {
	if candidates&asBoolean != 0 && (bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false"))) {
		return asBoolean, 0
	}
	if nanos, ok := parseTime(text); ok {
		return asTime, momentTraits(column.Moment{Nanos: nanos})
	}
	if candidates&(asDayFirst|asMonthFirst) == 0 {
		return 0, 0
	}
	if m, ok := isoMoment(text); ok {
		return asDayFirst | asMonthFirst, momentTraits(m)
	}
	dayFirst, dayFits := s.moment(text, asDayFirst)
	monthFirst, monthFits := s.moment(text, asMonthFirst)
	switch {
	case dayFits && monthFits && dayFirst != monthFirst:
		return asDayFirst | asMonthFirst, momentTraits(dayFirst) | dependsOnOrder
	case dayFits && monthFits:
		return asDayFirst | asMonthFirst, momentTraits(dayFirst)
	case dayFits:
		return asDayFirst, momentTraits(dayFirst)
	case monthFits:
		return asMonthFirst, momentTraits(monthFirst)
	}
	if _, ok := parseMoment(text, shortYearDates); ok {
		return asDayFirst | asMonthFirst, hasShortYear
	}
	return 0, 0
}

func momentTraits(m column.Moment) (traits trait) {
	const nanosecondDays = math.MaxInt64/1000/column.MicrosPerDay - 1
	if m.HasTime {
		traits |= hasTime
	}
	if m.HasZone {
		traits |= hasZone
	}
	if m.Nanos%1000 != 0 {
		traits |= hasNanos
	}
	if max(m.Days, -m.Days) > nanosecondDays {
		traits |= exceedsNanos
	}
	return traits
}

func (s *spellings) examineNumber(text []byte, candidates spelling) (fits spelling, traits trait) {
	traits, ok := numberTraits(text)
	switch {
	case ok && bytes.IndexByte(text, '.') < 0:
		return anyNumber, traits
	case ok:
		fits = asPlain | asGrouped
	}
	var buffer [64]byte
	for _, as := range [...]spelling{asGrouped, asComma} {
		if candidates&^fits&as == 0 {
			continue
		}
		plain, ok := s.plainNumber(buffer[:0], text, as)
		if more, number := numberTraits(plain); ok && number {
			if as == asComma && bytes.IndexByte(text, ',') >= 0 {
				more = more&^hasFraction | hasComma
			}
			fits, traits = fits|as, traits|more
		}
	}
	if s.excluded&asPlain != 0 && bytes.IndexByte(text, '.') >= 0 {
		traits &^= hasFraction // the point stood between thousands
	}
	return fits, traits
}

// numberTraits checks a number as a cast would take it, but for the spellings that only programs use.
func numberTraits(text []byte) (traits trait, ok bool) {
	unsigned := text
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		unsigned = text[1:]
	}
	whole := countDigits(unsigned)
	digits, end := whole, whole
	if end < len(unsigned) && unsigned[end] == '.' {
		digits += countDigits(unsigned[end+1:])
		end = digits + 1
	}
	if digits == 0 {
		_, ok = column.ParseFloat(text) // nan and the infinities
		return hasFraction, ok
	}
	integer := whole == len(unsigned)
	if whole > 1 && unsigned[0] == '0' || text[0] == '+' && integer && whole > 6 {
		traits |= hasLeadingZero
	}
	if !integer {
		traits |= hasFraction
	}
	if end < len(unsigned) && (unsigned[end]|0x20 != 'e' || bytes.IndexByte(unsigned, '_') >= 0) {
		return 0, false
	}
	if end == len(unsigned) && (digits <= safeDigits || digits <= doubleDigits && whole <= safeDigits) {
		return traits, true
	}
	f, ok := column.ParseFloat(text)
	if ok && !keepsDigits(math.Abs(f), unsigned[:end], whole) {
		traits |= exceedsDouble
	}
	if integer && !fitsBigInt(text, whole) {
		traits |= exceedsBigInt
	}
	return traits, ok
}

func fitsBigInt(text []byte, digits int) bool {
	if digits <= column.MaxIntPrecision {
		return true
	}
	n, ok := column.ParseDecimal(text, 0)
	_, fits := n.Int64()
	return ok && fits
}

// keepsDigits reports whether f, printed with as many digits as a mantissa has, gives it back.
// A long integer is more likely an id than a measure, so it never counts as kept.
func keepsDigits(f float64, mantissa []byte, whole int) bool {
	var buffer, printed [64]byte
	digits := append(append(buffer[:0], mantissa[:whole]...), mantissa[min(whole+1, len(mantissa)):]...)
	digits = bytes.Trim(digits, "0")
	switch {
	case len(digits) == 0:
		return true
	case f == 0 || math.IsInf(f, 0) || whole == len(mantissa) && f > 1<<53-1 && whole > safeDigits:
		return false
	case len(digits) <= safeDigits || len(digits) <= doubleDigits && whole <= safeDigits:
		return true
	}
	text := strconv.AppendFloat(printed[:0], f, 'e', len(digits)-1, 64)
	return text[0] == digits[0] && bytes.HasPrefix(text[2:], digits[1:])
}

// looksTyped reports whether text could be a value of a type other than VARCHAR.
func looksTyped(text []byte) bool {
	text = trimSpaces(text)
	return len(text) > 0 && defaultSpellings.examine(text, anySpelling).ruledOut != anySpelling
}

// A reading is the conclusion from a column's evidence.
type reading struct {
	kind     column.Kind
	spelling spelling
	// doubt says why values that look like numbers or dates stay text.
	doubt string
	// open says that more values could yet settle what these leave in doubt.
	open bool
}

func (r reading) isAmbiguous() bool { return r.spelling == 0 && r.doubt != "" }

// decimalSeparator returns asPlain or asComma if a column shows beyond doubt which its file uses.
func (e evidence) decimalSeparator() spelling {
	switch fits := anyNumber &^ e.ruledOut; {
	case fits == asComma && e.traits&hasComma != 0:
		return asComma
	case fits != 0 && fits&asComma == 0 && e.traits&hasFraction != 0:
		return asPlain
	}
	return 0
}

// concludeAmong is conclude, given the decimal separators of which a table's columns are certain.
// Beside 0.75, 1,200 is a whole number; beside 0,75, so may 1.200 be.
func (s *spellings) concludeAmong(e evidence, certain spelling) reading {
	r, fits := s.conclude(e), anyNumber&^e.ruledOut
	switch {
	case certain == asPlain && fits == asGrouped|asComma:
		e.ruledOut |= asComma
		r = s.conclude(e)
		r.open = true
	case certain&asComma != 0 && (fits == anyNumber && e.traits&hasFraction != 0 || fits == asComma && r.open):
		r = reading{kind: column.KindVarchar, open: true, doubt: "a point or space may stand between thousands; set decimal_separator"}
	}
	return r
}

func (s *spellings) conclude(e evidence) reading {
	fits := anySpelling &^ e.ruledOut
	switch {
	case e.traits&hasValue == 0:
		return reading{kind: column.KindVarchar, open: true}
	case fits&asPatterned != 0:
		return concludeDate(asPatterned, e.traits)
	case fits&asBoolean != 0:
		return reading{kind: column.KindBoolean, spelling: asBoolean}
	case fits&anyNumber != 0:
		return s.concludeNumber(fits&anyNumber, e.traits)
	case fits&anyDate != 0:
		return concludeDate(fits&anyDate, e.traits)
	case fits&asTime != 0 && e.traits&hasNanos == 0:
		return reading{kind: column.KindTime, spelling: asTime}
	}
	return reading{kind: column.KindVarchar}
}

func (s *spellings) concludeNumber(fits spelling, traits trait) reading {
	r := reading{kind: column.KindVarchar, spelling: fits & -fits}
	fraction := traits&hasFraction != 0 || r.spelling == asComma && traits&hasComma != 0
	switch {
	case fits == asGrouped|asComma:
		r.spelling, r.open, r.doubt = 0, true, "a comma may stand before decimals or between thousands; set decimal_separator"
	case fits == asComma && traits&hasComma == 0 && s.excluded&asPlain == 0:
		r.spelling, r.open = 0, true // such as 192.168.100.200
	case traits&hasLeadingZero != 0:
		r.doubt = "a number would lose a leading zero or plus; set types to read it as one"
	case fraction && traits&exceedsDouble != 0 || traits&exceedsBigInt != 0:
		r.doubt = "BIGINT and DOUBLE would lose digits; set types to read it as a DECIMAL or HUGEINT"
	case fraction:
		r.kind = column.KindDouble
	default:
		r.kind = column.KindBigInt
	}
	return r
}

func concludeDate(fits spelling, traits trait) reading {
	r := reading{kind: column.KindVarchar, spelling: fits & -fits}
	switch {
	case traits&hasShortYear != 0 && fits != asPatterned:
		r.spelling, r.doubt = 0, "its years have two digits; set dateformat, such as '%d/%m/%y'"
	case fits == asDayFirst|asMonthFirst && traits&dependsOnOrder != 0:
		r.spelling, r.open, r.doubt = 0, true, "the day or the month may come first; set dateformat to '%d/%m/%Y' or '%m/%d/%Y'"
	case traits&hasNanos != 0 && traits&(hasZone|exceedsNanos) != 0:
		r.doubt = "a timestamp would lose its nanoseconds; set types to read it as one"
	case traits&hasNanos != 0:
		r.kind = column.KindTimestampNS
	case traits&hasZone != 0:
		r.kind = column.KindTimestampTZ
	case traits&hasTime != 0:
		r.kind = column.KindTimestamp
	default:
		r.kind = column.KindDate
	}
	return r
}
