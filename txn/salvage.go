package txn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A SalvageReport says what Salvage has copied, and what it has not.
type SalvageReport struct {
	// Rows has the number of rows of each table in the copy.
	Rows map[string]int64
	// Lost has a sentence for each thing that is damaged or left out. If there is none, the copy is complete.
	Lost []string
}

// Salvage copies what is intact of a database to a directory that is missing or empty. The records go
// first, less those that a gap leaves in doubt. Then come the segments of the row groups that they
// describe, as they are, and last each row group is checked, and dropped if it fails.
func Salvage(ctx context.Context, from, to string, options Options) (_ SalvageReport, err error) {
	defer resource.Recover(&err)
	source, err := store.OpenSalvage(from, options.fs)
	if err != nil {
		return SalvageReport{}, err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	options.MustExist, options.ReadOnly = false, false
	s := &salvager{ctx: ctx, source: source, SalvageReport: SalvageReport{Rows: map[string]int64{}}}
	err = store.Build(to, options.fs, func(path string) error {
		if err := s.copyRecords(path, options); err != nil {
			return err
		}
		options.noMerges = true
		if err := withDB(path, options, s.copyRowGroups); err != nil {
			return err
		}
		options.noMerges = false // so that the Bloom filters are made again
		return withDB(path, options, func(db *DB) error { return cmp.Or(s.dropBrokenKeys(db), s.countRows(db)) })
	})
	if err != nil {
		return SalvageReport{}, err
	}
	s.Lost = append(source.Lost, s.Lost...)
	return s.SalvageReport, nil
}

func withDB(path string, options Options, work func(*DB) error) (err error) {
	db, err := Open(path, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return work(db)
}

type salvager struct {
	SalvageReport
	ctx    context.Context
	source *store.Salvage
}

func (s *salvager) lose(format string, args ...any) {
	s.Lost = append(s.Lost, fmt.Sprintf(format, args...))
}

func (s *salvager) copyRecords(path string, options Options) (err error) {
	to, err := store.Open(path, options.forStore())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	if err := cmp.Or(to.Recover(), s.source.CopyRecords(s.ctx, to)); err != nil {
		return err
	}
	return s.mendRecords(to)
}

// A storedGroup is a row group, and the first thing that was found wrong with it.
type storedGroup struct {
	*partView
	fault error
	// staleKeys are those whose index could not be read.
	staleKeys []*groupKey
}

// copyRowGroups copies all segments, in the order of their ids, before it checks any: only then can they be read.
func (s *salvager) copyRowGroups(db *DB) error {
	tx, err := db.Begin(TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	var groups []*storedGroup
	var changes store.Batch
	for _, t := range tx.main.tables.all() {
		for _, p := range t.groups.list {
			groups = append(groups, &storedGroup{partView: tx.reader(t).view(p)})
			resource.MeterOf(s.ctx).Expect(int64(p.rows))
		}
		s.mendIdentities(t, &changes)
	}
	slices.SortFunc(groups, func(a, b *storedGroup) int { return cmp.Compare(a.part.id, b.part.id) })
	for _, step := range []func(*storedGroup, *store.Restorer) error{s.copySegments, s.checkGroup} {
		restorer := db.store.NewRestorer()
		for _, g := range groups {
			if err := cmp.Or(step(g, restorer), s.ctx.Err()); err != nil {
				return errors.Join(err, restorer.Finish())
			}
		}
		if err := restorer.Finish(); err != nil {
			return err
		}
	}
	for _, g := range groups {
		if g.fault != nil {
			s.lose("%d rows of %v", g.table.liveRows(g.part), g.fault)
			changes.DeleteSpan(store.Prefix(partPrefix(g.table.id, g.part.id)))
			changes.Discard(store.WholeGroup(g.part.id))
		}
	}
	return db.store.Commit(&changes)
}

// copySegments notes damage in the row group, and returns only errors in writing the copy.
func (s *salvager) copySegments(g *storedGroup, to *store.Restorer) error {
	copySegment := func(id store.SegmentID, size int) (damage, err error) {
		if size == 0 {
			return nil, nil
		}
		data := resource.Alloc[byte](nil, size)
		defer resource.Free(nil, data)
		if damage := s.source.ReadSegment(data, id); damage != nil {
			return damage, nil
		}
		return nil, to.Add(id, data)
	}
	indexOfSlot := map[int]int{}
	for index := range g.table.schema.withMembers {
		indexOfSlot[g.slot(index)] = index
	}
	for slot, meta := range g.part.metas { // that of a dropped column is empty
		damage, err := copySegment(store.Segment(g.part.id, slot), meta.Size)
		if g.fault = g.columnError(indexOfSlot[slot], damage); g.fault != nil || err != nil {
			return err
		}
	}
	for _, key := range g.part.keys {
		if damage, err := copySegment(g.part.indexSegment(key), key.size); err != nil {
			return err
		} else if damage != nil {
			g.staleKeys = append(g.staleKeys, key)
		}
	}
	return nil
}

// checkGroup reads the copy of a row group, and builds the indexes that it lacks from its rows.
func (s *salvager) checkGroup(g *storedGroup, to *store.Restorer) error {
	defer resource.MeterOf(s.ctx).Advance(int64(g.part.rows))
	defer g.dictSnapshots.forget()
	schema := g.table.schema
	for index := range schema.withMembers {
		if g.fault == nil {
			g.fault = g.checkSegment(index)
		}
	}
	for _, stale := range g.staleKeys {
		if key := slices.Index(schema.keys, stale.id); key >= 0 && g.fault == nil {
			values, err := g.readKeys(schema.def.Keys[key].Columns, false, nil)
			if err == nil {
				err = to.Add(g.part.indexSegment(stale), keyindex.New(values).Data)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// mendIdentities makes a counter that fell into a gap go on after the greatest number in its column.
func (s *salvager) mendIdentities(t *table, changes *store.Batch) {
	for i, c := range t.schema.columns {
		key := identityKey(t.id, t.schema.layout.ids[i])
		if c.identity == nil || !s.inGap(store.Prefix(key)) {
			continue
		}
		if greatest := t.columnStats(i).Max; !greatest.IsNull() {
			last, _ := greatest.Wide().Int64()
			c.identity.pass(last)
		}
		changes.Set(key, appendNumbers(nil, c.identity.last.Load()))
		s.lose("the counter of %s.%s, which may give the numbers of lost rows again", textform.QuoteName(t.name()), t.schema.nameOf(i))
	}
}

func (s *salvager) countRows(db *DB) error {
	for _, t := range db.main.visible.Load().tables.all() {
		s.Rows[t.name()] = t.live
	}
	return nil
}
