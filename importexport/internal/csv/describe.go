package csv

import (
	"context"
	"fmt"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

var columnDescription = column.Struct(column.Field{Name: "name", Type: column.Varchar}, column.Field{Name: "type", Type: column.Varchar})

// sniff is sniff_csv: a row for each file, with what opening it has detected.
func sniff(ctx context.Context, in *format.Input) (report *format.Report, _ error) {
	sources, err := open(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, opened := range sources {
		cells := opened.(*source).detected()
		if report == nil {
			report = format.NewReport(cells)
		}
		report.Add(cells)
	}
	return report, nil
}

func (s *source) detected() []format.Cell {
	text := func(s string) column.Value { return column.NewText(column.Varchar, s) }
	mark := func(b byte) string { return strings.Trim(string(rune(b)), "\x00") }
	var columns []column.Value
	var types []string
	for _, field := range s.schema {
		columns = append(columns, column.NewNested(columnDescription, []column.Value{text(field.Name), text(field.Type.String())}))
		types = append(types, text(field.Name).SQL()+": "+text(field.Type.String()).SQL())
	}
	skipped := s.Line - 1
	if s.hasHeader {
		skipped--
	}
	options := fmt.Sprintf("quote = %s, escape = %s, comment = %s, skip = %d, header = %t, columns = {%s}", text(mark(s.quote)).SQL(),
		text(mark(s.escape)).SQL(), text(mark(s.comment)).SQL(), max(skipped, 0), s.hasHeader, strings.Join(types, ", "))
	if s.delimiter != "" {
		options = "delim = " + text(s.delimiter).SQL() + ", " + options
	}
	return []format.Cell{
		format.Text("Delimiter", s.delimiter), format.Text("Quote", mark(s.quote)), format.Text("Escape", mark(s.escape)), format.Text("Comment", mark(s.comment)),
		format.Number("SkipRows", max(skipped, 0)), format.Flag("HasHeader", s.hasHeader),
		{Name: "Columns", Value: column.NewNested(column.List(columnDescription), columns)},
		format.Text("Prompt", "FROM read_csv("+text(s.File.Name).SQL()+", "+options+")"),
	}
}
