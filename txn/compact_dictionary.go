package txn

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// This file sheds the dead entries of dictionaries, as a copying garbage collector would. The merger reviews a generation
// that has lost segments. If enough of it is dead, it starts a new one, and drains the old: ordinary merges encode its row
// groups again. It is erased when the last snapshot of those has gone.

const (
	// A dictionary is renewed once 1/deadShare of its bytes is dead. It so stays within 1.5 times its live size, and a
	// byte that dies has two copied at most.
	deadShare = 3
	// drainCost is the most bytes of row groups that are rewritten to free one byte of entries.
	drainCost = 16
	// drainGroups bounds the row groups that are drained before the merger looks at the tails again, for which writers may wait.
	drainGroups = 4
	// The records are compacted once the erased ones take 1/erasedShare of the disk, and leastErasedBytes. Pebble would leave
	// them until more writes come their way.
	erasedShare      = 8
	leastErasedBytes = 256 << 10
)

// reviewLater asks for a look at a generation that may have gained dead entries. Before the merger starts, it wakes no one.
func (m *merger) reviewLater(g *generation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.toReview == nil {
		m.toReview = map[*generation]bool{}
	}
	m.toReview[g] = true
	m.nudge()
}

func (m *merger) eraseLater(generation uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.toErase = append(m.toErase, generation)
	m.nudge()
}

// reviewDictionaries renews the dictionaries that need it, and returns the tables that have row groups to drain.
// VACUUM reviews all, and spares no dead entry.
func (m *merger) reviewDictionaries(ctx context.Context, goal mergeGoal) (tables []uint64, err error) {
	defer resource.Recover(&err)
	m.mu.Lock()
	asked := m.toReview
	m.toReview = nil
	m.mu.Unlock()
	// The lengths are taken before the version, or the entries of later commits would look dead in it.
	wanted := map[*generation]int{}
	for g := range asked {
		if g.worthReview() {
			wanted[g] = g.Stored()
		}
	}
	if len(wanted) == 0 && goal != mergeAtVacuum {
		return nil, nil
	}
	base := m.db.main.acquire()
	defer m.db.main.release(base)
	for _, use := range base.dictionaries() {
		for _, g := range use.dictionary.allGenerations() {
			if goal == mergeAtVacuum {
				err = cmp.Or(err, newReview(g, g.Stored(), use).vacuum(ctx))
			} else if length, ok := wanted[g]; ok {
				err = cmp.Or(err, newReview(g, length, use).shed(ctx))
			}
			for i := 0; g.draining.Load() && i < len(use.users); i++ {
				tables = append(tables, use.users[i].table.id)
			}
		}
	}
	return tables, err
}

// worthReview spares the merger a walk over all tables. An error is left for the review to meet.
func (g *generation) worthReview() bool {
	if g.erased.Load() || g.draining.Load() {
		return false
	}
	least := g.of.db.limits.leastDeadBytes
	if g != g.of.current() || int64(g.Stored())*dict.EntryOverhead >= least {
		return true
	}
	bytes, err := g.Bytes()
	return err != nil || bytes >= least
}

// A review is a generation, and its segments in one version.
type review struct {
	*generation
	length   int // of the entries that it judges
	segments []codedSegment
	rows     int64
	// distinct is at least the number of live entries.
	distinct int
	// groupBytes is the stored size of the segments' row groups.
	groupBytes int64
}

type codedSegment struct {
	columnOf
	part *part
}

func (s codedSegment) meta() *segment.Meta {
	return &s.part.metas[s.part.slot(s.table.schema, s.index)]
}

// codedSegments yields the segments that have codes of the dictionary, with their generations.
func (u *dictionaryUse) codedSegments(yield func(codedSegment, *generation) bool) {
	for _, user := range u.users {
		for _, p := range user.table.groups.list {
			if g := p.generationOf(p.slot(user.table.schema, user.index)); g != nil && !yield(codedSegment{user, p}, g) {
				return
			}
		}
	}
}

// generationsToRead returns those that the users' row groups have codes of, oldest first. If there is none it returns the
// current one, which the version does not keep from being erased.
func (u *dictionaryUse) generationsToRead() []*generation {
	used := map[*generation]bool{}
	for _, g := range u.codedSegments {
		used[g] = true
	}
	if len(used) == 0 {
		used[u.dictionary.current()] = true
	}
	return slices.SortedFunc(maps.Keys(used), func(a, b *generation) int { return cmp.Compare(a.id, b.id) })
}

func newReview(g *generation, stored int, use *dictionaryUse) *review {
	r := &review{generation: g, length: stored}
	for s, used := range use.codedSegments {
		if used != g {
			continue
		}
		r.segments, r.rows = append(r.segments, s), r.rows+int64(s.part.rows)
		r.distinct += s.meta().Distinct
		// A later commit can show a segment before its own has marked its entries as stored.
		r.length = max(r.length, int(s.meta().MaxCode)+1)
		for i := range s.part.metas {
			r.groupBytes += int64(s.part.metas[i].Size)
		}
	}
	return r
}

