package convert

import (
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

// LenientParserFor is [column.ParserFor] for TRY_CAST: a part of a nested value that cannot be read becomes NULL.
func LenientParserFor(t column.Type, zone *time.Location) column.Parser {
	if !t.IsNested() {
		return column.ParserFor(t, zone)
	}
	return column.NestedParser(t, func(part column.Type) column.Parser {
		parse := LenientParserFor(part, zone)
		return func(dst *column.Vector, row int, text []byte) bool {
			if !parse(dst, row, text) && (part.Kind != column.KindJSON || !parse(dst, row, textform.UnquoteItem(text))) {
				dst.SetNull(row)
			}
			return true
		}
	})
}
