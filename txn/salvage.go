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
		options.noMerges = false // so that the Bloom filters and the runs are made again
		return withDB(path, options, func(db *DB) error {
			defer s.countRows(db)
			return s.dropBrokenKeys(db)
		})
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
			db.store.PassID(slices.Max(append(p.groups(), p.revised)))
		}
		s.mendIdentities(t, &changes)
	}
	if err := restoring(db, func(to *store.Restorer) error { return s.copySegments(groups, to) }); err != nil {
		return err
	}
	for _, g := range groups {
		if err := restoring(db, func(to *store.Restorer) error { return cmp.Or(s.checkGroup(g, to), s.ctx.Err()) }); err != nil {
			return err
		}
	}
	for _, g := range groups {
		if g.fault != nil {
			s.lose("%d rows of %v", g.table.liveRows(g.part), g.fault)
			changes.DeleteSpan(store.Prefix(partPrefix(g.table.id, g.part.id)))
			for _, group := range g.part.groups() {
				changes.Discard(store.WholeGroup(group))
			}
		}
	}
	return db.store.Commit(&changes)
}

func restoring(db *DB, work func(*store.Restorer) error) error {
	restorer := db.store.NewRestorer()
	return errors.Join(work(restorer), restorer.Finish())
}

// A storedSegment is one of a row group, and what to note if it is damaged.
type storedSegment struct {
	id      store.SegmentID
	size    int
	damaged func(error)
}

func (g *storedGroup) segments() (all []storedSegment) {
	for index := range g.table.schema.withMembers {
		if slot := g.slot(index); slot >= 0 {
			damaged := func(damage error) { g.fault = cmp.Or(g.fault, g.columnError(index, damage)) }
			all = append(all, storedSegment{g.part.segmentID(slot), g.part.metas[slot].Size, damaged})
			for _, r := range g.part.metas[slot].References {
				if id := g.part.referenceID(r.Slot); !g.part.hasColumnIn(g.table.schema, id) {
					all = append(all, storedSegment{id, r.Size, damaged})
				}
			}
		}
	}
	for _, key := range g.part.keys {
		all = append(all, storedSegment{g.part.indexSegment(key), key.size, func(error) { g.staleKeys = append(g.staleKeys, key) }})
	}
	return slices.DeleteFunc(all, func(s storedSegment) bool { return s.size == 0 })
}

// copySegments notes damage in the row groups, and returns only errors in writing the copy.
func (s *salvager) copySegments(groups []*storedGroup, to *store.Restorer) (err error) {
	var all []storedSegment
	for _, g := range groups {
		all = append(all, g.segments()...)
	}
	slices.SortFunc(all, func(a, b storedSegment) int { return cmp.Compare(a.id, b.id) })
	for _, segment := range slices.CompactFunc(all, func(a, b storedSegment) bool { return a.id == b.id }) {
		data := resource.Alloc[byte](nil, segment.size)
		if damage := s.source.ReadSegment(data, segment.id); damage != nil {
			segment.damaged(damage)
		} else {
			err = to.Add(segment.id, data)
		}
		resource.Free(nil, data)
		if err = cmp.Or(err, s.ctx.Err()); err != nil {
			return err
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

func (s *salvager) countRows(db *DB) {
	for _, t := range db.main.visible.Load().tables.all() {
		s.Rows[t.name()] = t.live
	}
}
