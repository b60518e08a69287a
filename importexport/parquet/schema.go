package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/textform"
)

// maxDepth bounds the nesting of groups, so that a level fits in a byte.
const maxDepth = 200

// A schema is a file's columns, as trees whose leaves are its column chunks.
type schema struct {
	fields  column.Schema
	columns []*node
	leaves  []*leaf
}

// levels say how the definition and repetition levels of a leaf's entries bear on a node above it.
// An entry is a row of the node's vector if it repeats at most at `repetition`, and is defined at
// least to `slot`. That row is NULL unless the entry is defined to `definition`.
type levels struct{ definition, repetition, slot uint8 }

func (l levels) startsRow(definition, repetition uint8) bool {
	return repetition <= l.repetition && definition >= l.slot
}

// repeated returns the levels of the elements of a list with levels l.
func (l levels) repeated() levels {
	return levels{definition: l.definition + 1, repetition: l.repetition + 1, slot: l.definition + 1}
}

// A node is a column, or a part of a nested one. It has the shape of the vector that holds it.
type node struct {
	levels
	name     string
	typ      column.Type
	children []*node
	leaf     *leaf
	// refusal says why the node cannot be read. The file's other columns still can.
	refusal error
}

// A leaf is a column of the file: values of a physical type.
type leaf struct {
	levels
	scalar
	index   int
	path    []string
	element *pq.SchemaElement
	note    func(string)
}

func (l *leaf) label() string { return textform.QuoteName(strings.Join(l.path, ".")) }

// An outline is an element of the footer's schema, with those beneath it.
type outline struct {
	*pq.SchemaElement
	path     []string
	children []*outline
}

func (o *outline) is(repetition pq.FieldRepetitionType) bool { return o.RepetitionType.V == repetition }

// readOutline takes a tree off a list that has it in depth-first order.
func readOutline(elements *[]pq.SchemaElement, parent *outline) (*outline, error) {
	if len(*elements) == 0 {
		return nil, damaged("its schema is cut short")
	}
	o := &outline{SchemaElement: &(*elements)[0]}
	*elements = (*elements)[1:]
	if parent != nil {
		o.path = append(slices.Clip(parent.path), o.Name)
	}
	if len(o.path) > maxDepth {
		return nil, fmt.Errorf("column %s is nested more than %d deep", textform.QuoteName(o.path[0]), maxDepth)
	}
	for range o.NumChildren.V {
		child, err := readOutline(elements, o)
		if err != nil {
			return nil, err
		}
		o.children = append(o.children, child)
	}
	if len(o.children) == 0 && parent != nil && !o.Type.Valid {
		return nil, damaged("%s has neither a type nor fields", textform.QuoteName(o.Name))
	}
	return o, nil
}

type schemaParser struct {
	readSettings
	leaves []*leaf
	// leafCount is how many there will be, and units returns their durationUnits.
	leafCount int
	units     func() []time.Duration
}

func parseSchema(elements []pq.SchemaElement, set readSettings) (*schema, error) {
	p := &schemaParser{readSettings: set, units: sync.OnceValue(func() []time.Duration { return durationUnits(set.metadata) })}
	for _, e := range elements {
		if e.NumChildren.V == 0 {
			p.leafCount++
		}
	}
	root, err := readOutline(&elements, nil)
	if err != nil {
		return nil, err
	}
	if len(root.children) == 0 {
		return nil, errors.New("the file has no columns")
	}
	table := p.record(root, levels{})
	return &schema{fields: table.typ.Children(), columns: table.children, leaves: p.leaves}, nil
}

// field reads an element together with its repetition. A repeated one is a list that is never NULL.
func (p *schemaParser) field(o *outline, at levels) *node {
	if o.is(pq.Repeated) {
		return listOf(p.value(o, at.repeated()), at)
	}
	if o.is(pq.Optional) {
		at.definition++
	}
	return p.value(o, at)
}

func listOf(element *node, at levels) *node {
	return &node{levels: at, typ: column.List(element.typ), children: []*node{element}, refusal: element.refusal}
}

