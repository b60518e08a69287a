package txn

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/bitmap"
)

// A move says where a merge has put the rows of a part, or which of them a revision has changed.
type move struct {
	part, to uint64      // the new part, and its revision
	changed  *bitmap.Set // if set, the other rows have kept their positions
	rows     int         // of the old part
	first    int         // the new position of the first row that was kept
	dropped  []uint16    // ascending
	places   []uint16    // applied last, if the rows were sorted
}

// translate turns old positions into new ones, unless one of the rows was dropped.
func (m *move) translate(positions []uint16) bool {
	if m.changed != nil {
		return !slices.ContainsFunc(positions, func(position uint16) bool { return m.changed.Has(int(position)) })
	}
	for i, position := range positions {
		before, dropped := slices.BinarySearch(m.dropped, position)
		if dropped {
			return false
		}
		if positions[i] = uint16(m.first + int(position) - before); m.places != nil {
			positions[i] = m.places[positions[i]]
		}
	}
	return true
}

// followedBy returns one move with the effect of two.
func (m *move) followedBy(next *move) *move {
	both := &move{part: next.part, to: next.to, rows: m.rows}
	if m.changed != nil && next.changed != nil {
		both.changed = m.changed.Union(next.changed)
		return both
	}
	for row := range m.rows {
		if position := []uint16{uint16(row)}; m.translate(position) && next.translate(position) {
			both.places = append(both.places, position[0])
		} else {
			both.dropped = append(both.dropped, uint16(row))
		}
	}
	return both
}

// moves leads from the parts that old snapshots see to those that have their rows now. It knows a part by its revision.
type moves struct {
	mu   sync.Mutex
	from map[uint64]*move
	into map[uint64][]uint64 // the parts whose moves lead to a part
	// expired has the rows of a part that an expiry has deleted, and that no writer has met since.
	expired map[uint64]*bitmap.Set
}

func (ms *moves) add(part uint64, m *move) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.set(part, m)
}

func (ms *moves) set(part uint64, m *move) {
	if ms.from == nil {
		ms.from, ms.into = map[uint64]*move{}, map[uint64][]uint64{}
	}
	ms.from[part], ms.into[m.to] = m, append(ms.into[m.to], part)
}

// follow returns the part of t that has some rows of an earlier part, and changes their positions to those there.
// It fails if one of the rows is gone.
func (ms *moves) follow(t *table, p *part, positions []uint16) (_ uint64, found bool) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	part, revision := p.id, p.revision()
	for now := t.part(part); now == nil || now.revision() != revision; now = t.part(part) {
		m := ms.from[revision]
		if m == nil || !m.translate(positions) {
			return 0, false
		}
		part, revision = m.part, m.to
	}
	return part, true
}

// forget drops the move of a part that no snapshot sees. Moves that led to the part now skip it (path compression), so
// an idle snapshot keeps one move for each of its parts, however often their rows are merged.
func (ms *moves) forget(part uint64) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.passExpiredBack(part)
	m := ms.from[part]
	delete(ms.from, part)
	if ms.into[m.to] = slices.DeleteFunc(ms.into[m.to], func(id uint64) bool { return id == part }); len(ms.into[m.to]) == 0 {
		delete(ms.into, m.to)
	}
	for _, earlier := range ms.into[part] {
		ms.set(earlier, ms.from[earlier].followedBy(m))
	}
	delete(ms.into, part)
}
