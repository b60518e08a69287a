// Package json reads and writes JSON: one value a line, and the layouts of data-frame libraries.
// It is not for users, who have package importexport.
//
// Opening a file finds how its rows are framed, and merges the shapes of the first rows, or of all,
// into types. A scan cuts it into chunks of whole rows, which readers decode straight into vectors,
// expecting the keys in the order of the row before.
package json

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/textform"
)

// Format writes an array of records by default, and Lines one record a line. Both read every layout.
var (
	Format = newFormat(records, "json")
	Lines  = newFormat(lines, "ndjson", "jsonl")
)

// A layout is a way to arrange a table in JSON.
type layout string

const (
	auto    layout = "auto"
	lines   layout = "lines"   // {"a":1}, one a line
	records layout = "records" // [{"a":1}]
	values  layout = "values"  // [[1]]
	columns layout = "columns" // {"a":{"label":1}}
	index   layout = "index"   // {"label":{"a":1}}
	split   layout = "split"   // {"columns":["a"],"index":["label"],"data":[[1]]}
)

func newFormat(usual layout, extensions ...string) *format.Format {
	return &format.Format{
		Name: extensions[0], Extensions: extensions, Text: true, Keyed: true,
		Open:   func(ctx context.Context, in *format.Input) ([]column.Source, error) { return open(ctx, in, usual) },
		Create: func(_ context.Context, out *format.Output) (column.Sink, error) { return create(out, usual) },
	}
}

func layoutOption(o *format.Options) layout {
	return layout(o.Choice([]string{"auto", "lines", "records", "values", "columns", "index", "split"}, "layout", "orient"))
}

// settings are the options of reading.
type settings struct {
	text   chunk.Settings
	layout layout
	// mayBeFrame says that a lone object is examined for the layouts that have labels.
	mayBeFrame bool
	// label names the column of row labels.
	label string
	// unpack is "auto", or says whether the members of a row are columns.
	unpack         string
	columns, types column.Schema
	whole          bool
	dates          spell.Rules
	// epochNanos is the unit of numbers in columns of dates, or zero if they are refused.
	epochNanos int64
}

func readSettings(in *format.Input, usual layout) (settings, error) {
	o := in.Options
	s := settings{
		text: chunk.ReadSettings(o), layout: layoutOption(o), label: o.Text("", "index"),
		unpack: o.Choice([]string{"auto", "true", "false"}, "records"), whole: o.Int(0, "sample_size") < 0 || in.Whole,
		columns: o.Schema("columns"), types: o.Schema("types", "dtypes"), dates: spell.Rules{Patterns: spell.ReadPatterns(o)},
	}
	s.epochNanos = map[string]int64{"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}[o.Choice([]string{"none", "s", "ms", "us", "ns"}, "epoch_unit")]
	// To DuckDB's read_json, format names the framing.
	s.mayBeFrame = o.Choice([]string{"auto", "json", "array", "unstructured", "newline_delimited", "nd", "ndjson", "jsonl"}, "format") != "newline_delimited"
	s.mayBeFrame = s.mayBeFrame && usual != lines && s.unpack == "auto"
	if len(s.columns) > 0 && s.columns[0].Name == "" || len(s.types) > 0 && s.types[0].Name == "" {
		o.Fail("columns", "and types need names, as in {'id': 'BIGINT'}")
	}
	o.Bool(true, "auto_detect") // types that are not given are always inferred
	return s, o.Err()
}

func open(ctx context.Context, in *format.Input, usual layout) ([]column.Source, error) {
	set, err := readSettings(in, usual)
	if err != nil {
		return nil, err
	}
	t := &table{in: in, settings: set}
	sources := make([]column.Source, len(in.Files))
	for i, file := range in.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s := &source{table: t, number: i, Body: chunk.Body{File: file, Settings: set.text}}
		if err := s.findFraming(); err != nil {
			return nil, err
		}
		s.Boundary, s.ByLine = s.framing.boundary, s.framing == byLine
		t.sources, sources[i] = append(t.sources, s), s
	}
	if err := t.infer(ctx); err != nil {
		return nil, err
	}
	for _, field := range t.types {
		if t.schema.Index(field.Name) < 0 {
			return nil, fmt.Errorf("%s: option types names %s, which is not a column", in.Files[0].Name, textform.QuoteName(field.Name))
		}
	}
	return sources, nil
}
