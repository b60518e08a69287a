package txn

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/store"
)

// A groupKey says how the rows of a row group are found by one key, under which they are unique.
type groupKey struct {
	id uint64
	keyRange
	// size is that of the index, whose slot follows the columns'. If it is zero the key's first
	// column ascends, and is searched.
	size   int
	filter atomic.Pointer[keyFilter]
}

// key returns nil if the part is a tail, or is older than the key.
func (p *part) key(id uint64) *groupKey {
	for _, key := range p.keys {
		if key.id == id {
			return key
		}
	}
	return nil
}

// A route is what a lookup needs of each part in a groupSet, packed for a quick pass over all.
type route struct {
	keyRange
	part *part
	key  *groupKey
}

func (t *table) routes(key int) []route {
	id := t.schema.keys[key]
	return *t.groups.routes.get(id, func() []route {
		routes := make([]route, len(t.groups.list))
		for i, p := range t.groups.list {
			routes[i] = route{anyKey, p, p.key(id)}
			if key := routes[i].key; key != nil {
				routes[i].keyRange = key.keyRange
			}
		}
		return routes
	})
}

// A finder looks for probes in one part after another.
type finder struct {
	tableReader
	key    int
	probes *probes
	visit  func(row int, id int64) error

	// Candidates wait here until there are enough to compare with their probes.
	rows []uint16
	ids  []int64
}

// find visits each live row that has the key of a probe, outside the parts that skip names.
func (r tableReader) find(key int, values *probes, skip func(*part) bool, visit func(row int, id int64) error) error {
	f := finder{tableReader: r, key: key, probes: values, visit: visit}
	routes := r.table.routes(key)
	for routes := range slices.Chunk(routes, 64) {
		for open := openRoutes(routes, values); open != 0; open &= open - 1 {
			if route := &routes[bits.TrailingZeros64(open)]; skip == nil || !skip(route.part) {
				if err := f.inGroup(route); err != nil {
					return err
				}
			}
		}
	}
	for _, p := range r.table.tails {
		if skip != nil && skip(p) {
			continue
		}
		for _, b := range p.batches {
			if err := f.inIndex(f.batchIndex(p, b), p, b.start); err != nil {
				return err
			}
		}
	}
	return f.compare()
}

// openRoutes has a bit for each of up to 64 routes that may lead to a probe. For a single probe it
// asks the filters too, in a loop short enough that their cache misses overlap.
func openRoutes(routes []route, values *probes) (open uint64) {
	var words [64]*uint64
	filtered := false
	for i := range routes {
		route := &routes[i]
		if !route.overlaps(values.keyRange) {
			continue
		}
		open |= 1 << i
		if len(values.rows) == 1 && route.key != nil {
			if filter := route.key.filter.Load(); filter != nil {
				words[i], filtered = filter.word(values.hashed()[0]), true
			}
		}
	}
	if !filtered {
		return open
	}
	want := filterBits(values.hashed()[0])
	for i, word := range words[:len(routes)] {
		if word != nil {
			lacking := want &^ *word
			open &^= (lacking | -lacking) >> 63 << i
		}
	}
	return open
}

func (f *finder) columns() []int { return f.table.schema.def.Keys[f.key].Columns }

func (f *finder) inGroup(route *route) error {
	if route.key != nil && route.key.size == 0 {
		return f.search(f.view(route.part), route.keyRange)
	}
	if route.key != nil {
		if filter := route.key.filter.Load(); filter != nil && !slices.ContainsFunc(f.probes.hashed(), filter.mayHave) {
			return nil
		}
	}
	index, err := f.view(route.part).keyIndex(f.key, route.key)
	if err != nil {
		return err
	}
	return f.inIndex(index, route.part, 0)
}

func (f *finder) batchIndex(p *part, b *tailBatch) *keyIndex {
	s := f.table.schema
	return b.indexes.get(s.keys[f.key], func() keyIndex {
		values := &column.Batch{Len: b.Len}
		for _, index := range f.columns() {
			if slot := p.layout.find(s.layout, index); slot >= 0 {
				values.Columns = append(values.Columns, b.Columns[slot])
				continue
			}
			fill := new(column.Vector)
			fill.ResetConstant(s.columns[index].fill, b.Len)
			values.Columns = append(values.Columns, fill)
		}
		return *newKeyIndex(newProbes(values))
	})
}

