package parquet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/textform"
)

// Types that Parquet or its readers lack are written as text, and HUGEINT as DECIMAL(38,0) unless the first
// row group has a value beyond that. The footer's key-value metadata names their types, so that they come back as they were.

// sparkLacks has the types that Spark refuses to read, and JSON, which Polars reads as bytes.
var sparkLacks = []column.Kind{column.KindInterval, column.KindUUID, column.KindTime, column.KindTimestampNS, column.KindJSON}

func typeKey(path []string) string {
	quoted := make([]string, len(path))
	for i, name := range path {
		quoted[i] = strconv.Quote(name)
	}
	return "cairn.type." + strings.Join(quoted, ".")
}

// extend gives a leaf the type that the metadata has for it, if it is still stored as one.
func (l *leaf) extend(metadata map[string]string) {
	isText := l.typ.Kind == column.KindVarchar
	if !isText && !l.typ.Equal(column.Decimal(column.MaxPrecision, 0)) {
		return
	}
	name := metadata[typeKey(l.path)]
	if name == column.HugeInt.String() {
		l.typ, l.unordered, l.spelled = column.HugeInt, l.unordered || isText, isText
	} else if i := slices.IndexFunc(sparkLacks, func(k column.Kind) bool { return k.String() == name }); i >= 0 && isText {
		l.typ, l.unordered, l.spelled = column.Type{Kind: sparkLacks[i]}, true, true
	}
}

func (l *leaf) convertSpelled(dst *column.Vector, src physicalValues) error {
	parse := column.ParserFor(l.typ, nil)
	for row, span := range src.spans {
		if text := span.In(src.data); !parse(dst, row, text) {
			return damaged("cannot read %s as %s", textform.QuoteText(string(text)), l.typ)
		}
	}
	return nil
}

// leafKinds lists the kinds of some columns' leaves, in the file's order.
func leafKinds(dst []column.Kind, fields column.Schema) []column.Kind {
	for _, field := range fields {
		dst = leafKinds(dst, field.Type.Children())
		if !field.Type.IsNested() {
			dst = append(dst, field.Type.Kind)
		}
	}
	return dst
}

// chooseText reads the options that say which types are written as text.
func (w *writer) chooseText(out *format.Output) {
	o, asText := out.Options, []column.Kind{column.KindInterval}
	w.forSpark = o.Choice([]string{"standard", "spark"}, "flavor") == "spark"
	switch native := o.Bool(false, format.NativeIntervals); {
	case native && w.forSpark:
		o.Fail(format.NativeIntervals, "cannot go with the flavor spark, which has no such type")
	case native:
		asText = nil
	case w.forSpark:
		asText = sparkLacks
	}
	for i, kind := range leafKinds(nil, w.types) {
		if slices.Contains(asText, kind) {
			w.leaves[i].storeAsText()
		}
		if kind == column.KindHugeInt && !out.Partitioned && w.settled == nil {
			w.settled = make(chan struct{})
		}
	}
}

func (l *leaf) storeAsText() {
	*l.element = appendField(nil, column.Field{Name: l.element.Name, Type: column.Varchar}, l.element.RepetitionType.V)[0]
	l.scalar = scalar{typ: column.Varchar, physical: pq.ByteArray, spelled: true}
}

// nameTypes adds the metadata of the leaves whose annotation is not their type.
func (w *writer) nameTypes(fields column.Schema) {
	for i, kind := range leafKinds(nil, fields) {
		if l := w.leaves[i]; kind == column.KindHugeInt || l.spelled {
			w.footer.KeyValues = append(w.footer.KeyValues, keyValue{typeKey(l.path), kind.String()})
		}
	}
}

// asStored returns values, of which none is NULL, as the leaf stores them, or refuses one that readers would get wrong.
func (e *groupEncoder) asStored(l *leaf, values *column.Vector) (*column.Vector, error) {
	if !l.spelled {
		err := e.check(values)
		if err == nil || values.Type.Kind != column.KindHugeInt || !e.settles {
			return values, err
		}
		l.storeAsText()
	}
	format.Spell(&e.spelled, values)
	return &e.spelled, nil
}

func (e *groupEncoder) check(v *column.Vector) error {
	switch {
	case v.Type.Kind == column.KindInterval:
		for _, n := range column.Values[column.IntervalValue](v) {
			if n.Months < 0 || n.Days < 0 || n.Micros%1000 != 0 || uint64(n.Micros/1000) > math.MaxUint32 {
				return fmt.Errorf("%s does not fit Parquet's INTERVAL; cast the column to VARCHAR, or do without %s", column.NewInterval(n).SQL(), format.NativeIntervals)
			}
		}
	case v.Type.HasInfinity() && e.forSpark && v.Len > 0:
		lo, hi := v.TightBounds()
		for _, n := range []int64{lo, hi} {
			if v.Type.InfinitySign(n) != 0 {
				return fmt.Errorf("Spark has no %s; cast the column to VARCHAR", column.NewInt(v.Type, n)) //nolint:staticcheck // a name
			}
		}
	}
	return format.CheckStandard(v)
}
