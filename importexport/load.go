package importexport

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/textform"
)

// A load gives the columns of each file the names and types that they have in the table. So a value
// passes through no type that the files have in common, and one that is refused is known by its file.
type load struct {
	in *format.Input
	// names are those of the columns of all files. targets has the table's column for each, or -1.
	names   []string
	targets []int
	// flagged marks the table's columns whose absence has to be told from NULL.
	flagged []bool
}

const fileNameColumn = "filename"

// newLoad is newUnion for files that go into a table.
func newLoad(ctx context.Context, in *format.Input, sources []column.Source, withName bool) (column.Source, error) {
	l := &load{in: in, flagged: make([]bool, len(in.Target))}
	positions := make([]map[string]int, len(sources))
	seen := map[string]bool{}
	for _, name := range in.Load.Sparse {
		seen[strings.ToLower(catalog.AbsenceOf(name).Name)] = true
	}
	for i, source := range sources {
		positions[i] = make(map[string]int)
		for at, field := range source.Schema() {
			key := strings.ToLower(field.Name)
			positions[i][key] = at
			if !seen[key] {
				seen[key], l.names = true, append(l.names, field.Name)
			}
		}
	}
	if withName && seen[fileNameColumn] {
		return newUnion(ctx, in, sources, true) // which refuses that
	} else if withName {
		l.names = append(l.names, fileNameColumn)
	}
	if err := l.match(positions); err != nil {
		return nil, err
	}
	for i, source := range sources {
		columns, err := l.columnsOf(in.Files[i].Name, source.Schema(), positions[i], withName)
		if err != nil {
			return nil, err
		}
		sources[i] = convert.Rule{Zone: in.Zone}.Source(in.Files[i].Name, source, columns)
	}
	return newUnion(ctx, in, sources, false)
}

func (l *load) match(positions []map[string]int) error {
	in := l.in
	if !in.Load.ByName && len(l.names) != len(in.Target) {
		return fmt.Errorf("%s has %d column(s) for %d of the table; list those that it fills, as in COPY t (a, b) FROM", in.Files[0].Name, len(l.names), len(in.Target))
	}
	l.targets = in.TargetsOf(l.names)
	for i, target := range l.targets {
		if target < 0 || !slices.Contains(in.Load.Sparse, in.Target[target].Name) {
			continue
		}
		l.flagged[target] = slices.ContainsFunc(positions, func(file map[string]int) bool {
			return position(file, l.names[i]) < 0 || position(file, catalog.AbsenceOf(in.Target[target].Name).Name) >= 0
		})
	}
	return nil
}

func position(file map[string]int, name string) int {
	if at, ok := file[strings.ToLower(name)]; ok {
		return at
	}
	return -1
}

// columnsOf returns what one file delivers. A column that the table lacks is left as it is.
func (l *load) columnsOf(file string, schema column.Schema, positions map[string]int, withName bool) (columns []convert.Column, err error) {
	var flags []convert.Column
	lacking := 0
	for i, name := range l.names {
		c, target := convert.Column{From: position(positions, name)}, l.targets[i]
		isFileName := withName && i == len(l.names)-1
		switch {
		case target >= 0:
			c.Field = l.in.Target[target]
		case isFileName:
			c.Field = column.Field{Name: name, Type: column.Varchar}
		case c.From >= 0:
			c.Field = schema[c.From]
		default:
			c.Field = column.Field{Name: name, Type: column.Null}
		}
		absent := c.From < 0 && !isFileName
		c.Fill = column.NullOf(c.Type)
		if absent {
			lacking++
		} else if isFileName {
			if c.Fill, err = (convert.Rule{}).Value(column.NewText(column.Varchar, file), c.Type); err != nil {
				return nil, fmt.Errorf("%s, column %s: %w", file, textform.QuoteName(c.Name), err)
			}
		}
		columns = append(columns, c)
		if target >= 0 && l.flagged[target] {
			flag := catalog.AbsenceOf(c.Name)
			flags = append(flags, convert.Column{Field: flag, From: position(positions, flag.Name), Fill: column.NewBool(absent)})
		}
	}
	if len(schema) > 0 && lacking > 0 {
		l.in.Note(fmt.Sprintf("%s has %d of the %d columns; the others take their defaults or, in an upsert, keep their values", file, len(l.names)-lacking, len(l.names)))
	}
	return append(columns, flags...), nil
}
