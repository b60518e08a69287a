package spell

import (
	"bytes"
	"math"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
)

// A Trait is something that at least one value of a column has. Several make a set.
type Trait uint32

// The traits.
const (
	hasValue Trait = 1 << iota
	HasFraction
	hasPoint
	hasComma
	unlikeList      // a decimal comma where no list of ids has one, as in -3,7 or 3,05
	belowOne        // such as 0,5
	hasNoBreakSpace // between thousands
	HasLeadingZero  // or a plus before many digits, as a telephone number has
	exceedsBigInt
	ExceedsDouble
	dependsOnOrder // of day and month
	hasShortYear
	hasFiniteDate // the infinities alone do not show a date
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

// Evidence is what some values say about their column. Merging it is commutative, so chunks can be
// examined in any order, and the zero value says nothing.
type Evidence struct {
	RuledOut Set
	Traits   Trait
}

// Merge adds other evidence.
func (e *Evidence) Merge(other Evidence) {
	e.RuledOut |= other.RuledOut
	e.Traits |= other.Traits
}

// Examine returns the evidence of one trimmed value, trying only the candidates.
func (s *Rules) Examine(text []byte, candidates Set) Evidence {
	var fits Set
	traits := hasValue
	if candidates&AnyNumber != 0 {
		fits, traits = s.examineNumber(text, candidates)
	}
	if candidates&AsPatterned != 0 && s.Patterns != nil {
		if m, ok := s.Moment(text, AsPatterned); ok {
			fits, traits = fits|AsPatterned, traits|MomentTraits(m)
		}
	}
	if textform.ParseInfinity(text) != 0 {
		fits |= candidates & AnyDate &^ AsPatterned
	} else if fits&AnyNumber == 0 {
		other, more := s.examineOther(text, candidates)
		fits, traits = fits|other, traits|more
	}
	return Evidence{RuledOut: AnySpelling&^fits | s.Excluded, Traits: traits | hasValue}
}

// examineOther returns the spellings of booleans, times and dates that text fits, and what it shows of the type.
func (s *Rules) examineOther(text []byte, candidates Set) (Set, Trait) {
	if candidates&AsBoolean != 0 && (bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false"))) {
		return AsBoolean, 0
	}
	if nanos, ok := ParseTime(text); ok {
		return AsTime, MomentTraits(column.Moment{Nanos: nanos})
	}
	if candidates&(AsDayFirst|AsMonthFirst) == 0 {
		return 0, 0
	}
	if m, ok := ISOMoment(text); ok {
		return AsDayFirst | AsMonthFirst, MomentTraits(m)
	}
	var dayFirst, monthFirst column.Moment
	var dayFits, monthFits bool
	if candidates&AsDayFirst != 0 {
		dayFirst, dayFits = s.Moment(text, AsDayFirst)
	}
	if candidates&AsMonthFirst != 0 {
		monthFirst, monthFits = s.Moment(text, AsMonthFirst)
	}
	switch {
	case dayFits && monthFits && dayFirst != monthFirst:
		return AsDayFirst | AsMonthFirst, MomentTraits(dayFirst) | dependsOnOrder
	case dayFits && monthFits:
		return AsDayFirst | AsMonthFirst, MomentTraits(dayFirst)
	case dayFits:
		return AsDayFirst, MomentTraits(dayFirst)
	case monthFits:
		return AsMonthFirst, MomentTraits(monthFirst)
	}
	if _, ok := parseMoment(text, shortYearDates); ok {
		return AsDayFirst | AsMonthFirst, hasShortYear
	}
	return 0, 0
}

// MomentTraits returns the traits of a date or timestamp.
func MomentTraits(m column.Moment) (traits Trait) {
	const nanosecondDays = math.MaxInt64/1000/calendar.MicrosPerDay - 1
	if m.Infinite == 0 {
		traits |= hasFiniteDate
	}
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

// examineNumber returns the spellings of numbers that text fits (plain, grouped in thousands, with a decimal comma), and
// what it shows of the type.
func (s *Rules) examineNumber(text []byte, candidates Set) (fits Set, traits Trait) {
	traits, ok := NumberTraits(text)
	switch {
	case ok && bytes.IndexByte(text, '.') < 0:
		return AnyNumber, traits
	case ok:
		fits, traits = AsPlain|AsGrouped, traits|hasPoint
	}
	var buffer [64]byte
	for _, as := range [...]Set{AsGrouped, AsComma} {
		if candidates&^fits&as == 0 {
			continue
		}
		plain, ok := s.PlainNumber(buffer[:0], text, as)
		if more, number := NumberTraits(plain); ok && number {
			if as == AsComma && bytes.IndexByte(text, ',') >= 0 {
				more = more&^HasFraction | commaTraits(text)
			}
			if as == AsGrouped && bytes.IndexByte(text, '.') >= 0 {
				more |= hasPoint
			}
			if as == AsComma && bytes.ContainsAny(text, "\u00a0\u202f") {
				more |= hasNoBreakSpace
			}
			fits, traits = fits|as, traits|more
		}
	}
	if s.Excluded&AsPlain != 0 && bytes.IndexByte(text, '.') >= 0 {
		traits &^= HasFraction // the point stood between thousands
	}
	return fits, traits
}

// commaTraits returns the traits of a number with a decimal comma.
func commaTraits(text []byte) Trait {
	whole, fraction, _ := bytes.Cut(text, []byte{','})
	switch {
	case CountDigits(whole) < len(whole) || CountDigits(fraction) < len(fraction) || len(fraction) > 1 && fraction[0] == '0':
		return hasComma | unlikeList
	case string(whole) == "0":
		return hasComma | belowOne
	}
	return hasComma
}

// NumberTraits checks a number as a cast would take it, but for the spellings that only programs use.
func NumberTraits(text []byte) (traits Trait, ok bool) {
	unsigned := text
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		unsigned = text[1:]
	}
	whole := CountDigits(unsigned)
	digits, end := whole, whole
	if end < len(unsigned) && unsigned[end] == '.' {
		digits += CountDigits(unsigned[end+1:])
		end = digits + 1
	}
	if digits == 0 {
		_, ok = textform.ParseFloat(text) // nan and the infinities
		return HasFraction, ok
	}
	integer := whole == len(unsigned)
	if whole > 1 && unsigned[0] == '0' || text[0] == '+' && integer && whole > 6 {
		traits |= HasLeadingZero
	}
	if !integer {
		traits |= HasFraction
	}
	if end < len(unsigned) && (unsigned[end]|0x20 != 'e' || bytes.IndexByte(unsigned, '_') >= 0) {
		return 0, false
	}
	if end == len(unsigned) && (digits <= safeDigits || digits <= doubleDigits && whole <= safeDigits) {
		return traits, true
	}
	f, ok := textform.ParseFloat(text)
	if ok && !keepsDigits(math.Abs(f), unsigned[:end], whole) {
		traits |= ExceedsDouble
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

// LooksTyped reports whether text could be a value of a type other than VARCHAR.
func LooksTyped(text []byte) bool {
	text = TrimSpaces(text)
	return len(text) > 0 && Default.Examine(text, AnySpelling).RuledOut != AnySpelling
}

// A Reading is the conclusion from a column's evidence.
type Reading struct {
	Kind     column.Kind
	Spelling Set
	// Doubt says why values that look like numbers or dates stay text.
	Doubt string
	// Open says that more values could yet settle what these leave in doubt.
	Open bool
}

// IsAmbiguous reports whether the values can be read in more than one way.
func (r Reading) IsAmbiguous() bool { return r.Spelling == 0 && r.Doubt != "" }

// Conclude returns the type and spelling that some evidence shows.
func (s *Rules) Conclude(e Evidence) Reading {
	fits := AnySpelling &^ e.RuledOut
	switch {
	case e.Traits&hasValue == 0:
		return Reading{Kind: column.KindVarchar, Open: true}
	case fits&AsPatterned != 0: // a date in the user's pattern may look like a number, so an infinity counts as a date
		return ConcludeDate(AsPatterned, e.Traits|hasFiniteDate)
	case fits&AsBoolean != 0:
		return Reading{Kind: column.KindBoolean, Spelling: AsBoolean}
	case fits&AnyNumber != 0:
		return s.concludeNumber(fits&AnyNumber, e.Traits)
	case fits&AnyDate != 0:
		return ConcludeDate(fits&AnyDate, e.Traits)
	case fits&AsTime != 0 && e.Traits&hasNanos == 0:
		return Reading{Kind: column.KindTime, Spelling: AsTime}
	}
	return Reading{Kind: column.KindVarchar}
}

func (s *Rules) concludeNumber(fits Set, traits Trait) Reading {
	r := Reading{Kind: column.KindVarchar, Spelling: fits & -fits}
	fraction := traits&HasFraction != 0 || r.Spelling == AsComma && traits&hasComma != 0
	switch {
	case fits == AsGrouped|AsComma:
		r.Spelling, r.Open, r.Doubt = 0, true, "a comma may stand before decimals or between thousands; set decimal_separator"
	case fits == AsComma && traits&(hasComma|hasNoBreakSpace) == 0 && s.Excluded&AsPlain == 0:
		r.Spelling, r.Open = 0, true // such as 192.168.100.200
	case traits&HasLeadingZero != 0:
		r.Doubt = "a number would lose a leading zero or plus; set types to read it as one"
	case fraction && traits&ExceedsDouble != 0 || traits&exceedsBigInt != 0:
		r.Doubt = "BIGINT and DOUBLE would lose digits; set types to read it as a DECIMAL or HUGEINT"
	case fraction:
		r.Kind = column.KindDouble
	default:
		r.Kind = column.KindBigInt
	}
	return r
}

// ConcludeDate is Conclude for values that are all dates in some spellings.
func ConcludeDate(fits Set, traits Trait) Reading {
	r := Reading{Kind: column.KindVarchar, Spelling: fits & -fits}
	switch {
	case traits&hasShortYear != 0 && fits != AsPatterned:
		r.Spelling, r.Doubt = 0, "its years have two digits; set dateformat, such as '%d/%m/%y'"
	case fits == AsDayFirst|AsMonthFirst && traits&dependsOnOrder != 0:
		r.Spelling, r.Open, r.Doubt = 0, true, "the day or the month may come first; set dateformat to '%d/%m/%Y' or '%m/%d/%Y'"
	case traits&hasNanos != 0 && traits&(hasZone|exceedsNanos) != 0:
		r.Doubt = "a timestamp would lose its nanoseconds; set types to read it as one"
	case traits&hasNanos != 0:
		r.Kind = column.KindTimestampNS
	case traits&hasZone != 0:
		r.Kind = column.KindTimestampTZ
	case traits&hasTime != 0:
		r.Kind = column.KindTimestamp
	case traits&hasFiniteDate != 0:
		r.Kind = column.KindDate
	}
	return r
}
