package txn

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A keyindex.Sweep repays its set-up for fewestSweptProbes or more, in fewestSweptIndexes or more. That many
// indexes are asked one by one until a run covers them.
const (
	fewestSweptProbes  = 8 << 10
	fewestSweptIndexes = 3
)

// A finder looks for probes in one part after another.
type finder struct {
	tableReader
	key    int
	probes *keyindex.Keys
	skip   func(*part) bool
	visit  func(row int, id int64) error
	sweep  *keyindex.Sweep // nil unless it pays

	// Candidates wait here until there are enough to compare with their probes.
	rows []uint16
	ids  []int64
}

// find visits each live row that has the key of a probe, outside the parts that skip names.
func (r tableReader) find(ctx context.Context, key int, values *keyindex.Keys, skip func(*part) bool, visit func(row int, id int64) error) error {
	f := finder{tableReader: r, key: key, probes: values, skip: skip, visit: visit}
	if err := f.inGroups(ctx); err != nil {
		return err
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

func (f *finder) columns() []int { return f.table.schema.def.Keys[f.key].Columns }

func (f *finder) wants(r *route) bool {
	return r.Overlaps(f.probes.Range) && r.part != nil && (f.skip == nil || !f.skip(r.part))
}

// inGroups looks in the row groups: through a run where one covers them, and else one by one.
func (f *finder) inGroups(ctx context.Context) error {
	all, err := f.routing(ctx, f.key)
	if err != nil || !all.Overlaps(f.probes.Range) {
		return err
	}
	open, indexed := f.openRoutes(make([]*route, 0, 16), all)
	if indexed >= fewestSweptIndexes && len(f.probes.Rows) >= fewestSweptProbes {
		f.sweep = keyindex.NewSweep(f.probes)
	}
	for _, route := range open {
		if err := cmp.Or(f.inGroup(route), ctx.Err()); err != nil {
			return err
		}
	}
	probes := make([]keyindex.Probe, 0, 1)
	for i := range all.covered {
		c := &all.covered[i]
		if !f.wantsAny(c) {
			continue
		}
		if len(probes) == 0 {
			probes = keyindex.AppendProbes(probes, f.probes.Hashes())
		}
		if err := f.inRun(ctx, c, probes); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) wantsAny(c *covered) bool {
	if !c.Overlaps(f.probes.Range) {
		return false
	}
	for i := range c.routes {
		if r := &c.routes[i]; r.part != nil && (f.skip == nil || f.wants(r)) {
			return true
		}
	}
	return false
}

// openRoutes appends the loose routes that may have a probe, and counts those with an index.
func (f *finder) openRoutes(open []*route, all *routing) (_ []*route, indexed int) {
	keys := f.probes.Range
	for i := range all.loose {
		if route := &all.loose[i]; route.Overlaps(keys) && f.wants(route) {
			if open = append(open, route); route.key.indexed() {
				indexed++
			}
		}
	}
	return open, indexed
}

func (f *finder) inGroup(route *route) error {
	if !route.key.indexed() {
		return f.search(f.view(route.part), route.Range)
	}
	index, err := f.keyIndex(route)
	if err != nil {
		return err
	}
	if f.sweep != nil {
		deleted := f.table.deleted.get(route.part.id).rows
		return f.sweep.Match(index, func(row, position int) error {
			if deleted.Has(position) {
				return nil
			}
			return f.consider(uint16(row), rowID(route.part.id, position))
		})
	}
	return f.inIndex(index, route.part, 0)
}

// inRun sorts the matches by row, so that the keys of each row group are fetched once.
func (f *finder) inRun(ctx context.Context, c *covered, probes []keyindex.Probe) error {
	matches, err := f.appendMatches(ctx, make([]keyindex.Match, 0, 4), c, probes)
	if err != nil {
		return err
	}
	keyindex.SortMatches(matches)
	for _, m := range matches {
		route := &c.routes[m.Member()]
		if !f.wants(route) || f.table.deleted.get(route.part.id).rows.Has(m.Position()) {
			continue
		}
		if err := f.consider(f.probes.Rows[m.Probe()], rowID(route.part.id, m.Position())); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) batchIndex(p *part, b *tailBatch) *keyindex.Index {
	s := f.table.schema
	return b.indexes.get(s.keys[f.key], func() keyindex.Index {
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
		keys := keyindex.KeysOf(values)
		index := keyindex.New(keys)
		index.Filter = keyindex.NewBloom(keys.Hashes())
		return *index
	})
}

// inIndex looks in the rows of a part that begin at start.
func (f *finder) inIndex(index *keyindex.Index, p *part, start int) error {
	if !index.Overlaps(f.probes.Range) {
		return nil
	}
	for i, hash := range f.probes.Hashes() {
		if index.Filter != nil && !index.Filter.MayHave(hash) {
			continue
		}
		if err := f.considerAll(index, i, p, start); err != nil {
			return err
		}
	}
	return nil
}

// considerAll considers the live rows that an index offers for one probe.
func (f *finder) considerAll(index *keyindex.Index, probe int, p *part, start int) error {
	for position := range index.Candidates(f.probes.Hashes()[probe]) {
		if f.table.deleted.get(p.id).rows.Has(start + position) {
			continue
		}
		if err := f.consider(f.probes.Rows[probe], rowID(p.id, start+position)); err != nil {
			return err
		}
	}
	return nil
}

// searchesPerDecode is about how many searches of a column cost as much as decoding it.
const searchesPerDecode = 128

// search looks in a row group whose keys ascend.
func (f *finder) search(v *partView, keys keyindex.Range) (err error) {
	first, inRange := f.columns()[0], 0
	for _, ordinal := range f.probes.Ordinals {
		if keys.Has(ordinal) {
			inRange++
		}
	}
	// An integer key is its own ordinal, and if it has no gaps it gives the position too.
	exact := len(f.columns()) == 1 && f.table.schema.fields[first].Type.Class() == column.ClassInt
	dense := exact && uint64(keys.Hi-keys.Lo) == uint64(v.part.rows-1)
	var decoded *keyindex.Keys
	if !dense && inRange*segment.MaxRows > searchesPerDecode*max(v.part.rows, segment.MaxRows/4) {
		if decoded, err = v.readKeys([]int{first}, false, nil); err != nil {
			return err
		}
	}
	for i, ordinal := range f.probes.Ordinals {
		var start, end int
		switch {
		case !keys.Has(ordinal):
			continue
		case dense:
			start, end = int(ordinal-keys.Lo), int(ordinal-keys.Lo)+1
		case decoded != nil:
			start, _ = slices.BinarySearch(decoded.Ordinals, ordinal)
			for end = start; end < v.part.rows && decoded.Ordinals[end] == ordinal; {
				end++
			}
		default:
			start, end, err = v.search(first, f.probes.Batch.Columns[0].Value(int(f.probes.Rows[i])))
		}
		for position := start; position < end && err == nil; position++ {
			switch id := rowID(v.part.id, position); {
			case v.deleted.Has(position):
			case exact:
				err = f.visit(int(f.probes.Rows[i]), id)
			default:
				err = f.consider(f.probes.Rows[i], id)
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
	start, end, err = fetcher.Search(v, index, value, 0, v.part.rows)
	return start, end, v.readError(err)
}

func (f *finder) consider(row uint16, id int64) error {
	f.rows, f.ids = append(f.rows, row), append(f.ids, id)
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
		if keyindex.Equal(f.probes.Batch, int(f.rows[i]), found, i) {
			err = f.visit(int(f.rows[i]), f.ids[i])
		}
	}
	f.rows, f.ids = f.rows[:0], f.ids[:0]
	return err
}

// readColumns returns some columns of all the part's rows, deleted or not, as one batch.
func (v *partView) readColumns(columns []int, arena *resource.Arena) (*column.Batch, error) {
	rows, err := (&partView{tableReader: v.tableReader, part: v.part}).read(nil, columns, arena)
	if err != nil {
		return nil, err
	}
	from := make([]int, len(columns))
	for i := range from {
		from[i] = i
	}
	return joinColumns(v.table.schema, columns, rows, from, arena), nil
}

// readKeys returns some columns of the part as keys, whose rows are positions.
func (v *partView) readKeys(columns []int, onlyLive bool, arena *resource.Arena) (*keyindex.Keys, error) {
	values, err := v.readColumns(columns, arena)
	if err != nil {
		return nil, err
	}
	if onlyLive && v.deleted != nil {
		values.Live = values.LiveCopy(nil)
		v.deleted.ClearIn(values.Live)
	}
	return keyindex.KeysOf(values), nil
}

func (r tableReader) keyIndex(route *route) (*keyindex.Index, error) {
	if route.key.held != nil {
		return route.key.held, nil
	}
	entry, err := r.db.throughCache(route.part.indexSegment(route.key), func() (cached, int, error) {
		index, err := r.view(route.part).readIndex(route.key)
		return cached{index: index}, route.key.size, err
	})
	return entry.index, err
}

func (p *part) indexSegment(key *groupKey) store.SegmentID {
	return p.segmentID(len(p.metas) + slices.Index(p.keys, key))
}

// readIndex goes past the cache.
func (v *partView) readIndex(described *groupKey) (*keyindex.Index, error) {
	return v.readIndexInto(resource.Take[byte](nil, described.size), described)
}

func (v *partView) readIndexInto(data []byte, described *groupKey) (index *keyindex.Index, err error) {
	if err = v.db.store.ReadSegmentInto(data, v.part.indexSegment(described)); err == nil {
		index, err = keyindex.Parse(data, v.part.rows)
	}
	if err != nil {
		return nil, v.locate(err)
	}
	index.Range = described.Range
	return index, nil
}

// findRowsOf visits the live rows of the table that have the key of a live row of a part, which
// may be in another version. It reads nothing if no range of keys overlaps the part's.
func (r tableReader) findRowsOf(ctx context.Context, v *partView, key int, skip func(*part) bool, visit func(values *keyindex.Keys, row int, id int64) error) error {
	if described := v.part.key(r.table.schema.keys[key]); described != nil && !r.mayHave(key, described.Range, skip) {
		return nil
	}
	columns := r.table.schema.def.Keys[key].Columns
	var values *keyindex.Keys
	if p := v.part; len(p.batches) == 1 && v.deleted == nil && p.layout == r.table.schema.layout {
		projected := new(column.Batch)
		projected.Project(&p.batches[0].Batch, columns)
		values = keyindex.KeysOf(projected)
	} else {
		arena := resource.NewArena(r.db.memory)
		defer arena.Free()
		var err error
		if values, err = v.readKeys(columns, true, arena); err != nil {
			return err
		}
	}
	return r.find(ctx, key, values, skip, func(row int, id int64) error { return visit(values, row, id) })
}

func (r tableReader) mayHave(key int, keys keyindex.Range, skip func(*part) bool) bool {
	f := finder{tableReader: r, key: key}
	for _, p := range r.table.tails {
		if !skip(p) && slices.ContainsFunc(p.batches, func(b *tailBatch) bool { return f.batchIndex(p, b).Overlaps(keys) }) {
			return true
		}
	}
	return slices.ContainsFunc(r.table.groups.list, func(p *part) bool {
		described := p.key(r.table.schema.keys[key])
		return (described == nil || described.Overlaps(keys)) && !skip(p)
	})
}
