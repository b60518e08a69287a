package parquet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
)

// Parquet has no HUGEINT, and its INTERVAL has neither a sign nor microseconds. Such columns are
// written as DECIMAL(38,0) and INTERVAL or, if the first row group has a value beyond those, as text.
// The footer's key-value metadata names their types, so that they come back as they were.

func typeKey(path []string) string {
	quoted := make([]string, len(path))
	for i, name := range path {
		quoted[i] = strconv.Quote(name)
	}
	return "cairn.type." + strings.Join(quoted, ".")
}

func isExtended(kind column.Kind) bool {
	return kind == column.KindHugeInt || kind == column.KindInterval
}

// extend gives a leaf the type that the metadata has for it, if it is still stored as one.
func (l *leaf) extend(metadata []keyValue) {
	isText := l.typ.Kind == column.KindVarchar
	if !isText && !l.typ.Equal(column.Decimal(column.MaxPrecision, 0)) {
		return
	}
	for _, t := range []column.Type{column.HugeInt, column.Interval} {
		if (isText || t.Kind == column.KindHugeInt) && slices.Contains(metadata, keyValue{typeKey(l.path), t.String()}) {
			l.typ, l.unordered, l.spelled = t, l.unordered || isText, isText
		}
	}
}

func (l *leaf) convertSpelled(dst *column.Vector, src physicalValues) error {
	parse := column.ParserFor(l.typ, nil)
	for row, span := range src.spans {
		if text := span.In(src.data); !parse(dst, row, text) {
			return damaged("cannot read %s as %s", column.QuoteText(string(text)), l.typ)
		}
	}
	return nil
}

// leafKinds lists the kinds of some columns' leaves, in the file's order.
func leafKinds(dst []column.Kind, fields column.Schema) []column.Kind {
	for _, field := range fields {
		if dst = leafKinds(dst, field.Type.Children()); !field.Type.IsNested() {
			dst = append(dst, field.Type.Kind)
		}
	}
	return dst
}

// nameTypes adds the metadata of the leaves whose annotation is not their type.
func (w *writer) nameTypes(fields column.Schema) {
	for i, kind := range leafKinds(nil, fields) {
		if l := w.leaves[i]; kind == column.KindHugeInt || l.spelled {
			w.footer.KeyValues = append(w.footer.KeyValues, keyValue{typeKey(l.path), kind.String()})
		}
	}
}

// storable returns values of one of the two types as the leaf stores them. The first row group settles that.
func (e *groupEncoder) storable(l *leaf, values *column.Vector) (*column.Vector, error) {
	if !l.spelled {
		row := firstBeyondStandard(values)
		if row < 0 {
			return values, nil
		}
		if !e.first {
			return nil, fmt.Errorf("%s does not fit Parquet's %s, which the first row group was written as; cast the column to VARCHAR",
				values.Value(row).SQL(), l.typ)
		}
		*l.element = appendField(nil, column.Field{Name: l.element.Name, Type: column.Varchar}, l.element.RepetitionType.V)[0]
		l.scalar = scalar{typ: column.Varchar, physical: pq.ByteArray, spelled: true}
	}
	format := column.FormatterFor(values.Type, nil)
	e.spelled.Reset(column.Varchar, values.Len)
	for row := range values.Len {
		e.spelled.SetAppended(row, format(e.spelled.Heap, values, row))
	}
	return &e.spelled, nil
}

// firstBeyondStandard returns the first row that the standard type cannot hold, or -1.
func firstBeyondStandard(v *column.Vector) int {
	if v.Type.Kind == column.KindInterval {
		return slices.IndexFunc(column.Values[column.IntervalValue](v), func(v column.IntervalValue) bool {
			return v.Months < 0 || v.Days < 0 || v.Micros%1000 != 0 || uint64(v.Micros/1000) > math.MaxUint32
		})
	}
	if v.HasOffsets() {
		return -1
	}
	lo, hi := column.Decimal(column.MaxPrecision, 0).Range()
	return slices.IndexFunc(column.Values[column.Int128](v), func(v column.Int128) bool { return v.Compare(lo) < 0 || v.Compare(hi) > 0 })
}
