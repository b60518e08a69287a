package aggregate

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// Discard is the group of the rows that are filtered out or NULL. Sending them to a group of their own keeps a branch
// out of the loops. Its state is never read, and nothing in it may cause an error.
const Discard = 0

// Rows says which rows of a batch go to which group: as a group per row or, where groups are few,
// as a mask per group, which lets SIMD do the work. The zero value is ready.
type Rows struct {
	Len int

	masked bool
	masks  []GroupMask
	groups []uint32 // nil until needed, if masked

	ownMasks  []bitmap.Mask
	ownGroups []uint32
}

// A GroupMask has the rows of one group, of which there is at least one.
type GroupMask struct {
	Group uint32
	Rows  bitmap.Mask
	Count int
}

// SetGroups describes rows by the group of each. It keeps the slice.
func (r *Rows) SetGroups(groups []uint32) { r.Len, r.masked, r.groups = len(groups), false, groups }

// ResetMasks starts to describe that many rows by masks.
func (r *Rows) ResetMasks(rows int) {
	r.Len, r.masked, r.masks, r.groups = rows, true, r.masks[:0], nil
}

// NextMask returns a copy of from, or a mask of all rows if that is nil, to be narrowed and added.
func (r *Rows) NextMask(from bitmap.Mask) bitmap.Mask {
	next := len(r.masks)
	if next == len(r.ownMasks) {
		r.ownMasks = append(r.ownMasks, nil)
	}
	r.ownMasks[next] = (&column.Batch{Len: r.Len, Live: from}).LiveCopy(r.ownMasks[next])
	return r.ownMasks[next]
}

// AddMask gives a group the rows of the mask that NextMask has just returned.
func (r *Rows) AddMask(group uint32, mask bitmap.Mask) {
	if count := mask.Count(); count > 0 {
		r.masks = append(r.masks, GroupMask{group, mask, count})
	}
}

// AddGroups gives rows that are described by masks their groups too, which saves working them out.
func (r *Rows) AddGroups(groups []uint32) { r.groups = groups }

// Masks returns the rows of each group, if that is how they are described.
func (r *Rows) Masks() ([]GroupMask, bool) { return r.masks, r.masked }

// OneGroup reports whether the rows are described by a single mask.
func (r *Rows) OneGroup() bool { return r.masked && len(r.masks) == 1 }

// Whole reports whether all rows are in one group, and are described by its mask.
func (r *Rows) Whole() bool { return r.OneGroup() && r.masks[0].Count == r.Len }

// Groups returns the group of each row.
func (r *Rows) Groups() []uint32 {
	if r.groups != nil || !r.masked {
		return r.groups
	}
	r.ownGroups = slices.Grow(r.ownGroups[:0], r.Len)[:r.Len]
	r.groups = r.ownGroups
	if len(r.masks) == 1 && 2*r.masks[0].Count > r.Len {
		resource.Fill(r.groups, r.masks[0].Group)
		for row := range r.masks[0].Rows.Missing(r.Len) {
			r.groups[row] = Discard
		}
		return r.groups
	}
	clear(r.groups)
	for _, m := range r.masks {
		for row := range m.Rows.Rows() {
			r.groups[row] = m.Group
		}
	}
	return r.groups
}

// SetWithout describes the rows of src, less those in drop.
func (r *Rows) SetWithout(src *Rows, drop bitmap.Mask) {
	if src.masked {
		r.ResetMasks(src.Len)
		for _, m := range src.masks {
			mask := r.NextMask(m.Rows)
			mask.AndNot(drop)
			r.AddMask(m.Group, mask)
		}
		return
	}
	r.ownGroups = append(r.ownGroups[:0], src.groups...)
	for row := range drop.Rows() {
		r.ownGroups[row] = Discard
	}
	r.SetGroups(r.ownGroups)
}

// states is one pointer-free state per group.
type states[S any] struct {
	memory *resource.Account
	empty  S
	all    []S
}

func (s *states[S]) Grow(groups int) { s.all = resource.GrowFilled(s.memory, s.all, groups, s.empty) }

func (s *states[S]) Free() {
	resource.Free(s.memory, s.all)
	s.all = nil
}