// vacuum drains the generation unless it is the current one and all its entries are live.
func (r *review) vacuum(ctx context.Context) error {
	if r.generation == r.of.current() {
		live, err := r.liveEntries(ctx)
		if err != nil || live.Count() == r.length {
			return err
		}
		r.of.renew()
	}
	r.draining.Store(true)
	return nil
}

// shed renews a dictionary with many dead entries, and drains the old generation if that pays. One that is filling up is renewed
// even if it does not, so that new rows get codes: the old generation then waits for its row groups to go.
func (r *review) shed(ctx context.Context) error {
	current := r.generation == r.of.current()
	if current && !r.countIsDue() {
		return nil
	}
	bytes, err := r.Bytes()
	if err != nil {
		return err
	}
	pays := drainCost*bytes >= r.groupBytes
	if current {
		if filling := 2*bytes >= r.of.db.limits.dictionaryBytes; !pays && !filling {
			return nil
		}
		dead, err := r.deadBytes(ctx)
		if err != nil || deadShare*dead < bytes || dead < r.of.db.limits.leastDeadBytes {
			return err
		}
		r.of.renew()
	}
	r.draining.Store(pays)
	return nil
}

// countIsDue spreads the cost of counting the dead entries, which reads every code, over the rows that have gone.
// It needs no history if the statistics show that enough entries are dead.
func (r *review) countIsDue() bool {
	r.of.mu.Lock()
	defer r.of.mu.Unlock()
	if 4*r.releasedRows < r.rows && deadShare*(r.length-r.distinct) < r.length {
		return false
	}
	r.releasedRows = 0
	return true
}

func (r *review) deadBytes(ctx context.Context) (int64, error) {
	live, err := r.liveEntries(ctx)
	if err != nil {
		return 0, err
	}
	return r.BytesOutside(live, r.length)
}

// liveEntries marks the codes of the live rows.
func (r *review) liveEntries(ctx context.Context) (bitmap.Mask, error) {
	live := bitmap.New(r.length)
	for _, s := range r.segments {
		v := tableReader{db: r.of.db, table: s.table}.view(s.part)
		if v.deleted.Count() == s.part.rows {
			continue
		}
		codes, err := v.readSegment(s.index, false)
		if err == nil {
			rows := bitmap.Mask(nil).Filled(s.part.rows)
			v.ClearDeleted(rows)
			err = v.columnError(s.index, codes.MarkCodes(live, r.length, rows, s.part.rows))
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		resource.Share()
	}
	return live, nil
}

// drain rewrites the row groups of some tables that use draining generations. In the background it does a few, and asks for another pass.
func (m *merger) drain(ctx context.Context, tables []uint64, goal mergeGoal) (err error) {
	defer resource.Recover(&err)
	db, most := m.db, drainGroups
	if goal >= mergeAtCheckpoint {
		most = roundGroups
	}
	// Bulk updates that overtake the merges could keep this going for ever.
	for rounds := db.roundsFor(&db.main, tables); len(tables) > 0 && rounds > 0 && err == nil; rounds-- {
		tables, err = db.mergeRound(ctx, &db.main, goal, func() ([]*merge, []uint64) { return db.planDrain(ctx, tables, goal, most) })
		if goal < mergeAtCheckpoint {
			m.consider(tables)
			break
		}
	}
	return err
}

// planDrain is planMerges for at most so many row groups to drain.
func (db *DB) planDrain(ctx context.Context, tables []uint64, goal mergeGoal, most int) (merges []*merge, rest []uint64) {
	db.main.mu.Lock()
	head := db.main.head
	db.main.mu.Unlock()
	for i, id := range tables {
		t := head.tables.get(id)
		if t == nil || !slices.ContainsFunc(t.schema.columns, func(c tableColumn) bool { return c.dictionary.hasOldGenerations() }) {
			continue
		}
		for _, p := range t.groups.list {
			if !p.usesDraining(t.schema) || goal < mergeAtCheckpoint && p.unreadable.Load() {
				continue
			}
			if len(merges) == most {
				return merges, tables[i:]
			}
			merges = append(merges, &merge{table: t, old: []*part{p}})
			resource.MeterOf(ctx).Expect(int64(p.rows))
		}
	}
	return merges, nil
}

func (d *dictionary) hasOldGenerations() bool {
	if d == nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.generations) > 1
}

func (p *part) usesDraining(s *schema) bool {
	for _, g := range p.generationsIn(s) {
		if g.draining.Load() {
			return true
		}
	}
	return false
}

// eraseGenerations deletes the records of the generations that are no longer used, and in time returns their space.
func (m *merger) eraseGenerations(ctx context.Context) error {
	m.mu.Lock()
	ids := m.toErase
	m.toErase = nil
	m.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	var b store.Batch
	for _, id := range ids {
		// Chunks that cannot be read are erased all the same.
		_ = m.db.store.Each(chunksOf(id), func(_, chunk []byte) error {
			m.erasedBytes += int64(len(chunk))
			return nil
		})
		eraseGeneration(&b, id)
	}
	err := m.db.store.Commit(&b)
	if err != nil || m.erasedBytes < leastErasedBytes || erasedShare*m.erasedBytes < m.db.store.DiskBytes() {
		return err
	}
	m.erasedBytes = 0
	return m.db.store.Compact(ctx)
}
