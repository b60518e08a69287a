package convert

import (
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
)

const errRounded reason = "it would be rounded"

// refuseRounding makes a converter between scalars refuse what it would round to a float's width or a time's resolution.
func (r Rule) refuseRounding(c *Converter, from column.Type) {
	var isKept func(src *column.Vector, at int, dst *column.Vector, row int) bool
	switch {
	case from.Kind == column.KindTimestampNS && c.to.IsTimestamp() && c.to.Kind != from.Kind:
		isKept = func(src *column.Vector, at int, _ *column.Vector, _ int) bool {
			return src.Int(at)%1000 == 0 || from.InfinitySign(src.Int(at)) != 0
		}
	case isExact(from) && isFloat(c.to):
		const doubleDigits = 15 // so many always survive
		if precision, _ := from.Digits(); precision <= doubleDigits && c.to.Kind == column.KindDouble {
			return
		}
		back, result := Rule{}.Converter(c.to, from), column.NewVector(from, 1)
		isKept = func(src *column.Vector, at int, dst *column.Vector, row int) bool {
			return back.row(result, 0, dst, row) == nil && result.Wide(0) == src.Wide(at)
		}
	default:
		return
	}
	write := c.row
	c.row = func(dst *column.Vector, row int, src *column.Vector, at int) error {
		err := write(dst, row, src, at)
		if err == nil && !isKept(src, at, dst, row) {
			return errRounded
		}
		return err
	}
	if !from.IsInteger() || c.to.Kind != column.KindDouble { // whose wholeFunc gives up beyond 53 bits
		c.whole = nil
	}
}

// readsBackAs reports whether the shortest text of a float has the significant digits of the text that it was read from.
func readsBackAs(f float64, text []byte) bool {
	significant := func(number string) string {
		mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
		return strings.Trim(strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, mantissa), "0")
	}
	return significant(strconv.FormatFloat(f, 'e', -1, 64)) == significant(string(text))
}
