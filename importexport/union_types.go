package importexport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/coerce"
	"github.com/cairn/cairn/internal/textform"
)

// A variant is one of the types that a column has in the files.
type variant struct {
	declared column.Type
	parts    []*part
}

func (u *union) variantsOf(index int) (variants []variant) {
	for _, p := range u.parts {
		own := p.position(index)
		if own < 0 {
			continue
		}
		t := p.source.Schema()[own].Type
		i := slices.IndexFunc(variants, func(v variant) bool { return v.declared.Equal(t) })
		if i < 0 {
			i, variants = len(variants), append(variants, variant{declared: t})
		}
		variants[i].parts = append(variants[i].parts, p)
	}
	return variants
}

// settleType gives a column whose type drifts between files one that suits them all.
func (u *union) settleType(ctx context.Context, in *format.Input, index int) error {
	field, variants := &u.schema[index], u.variantsOf(index)
	if len(variants) == 1 {
		return nil
	}
	// Writers give a type to what has only NULLs: pandas DOUBLE, DuckDB INTEGER. It has no say.
	types, descriptions := make([]column.Type, len(variants)), make([]string, len(variants))
	for i, v := range variants {
		types[i], descriptions[i] = v.declared, fmt.Sprintf("%s in %s", v.declared, v.parts[0].name)
		if slices.ContainsFunc(variants, func(other variant) bool { return disagree(v.declared, other.declared) }) {
			types[i] = v.knownType(ctx, in, index)
		}
	}
	drift := fmt.Sprintf("column %s is %s", textform.QuoteName(field.Name), strings.Join(descriptions, " and "))
	common, ok := coerce.InFiles.Unify(types...)
	if !ok {
		return errors.New(drift + "; read them apart and cast it")
	}
	if _, ok := coerce.InExpression.Unify(types...); !ok {
		in.Note(fmt.Sprintf("%s, so it is read as %s", drift, common))
	}
	for _, v := range variants {
		common = withFallback(common, v.declared)
	}
	field.Type = common
	return ctx.Err()
}

// disagree reports whether two types differ by more than fields that one lacks and untyped NULLs.
func disagree(a, b column.Type) bool {
	if !a.IsNested() || a.Kind != b.Kind {
		return !a.Equal(b) && a.Kind != column.KindNull && b.Kind != column.KindNull
	}
	return slices.ContainsFunc(a.Children(), func(f column.Field) bool {
		i := b.Children().Index(f.Name)
		return i >= 0 && disagree(f.Type, b.Children()[i].Type)
	})
}

// withChildren returns a nested type with the type of each child replaced.
func withChildren(t column.Type, replace func(i int, child column.Field) column.Type) column.Type {
	children := slices.Clone(t.Children())
	for i, child := range children {
		children[i].Type = replace(i, child)
	}
	switch t.Kind {
	case column.KindList:
		return column.List(children[0].Type)
	case column.KindStruct:
		return column.Struct(children...)
	case column.KindMap:
		if entry := children[0].Type.Children(); entry != nil {
			return column.Map(entry[0].Type, entry[1].Type)
		}
		return column.Map(column.Null, column.Null)
	}
	return t
}

// withFallback replaces the untyped NULLs of a type with what another has in their place.
func withFallback(t, fallback column.Type) column.Type {
	if t.Kind == column.KindNull {
		return fallback
	}
	return withChildren(t, func(_ int, child column.Field) column.Type {
		if i := fallback.Children().Index(child.Name); i >= 0 && t.Kind == fallback.Kind {
			return withFallback(child.Type, fallback.Children()[i].Type)
		}
		return child.Type
	})
}

// knownType returns the variant's type with the untyped NULL for each part that has no value in its files.
// It reads until every part has shown one, which usually takes one batch.
func (v variant) knownType(ctx context.Context, in *format.Input, index int) column.Type {
	known := column.Null
	for _, p := range v.parts {
		request := column.ScanRequest{Columns: []int{p.position(index)}, Memory: in.Memory}
		err := scanBatches(ctx, p.source, request, func(batch *column.Batch) error {
			if known = withValues(known, batch.Columns[0]); known.Equal(v.declared) {
				return errEnough
			}
			return nil
		})
		if err != nil { // any other is left to the scan that needs the column
			return v.declared
		}
	}
	return known
}

var errEnough = errors.New("no more rows are needed")

// withValues adds to a type the parts in which a vector has values.
func withValues(known column.Type, v *column.Vector) column.Type {
	for row := 0; known.Kind == column.KindNull; row++ {
		if row == v.Len {
			return known
		}
		if !v.IsNull(row) {
			break
		}
	}
	return withChildren(v.Type, func(i int, _ column.Field) column.Type {
		if known.Kind == column.KindNull {
			return withValues(column.Null, v.Children[i])
		}
		return withValues(known.Children()[i].Type, v.Children[i])
	})
}
