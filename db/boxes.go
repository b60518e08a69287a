package db

import (
	"github.com/cairn/cairn/column"
)

// A boxer gives what Value.Go does, for a row that is not NULL, but faster.
type boxer func(v *column.Vector, row int) any

func boxAny(v *column.Vector, row int) any { return v.Value(row).Go() }

func boxerFor(t column.Type) boxer {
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
		return listBoxer(orNil(boxerFor(t.Element())))
	case t.Kind == column.KindMap:
		if entry := t.Element().Children(); entry[0].Type.Kind == column.KindVarchar || entry[0].Type.Class() == column.ClassInt {
			return mapBoxer(orNil(boxerFor(entry[0].Type)), orNil(boxerFor(entry[1].Type)))
		}
	}
	return boxAny
}

// orNil returns a boxer that takes NULLs too.
func orNil(box boxer) boxer {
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

func structBoxer(fields column.Schema) boxer {
	boxers := make([]boxer, len(fields))
	for i, field := range fields {
		boxers[i] = orNil(boxerFor(field.Type))
	}
	return func(v *column.Vector, row int) any {
		boxed := make(map[string]any, len(boxers))
		for i, box := range boxers {
			boxed[fields[i].Name] = box(v.Children[i], heldAt(v, row))
		}
		return boxed
	}
}

func listBoxer(element boxer) boxer {
	return func(v *column.Vector, row int) any {
		span := column.Values[column.Span](v)[heldAt(v, row)]
		boxed := make([]any, span.Len())
		for i := range boxed {
			boxed[i] = element(v.Children[0], span.Start()+i)
		}
		return boxed
	}
}

func mapBoxer(key, value boxer) boxer {
	return func(v *column.Vector, row int) any {
		span, entries := column.Values[column.Span](v)[heldAt(v, row)], v.Children[0]
		boxed := make(map[any]any, span.Len())
		for i := span.Start(); i < span.End(); i++ {
			boxed[key(entries.Children[0], heldAt(entries, i))] = value(entries.Children[1], heldAt(entries, i))
		}
		return boxed
	}
}
