package convert

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

// HoldsJSON reports whether t is JSON, or has it at some depth.
func HoldsJSON(t column.Type) bool {
	return t.Contains(func(part column.Type) bool { return part.Kind == column.KindJSON })
}

// CheckJSON names the first value in a vector, at any depth, that has the type JSON and is not valid.
// No statement or load stores one, but those of v0.1.0 could.
func CheckJSON(v *column.Vector) error {
	if !HoldsJSON(v.Type) {
		return nil
	}
	if text, found := findInvalidJSON(new(jsonscan.Checker), v, 0, v.Len); found {
		return fmt.Errorf("%s has the type JSON but is not valid; NOT json_valid(x) finds such values, and a cast to VARCHAR keeps their text", textform.QuoteText(string(text)))
	}
	return nil
}

func findInvalidJSON(checker *jsonscan.Checker, v *column.Vector, start, end int) (text []byte, found bool) {
	if !HoldsJSON(v.Type) {
		return nil, false
	}
	for row := start; row < end && !found; row++ {
		switch {
		case v.IsNull(row):
		case v.Type.Kind == column.KindJSON:
			text, found = v.Bytes(row), !checker.Valid(v.Bytes(row))
		case v.Type.Kind == column.KindStruct:
			for i := 0; i < len(v.Children) && !found; i++ {
				text, found = findInvalidJSON(checker, v.Children[i], heldAt(v, row), heldAt(v, row)+1)
			}
		default:
			text, found = findInvalidJSON(checker, v.Children[0], spanAt(v, row).Start(), spanAt(v, row).End())
		}
	}
	return text, found
}

// CheckJSONColumns is CheckJSON for a batch, all of whose rows are live.
func CheckJSONColumns(b *column.Batch, schema column.Schema) error {
	for i, v := range b.Columns {
		if err := CheckJSON(v); err != nil {
			return fmt.Errorf("column %s: %w", textform.QuoteName(schema[i].Name), err)
		}
	}
	return nil
}
