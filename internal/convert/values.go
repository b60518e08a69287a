package convert

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
)

// Value converts one value. Any error is a *Misfit.
func (r Rule) Value(v column.Value, to column.Type) (column.Value, error) {
	// Most parameters take one of these short cuts.
	switch {
	case v.IsNull():
		return column.NullOf(to), nil
	case v.Type.Equal(to):
		return v, nil
	case v.Type.IsInteger() && to.IsInteger() && rangeOf(to).has(v.Wide()):
		return column.NewWide(to, v.Wide()), nil
	}
	dst := column.NewVector(to, 1)
	if err := r.Writer(to).Write(dst, 0, v); err != nil {
		return column.Value{}, err
	}
	return dst.Value(0), nil
}

// A Writer converts values whose types may differ from one to the next, for one goroutine.
type Writer struct {
	rule Rule
	to   column.Type
	// converter is for the type of one, which held the last value.
	converter *Converter
	one       column.Vector
}

// Writer returns the conversion of single values to a type.
func (r Rule) Writer(to column.Type) *Writer { return &Writer{rule: r, to: to} }

// Write puts a value into a row of a vector that was Reset. Any error is a *Misfit.
func (w *Writer) Write(dst *column.Vector, row int, v column.Value) error {
	if duration, ok := v.Duration(); ok && w.to.IsInteger() { // as an integer is scanned into one
		v = column.NewInt(column.BigInt, int64(duration))
	}
	switch {
	case v.IsNull() || v.Type.Equal(w.to):
		dst.SetValue(row, v)
		return nil
	case v.Type.Kind == column.KindTimestampTZ && w.to.IsMoment() && w.rule.FromGo:
		held, err := goMoment(v.Moment(), w.to)
		column.Values[int64](dst)[row] = held
		return err
	case v.Type.Kind == column.KindTimestampTZ && w.to.Kind == column.KindJSON:
		v = column.NewText(column.JSON, `"`+spellInstant(v, w.rule.zone())+`"`)
	case v.Type.Kind == column.KindTimestampTZ && w.to.Kind != column.KindVarchar:
	case w.to.Class() == column.ClassBytes:
		v = spellInstants(v, w.rule.zone())
	case w.rule.FromGo && v.Type.Contains(isInstant):
		if err := w.checkInstants(v); err != nil {
			return err
		}
		v = spellInstants(v, nil)
	}
	if w.converter == nil || !w.one.Type.Equal(v.Type) {
		w.converter = w.rule.Converter(v.Type, w.to)
	}
	w.one.Reset(v.Type, 1)
	w.one.SetValue(0, v)
	return w.converter.Write(dst, row, &w.one, 0)
}

// checkInstants refuses a time in a place that would take its text, though not the time itself.
func (w *Writer) checkInstants(v column.Value) error {
	if !w.to.Contains(func(t column.Type) bool { return t.Kind == column.KindBlob || isFloat(t) }) {
		return nil
	}
	misfit := w.rule.Converter(v.Type, w.to).write(column.NewVector(w.to, 1), 0, column.VectorOf(v.Type, v), 0)
	if misfit != nil && isInstant(misfit.Value.Type) && misfit.reason == errUnlike {
		return misfit
	}
	return nil
}

// Time returns the number that a DATE, a TIME or a timestamp holds for a Go time. Any error is a *Misfit.
func Time(t time.Time, to column.Type) (int64, error) { return goMoment(column.MomentOf(t), to) }

func goMoment(m column.Moment, to column.Type) (int64, error) {
	if held, fits := (Rule{FromGo: true}).Moment(m, to.Kind); fits {
		return to.Rounded(held), nil
	}
	shown := column.NewInt(column.Date, m.Days)
	if reading, ok := m.As(column.KindTimestamp, nil); ok {
		shown = column.NewInt(column.Timestamp, reading)
	}
	return 0, &Misfit{Value: shown, To: to, reason: momentFault(m, to.Kind)}
}

func (r Rule) zone() *time.Location {
	if r.Zone == nil {
		return time.UTC
	}
	return r.Zone
}

func isInstant(t column.Type) bool { return t.Kind == column.KindTimestampTZ }

// spellInstants replaces each TIMESTAMPTZ in v by its text in a zone or, for nil, in its own. A vector
// has no room for the offset and the nanoseconds that a value keeps of a Go time, but its text has.
func spellInstants(v column.Value, zone *time.Location) column.Value {
	if !v.Type.Contains(isInstant) {
		return v
	}
	return respell(v, v.Type.WithLeaves(func(t column.Type) column.Type {
		if isInstant(t) {
			return column.Varchar
		}
		return t
	}), zone)
}

func respell(v column.Value, t column.Type, zone *time.Location) column.Value {
	switch {
	case v.IsNull():
		return column.NullOf(t)
	case isInstant(v.Type):
		return column.NewText(t, spellInstant(v, zone))
	case !t.IsNested():
		return v
	}
	items, children := slices.Clone(v.Items()), t.Children()
	for i, item := range items {
		items[i] = respell(item, children[min(i, len(children)-1)].Type, zone)
	}
	return column.NewNested(t, items)
}

func spellInstant(v column.Value, zone *time.Location) string {
	m := v.Moment()
	if zone == nil {
		zone = time.FixedZone("", int(m.Offset))
	}
	if m.Nanos%1000 == 0 {
		return string(column.FormatterFor(v.Type, zone)(nil, column.VectorOf(v.Type, v), 0))
	}
	text := column.FormatterFor(v.Type, zone)(nil, column.VectorOf(v.Type, column.NewInt(v.Type, m.Instant()*1e6)), 0)
	offset := bytes.LastIndexAny(text, "+-")
	return string(text[:offset]) + strings.TrimRight(fmt.Sprintf(".%09d", m.Nanos%1e9), "0") + string(text[offset:])
}
