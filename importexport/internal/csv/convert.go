package csv

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/textform"
)

// A converter turns one column of a splitter's batch into a vector.
type converter struct {
	*columnPlan
	index    int
	table    *table
	splitter *splitter
	vector   column.Vector

	// quick converts rows from one on, for as long as they have the commonest spelling, and
	// returns the first that does not. It is nil if the type has no such loop.
	quick  func(spans []column.Span, row int) int
	cast   column.Parser
	format column.Formatter
	// wary says that a point in a declared number could yet prove to stand between thousands, since the sample
	// had none. quickScale is the most digits after a point that quick may take.
	wary       bool
	quickScale int
	// castBlobs says that BLOBs are spelled as a cast spells them, even where that looks like bytea.
	castBlobs bool

	unescaped, plain []byte
}

func (t *table) rule() convert.Rule { return convert.Rule{Zone: t.zone} }

// newConverter gives a column the general parser and, where its spelling allows, a fast loop for the usual values.
func newConverter(plan *columnPlan, index int, t *table, p *splitter) *converter {
	c := &converter{columnPlan: plan, index: index, table: t, splitter: p, cast: t.rule().Parser(plan.Type)}
	c.format = column.FormatterFor(plan.Type, t.zone)
	c.castBlobs, c.quickScale = plan.blobs&someNotBytea != 0, math.MaxInt
	if c.declared && !t.exact && c.Type.IsNumeric() && c.evidence.RuledOut&spell.AsComma == 0 && t.locale.PointsIn(c.Type) != spell.NotSuspected {
		c.wary, c.quickScale = true, spell.NoPoint
	}
	for _, null := range t.nulls {
		if spell.LooksTyped([]byte(null)) {
			return c // such as -999, which a quick loop would take for a value
		}
	}
	switch kind, as := c.Type.Kind, c.reading.Spelling; {
	case c.reading.IsAmbiguous() && c.Type.IsNumeric():
	case t.spellings.Patterns != nil && c.reading.Spelling&spell.AnyDate != 0, as == spell.AsComma && !c.Type.IsInteger(), t.spellings.Excluded&spell.AsPlain != 0 && !c.Type.IsInteger():
	case c.Type.IsNumeric() && c.Type.Class() == column.ClassInt:
		c.quick = c.quickExact
	case kind == column.KindDouble:
		c.quick = c.quickDoubles
	case kind == column.KindDate:
		c.quick = c.quickDates
	case c.Type.IsTimestamp():
		c.quick = c.quickTimestamps
	}
	return c
}

// convertFrom converts the rows from one on, and returns the first that it cannot, or their number.
func (c *converter) convertFrom(row int) int {
	spans := c.splitter.column(c.index)
	if row == 0 {
		c.vector.Reset(c.Type, len(spans))
	}
	for ; row < len(spans); row++ {
		if c.quick != nil {
			if row = c.quick(spans, row); row == len(spans) {
				break
			}
		}
		if !c.convertAny(row, spans[row]) {
			break
		}
	}
	return row
}

// quickExact is the fast loop for integers and decimals. It converts from row on, and returns the first row that needs the
// general parser.
func (c *converter) quickExact(spans []column.Span, row int) int {
	data, values := c.splitter.data, column.Values[int64](&c.vector)[:len(spans)]
	least, greatest := c.Type.Range()
	lo, hi, scale := int64(least.Lo), int64(greatest.Lo), int(c.Type.Scale)
	if scale == 0 {
		for ; row < len(spans); row++ {
			n, written, ok := spell.ShortNumber(data, spans[row])
			if !ok || written != spell.NoPoint || n < lo || n > hi {
				break
			}
			values[row] = n
		}
		return row
	}
	for ; row < len(spans); row++ {
		n, written, ok := spell.ShortNumber(data, spans[row])
		missing := scale - max(written, 0)
		if !ok || missing < 0 || written > c.quickScale || spans[row].Len()+missing > column.MaxIntPrecision {
			break
		}
		n *= spell.IntPowers[missing]
		if n < lo || n > hi {
			break
		}
		values[row] = n
	}
	return row
}