// inIndex looks in the rows of a part that begin at start.
func (f *finder) inIndex(index *keyIndex, p *part, start int) error {
	if !index.overlaps(f.probes.keyRange) {
		return nil
	}
	deleted := f.table.deleted.get(p.id).rows
	for i, hash := range f.probes.hashed() {
		if !index.filter.mayHave(hash) {
			continue
		}
		for position := range index.candidates(hash) {
			if deleted.Has(start + position) {
				continue
			}
			if err := f.consider(i, rowID(p.id, start+position)); err != nil {
				return err
			}
		}
	}
	return nil
}

// searchesPerDecode is about how many searches of a column cost as much as decoding it.
const searchesPerDecode = 128

// search looks in a row group whose keys ascend.
func (f *finder) search(v *partView, keys keyRange) (err error) {
	first, inRange := f.columns()[0], 0
	for _, ordinal := range f.probes.ordinals {
		if keys.has(ordinal) {
			inRange++
		}
	}
	// An integer key is its own ordinal, and if it has no gaps it gives the position too.
	exact := len(f.columns()) == 1 && f.table.schema.fields[first].Type.Class() == column.ClassInt
	dense := exact && uint64(keys.hi-keys.lo) == uint64(v.part.rows-1)
	var decoded *probes
	if !dense && inRange*segment.MaxRows > searchesPerDecode*max(v.part.rows, segment.MaxRows/4) {
		if decoded, err = v.readKeys([]int{first}, false, nil); err != nil {
			return err
		}
	}
	for i, ordinal := range f.probes.ordinals {
		var start, end int
		switch {
		case !keys.has(ordinal):
			continue
		case dense:
			start, end = int(ordinal-keys.lo), int(ordinal-keys.lo)+1
		case decoded != nil:
			start, _ = slices.BinarySearch(decoded.ordinals, ordinal)
			for end = start; end < v.part.rows && decoded.ordinals[end] == ordinal; {
				end++
			}
		default:
			start, end, err = v.search(first, f.probes.batch.Columns[0].Value(int(f.probes.rows[i])))
		}
		for position := start; position < end && err == nil; position++ {
			switch id := rowID(v.part.id, position); {
			case v.deleted.Has(position):
			case exact:
				err = f.visit(int(f.probes.rows[i]), id)
			default:
				err = f.consider(i, id)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *partView) search(index int, value column.Value) (start, end int, err error) {
	fetcher := fetchers.Get().(*segment.Fetcher)
	defer fetchers.Put(fetcher)
	return fetcher.Search(v, index, value, 0, v.part.rows)
}

func (f *finder) consider(probe int, id int64) error {
	f.rows, f.ids = append(f.rows, f.probes.rows[probe]), append(f.ids, id)
	if len(f.ids) < column.BatchRows {
		return nil
	}
	return f.compare()
}

// compare visits the candidates that have the key of their probe.
func (f *finder) compare() error {
	if len(f.ids) == 0 {
		return nil
	}
	found, err := f.fetch(f.ids, f.columns())
	for i := 0; i < len(f.ids) && err == nil; i++ {
		if sameKey(f.probes.batch, int(f.rows[i]), found, i) {
			err = f.visit(int(f.rows[i]), f.ids[i])
		}
	}
	f.rows, f.ids = f.rows[:0], f.ids[:0]
	return err
}

// readKeys returns some columns of the part as probes, whose rows are positions.
func (v *partView) readKeys(columns []int, onlyLive bool, arena *resource.Arena) (*probes, error) {
	rows, err := (&partView{tableReader: v.tableReader, part: v.part}).read(nil, columns, arena)
	if err != nil {
		return nil, err
	}
	from := make([]int, len(columns))
	for i := range from {
		from[i] = i
	}
	values := joinColumns(v.table.schema, columns, rows, from, arena)
	if onlyLive && v.deleted != nil {
		values.Live = values.LiveCopy(nil)
		v.deleted.ClearIn(values.Live)
	}
	return newProbes(values), nil
}

// keyIndex returns the stored index of a key or, if described is nil, one that it builds.
func (v *partView) keyIndex(key int, described *groupKey) (*keyIndex, error) {
	s, p := v.table.schema, v.part
	if described == nil {
		if index := p.indexes.load(s.keys[key]); index != nil {
			return index, nil
		}
		values, err := v.readKeys(s.def.Keys[key].Columns, false, nil)
		if err != nil {
			return nil, err
		}
		return p.indexes.get(s.keys[key], func() keyIndex { return *newKeyIndex(values) }), nil
	}
	id := p.indexSegment(described)
	entry, ok := v.db.cache.Get(id)
	if ok {
		return entry.index, nil
	}
	entry, err := v.db.cache.Load(id, func() (cached, int, error) {
		index, err := v.readIndex(described)
		if err != nil {
			return cached{}, 0, err
		}
		if filter := slices.Clone(index.filter); described.filter.CompareAndSwap(nil, &filter) {
			v.db.memory.Charge(filter.cost())
		}
		return cached{index: index}, described.size, nil
	})
	return entry.index, err
}

func (p *part) indexSegment(key *groupKey) store.SegmentID {
	return store.Segment(p.id, len(p.metas)+slices.Index(p.keys, key))
}

// readIndex goes past the cache.
func (v *partView) readIndex(described *groupKey) (index *keyIndex, err error) {
	data, err := v.db.store.ReadSegment(v.part.indexSegment(described), described.size)
	if err == nil {
		index, err = parseKeyIndex(data, v.part.rows)
	}
	if err != nil {
		return nil, v.locate(err)
	}
	index.keyRange = described.keyRange
	return index, nil
}

// findRowsOf visits the live rows of the table that have the key of a live row of a part, which
// may be in another version. It reads nothing if no range of keys overlaps the part's.
func (r tableReader) findRowsOf(v *partView, key int, skip func(*part) bool, visit func(values *probes, row int, id int64) error) error {
	if described := v.part.key(r.table.schema.keys[key]); described != nil && !r.mayHave(key, described.keyRange, skip) {
		return nil
	}
	columns := r.table.schema.def.Keys[key].Columns
	var values *probes
	if p := v.part; len(p.batches) == 1 && v.deleted == nil && p.layout == r.table.schema.layout {
		projected := new(column.Batch)
		projected.Project(&p.batches[0].Batch, columns)
		values = newProbes(projected)
	} else {
		arena := resource.NewArena(r.db.memory)
		defer arena.Free()
		var err error
		if values, err = v.readKeys(columns, true, arena); err != nil {
			return err
		}
	}
	return r.find(key, values, skip, func(row int, id int64) error { return visit(values, row, id) })
}

func (r tableReader) mayHave(key int, keys keyRange, skip func(*part) bool) bool {
	f := finder{tableReader: r, key: key}
	for _, p := range r.table.tails {
		if !skip(p) && slices.ContainsFunc(p.batches, func(b *tailBatch) bool { return f.batchIndex(p, b).overlaps(keys) }) {
			return true
		}
	}
	return slices.ContainsFunc(r.table.routes(key), func(route route) bool { return route.overlaps(keys) && !skip(route.part) })
}

// checkUnique fails if a live row of some parts of the table has the key of an earlier one.
func (r tableReader) checkUnique(ctx context.Context, key int, parts []*part) error {
	return resource.ForEach(ctx, r.db.threads, len(parts), func(_, task int) error {
		p := parts[task]
		uniqueWithin := p.rows == 1 || p.key(r.table.schema.keys[key]) != nil
		skip := func(other *part) bool { return other.order > p.order || other == p && uniqueWithin }
		return r.findRowsOf(r.view(p), key, skip, func(values *probes, row int, id int64) error {
			if id == rowID(p.id, row) {
				return nil
			}
			return duplicateError(r.table.schema.def, key, values.batch.Columns, row)
		})
	})
}
