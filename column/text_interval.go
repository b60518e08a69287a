package column

import (
	"cmp"
	"strings"

	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/textform"
)

// intervalUnits gives the length of each unit in one of an interval's three parts.
var intervalUnits = func() map[string]IntervalValue {
	units := make(map[string]IntervalValue)
	for names, unit := range map[string]IntervalValue{
		"millennium millennia millenniums millenium mil mils": {Months: 12000}, //nolint:misspell // DuckDB takes that spelling
		"century centuries cent c":                            {Months: 1200},
		"decade decades dec decs":                             {Months: 120},
		"year years y yr yrs":                                 {Months: 12},
		"quarter quarters":                                    {Months: 3},
		"month months mon mons":                               {Months: 1},
		"week weeks w":                                        {Days: 7},
		"day days d":                                          {Days: 1},
		"hour hours h hr hrs":                                 {Micros: 3600 * calendar.MicrosPerSecond},
		"minute minutes m min mins":                           {Micros: 60 * calendar.MicrosPerSecond},
		"second seconds s sec secs":                           {Micros: calendar.MicrosPerSecond},
		"millisecond milliseconds ms msec msecs":              {Micros: 1000},
		"microsecond microseconds us usec usecs":              {Micros: 1},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// An intervalSum adds up the terms of an interval with room to spare, to check the range once.
type intervalSum struct{ months, days, micros Int128 }

func addProduct(sum *Int128, a, b int64) {
	product, _ := Int128From(a).Mul(Int128From(b))
	*sum, _ = sum.Add(product)
}

// add takes whole units and billionths of one. A fraction passes down to the next smaller part.
func (s *intervalSum) add(unit IntervalValue, whole, billionths int64) {
	months, days := int64(unit.Months), int64(unit.Days)
	addProduct(&s.months, whole, months)
	addProduct(&s.days, whole, days)
	addProduct(&s.micros, whole, unit.Micros)
	addProduct(&s.months, billionths*months/1e9, 1)
	if months < 12 {
		addProduct(&s.days, billionths*months%1e9*calendar.DaysPerMonth/1e9, 1)
	}
	addProduct(&s.days, billionths*days/1e9, 1)
	addProduct(&s.micros, billionths*days%1e9*calendar.SecondsPerDay/1000, 1)
	billionths *= unit.Micros
	if unit.Micros == calendar.MicrosPerSecond { // as in DuckDB, only seconds are rounded
		billionths += 5e8 * int64(cmp.Compare(billionths, 0))
	}
	addProduct(&s.micros, billionths/1e9, 1)
}

func (s *intervalSum) value() (IntervalValue, bool) {
	v := IntervalValue{Months: int32(s.months.Lo), Days: int32(s.days.Lo), Micros: int64(s.micros.Lo)}
	return v, *s == intervalSum{Int128From(int64(v.Months)), Int128From(int64(v.Days)), Int128From(v.Micros)}
}

func parseInterval(text []byte) (IntervalValue, bool) {
	c := textform.NewCursor(text)
	c.Accept('@')
	var sum intervalSum
	for first := true; first || !c.Done(); first = false {
		c.SkipSpace()
		if !first && textform.IsWord(c.Rest(), "ago") {
			sum = intervalSum{sum.months.Neg(), sum.days.Neg(), sum.micros.Neg()}
			break
		}
		if !intervalTerm(&c, &sum, first) {
			return IntervalValue{}, false
		}
	}
	return sum.value()
}

// intervalTerm reads a number and its unit, or a time. A number on its own means seconds.
func intervalTerm(c *textform.Cursor, sum *intervalSum, first bool) bool {
	sign := int64(1)
	if !c.Accept('+') && c.Accept('-') {
		sign = -1
	}
	whole, ok := c.Number(1, MaxIntPrecision+1)
	if !ok || whole < 0 { // 19 digits stay below 2⁶⁴, so too great a number shows as negative
		return false
	}
	if c.Peek() == ':' {
		nanos, ok := c.MinutesAndSeconds()
		addProduct(&sum.micros, sign*whole, 3600*calendar.MicrosPerSecond)
		addProduct(&sum.micros, sign, nanos/1000)
		return ok
	}
	billionths := c.Fraction()
	c.SkipSpace()
	name := make([]byte, 0, 16)
	for ; c.Peek()|0x20-'a' < 26; c.Skip() {
		name = append(name, c.Peek()|0x20)
	}
	if first && len(name) == 0 && c.Done() {
		name = append(name, 's')
	}
	unit, ok := intervalUnits[string(name)]
	sum.add(unit, sign*whole, sign*billionths)
	return ok
}

func appendInterval(dst []byte, v IntervalValue) []byte {
	start := len(dst)
	dst = appendCount(dst, v.Months/12, " year")
	dst = appendCount(dst, v.Months%12, " month")
	dst = appendCount(dst, v.Days, " day")
	switch {
	case v.Micros == 0 && len(dst) > start:
		return dst[:len(dst)-1]
	case v.Micros < 0:
		return textform.AppendTime(append(dst, '-'), -v.Micros)
	}
	return textform.AppendTime(dst, v.Micros)
}

func appendCount(dst []byte, n int32, unit string) []byte {
	if n == 0 {
		return dst
	}
	dst = append(textform.AppendDecimal(dst, int64(n), 0), unit...)
	if n != 1 && n != -1 {
		dst = append(dst, 's')
	}
	return append(dst, ' ')
}
