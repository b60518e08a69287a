package json

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
)

// bareName is the column of rows that are not taken apart.
const bareName = "json"

// A table is the files that are read together. All have its schema.
type table struct {
	settings
	in      *format.Input
	sources []*source
	// exact says that the shapes come from every row.
	exact  bool
	schema column.Schema
	row    *plan
	// sparse has the members of a row whose absence the last columns of the schema tell.
	sparse []int

	mu    sync.Mutex
	shape shape
}

// A plan says how the values at one path are read.
type plan struct {
	column.Type
	// declared says that the type was given, so that a value of any kind is read if it spells one.
	// Otherwise seen and moments are what the type was inferred from.
	declared bool
	seen     sighting
	moments  spell.Trait
	children []*plan
	// keys has, for each child of a STRUCT, the keys that it is known by.
	keys [][]string
}

func declaredPlan(t column.Type) *plan {
	p := &plan{Type: t, declared: true}
	for _, child := range t.Children() {
		p.children, p.keys = append(p.children, declaredPlan(child.Type)), append(p.keys, []string{child.Name})
	}
	return p
}

// structPlan infers the members of an object, but for those that declared has.
func (t *table) structPlan(s *shape, declared column.Schema) *plan {
	p, groups := new(plan), s.groups()
	names := make([]string, len(groups))
	for i, g := range groups {
		names[i] = g.keys[0]
	}
	fields := make(column.Schema, len(groups))
	for i, name := range format.UniqueNames(names) {
		var child *plan
		if at := declared.Index(name); at >= 0 {
			child = declaredPlan(declared[at].Type)
		} else {
			child = t.planOf(name, &groups[i].shape)
		}
		fields[i] = column.Field{Name: name, Type: child.Type}
		p.children, p.keys = append(p.children, child), append(p.keys, groups[i].keys)
	}
	p.Type = column.Struct(fields...)
	return p
}

// planOf chooses the type for the values that were seen at one place in the rows. Values of mixed kinds stay JSON.
func (t *table) planOf(name string, s *shape) *plan {
	p := &plan{Type: column.JSON, seen: s.seen, moments: s.moments}
	switch s.seen & (sawKinds | sawManyKeys) {
	case 0:
		p.Type = column.Varchar
	case sawBoolean:
		p.Type = column.Boolean
	case sawNumber:
		p.Type = s.seen.numberType()
		if p.Kind == column.KindJSON {
			t.in.Note(textform.QuoteName(name) + " is kept as JSON: HUGEINT and DOUBLE would lose digits; set types to read it as a number")
		}
	case sawString:
		p.Type = column.Varchar
		if s.seen&sawText == 0 {
			r := spell.ConcludeDate(spell.AsPatterned, s.moments)
			p.Type = (column.Type{Kind: r.Kind})
			if r.Doubt != "" {
				t.in.Note(textform.QuoteName(name) + " is kept as text: " + r.Doubt)
			}
		}
	case sawArray:
		p.children = []*plan{t.planOf(name, s.element)}
		p.Type = column.List(p.children[0].Type)
	case sawObject:
		if len(s.fields) > 0 {
			return t.structPlan(s, nil)
		}
	}
	return p
}

// infer surveys the files and settles the columns: those that were declared, or else those that were seen, or else those
// of the table being loaded.
func (t *table) infer(ctx context.Context) (err error) {
	surveys := make([]chunk.Survey, len(t.sources))
	for i, s := range t.sources {
		surveys[i] = chunk.Survey{Body: &s.Body, Start: s.startSurvey}
	}
	t.exact, err = chunk.RunSurveys(ctx, t.in, surveys, func() bool {
		lacksTyped := slices.ContainsFunc(t.types, func(f column.Field) bool { return t.shape.byKey[f.Name] == nil })
		return t.columns == nil && (t.whole || lacksTyped || len(t.shape.fields) == 0)
	})
	if err != nil {
		return err
	}
	switch {
	case t.columns != nil:
		t.row, t.exact = declaredPlan(column.Struct(t.columns...)), true
	case t.shape.seen&sawManyKeys != 0:
		return fmt.Errorf("%s: the rows have more than the limit of %d columns; set columns to choose some, or records=false to keep each row as JSON",
			t.in.Files[0].Name, maxColumns)
	case len(t.shape.fields) > 0:
		t.row = t.structPlan(&t.shape, slices.Concat(t.types, t.in.Target))
	case t.in.Target != nil:
		t.row = declaredPlan(column.Struct(t.in.Target...))
	case !slices.ContainsFunc(t.sources, func(s *source) bool { return s.Rows > 0 || s.framing != byLine }):
		return fmt.Errorf("%s: the file is empty, so it has no columns; set columns to name them", t.in.Files[0].Name)
	default:
		t.row = declaredPlan(column.Struct(column.Field{Name: bareName, Type: column.JSON}))
	}
	t.schema = t.row.Children()
	if t.in.Load != nil {
		for _, name := range t.in.Load.Sparse {
			if at := t.row.Children().Index(name); at >= 0 {
				t.sparse, t.schema = append(t.sparse, at), append(slices.Clip(t.schema), catalog.AbsenceOf(name))
			}
		}
	}
	return nil
}

// positionKey returns the name of the column at a position of a row that has no keys.
func (s *source) positionKey(position int) []byte {
	known := s.columns
	if known == nil {
		known = s.in.Target
	}
	switch {
	case position < len(known) && (s.kind == positional || len(known) == 1):
		return []byte(known[position].Name)
	case s.kind == bare:
		return []byte(bareName)
	}
	return strconv.AppendInt([]byte("column"), int64(position), 10)
}

// startSurvey gathers a shape, which finish adds to the table's.
func (s *source) startSurvey() (visit func(*chunk.Chunk) int64, finish func()) {
	const fileShift = 44 // positions order the keys of all files
	var found shape
	visit = func(c *chunk.Chunk) int64 {
		return s.surveyChunk(&surveyor{dates: &s.dates, origin: int64(s.number)<<fileShift + c.Offset}, &found, c)
	}
	return visit, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shape.merge(&found, maxColumns)
	}
}

// surveyChunk leaves bad rows for the scan to report.
func (s *source) surveyChunk(v *surveyor, found *shape, c *chunk.Chunk) (count int64) {
	var positions []*field
	for rows := (rowCursor{framing: s.framing, chunk: c}); rows.next(); count++ {
		data, position := c.Data[:rows.end], 0
		element := func(_ []byte, at int) int {
			if position == len(positions) {
				positions = append(positions, found.field(s.positionKey(position), v.origin+int64(at), maxColumns))
			}
			f := positions[position]
			position++
			if f == nil {
				return failed
			}
			return v.value(&f.shape, data, at, 1)
		}
		switch first := data[rows.start]; {
		case s.in.Reject != nil && skip(data, rows.start, 0) != rows.end: // what is left out has no say in types
		case s.kind == bare:
			element(nil, rows.start)
		case s.kind == positional && first == '[':
			v.Items(data, rows.start, element)
		case s.kind == keyed && first == '{':
			v.object(found, data, rows.start, 0, maxColumns)
		}
	}
	return count
}
