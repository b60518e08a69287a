package segment

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

// A shell is a struct whose fields are segments of their own. It holds only the struct's NULLs.
type shell struct{}

const shellName = "struct"

func (shell) read(v *column.Vector, t column.Type, rows *selection) { v.Reset(t, rows.count) }

// BuildMember is Build for a column that is stored as one segment for itself and one for each of its
// members, so that a field is read without the others. A nil member is the column, of type t.
func (b *Builder) BuildMember(t column.Type, member *catalog.Member, parts []*column.Vector, options Options) ([]byte, Meta, error) {
	if member != nil {
		whole := parts
		t, parts = member.Type, make([]*column.Vector, len(whole))
		for i, part := range whole {
			parts[i] = member.VectorIn(part)
		}
	}
	switch {
	case t.Kind == column.KindStruct:
		return b.build(t, parts, Options{}, b.writeShell)
	case member != nil: // no scan would read one path of its JSON
		return b.build(t, parts, options, b.writeNode)
	}
	return b.Build(t, parts, options)
}

func (b *Builder) writeShell(t column.Type, parts []*column.Vector) metaBuilder {
	rows := countRows(parts)
	s := newMetaBuilder(t, rows, joinNulls(parts, rows))
	s.Encoding = shellName
	b.writeHeader(layoutShell, &s)
	return s
}

// loadFields loads the segments that fill a shell.
func (in *input) loadFields(g RowGroup) error {
	for _, index := range catalog.FieldIndexes(in.index, in.root.typ) {
		field := &input{inputKey: inputKey{index: index}}
		if err := field.load(g, Demand{}); err != nil {
			return err
		}
		in.fields = append(in.fields, field)
	}
	return nil
}
