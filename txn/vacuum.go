package txn

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// Vacuum is Checkpoint, and also drops all deleted rows and unused dictionary entries. It returns
// their space to the file system, but for what open transactions can still see. A table whose
// dictionary is renewed is replaced, which conflicts with transactions that are writing to it.
func (db *DB) Vacuum(ctx context.Context) error {
	if db.closed.Load() {
		return ErrClosed
	}
	if err := db.maintain(ctx, mergeAtVacuum); err != nil {
		return err
	}
	err := db.Update(ctx, TxOptions{}, func(tx *Tx) error {
		return tx.Statement(ctx, func() error { return tx.renewDictionaries(ctx) })
	})
	if err == nil {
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

// renewDictionaries copies the tables whose dictionaries have dead entries, with empty dictionaries.
func (tx *Tx) renewDictionaries(ctx context.Context) error {
	var stale []*table
	for _, use := range tx.main.dictionaries() {
		d := use.dictionary
		dead, err := tx.hasDeadEntries(ctx, use)
		if err != nil {
			return err
		}
		if !dead {
			continue
		}
		if !d.private() {
			tx.main.redefine(dictionaryKey(d.name), object{dictionary: tx.newDictionary(d.name)})
		}
		for _, user := range use.users {
			if !slices.Contains(stale, user.table) {
				stale = append(stale, user.table)
			}
		}
	}
	for _, t := range stale {
		if err := tx.copyTable(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// hasDeadEntries reports whether a dictionary stores a string for which no live row has the code.
func (tx *Tx) hasDeadEntries(ctx context.Context, use *dictionaryUse) (bool, error) {
	stored := use.dictionary.Stored()
	used := bitmap.New(stored)
	for _, user := range use.users {
		for _, p := range user.table.groups.list {
			v := tx.reader(user.table).view(p)
			if !v.Meta(user.index).UsesDictionary {
				continue
			}
			err := v.eachBatch([]int{user.index}, func(b *column.Batch) error {
				markCodes(used, stored, b, use.dictionary)
				return ctx.Err()
			})
			if err != nil {
				return false, err
			}
		}
	}
	return used.Count() < stored, nil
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

// copyTable replaces a table by one with its live rows, encoded anew.
func (tx *Tx) copyTable(ctx context.Context, old *table) error {
	t, err := tx.emptyLike(old)
	if err != nil {
		return err
	}
	l, parts := tx.db.newLoad(false), old.parts()
	tx.made.loads = append(tx.made.loads, l)
	copies := make([]*part, len(parts))
	err = resource.ForEach(ctx, tx.db.threads, len(parts), func(_, task int) error {
		arena := resource.NewArena(tx.db.memory)
		defer arena.Free()
		rows, err := tx.reader(old).readLive(parts[task:task+1], old.schema.allColumns(), arena)
		if err == nil && len(rows) > 0 {
			copies[task], err = l.add(t, rows, false)
		}
		return err
	})
	if err != nil {
		return err
	}
	copies = slices.DeleteFunc(copies, func(p *part) bool { return p == nil })
	for _, p := range copies {
		t.place(p)
	}
	t.replace(nil, copies)
	tx.main.install(t)
	return l.finish()
}
