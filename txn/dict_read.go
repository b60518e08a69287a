package txn

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/segment"
)

var lastDictionaryUse atomic.Int64

// Pages makes a partView a segment.PagedGroup.
func (v *partView) Pages(index int, demand segment.Demand) (*dict.Dict, error) {
	g, maxCode := v.part.generationOf(v.slot(index)), v.Meta(index).MaxCode
	if g.Resident() {
		return nil, nil
	}
	whole, err := v.dictSnapshots.load(g, maxCode, demand)
	if whole || err != nil {
		return nil, v.columnError(index, err)
	}
	return g.Dict, nil
}

func (v *partView) Dictionary(index int) (column.Dictionary, error) {
	snapshot, err := v.dictSnapshots.of(v.part.generationOf(v.slot(index)), v.Meta(index).MaxCode)
	return snapshot, v.columnError(index, err)
}

// dictSnapshots gives all reads of a statement the same snapshot of a generation. The zero value is ready.
type dictSnapshots struct {
	mu    sync.Mutex
	taken []dictSnapshot // few enough to search
	paged []pagedRows
}

type dictSnapshot struct {
	of *generation
	column.Dictionary
	// stored is the length up to which its codes keep their meaning after a load is abandoned.
	stored int
}

// pagedRows counts the rows for which a statement has asked a generation that was not in memory.
type pagedRows struct {
	of   *generation
	rows int64
}

// load reads a generation whole if that pays and fits, and reports whether the statement should use it so.
//
// It pays once the rows asked for may have cost as much by page (the ski-rental rule). It fits if it can stay within the
// dictionaries' share of memory, and all that the statement holds are within twice that.
func (p *dictSnapshots) load(g *generation, code uint32, demand segment.Demand) (bool, error) {
	p.mu.Lock()
	found, rows, held := p.find(g, code), p.ask(g, demand.Rows), p.bytes()
	p.mu.Unlock()
	if found != nil || rows*dict.PageEntries < int64(g.Stored()) {
		return found != nil, nil
	}
	l := &g.of.db.limits
	room := min(l.allDictionaryBytes, 2*l.allDictionaryBytes-held)
	if demand.Lookups {
		room = min(room, l.indexedDictionaryBytes())
	}
	return g.LoadWithin(room)
}

// ask returns the rows asked for so far. The caller holds mu.
func (p *dictSnapshots) ask(g *generation, rows int) int64 {
	i := slices.IndexFunc(p.paged, func(r pagedRows) bool { return r.of == g })
	if i < 0 {
		i, p.paged = len(p.paged), append(p.paged, pagedRows{of: g})
	}
	p.paged[i].rows += int64(rows)
	return p.paged[i].rows
}

// bytes is called under mu.
func (p *dictSnapshots) bytes() (bytes int64) {
	for _, taken := range p.taken {
		bytes += int64(taken.Entries().Footprint())
	}
	return bytes
}

// find returns the newest snapshot of a generation that has a code. The caller holds mu.
func (p *dictSnapshots) find(g *generation, code uint32) column.Dictionary {
	for _, taken := range slices.Backward(p.taken) {
		if taken.of == g && int(code) < taken.Entries().Len && (int(code) < taken.stored || taken.ID() == g.ID()) {
			return taken.Dictionary
		}
	}
	return nil
}

// of returns a snapshot that has a code.
func (p *dictSnapshots) of(g *generation, code uint32) (column.Dictionary, error) {
	p.mu.Lock()
	found := p.find(g, code)
	p.mu.Unlock()
	if found != nil {
		return found, nil
	}
	g.used.Store(lastDictionaryUse.Add(1))
	stored := g.Stored()
	snapshot, err := g.Latest()
	if err != nil {
		return nil, err
	}
	if int(code) >= snapshot.Entries().Len {
		return nil, dict.ErrDamaged
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if other := p.find(g, code); other != nil {
		return other, nil
	}
	p.taken = append(p.taken, dictSnapshot{g, snapshot, stored})
	return snapshot, nil
}

func (p *dictSnapshots) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken, p.paged = nil, nil
}
