package gobind

import (
	"github.com/cairn/cairn/column"
)

// A Boxer gives what Value.Go does, for a row that is not NULL, but faster.
type Boxer func(v *column.Vector, row int) any

// BoxAny is the Boxer of any type.
func BoxAny(v *column.Vector, row int) any { return v.Value(row).Go() }

// BoxerFor returns the Boxer of a type, for one goroutine.
func BoxerFor(t column.Type) Boxer {
	switch {
	case t.IsInteger() && t.Class() == column.ClassInt:
		return func(v *column.Vector, row int) any { return v.Int(row) }
	case t.Kind == column.KindDouble:
		return func(v *column.Vector, row int) any { return v.Float(row) }
	case t.Kind == column.KindVarchar:
		return newStrings(func(s string) any { return s }).at
	case t.IsMoment():
		return func(v *column.Vector, row int) any { return column.GoTime(t.Kind, v.Int(row)) }
	case t.Kind == column.KindDecimal, t.Kind == column.KindUUID:
		spell := spelled(t)
		return func(v *column.Vector, row int) any { return spell(v, row) }
	case t.Kind == column.KindStruct:
		return structBoxer(t.Children())
	case t.Kind == column.KindList:
		return listBoxer(orNil(BoxerFor(t.Element())))
	case t.Kind == column.KindMap:
		if entry := t.Element().Children(); entry[0].Type.Kind == column.KindVarchar || entry[0].Type.Class() == column.ClassInt {
			return mapBoxer(orNil(BoxerFor(entry[0].Type)), orNil(BoxerFor(entry[1].Type)))
		}
	}
	return BoxAny
}

// orNil returns a Boxer that takes NULLs too.
func orNil(box Boxer) Boxer {
	return func(v *column.Vector, row int) any {
		if v.IsNull(row) {
			return nil
		}
		return box(v, row)
	}
}

// heldAt returns the element that holds a row.
func heldAt(v *column.Vector, row int) int {
	if v.Form == column.Constant {
		return 0
	}
	return row
}

func structBoxer(fields column.Schema) Boxer {
	boxers := make([]Boxer, len(fields))
	for i, field := range fields {
		boxers[i] = orNil(BoxerFor(field.Type))
	}
	return func(v *column.Vector, row int) any {
		boxed := make(map[string]any, len(boxers))
		for i, box := range boxers {
			boxed[fields[i].Name] = box(v.Children[i], heldAt(v, row))
		}
		return boxed
	}
}

func listBoxer(element Boxer) Boxer {
	return func(v *column.Vector, row int) any {
		span := column.Values[column.Span](v)[heldAt(v, row)]
		boxed := make([]any, span.Len())
		for i := range boxed {
			boxed[i] = element(v.Children[0], span.Start()+i)
		}
		return boxed
	}
}

func mapBoxer(key, value Boxer) Boxer {
	return func(v *column.Vector, row int) any {
		span, entries := column.Values[column.Span](v)[heldAt(v, row)], v.Children[0]
		boxed := make(map[any]any, span.Len())
		for i := span.Start(); i < span.End(); i++ {
			boxed[key(entries.Children[0], heldAt(entries, i))] = value(entries.Children[1], heldAt(entries, i))
		}
		return boxed
	}
}
