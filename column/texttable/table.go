// Package texttable lays results out as aligned text, in which no value can drive a terminal. It is not for users.
package texttable

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/cairn/cairn/column"
)

const (
	// screenRows is how many rows a table on a terminal shows from each end of a longer result.
	screenRows = 20
	// minColumnWidth is how far a column of text is squeezed to fit the terminal.
	minColumnWidth = 12
	columnGap      = "  "
	ellipsis       = "…"
)

// A Result is rows that are read once, by batch. NextBatch returns nil at their end, and then Err says why.
type Result interface {
	Schema() column.Schema
	Zone() *time.Location
	NextBatch() *column.Batch
	Err() error
}

// A table is a result as text, with its names and types as the first two rows.
type table struct {
	cells   [][]string
	numeric []bool
	rows    int // in the result, shown or not
	hidden  int // columns, for which one of ellipses stands
}

const headerRows = 2

// Print fits a result to a terminal of that width or, with zero, prints it in full.
func Print(w io.Writer, rows Result, screen int) error {
	t, err := readTable(rows, screen > 0)
	if err != nil {
		return err
	}
	if screen > 0 {
		t.hideColumns(screen)
	}
	return t.print(w, screen)
}

// readTable keeps all rows or, if elide is set, only those at the two ends.
func readTable(rows Result, elide bool) (*table, error) {
	t := &table{cells: make([][]string, headerRows)}
	var formats []column.Formatter
	for _, field := range rows.Schema() {
		t.cells[0] = append(t.cells[0], Escape(field.Name))
		t.cells[1] = append(t.cells[1], Escape(strings.ToLower(field.Type.String())))
		t.numeric = append(t.numeric, field.Type.IsNumeric())
		formats = append(formats, column.FormatterFor(field.Type, rows.Zone()))
	}
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for row := range b.Len {
			if elide && t.rows+row >= screenRows && row < b.Len-screenRows {
				continue
			}
			t.cells = append(t.cells, formatRow(b, row, formats))
		}
		t.rows += b.Len
		if head := headerRows + screenRows; elide && len(t.cells) > head+screenRows {
			t.cells = slices.Delete(t.cells, head, len(t.cells)-screenRows)
		}
	}
	return t, rows.Err()
}

func formatRow(b *column.Batch, row int, formats []column.Formatter) []string {
	cells := make([]string, len(formats))
	for i, v := range b.Columns {
		cells[i] = "NULL"
		if !v.IsNull(row) {
			cells[i] = Escape(string(formats[i](nil, v, row)))
		}
	}
	return cells
}

func (t *table) fullWidth(i int) (width int) {
	for _, row := range t.cells {
		width = max(width, runewidth.StringWidth(row[i]))
	}
	return width
}

// hideColumns keeps as many columns from the two ends as fit the screen when their text is squeezed.
func (t *table) hideColumns(screen int) {
	needs, total := make([]int, len(t.numeric)), -len(columnGap)
	for i := range needs {
		needs[i] = t.fullWidth(i)
		if !t.numeric[i] {
			needs[i] = min(needs[i], minColumnWidth)
		}
		total += needs[i] + len(columnGap)
	}
	if total <= screen || len(needs) < 2 {
		return
	}
	start, end := (len(needs)+1)/2, (len(needs)+1)/2
	for total += runewidth.StringWidth(ellipsis) + len(columnGap); total > screen && end-start < len(needs)-1; {
		next := end
		if start > len(needs)-end+1 || end == len(needs) {
			start--
			next = start
		} else {
			end++
		}
		total -= needs[next] + len(columnGap)
	}
	for n, row := range t.cells {
		t.cells[n] = slices.Replace(row, start, end, ellipsis)
	}
	t.numeric, t.hidden = slices.Replace(t.numeric, start, end, false), end-start
}

// widths narrows the widest columns of text until the table fits the screen, if there is one.
// Numbers are never cut.
func (t *table) widths(screen int) []int {
	widths := make([]int, len(t.numeric))
	total := len(columnGap) * (len(widths) - 1)
	for i := range widths {
		widths[i] = t.fullWidth(i)
		if screen > 0 && !t.numeric[i] {
			widths[i] = min(widths[i], max(screen, minColumnWidth))
		}
		total += widths[i]
	}
	for ; screen > 0 && total > screen; total-- {
		widest := -1
		for i, width := range widths {
			if !t.numeric[i] && width > minColumnWidth && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func (t *table) print(w io.Writer, screen int) error {
	out := bufio.NewWriter(w)
	widths := t.widths(screen)
	line := func(cell func(i int) string) {
		cells := make([]string, len(widths))
		for i, width := range widths {
			cells[i] = runewidth.Truncate(cell(i), width, ellipsis)
			if t.numeric[i] {
				cells[i] = runewidth.FillLeft(cells[i], width)
			} else if i < len(widths)-1 {
				cells[i] = runewidth.FillRight(cells[i], width)
			}
		}
		fmt.Fprintln(out, strings.Join(cells, columnGap))
	}
	shown := len(t.cells) - headerRows
	for n, row := range t.cells {
		if n == headerRows+screenRows && shown < t.rows {
			line(func(int) string { return ellipsis })
		}
		line(func(i int) string { return row[i] })
		if n == headerRows-1 {
			line(func(i int) string { return strings.Repeat("-", widths[i]) })
		}
	}
	fmt.Fprintf(out, "(%s)\n", t.footer())
	return out.Flush()
}

func (t *table) footer() string {
	footer := Counted(int64(t.rows), "row")
	if shown := len(t.cells) - headerRows; shown < t.rows {
		footer += fmt.Sprintf(", %d shown", shown)
	}
	if shown := len(t.numeric) - 1; t.hidden > 0 {
		footer += fmt.Sprintf("; %d columns, %d shown", shown+t.hidden, shown)
	}
	return footer
}

// Counted returns a number with its noun, as in "1 row" and "2 rows".
func Counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
