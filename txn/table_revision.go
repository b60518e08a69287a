package txn

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// A bulk update is copy-on-write by column. It makes a revision of each row group: a part with the same id, rows and
// deletes, which has new segments for the assigned columns and shares all others. So key indexes stay as they are.

// revision tells apart the parts with one id. It is the id of the group of segments that was written last.
func (p *part) revision() uint64 { return cmp.Or(p.revised, p.id) }

// segmentID returns where a slot is stored. The keys' slots follow those of the metas.
func (p *part) segmentID(slot int) store.SegmentID {
	if p.segments != nil {
		return p.segments[slot]
	}
	return store.Segment(p.id, slot)
}

// groups returns the groups of segments that a row group refers to.
func (p *part) groups() []uint64 {
	groups := []uint64{p.id}
	for _, id := range p.segments {
		if !slices.Contains(groups, id.Group()) {
			groups = append(groups, id.Group())
		}
	}
	return groups
}

// A revisedPart is a revision, and the rows in which it differs from the one before.
type revisedPart struct {
	*part
	changed *bitmap.Set
}

// A reviser is a catalog.Reviser.
type reviser struct {
	*handle
	columns []int
	// sparesLoads says that the statement revises row groups for few rows, if moving those would load much more.
	sparesLoads bool

	mu      sync.Mutex
	load    *load
	revised []revisedPart
}

func (h *handle) Revise(columns []int) catalog.Reviser { return &reviser{handle: h, columns: columns} }

// deleteAndAppendCost is how many times a row is written in the end if an update moves it: once now, and
// its neighbours again when the merger closes the gaps.
const deleteAndAppendCost = 4

// Wants takes the row groups with many changed rows, and those whose other columns would be costly to load.
func (r *reviser) Wants(rowIDs []int64) bool {
	p := r.table.part(partOf(rowIDs[0]))
	return r.mayRevise(p) && (r.hasEnoughRows(p, len(rowIDs)) || r.sparesLoads && r.loadSpared(p) > 0)
}

// mayRevise leaves out a part that the transaction has added, and one that is older than a key.
func (r *reviser) mayRevise(p *part) bool {
	return p != nil && p.sealed() && !r.workspace.space.temporary && p.order < r.workspace.firstOwnOrder(r.table.id) &&
		!slices.ContainsFunc(r.table.schema.keys, func(id uint64) bool { return p.key(id) == nil })
}

// hasEnoughRows weighs the values that a revision writes against those that moving the rows would. A few rows go to the
// tail, which takes no sstable.
func (r *reviser) hasEnoughRows(p *part, rows int) bool {
	s := r.table.schema
	fillsNewColumn := rows == r.table.liveRows(p) && p.slot(s, r.columns[0]) < 0
	moved := rows * len(s.columns)
	return fillsNewColumn || moved*deleteAndAppendCost >= p.rows*len(r.columns) && moved >= deleteAndAppendCost*r.tx.db.limits.smallRows
}

// claim returns the load to write a revision with, or nil if the statement has already made one of the part.
func (r *reviser) claim(ctx context.Context, p *part) (*load, error) {
	tx := r.tx
	tx.mu.Lock()
	defer tx.mu.Unlock()
	writes, err := tx.writesTo(r.handle)
	if err != nil {
		return nil, err
	}
	if _, taken := writes.revised[p.id]; taken {
		return nil, nil
	}
	if writes.revised == nil {
		writes.revised = map[uint64]revisedPart{}
	}
	writes.revised[p.id] = revisedPart{}
	if r.load == nil {
		r.load = tx.newLoad(ctx, false)
	}
	return r.load, nil
}

