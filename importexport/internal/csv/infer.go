package csv

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/textform"
)

// A table is the files that are read together. Columns of one name share their type.
type table struct {
	in *format.Input
	*settings
	sources []*source
	columns []*columnPlan
	byName  map[string]*columnPlan
	// hints is what the heads of the files suggest, and locale adds what the columns show.
	hints, locale spell.Locale
	// exact says that the evidence comes from every row.
	exact bool
	mu    sync.Mutex // of the evidence, while it is gathered
}

// A columnPlan says how the texts of a column become values.
type columnPlan struct {
	column.Field
	// declared says that the type was given, so that only the spelling is inferred.
	declared bool
	evidence spell.Evidence
	reading  spell.Reading
	// spoiler describes a value that keeps a column of mostly numbers or dates from its type.
	spoiler string
	// blobs has the clues of all files.
	blobs blobClue
}

// family returns the spellings that the column's values may have.
func (c *columnPlan) family() spell.Set {
	switch {
	case !c.declared:
		return spell.AnySpelling
	case c.Type.IsNumeric():
		return spell.AnyNumber
	case c.Type.Kind == column.KindDate || c.Type.IsTimestamp():
		return spell.AnyDate
	}
	return 0
}

// weigh adds a value to some evidence. In a declared column, one that no spelling reads is an
// error for the scan to report, and says nothing of the others.
func (c *columnPlan) weigh(e *spell.Evidence, s *spell.Rules, text []byte) {
	candidates := c.family() &^ e.RuledOut
	if c.declared {
		candidates = c.family()
	}
	if more := s.Examine(text, candidates); !c.declared || candidates&^more.RuledOut != 0 {
		more.RuledOut |= spell.AnySpelling &^ c.family()
		e.Merge(more)
	}
}

func (t *table) add(l *layout) {
	s := &source{table: t, layout: l}
	for i, name := range l.names {
		key := strings.ToLower(name)
		if t.byName[key] == nil {
			t.byName[key] = &columnPlan{Field: column.Field{Name: name, Type: column.Varchar}, declared: t.allText}
			t.columns = append(t.columns, t.byName[key])
		}
		if i < len(l.blobs) {
			t.byName[key].blobs |= l.blobs[i]
		}
		s.columns = append(s.columns, t.byName[key])
	}
	t.sources = append(t.sources, s)
}

// declareTypes fixes the types that need no inference. The later of these wins: a dump's bytea, the table being loaded,
// the option columns, the option types.
func (t *table) declareTypes() error {
	for _, c := range t.columns {
		if t.dialect.dump == postgresDump && c.blobs == someBytea && !c.declared {
			c.Type, c.declared = column.Blob, true
		}
	}
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.Name
	}
	for i, target := range t.in.TargetsOf(names) {
		if target >= 0 {
			t.columns[i].Type, t.columns[i].declared = t.target[target].Type, true
		}
	}
	for _, field := range t.settings.columns {
		if c := t.byName[strings.ToLower(field.Name)]; c != nil {
			c.Type, c.declared = field.Type, true
		}
	}
	for i, field := range t.types {
		c := t.byName[strings.ToLower(field.Name)]
		switch {
		case field.Name == "" && i < len(t.columns):
			c = t.columns[i]
		case field.Name == "":
			return fmt.Errorf("%s: option types has %d types for %d columns", t.in.Files[0].Name, len(t.types), len(t.columns))
		case c == nil:
			return fmt.Errorf("%s: option types names %s, which is not a column", t.in.Files[0].Name, textform.QuoteName(field.Name))
		}
		c.Type, c.declared = field.Type, true
	}
	return nil
}

// infer concludes from a sample, unless that leaves a column open or all rows were asked for.
func (t *table) infer(ctx context.Context) (err error) {
	var surveys []chunk.Survey
	for _, s := range t.sources {
		if len(s.columns) > 0 {
			surveys = append(surveys, chunk.Survey{Body: &s.Body, Start: s.startSurvey})
		}
	}
	t.exact, err = chunk.RunSurveys(ctx, t.in, surveys, func() bool {
		open, typed := t.conclude()
		return open || typed && t.whole
	})
	if err != nil {
		return err
	}
	t.conclude()
	for _, c := range t.columns {
		if why := cmp.Or(c.reading.Doubt, c.spoiler); !c.declared && why != "" {
			t.in.Note(fmt.Sprintf("column %s is kept as text: %s", textform.QuoteName(c.Name), why))
		}
	}
	return nil
}

