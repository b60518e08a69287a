package txn

import (
	"fmt"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A load makes large parts, and owns them until a commit adopts it. It is safe for concurrent use.
type load struct {
	db        *DB
	temporary bool
	threads   int // the most that encode one part
	loader    *store.Loader
	overflow  *overflow // if temporary
	finished  bool
	settles   bool // encodes for size

	mu          sync.Mutex
	parts       []*part
	revisions   []*part
	searched    []*groupKey                 // the keys that it gave no index
	generations map[*dictionary]*generation // those that count it among their loads
}

func (db *DB) newLoad(temporary bool) *load {
	l := &load{db: db, temporary: temporary, loader: db.store.NewLoader()}
	if temporary {
		l.overflow = &overflow{loader: l.loader}
	}
	return l
}

var builders = sync.Pool{New: func() any { return new(segment.Builder) }}

// add makes a part of some rows for a table. If they are fresh, their keys may repeat.
func (l *load) add(t *table, rows column.Chunk, fresh bool) (p *part, err error) {
	if l.temporary && l.db.holdsTemporary(rows) {
		p = newPooledTail(l.db.store.NewID(), t.schema.layout, rows, l.db.temporaryMemory)
		err = l.db.memory.Err()
	} else if p, err = l.encode(t, rows, fresh); err != nil {
		return nil, err
	} else if l.temporary {
		p.overflow = l.overflow
		l.overflow.groups.Add(1)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.parts = append(l.parts, p)
	p.holdGenerations()
	return p, err
}

// encode makes a row group: a segment for each column and struct field, and then one for each key.
func (l *load) encode(t *table, rows column.Chunk, fresh bool) (_ *part, err error) {
	s := t.schema
	p := &part{rows: rows.Rows(), bytes: rawBytes(rows), layout: s.layout}
	p.allotSlots(s)
	segments := make([][]byte, len(p.metas), len(p.metas)+len(s.keys))
	arena := resource.NewArena(l.db.memory)
	defer arena.Free()
	if err := l.encodeColumns(t, p, slices.Collect(s.withMembers), rows.Column, segments, arena); err != nil {
		return nil, err
	}
	if err := l.relate(s, p, segments); err != nil {
		return nil, err
	}
	for key, def := range s.def.Keys {
		values := keyindex.KeysOf(joinColumns(s, def.Columns, rows, def.Columns, arena))
		described, index, err := l.describeKey(t, key, values, p.metas[def.Columns[0]].Ascending, fresh)
		if err != nil {
			return nil, err
		}
		p.keys, segments = append(p.keys, described), append(segments, index)
	}
	p.id, err = l.loader.Add(segments)
	return p, err
}

// encodeColumns sets the part's metas for some columns and members, and their segments in memory from the arena.
func (l *load) encodeColumns(t *table, p *part, indexes []int, valuesOf func(column int) []*column.Vector, segments [][]byte, arena *resource.Arena) error {
	s, most := t.schema, l.db.limits.mostToGrow(t.schema)
	var arenaMu sync.Mutex
	return resource.Spread(l.threads, len(indexes), func(task int) error {
		i, member := s.split(indexes[task])
		def, slot := &s.def.Columns[i], p.slot(s, indexes[task])
		options := segment.Options{Encoding: def.Encoding, Quick: !l.settles}
		g, err := l.generationFor(s.columns[i].dictionary)
		if err != nil {
			return fmt.Errorf("column %s of %s: %w", s.nameOf(indexes[task]), textform.QuoteName(t.name()), err)
		}
		if g != nil {
			options.Dict, options.Shared, options.MemoryPressure = g.Dict, !g.of.private(), g.Footprint() > most
		}
		defer resource.Share()
		builder := builders.Get().(*segment.Builder)
		defer builders.Put(builder)
		data, meta, err := builder.BuildMember(def.Type, member, valuesOf(i), options)
		if err != nil {
			return fmt.Errorf("column %s of %s: %w", s.nameOf(indexes[task]), textform.QuoteName(t.name()), err)
		}
		if meta.UsesDictionary {
			p.generations[slot] = g
		}
		arenaMu.Lock()
		defer arenaMu.Unlock()
		p.metas[slot], segments[slot] = meta, append(resource.Take[byte](arena, len(data))[:0], data...)
		return nil
	})
}

// generationFor returns the generation of a dictionary, which may be nil, to encode with. There is none if it was filled under a
// higher memory limit, and is too large to load now.
func (l *load) generationFor(d *dictionary) (*generation, error) {
	if d == nil {
		return nil, nil
	}
	l.mu.Lock()
	if l.generations == nil {
		l.generations = map[*dictionary]*generation{}
	}
	g := l.generations[d]
	if g == nil {
		g = d.beginLoad()
		l.generations[d] = g
	}
	l.mu.Unlock()
	if fits, err := g.LoadWithin(l.db.limits.indexedDictionaryBytes()); !fits {
		return nil, err
	}
	return g, nil
}

func (l *load) releaseGenerations(abandoned bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, g := range l.generations {
		g.endLoad(abandoned)
	}
	l.generations = nil
}

// joinColumns returns columns of a schema as one batch. In rows they are found at from.
func joinColumns(s *schema, columns []int, rows column.Chunk, from []int, arena *resource.Arena) *column.Batch {
	joined := &column.Batch{Len: rows.Rows(), Columns: make([]*column.Vector, len(columns))}
	for i, index := range columns {
		joined.Columns[i] = column.NewVectorIn(arena)
		joined.Columns[i].Concat(s.fields[index].Type, rows.Column(from[i]))
	}
	return joined
}

// A row group whose keys ascend needs no index, unless a search meets long runs or many such groups.
const (
	longestSearchedRun = 64
	mostSearchedGroups = 4
)

// describeKey returns how a new row group's rows are found by a key, and its index if it needs one.
func (l *load) describeKey(t *table, key int, values *keyindex.Keys, ascending, fresh bool) (*groupKey, []byte, error) {
	described := &groupKey{id: t.schema.keys[key], Range: values.Range}
	run := values.LongestRun()
	searched := ascending && len(values.Rows) == values.Batch.Len && run <= longestSearchedRun && l.claimSearch(t, described)
	if searched && (run == 1 || !fresh) {
		return described, nil, nil
	}
	index := keyindex.New(values)
	if fresh {
		if row, found := index.Duplicate(values); found {
			return nil, nil, duplicateError(t.schema.def, key, values.Batch.Columns, row)
		}
	}
	if searched {
		return described, nil, nil
	}
	described.size = len(index.Data)
	return described, index.Data, nil
}

func (l *load) claimSearch(t *table, described *groupKey) bool {
	overlaps := 0
	for _, p := range t.groups.list {
		if other := p.key(described.id); other != nil && !other.indexed() && other.Overlaps(described.Range) {
			overlaps++
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, other := range l.searched {
		if other.id == described.id && other.Overlaps(described.Range) {
			overlaps++
		}
	}
	if overlaps >= mostSearchedGroups {
		return false
	}
	l.searched = append(l.searched, described)
	return true
}

// rewrite makes one part, in the place of the first, of the live rows of neighbours. It
// returns none, and reads nothing, if there are no such rows. If the table's order has moved the
// rows, places says where each has gone.
func (l *load) rewrite(r tableReader, parts []*part) (_ []*part, places []uint16, _ error) {
	arena := resource.NewArena(l.db.memory)
	defer arena.Free()
	rows, err := r.readLive(parts, r.table.schema.allColumns(), arena)
	if err != nil {
		for _, p := range parts {
			p.unreadable.Store(p.sealed())
		}
		return nil, nil, err
	}
	if len(rows) == 0 {
		return nil, nil, nil
	}
	rows, places = sortRows(r.table.schema, rows, arena)
	p, err := l.add(r.table, rows, false)
	if err != nil {
		return nil, nil, err
	}
	p.order = parts[0].order
	return []*part{p}, places, nil
}

// finish makes the parts readable.
func (l *load) finish() (err error) {
	err = l.loader.Finish()
	l.finished = err == nil
	return err
}

// abandon frees the parts. It may be called again.
func (l *load) abandon() {
	l.releaseGenerations(true)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.parts {
		l.db.forget(p)
	}
	for _, p := range l.revisions {
		l.db.forgetHeldKeys(p)
		for slot, id := range p.segments {
			if id.Group() == p.revised {
				p.releaseGeneration(slot)
				l.db.cache.Forget(id)
			}
		}
	}
	l.parts, l.revisions = nil, nil
	l.db.merger.purgeLater(l.loader.Abandon()...)
}

func (db *DB) forgetHeldKeys(p *part) {
	for id := range p.heldKeys.all {
		db.forgetKey(p, id)
	}
}

// forget frees the memory of a sealed or pooled part that will not be read again.
func (db *DB) forget(p *part) {
	db.forgetHeldKeys(p)
	if p.arena != nil {
		p.arena.Free()
		return
	}
	for slot := range len(p.metas) + len(p.keys) {
		p.releaseGeneration(slot)
		db.cache.Forget(p.segmentID(slot))
	}
}