func (c *converter) quickDoubles(spans []column.Span, row int) int {
	data, values := c.splitter.data, column.Values[float64](&c.vector)[:len(spans)]
	for ; row < len(spans); row++ {
		n, scale, ok := spell.ShortNumber(data, spans[row])
		if !ok || scale > c.quickScale {
			break
		}
		values[row] = float64(n) / spell.FloatPowers[scale+1] // both are exact, so this rounds once
	}
	return row
}

func (c *converter) quickDates(spans []column.Span, row int) int {
	data, values := c.splitter.data, column.Values[int64](&c.vector)[:len(spans)]
	for ; row < len(spans); row++ {
		days, ok := textform.ParseISODate(spans[row].In(data))
		if !ok {
			break
		}
		values[row] = days
	}
	return row
}

func (c *converter) quickTimestamps(spans []column.Span, row int) int {
	data, values := c.splitter.data, column.Values[int64](&c.vector)[:len(spans)]
	for ; row < len(spans); row++ {
		if c.Type.Kind == column.KindTimestamp {
			if micros, ok := spell.WholeSeconds(spans[row].In(data)); ok {
				values[row] = micros
				continue
			}
		}
		m, ok := spell.ISOMoment(spans[row].In(data))
		if !ok || !c.declared && spell.MomentTraits(m)&^c.evidence.Traits != 0 {
			break
		}
		if values[row], ok = c.table.rule().Moment(m, c.Type.Kind); !ok {
			break
		}
	}
	return row
}

// text returns a field without its escapes.
func (c *converter) text(span column.Span) []byte {
	p := c.splitter
	if p.escaped[c.index] && (p.isQuoted(span) || p.dump != noDump) {
		c.unescaped = p.unescape(c.unescaped[:0], span.In(p.data))
		return c.unescaped
	}
	return span.In(p.data)
}

// isNullText reports whether a field is NULL even in a column of text.
func (c *converter) isNullText(span column.Span) bool {
	marker := span.Len() == 0
	if c.table.nulls != nil {
		marker = span == 0 && c.table.padRows && c.index > 0 || c.table.isNullMarker(span.In(c.splitter.data))
	}
	return marker && (c.table.quotedAreNull || !c.splitter.isQuoted(span))
}

// convertAny converts a field in any spelling that the column may have.
func (c *converter) convertAny(row int, span column.Span) bool {
	raw, text := span.In(c.splitter.data), c.text(span)
	if c.Type.Class() == column.ClassBytes {
		switch {
		case c.isNullText(span):
		case c.Type.Kind == column.KindBlob:
			return c.convertBlob(row, raw, text)
		default:
			return c.cast(&c.vector, row, text)
		}
	} else if trimmed := spell.TrimSpaces(raw); !c.table.isMissing(trimmed) && !c.table.isNullMarker(raw) {
		// A declared number in another spelling fails to parse, but a date might be misread.
		settled := c.table.exact || c.declared && c.family() != spell.AnyDate && !c.wary
		return (settled || !c.changesReading(trimmed)) && c.parse(row, spell.TrimSpaces(text))
	}
	c.vector.SetNull(row)
	return true
}

// changesReading reports whether inference would have concluded otherwise had it seen a value, with its escapes.
func (c *converter) changesReading(text []byte) bool {
	e := c.evidence
	c.weigh(&e, &c.table.spellings, text)
	if e == c.evidence {
		return false
	}
	r := c.table.readingOf(c.columnPlan, e)
	return r.Spelling != c.reading.Spelling || r.IsAmbiguous() != c.reading.IsAmbiguous() || !c.declared && r.Kind != c.reading.Kind
}

