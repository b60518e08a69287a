package txn

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/segment"
)

// This file finds the fields of struct columns. A row group has a segment for each of them, after
// those of the columns, while a tail holds its structs whole. An index here is a catalog.MemberIndex.

// derive sets what follows from the definition.
func (s *schema) derive() {
	s.fields, s.members = s.def.Schema(), nil
	s.declared = withoutHidden(s.def)
	s.declaredFields = slices.Clip(s.fields[:len(s.declared.Columns)])
	for i, field := range s.fields {
		if field.Type.Kind == column.KindStruct {
			if s.members == nil {
				s.members = map[int][]*catalog.Member{}
			}
			s.members[i] = catalog.Members(field.Type)
		}
	}
}

// segmentCount counts the columns and their members.
func (s *schema) segmentCount() int {
	count := len(s.fields)
	for _, members := range s.members {
		count += len(members)
	}
	return count
}

// withMembers yields the index of each column, followed by those of its members.
func (s *schema) withMembers(yield func(index int) bool) {
	for i := range s.fields {
		for member := range 1 + len(s.members[i]) {
			if !yield(catalog.MemberIndex(i, member)) {
				return
			}
		}
	}
}

// split returns the column of an index, and its member or nil.
func (s *schema) split(index int) (int, *catalog.Member) {
	i, member := catalog.SplitIndex(index)
	if member == 0 {
		return i, nil
	}
	return i, s.members[i][member-1]
}

func (s *schema) typeOf(index int) column.Type {
	i, member := s.split(index)
	if member != nil {
		return member.Type
	}
	return s.fields[i].Type
}

// nameOf returns a name as SQL spells it.
func (s *schema) nameOf(index int) string {
	i, member := s.split(index)
	if member != nil {
		return textform.QuoteName(s.fields[i].Name) + "." + member.Path()
	}
	return textform.QuoteName(s.fields[i].Name)
}

// fill returns the value in parts that are older than the column.
func (s *schema) fill(index int) column.Value {
	i, member := s.split(index)
	return member.ValueIn(s.columns[i].fill)
}

// memberSlots says where a row group has the members of its struct columns, by their slots.
type memberSlots map[int]slotRange

type slotRange struct{ first, count int }

// addMembers gives the members of a column the next slots of a row group.
func (p *part) addMembers(slot, count int) {
	if p.members == nil {
		p.members = memberSlots{}
	}
	p.members[slot] = slotRange{len(p.metas), count}
	p.metas = append(p.metas, make([]segment.Meta, count)...)
}

// slot returns where the part has a column or member, or -1 if it is older than the column. In a
// tail, a member is in the slot of its column.
func (p *part) slot(s *schema, index int) int {
	i, member := catalog.SplitIndex(index)
	slot := p.layout.find(s.layout, i)
	if member == 0 || slot < 0 || !p.sealed() {
		return slot
	}
	return p.members[slot].first + member - 1
}

// vector returns a column or member that a batch of the tail has.
func (p *part) vector(b *tailBatch, s *schema, index int) *column.Vector {
	i, member := s.split(index)
	if s.columns[i].widened {
		return relabelled(b.Columns[p.slot(s, index)], s.fields[i].Type)
	}
	return member.VectorIn(b.Columns[p.slot(s, index)])
}
