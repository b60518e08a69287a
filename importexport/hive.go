package importexport

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/textform"
)

// hiveNull stands for NULL in the name of a partition's directory.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// hiveSettings say how directories named key=value become columns.
type hiveSettings struct {
	enabled, required, infer bool
	types                    column.Schema
}

func hiveOptions(o *format.Options) hiveSettings {
	h := hiveSettings{enabled: o.Bool(true, "hive_partitioning"), infer: o.Bool(true, "hive_types_autocast"), types: o.Schema("hive_types")}
	h.required = h.enabled && o.Has("hive_partitioning") || h.types != nil
	return h
}

// partitionOf returns the names and the still escaped values in a file's directories, by name in lower case.
func partitionOf(path string) (names, values map[string]string) {
	names, values = make(map[string]string), make(map[string]string)
	for directory := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		if name, value, ok := strings.Cut(directory, "="); ok && name != "" && !strings.Contains(value, "=") {
			key := strings.ToLower(hiveUnescape(name))
			names[key], values[key] = hiveUnescape(name), value
		}
	}
	return names, values
}

// hiveUnescape leaves alone a name whose percent signs are not escapes.
func hiveUnescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && strings.ToValidUTF8(plain, "") == plain {
		return plain
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// apply gives the files' sources a column for each key that all their paths have, in the order of the keys.
func (h hiveSettings) apply(in *format.Input, sources []column.Source) error {
	if !h.enabled {
		return nil
	}
	names, _ := partitionOf(in.Files[0].Name)
	keys, texts := slices.Sorted(maps.Keys(names)), make(map[string][]string)
	for _, file := range in.Files {
		_, values := partitionOf(file.Name)
		if !slices.Equal(keys, slices.Sorted(maps.Keys(values))) {
			problem := fmt.Sprintf("%s and %s are not partitioned by the same keys", in.Files[0].Name, file.Name)
			if h.required {
				return fmt.Errorf("%s; read them apart, or set hive_partitioning to false", problem)
			}
			in.Note(problem + ", so the names of their directories were not read as columns")
			return nil
		}
		for key, value := range values {
			texts[key] = append(texts[key], value)
		}
	}
	for _, declared := range h.types {
		if _, ok := names[strings.ToLower(declared.Name)]; !ok {
			return fmt.Errorf("option hive_types names %s, which is not a key in %s", textform.QuoteName(declared.Name), in.Files[0].Name)
		}
	}
	for _, key := range keys {
		field := column.Field{Name: names[key], Type: h.typeOf(key, texts[key], in.Target)}
		for i, text := range texts[key] {
			value, err := hiveValue(field.Type, text, in)
			if err != nil {
				return fmt.Errorf("%s, partition %s: %w", in.Files[i].Name, textform.QuoteName(field.Name), err)
			}
			sources[i] = withConstant(sources[i], field, value)
		}
	}
	return nil
}

// typeOf infers only a type that gives each text back, so that leading zeros survive.
func (h hiveSettings) typeOf(key string, texts []string, target column.Schema) column.Type {
	for _, declared := range []column.Schema{h.types, target} {
		if i := declared.Index(key); i >= 0 {
			return declared[i].Type
		}
	}
	known := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == hiveNull || text == "NULL" })
	for _, t := range []column.Type{column.BigInt, column.Date, column.Timestamp} {
		misfit := func(text string) bool {
			value, err := column.ParseValue(t, hiveUnescape(text), nil)
			return err != nil || value.String() != hiveUnescape(text)
		}
		if h.infer && len(known) > 0 && !slices.ContainsFunc(known, misfit) {
			return t
		}
	}
	return column.Varchar
}

func hiveValue(t column.Type, text string, in *format.Input) (column.Value, error) {
	if text == hiveNull || text == "NULL" && t.Class() != column.ClassBytes {
		return column.NullOf(t), nil
	}
	return convert.Rule{Zone: in.Zone}.Parse(t, hiveUnescape(text))
}