func (c *converter) parse(row int, text []byte) (ok bool) {
	switch kind := c.Type.Kind; {
	case c.Type.IsNumeric():
		return c.parseNumber(row, text)
	case kind == column.KindDate || c.Type.IsTimestamp():
		m, ok := c.table.spellings.Moment(text, c.reading.Spelling)
		held, fits := c.table.rule().Moment(m, kind)
		column.Values[int64](&c.vector)[row] = held
		return ok && fits
	case kind == column.KindTime:
		if nanos, ok := spell.ParseTime(text); ok {
			column.Values[int64](&c.vector)[row] = nanos / 1000
			return true
		}
	}
	return c.cast(&c.vector, row, text)
}

func (c *converter) parseNumber(row int, text []byte) bool {
	as := c.reading.Spelling
	if c.table.spellings.Excluded&spell.AsPlain != 0 {
		as = spell.AsComma
	}
	if c.reading.IsAmbiguous() {
		return c.parseDoubtedNumber(row, text)
	}
	if as == spell.AsGrouped || as == spell.AsComma {
		plain, ok := c.table.spellings.PlainNumber(c.plain[:0], text, as)
		if !ok {
			return false
		}
		c.plain, text = plain, plain
	}
	return c.cast(&c.vector, row, text)
}

// parseDoubtedNumber reads a number of a declared column in which a point or comma may stand between thousands.
// Where that is a mere suspicion, it takes a column that is spelled just as an export of it would be.
func (c *converter) parseDoubtedNumber(row int, text []byte) bool {
	if c.evidence.RuledOut&spell.AsPlain != 0 || c.table.locale.PointsIn(c.Type) == spell.StronglySuspected {
		return !bytes.ContainsAny(text, ".,") && c.cast(&c.vector, row, text)
	}
	if !c.cast(&c.vector, row, text) {
		return false
	}
	c.plain = c.format(c.plain[:0], &c.vector, row)
	return bytes.Equal(c.plain, text)
}

// explain says why a row could not be converted.
func (c *converter) explain(row int) *format.RowError {
	span := c.splitter.column(c.index)[row]
	text := c.text(span)
	bad := &format.RowError{Column: c.Name, Problem: fmt.Sprintf("cannot read %s as %s", textform.QuoteText(string(text)), c.Type)}
	switch {
	case !c.table.exact && c.changesReading(spell.TrimSpaces(span.In(c.splitter.data))):
		bad.Problem += ", as the first rows suggested; set sample_size=-1 to infer from all rows"
		bad.Cause = column.ErrSchemaWidened
	case !utf8.Valid(text) && c.Type.Kind != column.KindBlob:
		bad.Problem = chunk.EncodingAdvice
	case c.reading.IsAmbiguous():
		bad.Problem += ": " + c.reading.Doubt
	case convert.ScaleAdvice(c.Type, text) != "":
		bad.Problem += ": " + convert.ScaleAdvice(c.Type, text)
	case c.family() == spell.AnyDate:
		bad.Problem += "; set dateformat or timestampformat, nullstr if it means NULL, or ignore_errors=true"
	case c.family() == spell.AnyNumber:
		bad.Problem += "; choose a wider type, or set decimal_separator, nullstr if it means NULL, or ignore_errors=true"
	default:
		bad.Problem += "; choose another type, or set nullstr if it means NULL, or ignore_errors=true"
	}
	return bad
}

// convertText makes the vector a view of the chunk.
func (c *converter) convertText() {
	p := c.splitter
	spans := p.column(c.index)
	column.Wrap(&c.vector, c.Type, spans)
	c.vector.Heap = p.data
	for row, span := range spans {
		if (span.Len() == 0 || c.table.nulls != nil) && c.isNullText(span) {
			c.vector.OwnNulls().Set(row)
		}
	}
	if !p.escaped[c.index] {
		return
	}
	for row, span := range spans {
		if text := span.In(p.data); p.isQuoted(span) {
			plain := p.unescape(text[:0], text)
			clear(text[len(plain):]) // so that no line break is counted twice
			spans[row] = column.NewSpan(span.Start(), len(plain))
		}
	}
}
