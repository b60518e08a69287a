package catalog

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

// The fields of a struct column, and those of the structs among them, are its members. They are
// numbered from 1, each struct before its own fields; 0 is the column itself.

// memberShift leaves room for the index of any column of a table.
const memberShift = 16

// MemberIndex returns what stands for a column index, in the scans, fetches and statistics of a
// Table, to name one member of that column. A member is NULL wherever a struct around it is.
func MemberIndex(position, member int) int { return member<<memberShift | position }

// SplitIndex undoes MemberIndex. For a whole column, and for RowID, the member is 0.
func SplitIndex(index int) (position, member int) {
	if index == RowID {
		return RowID, 0
	}
	return index & (1<<memberShift - 1), index >> memberShift
}

// FieldIndexes returns the index of each field of the struct of type t that has an index.
func FieldIndexes(index int, t column.Type) []int {
	position, member := SplitIndex(index)
	indexes := make([]int, len(t.Children()))
	for i, field := range t.Children() {
		indexes[i] = MemberIndex(position, member+1)
		member += 1 + countMembers(field.Type)
	}
	return indexes
}

func countMembers(t column.Type) (n int) {
	if t.Kind == column.KindStruct {
		for _, field := range t.Children() {
			n += 1 + countMembers(field.Type)
		}
	}
	return n
}

// A Member is a field at any depth of a struct.
type Member struct {
	column.Field
	// Parent is the struct that has the field, at Position, or nil for the outermost one.
	Parent   *Member
	Position int
}

// Members returns the members of a type in the order of their numbers. Only a STRUCT has any.
func Members(t column.Type) []*Member { return appendMembers(nil, t, nil) }

func appendMembers(members []*Member, t column.Type, parent *Member) []*Member {
	if t.Kind == column.KindStruct {
		for i, field := range t.Children() {
			m := &Member{field, parent, i}
			members = appendMembers(append(members, m), field.Type, m)
		}
	}
	return members
}

// Path spells the names that lead to the member as SQL does, such as a."b c".
func (m *Member) Path() string {
	if m.Parent == nil {
		return textform.QuoteName(m.Name)
	}
	return m.Parent.Path() + "." + textform.QuoteName(m.Name)
}

// ValueIn returns the member's part of a value of the outermost struct. A nil member is all of it.
func (m *Member) ValueIn(whole column.Value) column.Value {
	if m == nil {
		return whole
	}
	if parent := m.Parent.ValueIn(whole); !parent.IsNull() && !parent.Items()[m.Position].IsNull() {
		return parent.Items()[m.Position]
	}
	return column.NullOf(m.Type)
}

// VectorIn is ValueIn for a vector. The result is valid while that is unchanged.
func (m *Member) VectorIn(whole *column.Vector) *column.Vector {
	if m == nil {
		return whole
	}
	return fieldOf(m.Parent.VectorIn(whole), m.Position)
}

// fieldOf returns a field of a struct, with the struct's NULLs beside its own.
func fieldOf(v *column.Vector, position int) *column.Vector {
	child := v.Children[position]
	if v.Form != column.Constant && v.Nulls == nil {
		return child
	}
	view := new(column.Vector)
	switch {
	case v.Form == column.Constant:
		view.Broadcast(child, 0, v.Len)
	case child.Form == column.Constant:
		view = child.Flatten(view)
	default:
		view.Alias(child)
	}
	if v.Nulls.Any() {
		view.OwnNulls().OrAt(0, v.Nulls)
	}
	return view
}
