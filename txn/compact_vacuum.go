package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// Vacuum is Checkpoint, and also drops all deleted rows and unused dictionary entries. It returns
// their space to the file system, but for what open transactions can still see. It leaves alone a
// dictionary with which an open transaction has encoded rows.
func (db *DB) Vacuum(ctx context.Context) error {
	if db.closed.Load() {
		return ErrClosed
	}
	if db.readOnly {
		return ErrOpenReadOnly
	}
	resource.MeterOf(ctx).Expect(db.untidyRows())
	if err := db.maintain(ctx, mergeAtVacuum); err != nil {
		return err
	}
	const attempts = 3
	err := errOvertaken
	for i := 0; i < attempts && errors.Is(err, errOvertaken); i++ {
		err = db.merger.alone(ctx, func() error { return db.renewDictionaries(ctx) })
	}
	if err == nil || errors.Is(err, errOvertaken) {
		err = db.maintain(ctx, mergeAtVacuum)
	}
	if err == nil {
		err = db.main.settle()
	}
	if err != nil {
		return err
	}
	return db.store.Compact(ctx)
}

// untidyRows counts the rows of the tails, and of the row groups with deletes.
func (db *DB) untidyRows() (rows int64) {
	for _, t := range db.main.visible.Load().tables.all() {
		for _, p := range t.parts() {
			if !p.sealed() || t.liveRows(p) < p.rows {
				rows += int64(p.rows)
			}
		}
	}
	return rows
}

func rowsIn(parts []*part) (rows int64) {
	for _, p := range parts {
		rows += int64(p.rows)
	}
	return rows
}

var errOvertaken = errors.New("a dictionary was used while it was being renewed")

// A renewal swaps dictionaries for empty ones, and encodes their row groups anew. It commits as a
// merge does, so the deletes and the small writes of concurrent transactions carry over.
type renewal struct {
	base    *version
	fresh   map[*dictionary]*dictionary
	schemas map[uint64]*schema // the new one, by table
	merges  []*merge
}

// renewDictionaries plans a renewal on a pinned version, encodes the row groups again, and commits both.
func (db *DB) renewDictionaries(ctx context.Context) (err error) {
	defer resource.Recover(&err)
	r := &renewal{base: db.main.acquire(), fresh: map[*dictionary]*dictionary{}, schemas: map[uint64]*schema{}}
	defer db.main.release(r.base)
	l, adopted := db.newLoad(false), false
	defer func() {
		if !adopted {
			l.abandon()
			for _, d := range r.fresh {
				d.Close()
			}
		}
	}()
	if err := r.plan(ctx, db); err != nil || len(r.fresh) == 0 {
		return err
	}
	for _, m := range r.merges {
		resource.MeterOf(ctx).Expect(rowsIn(m.old))
	}
	if err := l.rewriteAll(ctx, db.threads, r.merges); err != nil {
		return err
	}
	adopted, err = db.commitMerges(&db.main, r.merges, l, r.swap)
	return err
}

// plan picks the dictionaries that have dead entries, and the row groups that have their codes.
func (r *renewal) plan(ctx context.Context, db *DB) error {
	for _, use := range r.base.dictionaries() {
		d := use.dictionary
		if dead, err := db.hasDeadEntries(ctx, use); err != nil {
			return err
		} else if !dead || d.loads.Load() > 0 {
			continue
		}
		r.fresh[d] = db.openDictionary(db.store.NewID(), d.name, 0)
		for _, user := range use.users {
			if r.schemas[user.table.id] == nil {
				r.schemas[user.table.id] = user.table.schema.edited()
			}
			r.schemas[user.table.id].columns[user.index].dictionary = r.fresh[d]
		}
	}
	for id, t := range r.base.tables.all() {
		if r.schemas[id] == nil {
			continue
		}
		target := newTable(id, r.schemas[id])
		for _, p := range t.groups.list {
			if p.hasStaleCodes(t.schema, target.schema) {
				r.merges = append(r.merges, &merge{table: t, target: target, old: []*part{p}})
			}
		}
	}
	return nil
}

// hasStaleCodes reports whether a part that was written under one schema has codes of a dictionary
// that another has replaced.
func (p *part) hasStaleCodes(then, now *schema) bool {
	for i, c := range then.columns {
		slot, index := p.layout.find(then.layout, i), now.layout.find(then.layout, i)
		if p.sealed() && slot >= 0 && index >= 0 && p.metas[slot].UsesDictionary && now.columns[index].dictionary != c.dictionary {
			return true
		}
	}
	return false
}

// swap puts the fresh dictionaries in place, ahead of the merges of the same commit.
func (r *renewal) swap(c *commit) error {
	if r.overtaken(c) {
		return errOvertaken
	}
	for id, s := range r.schemas {
		t := c.tables.get(id).edited()
		c.replaySchema(t, s)
		c.setTable(t)
	}
	for old, fresh := range r.fresh {
		if old.private() {
			c.discardDictionary(old)
			continue
		}
		c.replayName(dictionaryKey(old.name), object{dictionary: old}, object{dictionary: fresh})
		c.schemaVersion = lastSchemaVersion.Add(1)
	}
	return nil
}

// overtaken reports whether the definitions have changed, or the old dictionaries have new users.
func (r *renewal) overtaken(c *commit) bool {
	if c.schemaVersion != r.base.schemaVersion {
		return true
	}
	for old := range r.fresh {
		if old.loads.Load() > 0 {
			return true
		}
	}
	for id, s := range r.schemas {
		then := r.base.tables.get(id)
		isNew := func(p *part) bool { return then.groups.find(p.id) == nil && p.hasStaleCodes(then.schema, s) }
		if slices.ContainsFunc(c.tables.get(id).groups.list, isNew) {
			return true
		}
	}
	return false
}

// hasDeadEntries reports whether a dictionary has a string for which no live row has the code.
func (db *DB) hasDeadEntries(ctx context.Context, use *dictionaryUse) (bool, error) {
	length := use.dictionary.Len()
	used := bitmap.New(length)
	for _, user := range use.users {
		r := tableReader{db, user.table, new(dictSnapshots)}
		for _, p := range user.table.groups.list {
			v := r.view(p)
			if !v.Meta(user.index).UsesDictionary {
				continue
			}
			err := v.eachBatch([]int{user.index}, func(b *column.Batch) error {
				markCodes(used, length, b, use.dictionary)
				return ctx.Err()
			})
			if err != nil {
				return false, err
			}
		}
	}
	return used.Count() < length, nil
}

func markCodes(used bitmap.Mask, length int, b *column.Batch, d *dictionary) {
	codes := b.Columns[0]
	if codes.Form != column.Coded || codes.Dict.ID() != d.ID() {
		return
	}
	for row := range b.LiveCopy(nil).Rows() {
		if code := int(codes.Int(row)); code < length && !codes.IsNull(row) {
			used.Set(code)
		}
	}
}