// value returns the node of a schema element: a leaf, or a list, map or struct as its annotation says.
func (p *schemaParser) value(o *outline, at levels) *node {
	if len(o.children) == 0 {
		l := &leaf{levels: at, index: len(p.leaves), path: o.path, element: o.SchemaElement, note: p.note}
		var refusal error
		l.scalar, refusal = scalarOf(o.SchemaElement, p.binaryAsString)
		l.extend(p.metadata)
		if unit := p.durationOf(l); unit != 0 {
			l.typ, l.unit, l.unordered = column.Interval, unit, true
		}
		if p.nanoseconds[l.index] {
			l.keepNanoseconds(p.in.Zone)
		}
		p.leaves = append(p.leaves, l)
		return &node{levels: at, typ: l.typ, leaf: l, refusal: refusal}
	}
	wrapsRepeated := len(o.children) == 1 && o.children[0].is(pq.Repeated)
	switch annotation(o.SchemaElement).(type) {
	case *pq.ListType:
		if wrapsRepeated {
			return listOf(p.element(o, at.repeated()), at)
		}
	case *pq.MapType:
		if wrapsRepeated {
			return p.entries(o, at)
		}
	case *pq.VariantType:
		n := p.record(o, at)
		n.refusal = errors.New("the type VARIANT is not supported")
		return n
	}
	return p.record(o, at)
}

// element applies the format's rules for telling the three-level list from the older two-level one.
func (p *schemaParser) element(list *outline, at levels) *node {
	repeated := list.children[0]
	if len(repeated.children) != 1 || repeated.children[0].is(pq.Repeated) ||
		repeated.Name == "array" || repeated.Name == list.Name+"_tuple" {
		return p.value(repeated, at)
	}
	return p.field(repeated.children[0], at)
}

// entries reads a map. One that has keys alone is a list of them.
func (p *schemaParser) entries(o *outline, at levels) *node {
	if len(o.children[0].children) != 2 {
		return listOf(p.element(o, at.repeated()), at)
	}
	entry := p.record(o.children[0], at.repeated())
	n := listOf(entry, at)
	n.typ = column.Map(entry.children[0].typ, entry.children[1].typ)
	entry.typ = n.typ.Element()
	return n
}

// record reads a group as a struct. Names that differ only in letter case get a number.
func (p *schemaParser) record(o *outline, at levels) *node {
	n, names := &node{levels: at}, make([]string, len(o.children))
	for i, member := range o.children {
		names[i] = member.Name
	}
	fields := make([]column.Field, len(o.children))
	for i, name := range format.UniqueNames(names) {
		child := p.field(o.children[i], at)
		child.name = name
		if n.refusal == nil {
			n.refusal = child.refusal
		}
		n.children, fields[i] = append(n.children, child), column.Field{Name: child.name, Type: child.typ}
	}
	n.typ = column.Struct(fields...)
	return n
}

// converted has the logical types that the older annotations stand for. Their timestamps count
// as having no zone, as they do in DuckDB.
var converted = map[deprecated.ConvertedType]pq.LogicalTypeValue{
	deprecated.UTF8: &pq.StringType{}, deprecated.Enum: &pq.EnumType{},
	deprecated.Json: &pq.JsonType{}, deprecated.Bson: &pq.BsonType{},
	deprecated.List: &pq.ListType{}, deprecated.Map: &pq.MapType{}, deprecated.MapKeyValue: &pq.MapType{},
	deprecated.Date:       &pq.DateType{},
	deprecated.TimeMillis: &pq.TimeType{Unit: millis}, deprecated.TimeMicros: &pq.TimeType{Unit: micros},
	deprecated.TimestampMillis: &pq.TimestampType{Unit: millis}, deprecated.TimestampMicros: &pq.TimestampType{Unit: micros},
	deprecated.Int8: &pq.IntType{BitWidth: 8, IsSigned: true}, deprecated.Uint8: &pq.IntType{BitWidth: 8},
	deprecated.Int16: &pq.IntType{BitWidth: 16, IsSigned: true}, deprecated.Uint16: &pq.IntType{BitWidth: 16},
	deprecated.Int32: &pq.IntType{BitWidth: 32, IsSigned: true}, deprecated.Uint32: &pq.IntType{BitWidth: 32},
	deprecated.Int64: &pq.IntType{BitWidth: 64, IsSigned: true}, deprecated.Uint64: &pq.IntType{BitWidth: 64},
}

var (
	millis = pq.TimeUnit{Value: &pq.MilliSeconds{}}
	micros = pq.TimeUnit{Value: &pq.MicroSeconds{}}
	nanos  = pq.TimeUnit{Value: &pq.NanoSeconds{}}
)

// annotation returns an element's logical type, or nil if it has none that is known.
func annotation(e *pq.SchemaElement) pq.LogicalTypeValue {
	switch old, ok := e.ConvertedType.Get(); {
	case e.LogicalType.Value != nil || !ok:
		return e.LogicalType.Value
	case old == deprecated.Decimal:
		return &pq.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	default:
		return converted[old]
	}
}
