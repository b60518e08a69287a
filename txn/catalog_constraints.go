package txn

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

// addedConstraints are the NOT NULL columns, the keys and the checks that a schema has and an earlier one lacks. Storage can
// apply these by itself, so rows that were written under the earlier schema need not make a conflict.
type addedConstraints struct {
	notNull, keys []int
	checks        []*verifier
}

func (s *schema) constraintsSince(earlier *schema) (added addedConstraints) {
	for i, c := range s.def.Columns {
		// An added column whose fill is a value has no NULLs.
		if then := earlier.layout.find(s.layout, i); c.NotNull && (then < 0 && s.columns[i].fill.IsNull() || then >= 0 && !earlier.def.Columns[then].NotNull) {
			added.notNull = append(added.notNull, i)
		}
	}
	for key, id := range s.keys {
		if !slices.Contains(earlier.keys, id) {
			added.keys = append(added.keys, key)
		}
	}
	for _, v := range s.verifiers {
		if !slices.Contains(earlier.verifiers, v) {
			added.checks = append(added.checks, v)
		}
	}
	return added
}

func (a addedConstraints) none() bool { return len(a.notNull) == 0 && !a.readsRows() }

// readsRows is false for NOT NULL alone, which is mostly read off the zone maps.
func (a addedConstraints) readsRows() bool { return len(a.keys)+len(a.checks) > 0 }

// checkEachRow applies the constraints that need no other row.
func (a addedConstraints) checkEachRow(ctx context.Context, r tableReader, parts []*part) error {
	if len(a.notNull)+len(a.checks) == 0 {
		return nil
	}
	return resource.ForEach(ctx, r.db.threads, len(parts), func(_, i int) (err error) {
		for _, index := range a.notNull {
			err = cmp.Or(err, r.view(parts[i]).checkNoNulls(index))
		}
		for _, v := range a.checks {
			err = cmp.Or(err, v.verify(ctx, r.view(parts[i])))
		}
		return err
	})
}

func skipNone(*part) bool { return false }

// check holds some parts of a table against the constraints, and so their keys against those of all other parts.
func (a addedConstraints) check(ctx context.Context, r tableReader, parts []*part) error {
	for _, key := range a.keys {
		for _, p := range parts {
			if err := r.refuseKeysOf(ctx, key, p, skipNone); err != nil {
				return err
			}
		}
	}
	return a.checkEachRow(ctx, r, parts)
}

// checkWhole holds all rows of a table against what its schema has gained since an earlier one. The caller holds mu.
func (tx *Tx) checkWhole(ctx context.Context, t *table, earlier *schema) error {
	added := t.schema.constraintsSince(earlier)
	if err := added.checkEachRow(ctx, tx.reader(t), t.parts()); err != nil {
		return err
	}
	tx.noteKeys(t, added)
	for _, key := range added.keys {
		if err := tx.reader(t).checkUnique(ctx, key, t.parts()); err != nil {
			return err
		}
	}
	return nil
}

// noteKeys is called before a table is searched by new keys, which builds their indexes in memory.
func (tx *Tx) noteKeys(t *table, added addedConstraints) {
	for _, key := range added.keys {
		tx.made.keys = append(tx.made.keys, madeKey{t.id, t.schema.keys[key], t.groups.list})
	}
}

// keepKeys hands the indexes of new keys over to the row groups that a commit has left in the table, and frees the others.
func (tx *Tx) keepKeys() {
	for _, key := range tx.made.keys {
		t := tx.db.main.visible.Load().tables.get(key.table)
		if t == nil && tx.temp.space != nil {
			t = tx.temp.space.visible.Load().tables.get(key.table)
		}
		for _, p := range key.parts {
			if t == nil || t.part(p.id) != p || !slices.Contains(t.schema.keys, key.id) {
				tx.db.forgetKey(p, key.id)
			}
		}
	}
	tx.made.keys = nil
}

// alterChecked is alter for an edit that may add constraints.
func (tx *Tx) alterChecked(ctx context.Context, name string, edit func(*table) error) error {
	w, before, err := tx.findTable(name)
	if err != nil {
		return err
	}
	if err := w.alter(before, edit); err != nil {
		return err
	}
	return tx.checkWhole(ctx, w.tables.get(before.id), before.schema)
}

// setKeys keeps the id, and so the indexes, of each key whose columns were a key before.
func (tx *Tx) setKeys(ctx context.Context, c catalog.SetKeys) error {
	return tx.alterChecked(ctx, c.Table, func(t *table) error {
		s := t.schema
		old, oldIDs := s.def.Keys, s.keys
		s.def.Keys, s.keys = slices.Clone(c.Keys), nil
		for _, key := range c.Keys {
			i := slices.IndexFunc(old, func(o catalog.KeyDef) bool { return o.Name == key.Name && slices.Equal(o.Columns, key.Columns) })
			if i < 0 {
				s.keys = append(s.keys, tx.db.store.NewID())
				continue
			}
			s.keys = append(s.keys, oldIDs[i])
			old, oldIDs = slices.Delete(old, i, i+1), slices.Delete(oldIDs, i, i+1)
		}
		for i := range s.def.Columns {
			s.def.Columns[i].NotNull = s.def.Columns[i].NotNull || inPrimaryKey(s.def, i)
		}
		return nil
	})
}
