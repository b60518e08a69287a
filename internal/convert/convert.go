// Package convert has the rule by which a load, or a value from Go, becomes a value of a column's type:
// it is stored exactly, or rounded only to what the column declares, or refused.
//
// What a column declares is the scale of a DECIMAL, the width of a float, and the resolution of a
// time, a timestamp or an interval. Unlike a cast, the rule never drops a fraction, a time of day, a
// zone or a field. Whether a value fits depends on the value, so any two types have a Converter.
package convert

import (
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

// A Rule is the surroundings of a conversion. The zero value serves files in UTC.
type Rule struct {
	// Zone is the connection's, in which instants and readings of a clock are exchanged. Nil is UTC.
	Zone *time.Location
	// FromGo says that the values come from a Go program. Go reads a TIMESTAMP as a time in UTC, so
	// its instants become TIMESTAMPs in UTC too. Its names match apart from underscores.
	FromGo bool
	// Exact says that nobody declared the type, so that its width and resolution excuse no rounding.
	Exact bool
}

// A Misfit is a value that the rule refuses. Within a nested value it is the part that does not fit.
type Misfit struct {
	Value column.Value
	To    column.Type
	// Row is that of the vector that was being converted.
	Row    int
	reason reason
}

func (m *Misfit) Error() string {
	text := fmt.Sprintf("cannot store the %s %s as %s", m.Value.Type, textform.QuoteText(m.Value.String()), m.To)
	if m.reason == errUnlike {
		return text
	}
	return text + ": " + string(m.reason)
}

// A reason says why a value does not fit.
type reason string

func (r reason) Error() string { return string(r) }

const (
	errUnlike   reason = "it is no value of that type"
	errRange    reason = "it is out of range"
	errFraction reason = "it has a fraction"
	errScale    reason = "it has more digits after the point; declare the scale to keep or to round to, as in DECIMAL(18,6)"
	errClock    reason = "it has a time of day"
	errDay      reason = "it has a date"
	errNotText  reason = "it is not valid UTF-8"
	errNotJSON  reason = "it is not valid JSON"
	errLength   reason = "it has another length"
	errKeys     reason = "a key would be NULL or come twice"
)

// A rowFunc writes a row of src that is not NULL into a row of dst, which was Reset.
type rowFunc func(dst *column.Vector, row int, src *column.Vector, at int) error

// A wholeFunc makes dst all rows of src, whose memory it may share. It gives up if it cannot be sure of
// every row, even one that does not count, and leaves the vector to a rowFunc.
type wholeFunc func(dst, src *column.Vector) bool

// A Converter converts vectors of one type to another, for one goroutine.
type Converter struct {
	to    column.Type
	whole wholeFunc // may be nil
	row   rowFunc   // nil if only NULL fits
	// partial says that a part of the type takes only NULL.
	partial bool
	out     column.Vector
}

// Converter returns the conversion between two types.
func (r Rule) Converter(from, to column.Type) *Converter {
	c := &Converter{to: to}
	switch {
	case from.Equal(to):
		c.whole, c.row = relabelAs(to), copyRow
	case from.Kind == column.KindNull:
		c.whole, c.row = nullsOf(to), copyRow
	case to.Kind == column.KindNull:
	case from.Class() == column.ClassBytes:
		c.whole, c.row = r.fromBytes(from, to)
	case to.Class() == column.ClassBytes:
		c.row = r.toBytes(from, to)
	case to.Resolution() > 1:
		r.coarse(c, from)
	case from.IsNested() && to.IsNested():
		r.nested(c, from)
	case isNumber(from) && isNumber(to):
		c.whole, c.row = numbers(from, to)
	case from.HasInfinity() && (to.HasInfinity() || to.Kind == column.KindTime && r.FromGo):
		c.whole, c.row = r.moments(from, to)
	}
	if r.Exact || to.ScaleOrigin == column.ScaleUnnamed {
		r.refuseRounding(c, from)
	}
	return c
}

// Possible reports whether the types are related, at every depth, so that more than NULL may fit.
func (c *Converter) Possible() bool { return c.row != nil && !c.partial }

// Convert returns the rows of src in the other type, valid until the next call while src is unchanged.
// Rows outside live, unless that is nil, cause no error. Any error is a *Misfit.
func (c *Converter) Convert(src *column.Vector, live bitmap.Mask) (*column.Vector, error) {
	if c.tryWhole(src) {
		return &c.out, nil
	}
	c.out.Reset(c.to, src.Len)
	for row := range src.Len {
		if live != nil && !live.Has(row) {
			c.out.SetNull(row)
		} else if misfit := c.write(&c.out, row, src, row); misfit != nil {
			misfit.Row = row
			return nil, misfit
		}
	}
	return &c.out, nil
}

func (c *Converter) tryWhole(src *column.Vector) bool { return c.whole != nil && c.whole(&c.out, src) }

// Write converts the row of src at a position into a row of dst, which was Reset. Any error is a *Misfit.
func (c *Converter) Write(dst *column.Vector, row int, src *column.Vector, at int) error {
	if misfit := c.write(dst, row, src, at); misfit != nil {
		return misfit
	}
	return nil
}

func (c *Converter) write(dst *column.Vector, row int, src *column.Vector, at int) *Misfit {
	var err error
	switch {
	case src.IsNull(at):
		dst.SetNull(row)
		return nil
	case c.row == nil:
		err = errUnlike
	default:
		if err = c.row(dst, row, src, at); err == nil {
			return nil
		}
	}
	return misfitOf(src.Value(at), c.to, err)
}

// misfitOf completes a reason. An error that is already about a part of the value stays as it is.
func misfitOf(v column.Value, to column.Type, err error) *Misfit {
	if inner, ok := errors.AsType[*Misfit](err); ok {
		return inner
	}
	why, _ := errors.AsType[reason](err)
	return &Misfit{Value: v, To: to, reason: why}
}

func relabelAs(to column.Type) wholeFunc {
	return func(dst, src *column.Vector) bool {
		dst.Alias(src)
		dst.Type = to
		return true
	}
}

func nullsOf(to column.Type) wholeFunc {
	return func(dst, src *column.Vector) bool {
		dst.ResetConstant(column.NullOf(to), src.Len)
		return true
	}
}

func copyRow(dst *column.Vector, row int, src *column.Vector, at int) error {
	switch src.Type.Class() {
	case column.ClassInt:
		column.Values[int64](dst)[row] = src.Int(at)
	case column.ClassBytes:
		dst.SetBytes(row, src.Bytes(at))
	default:
		dst.SetValue(row, src.Value(at))
	}
	return nil
}

// heldAt returns the element that holds a row.
func heldAt(v *column.Vector, row int) int {
	if v.Form == column.Constant {
		return 0
	}
	return row
}

func spanAt(v *column.Vector, row int) column.Span {
	return column.Values[column.Span](v)[heldAt(v, row)]
}
