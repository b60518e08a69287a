package txn

import (
	"cmp"
	"math"
	"slices"
)

// Garbage is something that versions from seq on do not refer to.
//
// All ids come from one counter, so a version cannot refer to anything whose id was given out after it. Garbage
// is thus held only by the pinned versions before seq whose lastID is at least its id. An idle reader keeps what
// it can see, and nothing that comes and goes after it.
type garbage struct {
	id, seq uint64
	free    func()
}

// anyVersion stands for the id of something that versions of any age may reach.
const anyVersion = 0

// retire calls free once no version can reach what the commit removes. The id is that of the thing itself or, if
// it was attached later to something that versions share, that of its holder.
func (c *commit) retire(id uint64, free func()) {
	c.garbage = append(c.garbage, garbage{id: id, free: free})
}

// lastID returns the greatest id that the commit's version can refer to.
func (c *commit) lastID() uint64 {
	// A merge reads the head, which may be newer than its pin. In the main space the merger itself collects, between
	// merges. In a temporary one any goroutine may, so there a pin holds all that follows it.
	if c.space.temporary {
		return math.MaxUint64
	}
	return c.db.store.LastID()
}

// isHeld is called under pinsMu. Ids grow with versions, so it is enough to ask the last pin before g.seq.
func (s *space) isHeld(g garbage) bool {
	later, _ := slices.BinarySearchFunc(s.pins, g.seq, func(p *pin, seq uint64) int { return cmp.Compare(p.seq, seq) })
	// If no pin is later, the commit is not visible yet, and versions that have g are still to be published.
	return later == len(s.pins) || later > 0 && s.pins[later-1].lastID >= g.id
}

// collect frees the garbage that no pinned version can reach, in the order of its commits.
func (s *space) collect() {
	s.pinsMu.Lock()
	s.dropIdlePins()
	var unused []garbage
	s.garbage = slices.DeleteFunc(s.garbage, func(g garbage) bool {
		held := s.isHeld(g)
		if !held {
			unused = append(unused, g)
		}
		return !held
	})
	s.hasGarbage.Store(len(s.garbage) > 0)
	s.pinsMu.Unlock()
	for _, g := range unused {
		g.free()
	}
}

// holdsGarbageUpTo reports whether some of what the commits up to a version have removed is not yet freed.
func (s *space) holdsGarbageUpTo(seq uint64) bool {
	s.pinsMu.Lock()
	defer s.pinsMu.Unlock()
	return len(s.garbage) > 0 && s.garbage[0].seq <= seq
}
