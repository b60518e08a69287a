package txn

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A parser reads one record. After a fault it returns zeros, and Err tells.
type parser struct{ *compress.Cursor }

func newParser(data []byte) parser { return parser{compress.NewCursor(data)} }

func (p parser) text() string { return string(p.Sized()) }
func (p parser) flag() bool   { return p.Byte() != 0 }

// length reads the length of a list whose elements take a byte or more.
func (p parser) length() int { return p.Count(len(p.Rest())) }

func (p parser) ids() []uint64 {
	ids := make([]uint64, p.length())
	for i := range ids {
		ids[i] = p.Uint()
	}
	return ids
}

func (p parser) columns(of *catalog.TableDef) []int {
	columns := make([]int, p.length())
	for i := range columns {
		columns[i] = p.Count(len(of.Columns) - 1)
	}
	return columns
}

func (p parser) view() *catalog.ViewDef {
	view := &catalog.ViewDef{Name: p.text(), Query: p.text()}
	for range p.length() {
		view.Columns = append(view.Columns, p.text())
	}
	p.viewExtras(view)
	return view
}

// schema reads a table's definition, in the order of appendSchema.
func (p parser) schema(dictionaryByID func(uint64) *dictionary) *schema {
	def := &catalog.TableDef{Name: p.text()}
	s := &schema{def: def, layout: newLayout(p.ids())}
	for range s.layout.ids {
		c := catalog.ColumnDef{Name: p.text(), Default: p.text(), Dictionary: p.text(), Encoding: p.text(), Type: p.columnType()}
		c.NotNull, c.Identity, c.Always = p.flag(), p.flag(), p.flag()
		state := tableColumn{fill: p.value(c.Type)}
		if id := p.Uint(); id != 0 {
			state.dictionary = dictionaryByID(id)
		}
		if c.Identity {
			state.identity = new(identity)
		}
		def.Columns, s.columns = append(def.Columns, c), append(s.columns, state)
	}
	s.keys = p.ids()
	for range s.keys {
		def.Keys = append(def.Keys, catalog.KeyDef{Name: p.text(), Columns: p.columns(def), Primary: p.flag()})
	}
	for range p.length() {
		def.Indexes = append(def.Indexes, catalog.IndexDef{Name: p.text(), Columns: p.columns(def)})
	}
	for range p.length() {
		def.OrderBy = append(def.OrderBy, catalog.SortColumn{Column: p.Count(len(def.Columns) - 1), Descending: p.flag()})
	}
	for i := 0; i < len(def.Indexes) && len(p.Rest()) > 0; i++ { // v0.1.0 wrote no kinds
		def.Indexes[i].Kind = catalog.IndexKind(p.Count(len(skippingIndexes) - 1))
	}
	p.rules(def)
	s.derive()
	return s
}

func (p parser) columnType() column.Type {
	t := column.Type{Kind: column.Kind(p.Byte()), Precision: p.Byte(), Scale: p.Byte()}
	if t.Kind == column.KindEnum {
		labels := make([]string, p.length())
		for i := range labels {
			labels[i] = p.text()
		}
		return column.Enum(labels...)
	}
	children := make(column.Schema, p.length())
	for i := range children {
		children[i] = column.Field{Name: p.text(), Type: p.columnType()}
	}
	switch {
	case t.IsNumeric() && len(children) == 1 && len(children[0].Name) == 1:
		t.ScaleOrigin = column.ScaleOrigin(children[0].Name[0])
	case t.Kind == column.KindStruct:
		return column.Struct(children...)
	case t.Kind == column.KindList && len(children) == 1:
		return column.Array(children[0].Type, int(t.Precision)<<8|int(t.Scale))
	case t.Kind == column.KindVarchar && len(children) == 1:
		return column.Collated(children[0].Name)
	case t.Kind == column.KindTimestamp && p.Require(int(t.Precision) < len(storedTimestamps), "a type is unknown"):
		return storedTimestamps[t.Precision]
	case t.Kind == column.KindMap && len(children) == 1 && len(children[0].Type.Children()) == 2:
		entry := children[0].Type.Children()
		return column.Map(entry[0].Type, entry[1].Type)
	case !p.Require(t.Kind.IsScalar() || t.Kind == column.KindTimeTZ, "a type is unknown"):
		return column.Null
	}
	return t
}

func (p parser) value(t column.Type) column.Value {
	if !p.flag() {
		return column.NullOf(t)
	}
	switch class := t.Class(); class {
	case column.ClassInt:
		return column.NewInt(t, p.Int())
	case column.ClassBytes:
		return column.NewText(t, p.text())
	case column.ClassList, column.ClassStruct:
		items, children := make([]column.Value, p.length()), t.Children()
		if !p.Require(class == column.ClassList || len(items) == len(children), "a struct has the wrong fields") {
			return column.NullOf(t)
		}
		for i := range items {
			items[i] = p.value(children[min(i, len(children)-1)].Type)
		}
		return column.NewNested(t, items)
	}
	return column.NewWide(t, column.Int128{Lo: p.Uint(), Hi: p.Int()})
}

// group reads the rest of a row group's header.
func (p parser) group(g *part, s *schema, dictionaries *dictionaryOpener) error {
	g.rows, g.bytes, g.metas = p.Count(segment.MaxRows), p.Count(math.MaxInt), make([]segment.Meta, len(g.layout.ids))
	p.Require(g.rows > 0, "a row group is empty")
	for slot := range g.layout.ids {
		if err := p.metas(g, slot, s, dictionaries); err != nil {
			return err
		}
	}
	for range p.length() {
		g.keys = append(g.keys, &groupKey{id: p.Uint(), size: p.Count(math.MaxInt32), Range: keyindex.Range{Lo: p.Int(), Hi: p.Int()}})
	}
	if len(p.Rest()) > 0 {
		g.revised, g.segments = p.Uint(), make([]store.SegmentID, len(g.metas)+len(g.keys))
		for slot := range g.segments {
			g.segments[slot] = store.Segment(p.Uint(), p.Count(store.MaxSlots))
		}
	}
	g.holdGenerations()
	return p.Err()
}

// metas reads the statistics of one column of a row group, and of its members.
func (p parser) metas(g *part, slot int, s *schema, dictionaries *dictionaryOpener) (err error) {
	data, count, index := p.Sized(), p.Count(maxColumns-len(g.metas)), s.layout.find(g.layout, slot)
	if count > 0 {
		g.addMembers(slot, count)
	}
	if index < 0 || !p.Require(count == len(s.members[index]), "a struct has the wrong fields") {
		return p.Err()
	}
	for member := 0; member <= count && err == nil; member++ {
		at := catalog.MemberIndex(index, member)
		g.metas[g.slot(s, at)], data, err = segment.ParseMeta(data, s.typeOf(at))
	}
	if err == nil && g.metas[slot].UsesDictionary {
		return dictionaries.readGeneration(g, slot, s.columns[index].dictionary, newParser(data))
	}
	return err
}

// rows appends the rows of a record, written in a layout, to flat vectors of a schema's columns.
func (p parser) rows(dst *column.Batch, written *layout, s *schema) error {
	start := dst.Len
	dst.Len += p.Count(segment.MaxRows - start)
	for slot := range written.ids {
		values, index := newParser(p.Sized()), s.layout.find(written, slot)
		if index < 0 {
			continue
		}
		v := dst.Columns[index]
		v.Resize(dst.Len)
		for row := start; row < dst.Len; row++ {
			v.SetValue(row, values.value(v.Type))
		}
		if err := values.Err(); err != nil {
			return err
		}
	}
	return p.Err()
}
