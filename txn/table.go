package txn

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A row's id is its part's id above its position in the part.
const positionBits = 16

func rowID(part uint64, position int) int64 { return int64(part)<<positionBits | int64(position) }
func partOf(rowID int64) uint64             { return uint64(rowID >> positionBits) }

// A part is up to segment.MaxRows consecutive rows: a sealed row group, or a tail in memory.
// It is immutable; a tail grows into a new part with the same id.
type part struct {
	id     uint64
	order  uint64 // parts are scanned in this order; a commit gives the final one
	rows   int
	bytes  int // unencoded
	layout *layout

	metas    []segment.Meta // sealed: one for each slot of the layout, then for each of members
	members  memberSlots    // sealed
	overflow *overflow      // sealed, in a temporary table
	keys     []*groupKey    // sealed
	// generations has, for each slot of the layout, that whose codes the segment has. It may be nil if none has codes.
	generations []*generation

	revised  uint64            // in a revision: the group of its new segments
	segments []store.SegmentID // in a revision: one for each of metas, then of keys
	// spentOnFewRows is the cost of the revisions that were made only to spare loading the row group. It is not stored.
	spentOnFewRows int

	batches []*tailBatch    // tail
	arena   *resource.Arena // holds the batches of a large part of a temporary table

	heldKeys   lazyMap[groupKey]       // those of which the store knows nothing
	synopses   lazyMap[storedSynopsis] // by synopsisID; changed under the mutex of the space
	unreadable atomic.Bool             // the background merger leaves it alone
}

func (p *part) sealed() bool { return p.batches == nil }

// extensible reports whether p is the kind of part that takes small writes.
func (p *part) extensible() bool { return !p.sealed() && p.arena == nil }

func byOrder(a, b *part) int { return cmp.Compare(a.order, b.order) }

// A groupSet is the parts of a table that change seldom, and what is derived from them.
type groupSet struct {
	list []*part // in order

	indexed  sync.Once
	byID     map[uint64]*part
	stats    lazyMap[zoneMap]
	routings lazyMap[routing]
}

func (g *groupSet) find(id uint64) *part {
	g.indexed.Do(func() {
		g.byID = make(map[uint64]*part, len(g.list))
		for _, p := range g.list {
			g.byID[p.id] = p
		}
	})
	return g.byID[id]
}

// A deletion is the deleted rows of a part.
type deletion struct {
	rows *bitmap.Set
	// commits counts those that logged deletes of the part since the database was opened.
	commits int
}

// A table is one version of a table. Only a fresh result of edited may be changed.
type table struct {
	tableRows
	stats lazyMap[column.Stats]
}

type tableRows struct {
	id      uint64
	schema  *schema
	groups  *groupSet
	tails   []*part // the extensible parts, in order
	deleted tree[uint64, deletion]
	live    int64
	// runs index the keys of many row groups at once. Whoever changes them makes a new groupSet.
	runs []*keyRun

	nextOrder uint64
	// writes counts the commits that changed rows. Merges are not among them.
	writes uint64
	// deletes counts those of them that deleted or revised rows.
	deletes uint64
	// expiries counts the commits that deleted expired rows, and are in neither count.
	expiries uint64
	// ownDeletes has what a transaction has deleted, in its private copy.
	ownDeletes tree[uint64, *bitmap.Set]
	// ownChanges has the rows that it has changed in revisions.
	ownChanges tree[uint64, *bitmap.Set]
}

func newTable(id uint64, s *schema) *table {
	return &table{tableRows: tableRows{id: id, schema: s, groups: new(groupSet)}}
}

func (t *table) edited() *table { return &table{tableRows: t.tableRows} }

func (t *table) name() string { return t.schema.def.Name }

// parts returns all parts in order. The caller must not change the list.
func (t *table) parts() []*part {
	if len(t.tails) == 0 {
		return t.groups.list
	}
	if len(t.groups.list) == 0 {
		return t.tails
	}
	all := slices.Concat(t.groups.list, t.tails)
	slices.SortFunc(all, byOrder)
	return all
}

// partsFrom returns the parts from an order on.
func (t *table) partsFrom(order uint64) []*part {
	var parts []*part
	for _, list := range [...][]*part{t.groups.list, t.tails} {
		first, _ := slices.BinarySearchFunc(list, order, func(p *part, order uint64) int { return cmp.Compare(p.order, order) })
		parts = append(parts, list[first:]...)
	}
	slices.SortFunc(parts, byOrder)
	return parts
}

func (t *table) part(id uint64) *part {
	for _, p := range t.tails {
		if p.id == id {
			return p
		}
	}
	return t.groups.find(id)
}

func (t *table) liveRows(p *part) int { return p.rows - t.deleted.get(p.id).rows.Count() }

// liveBytes estimates the unencoded size of a part's live rows.
func (t *table) liveBytes(p *part) int { return p.bytes / p.rows * t.liveRows(p) }

// tailBytes includes the indexes of the keys.
func (t *table) tailBytes() int { return t.tailBytesFrom(0) }

func (t *table) tailBytesFrom(order uint64) (bytes int) {
	for _, p := range t.tails {
		if p.order >= order {
			bytes += p.bytes + p.rows*len(t.schema.keys)*keyindex.BatchBytesPerRow
		}
	}
	return bytes
}

// setDeleted replaces a part's deletion by one that includes it.
func (t *table) setDeleted(part uint64, d deletion) {
	t.live -= int64(d.rows.Count() - t.deleted.get(part).rows.Count())
	t.deleted = t.deleted.with(part, d)
}

// place gives a part that no version has yet the next place in the table's order.
func (t *table) place(p *part) {
	p.order = t.nextOrder
	t.nextOrder++
}

// replace takes parts out, with their deletions, and puts in parts that have an order.
func (t *table) replace(old, added []*part) {
	gone := make(map[uint64]bool, len(old))
	for _, p := range old {
		gone[p.id] = true
		t.live -= int64(t.liveRows(p))
		t.deleted = t.deleted.without(p.id)
	}
	for _, p := range added {
		t.live += int64(p.rows)
	}
	edit := func(list []*part, extensible bool) ([]*part, bool) {
		belongs := func(p *part) bool { return p.extensible() == extensible }
		if !slices.ContainsFunc(old, belongs) && !slices.ContainsFunc(added, belongs) {
			return list, false
		}
		list = slices.DeleteFunc(slices.Concat(list, added), func(p *part) bool { return gone[p.id] || !belongs(p) })
		slices.SortFunc(list, byOrder)
		return list, true
	}
	t.tails, _ = edit(t.tails, true)
	if list, changed := edit(t.groups.list, false); changed {
		t.groups = &groupSet{list: list}
	}
}

// openTail returns the last part if it is a tail, or nil.
func (t *table) openTail() *part {
	if n := len(t.tails); n > 0 && t.tails[n-1].order+1 == t.nextOrder {
		return t.tails[n-1]
	}
	return nil
}

// extend adds the rows of a new tail to the end of the table: to the open tail if it can and may,
// or else as they are. It returns the part that has them last.
func (t *table) extend(rows *part, l *limits, may func(open *part) bool) *part {
	t.live += int64(rows.rows)
	open := t.openTail()
	if open == nil || open.layout != rows.layout || open.rows+rows.rows > l.groupRows || open.bytes+rows.bytes > l.tailBytes || !may(open) {
		t.place(rows)
		t.tails = append(slices.Clip(t.tails), rows)
		return rows
	}
	t.tails = slices.Clone(t.tails)
	t.tails[len(t.tails)-1] = open.followedBy(rows)
	return t.tails[len(t.tails)-1]
}