func (r *reviser) Write(ctx context.Context, rowIDs []int64, values column.Chunk) (written bool, _ error) {
	if !r.Wants(rowIDs) {
		return false, nil
	}
	old := r.table.part(partOf(rowIDs[0]))
	l, err := r.claim(ctx, old)
	if l == nil || err != nil {
		return false, err
	}
	if err := r.table.schema.admit(values, r.columns); err != nil {
		return false, err
	}
	arena := resource.NewArena(r.tx.db.memory)
	defer arena.Free()
	changed := bitmap.New(old.rows)
	for _, id := range rowIDs {
		changed.Set(int(uint16(id)))
	}
	if len(rowIDs) < old.rows || !slices.IsSorted(rowIDs) {
		if values, err = r.mergeWithOld(old, rowIDs, values, arena); err != nil {
			return false, err
		}
	}
	p, err := l.revise(r.table, old, r.columns, values, arena)
	if err != nil {
		return false, err
	}
	if p.spentOnFewRows = old.spentOnFewRows; !r.hasEnoughRows(old, len(rowIDs)) {
		p.spentOnFewRows += r.revisionCost(old)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.revised = append(r.revised, revisedPart{p, bitmap.SetOf(changed)})
	return true, nil
}

// mergeWithOld returns the assigned columns of all the part's rows. If only deleted rows keep their values, those
// are not read: any value will do there, and one of the new ones widens no bound.
func (r *reviser) mergeWithOld(p *part, rowIDs []int64, values column.Chunk, arena *resource.Arena) (_ column.Chunk, err error) {
	picks := resource.Take[uint32](arena, p.rows)
	clear(picks)
	if len(rowIDs) < r.table.liveRows(p) {
		whole := &partView{tableReader: r.tx.reader(r.table), part: p}
		if values, err = whole.read(slices.Clip(values), r.columns, arena); err != nil {
			return nil, err
		}
		for position := range picks {
			picks[position] = uint32(len(rowIDs) + position)
		}
	}
	for i, id := range rowIDs {
		picks[uint16(id)] = uint32(i)
	}
	merged := &column.Batch{Len: p.rows, Columns: make([]*column.Vector, len(r.columns))}
	for i, index := range r.columns {
		all := column.NewVectorIn(arena)
		all.Concat(r.table.schema.fields[index].Type, values.Column(i))
		merged.Columns[i] = column.NewVectorIn(arena)
		column.Gather(merged.Columns[i], all, picks)
	}
	return column.Chunk{merged}, nil
}

func (r *reviser) Finish() error {
	if r.load == nil {
		return nil
	}
	if err := r.load.finish(); err != nil {
		return err
	}
	r.tx.mu.Lock()
	defer r.tx.mu.Unlock()
	writes, err := r.tx.writesTo(r.handle)
	if err != nil {
		return err
	}
	for _, p := range r.revised {
		writes.revised[p.id] = p
	}
	return nil
}

// revise makes a revision of a row group, in which some columns have new values in all rows.
func (l *load) revise(t *table, old *part, columns []int, values column.Chunk, arena *resource.Arena) (*part, error) {
	s := t.schema
	p := &part{id: old.id, order: old.order, rows: old.rows, layout: s.layout, keys: old.keys}
	absent := func(i int) bool { return old.slot(s, i) < 0 && !slices.Contains(columns, i) }
	present := slices.DeleteFunc(s.allColumns(), absent)
	if len(present) < len(s.columns) {
		ids := make([]uint64, len(present))
		for slot, i := range present {
			ids[slot] = s.layout.ids[i]
		}
		p.layout = newLayout(ids)
	}
	p.allotSlots(s)
	p.segments = make([]store.SegmentID, len(p.metas), len(p.metas)+len(p.keys))
	var assigned []int
	for index := range s.withMembers {
		if i, _ := catalog.SplitIndex(index); slices.Contains(columns, i) {
			assigned = append(assigned, index)
		} else if from := old.slot(s, index); from >= 0 {
			p.metas[p.slot(s, index)], p.segments[p.slot(s, index)] = old.metas[from], old.segmentID(from)
			if g := old.generationOf(from); g != nil {
				p.generations[p.slot(s, index)] = g
			}
		}
	}
	for i := range old.keys {
		p.segments = append(p.segments, old.segmentID(len(old.metas)+i))
	}
	// What the old values took is not known, so it is taken to be the average of the columns.
	kept := len(present) - len(columns)
	p.bytes = old.bytes/len(old.layout.ids)*kept + rawBytes(values)

	data := make([][]byte, len(p.metas))
	valuesOf := func(i int) []*column.Vector { return values.Column(slices.Index(columns, i)) }
	err := l.encodeColumns(t, p, assigned, valuesOf, data, arena)
	if err == nil {
		p.revised, err = l.loader.Add(data)
	}
	if err != nil {
		return nil, err
	}
	for _, index := range assigned {
		p.segments[p.slot(s, index)] = store.Segment(p.revised, p.slot(s, index))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revisions = append(l.revisions, p)
	p.holdGenerations()
	return p, nil
}

// allotSlots gives a new row group a slot for each column of its layout, and for each of their members.
func (p *part) allotSlots(s *schema) {
	p.metas, p.generations = make([]segment.Meta, len(p.layout.ids)), make([]*generation, len(p.layout.ids))
	for slot := range p.layout.ids {
		if count := len(s.members[s.layout.find(p.layout, slot)]); count > 0 {
			p.addMembers(slot, count)
		}
	}
}

// swap puts other revisions in the place of some row groups.
func (t *table) swap(revisions map[uint64]*part) {
	list := slices.Clone(t.groups.list)
	for i, p := range list {
		if other := revisions[p.id]; other != nil {
			list[i] = other
		}
	}
	t.groups = &groupSet{list: list}
}

// applyRevisions puts those of a statement in a transaction's copy of the table.
func (t *table) applyRevisions(revised map[uint64]revisedPart) {
	revisions := map[uint64]*part{}
	for id, p := range revised {
		if p.part != nil {
			revisions[id], t.ownChanges = p.part, t.ownChanges.with(id, t.ownChanges.get(id).Union(p.changed))
		}
	}
	if len(revisions) > 0 {
		t.swap(revisions)
	}
}

// revisedParts returns the row groups of which a transaction's copy has its own revision.
func (t *table) revisedParts() (parts []*part) {
	for id := range t.ownChanges.all() {
		parts = append(parts, t.groups.find(id))
	}
	return parts
}