// conclude reports whether more rows could give some column its type, and whether they could change any.
func (t *table) conclude() (open, typed bool) {
	t.locale = t.hints
	for _, c := range t.columns {
		t.spellings.Learn(&t.locale, c.evidence, c.declared)
	}
	for _, c := range t.columns {
		c.reading = t.readingOf(c, c.evidence)
		if !c.declared {
			c.Type = column.Type{Kind: c.reading.Kind}
		}
		open = open || c.reading.Open && (!c.declared || c.evidence.Traits != 0)
		typed = typed || c.family()&^c.evidence.RuledOut != 0
	}
	return open, typed
}

func (t *table) readingOf(c *columnPlan, e spell.Evidence) spell.Reading {
	declared := column.Null
	if c.declared {
		declared = c.Type
	}
	return t.spellings.ConcludeIn(t.locale, e, declared)
}

func (s *source) startSurvey() (visit func(*chunk.Chunk) int64, finish func()) {
	p := newSplitter(s.layout, s.table.settings, s.table.in.Memory)
	return func(c *chunk.Chunk) int64 { return s.surveyChunk(p, c.Data) }, p.free
}

func (s *source) surveyChunk(p *splitter, data []byte) (rows int64) {
	t, found := s.table, make([]spell.Evidence, len(s.columns))
	exchange := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for i, c := range s.columns {
			c.evidence.Merge(found[i])
			found[i] = c.evidence
		}
	}
	exchange()
	for p.start(data); p.next(); rows += int64(p.rows) {
		for i, c := range s.columns {
			t.surveyColumn(c, &found[i], data, p.column(i))
		}
	}
	exchange()
	return rows
}

// surveyColumn adds some fields to the evidence on a column's type. It stops once only text is left.
func (t *table) surveyColumn(c *columnPlan, e *spell.Evidence, data []byte, spans []column.Span) {
	for _, span := range spans {
		fits := c.family() &^ e.RuledOut
		if fits == 0 {
			return
		}
		// The commonest values add nothing once one of their kind has been seen.
		if fits&^spell.AnyNumber == 0 && e.Traits != 0 {
			if _, scale, ok := spell.ShortNumber(data, span); ok && (scale < 0 || fits&spell.AsComma == 0 && e.Traits&spell.HasFraction != 0) {
				continue
			}
		}
		if fits == spell.AsDayFirst|spell.AsMonthFirst {
			if days, ok := textform.ParseISODate(span.In(data)); ok {
				e.Traits |= spell.MomentTraits(column.Moment{Days: days})
				continue
			}
		}
		text := spell.TrimSpaces(span.In(data))
		if t.isNullMarker(span.In(data)) || t.isMissing(text) {
			continue
		}
		c.weigh(e, &t.spellings, text)
		if e.RuledOut == spell.AnySpelling {
			t.noteSpoiler(c, text, data, spans)
		}
	}
}

// noteSpoiler records why a value has made its column text, if the user may have expected another type.
func (t *table) noteSpoiler(c *columnPlan, text, data []byte, spans []column.Span) {
	why := " is unlike its other values; set nullstr if it means NULL, or types"
	if amount.Match(text) {
		why = " has a currency or percent sign; remove that with replace, and cast the rest"
	} else if !t.mostlyTyped(data, spans) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	c.spoiler = textform.QuoteText(string(text)) + why
}

func (t *table) mostlyTyped(data []byte, spans []column.Span) bool {
	const enough = 32
	balance := 0
	for _, span := range spans[:min(len(spans), enough)] {
		switch text := spell.TrimSpaces(span.In(data)); {
		case t.isMissing(text) || t.isNullMarker(text):
		case t.spellings.Examine(text, spell.AnySpelling).RuledOut != spell.AnySpelling:
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

// isNullMarker reports whether text is one that the option nullstr lists.
func (s *settings) isNullMarker(text []byte) bool {
	for _, null := range s.nulls {
		if string(text) == null {
			return true
		}
	}
	return false
}

// isMissing reports whether trimmed text is NULL in a column that is not text. In a dump, only the marker is.
func (s *settings) isMissing(text []byte) bool {
	return len(text) == 0 && s.dialect.dump == noDump || s.nulls == nil && spell.IsMissing(text)
}