// A partitionSource is a file's columns, followed by some that have one value in all its rows.
type partitionSource struct {
	column.Source
	schema    column.Schema
	constants []column.Value
}

// withConstant adds a column, unless the file has it.
func withConstant(source column.Source, field column.Field, value column.Value) column.Source {
	if source.Schema().Index(field.Name) >= 0 {
		return source
	}
	p, ok := source.(*partitionSource)
	if !ok {
		p = &partitionSource{Source: source, schema: slices.Clone(source.Schema())}
	}
	p.schema, p.constants = append(p.schema, field), append(p.constants, value)
	return p
}

func (p *partitionSource) Schema() column.Schema { return p.schema }

func (p *partitionSource) stored() int               { return len(p.schema) - len(p.constants) }
func (p *partitionSource) isStored(index int) bool   { return index < p.stored() }
func (p *partitionSource) isConstant(index int) bool { return index >= p.stored() }

func (p *partitionSource) Stats(index int) column.Stats {
	if p.isStored(index) {
		return p.Source.Stats(index)
	}
	v := p.constants[index-p.stored()]
	return column.Stats{Min: v, Max: v, NoNulls: !v.IsNull(), OnlyNulls: v.IsNull(), Distinct: 1}
}

// Scan does not open a file whose constants fail a filter.
func (p *partitionSource) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	inner, outer := column.ScanRequest{Memory: request.Memory, Counters: request.Counters}, column.ScanRequest{Columns: request.Columns}
	for _, filter := range request.Filters {
		switch {
		case !slices.ContainsFunc(filter.Columns, p.isConstant):
			inner.Filters = append(inner.Filters, filter)
		case slices.ContainsFunc(filter.Columns, p.isStored):
			outer.Filters = append(outer.Filters, filter)
		default:
			passes, err := p.passes(filter)
			if err != nil {
				return nil, err
			}
			if !passes {
				return column.NewMemorySource(p.schema, nil).Scan(ctx, request)
			}
		}
	}
	sieve, err := column.NewSieve(outer)
	if err != nil {
		return nil, err
	}
	inner.Columns = slices.DeleteFunc(sieve.Columns, p.isConstant)
	scan, err := p.Source.Scan(ctx, inner)
	if err != nil {
		return nil, err
	}
	return &partitionScan{Scan: scan, source: p, request: outer}, nil
}

func (p *partitionSource) passes(filter column.Filter) (bool, error) {
	matcher, err := filter.NewMatcher()
	if err != nil {
		return false, err
	}
	row, keep := &column.Batch{Len: 1}, bitmap.Mask{1}
	for _, index := range filter.Columns {
		row.Columns = append(row.Columns, column.VectorOf(p.schema[index].Type, p.constants[index-p.stored()]))
	}
	err = matcher.Match(row, keep)
	return keep.Any(), err
}

type partitionScan struct {
	column.Scan
	source  *partitionSource
	request column.ScanRequest
}

func (s *partitionScan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	reader, err := s.Scan.NewReader()
	return &partitionReader{Reader: reader, source: s.source, sieve: sieve, batch: column.NewBatch(len(sieve.Columns))}, err
}

type partitionReader struct {
	column.Reader
	source *partitionSource
	sieve  *column.Sieve
	batch  *column.Batch
}

func (r *partitionReader) Next() (*column.Batch, error) {
	stored, err := r.Reader.Next()
	if stored == nil || err != nil {
		return nil, err
	}
	p, delivered := r.source, stored.Columns
	r.batch.Len, r.batch.Live = stored.Len, stored.Live
	for i, index := range r.sieve.Columns {
		if p.isStored(index) {
			r.batch.Columns[i], delivered = delivered[0], delivered[1:]
		} else {
			r.batch.Columns[i].ResetConstant(p.constants[index-p.stored()], stored.Len)
		}
	}
	return r.sieve.Apply(r.batch)
}
