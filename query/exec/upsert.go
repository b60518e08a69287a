package exec

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/plan"
	"github.com/cairn/cairn/simd"
)

// An upsert applies ON CONFLICT to the rows of an insert, in order.
type upsert struct {
	table column.Table
	keys  []*conflictKey

	// For DO UPDATE, over the existing row and then the new one.
	replacement *expr.Program
	where       column.Matcher

	fresh, scratch bitmap.Mask
}

// A conflictKey tracks one of the table's keys through the statement.
type conflictKey struct {
	index   int
	columns []int
	seen    *keySet
	taken   []bool // by group of seen: a row of this statement has the key

	// For the current batch: each row's key, its group, and the row of the table that has it, or -1.
	values column.Batch
	groups []uint32
	rowIDs []int64
}

func (x *execution) newUpsert(table column.Table, clause *plan.OnConflict) (u *upsert, err error) {
	u = &upsert{table: table}
	layout := slices.Concat(clause.Existing, clause.Excluded)
	if len(clause.Row) > 0 {
		u.replacement, err = expr.Compile(x.bindAll(clause.Row), layout, &x.Env.Env)
	}
	if err == nil && clause.Where != nil {
		u.where, err = expr.CompileMatcher(x.bind(clause.Where), layout, &x.Env.Env)
	}
	for _, index := range clause.Keys {
		key := &conflictKey{index: index, columns: table.Def().Keys[index].Columns}
		var types []column.Type
		for _, position := range key.columns {
			types = append(types, table.Def().Columns[position].Type)
		}
		key.seen = x.newKeySet(types)
		u.keys = append(u.keys, key)
	}
	return u, err
}

func (u *upsert) free() {
	for _, key := range u.keys {
		key.seen.free()
	}
}

func (u *upsert) stage(ctx context.Context, next push) push {
	next = thinned(next)
	return func(b *column.Batch) error {
		for _, key := range u.keys {
			if err := u.locate(ctx, key, b); err != nil {
				return err
			}
		}
		if err := u.findFresh(b); err != nil {
			return err
		}
		if u.replacement != nil {
			if err := u.update(ctx, b, next); err != nil {
				return err
			}
		}
		return next(&column.Batch{Len: b.Len, Columns: b.Columns, Live: u.fresh})
	}
}

// locate finds the batch's keys in the table and in the statement. A key with a NULL is in neither.
func (u *upsert) locate(ctx context.Context, key *conflictKey, b *column.Batch) error {
	key.values.Project(b, key.columns)
	u.fresh = u.fresh.Filled(b.Len)
	for _, v := range key.values.Columns {
		u.fresh.AndNot(nullRows(v, &u.scratch))
	}
	key.groups = key.seen.Insert(key.seen.encoder.Encode(key.values.Columns, u.fresh), b.Len, u.fresh)
	key.taken = append(key.taken, make([]bool, key.seen.Len()+1-len(key.taken))...)
	key.rowIDs = slices.Grow(key.rowIDs[:0], b.Len)[:b.Len]
	return u.table.Lookup(ctx, key.index, &key.values, key.rowIDs)
}

// findFresh sets u.fresh to the rows that conflict with nothing.
func (u *upsert) findFresh(b *column.Batch) error {
	u.fresh = u.fresh.Cleared(b.Len)
	for row := range b.Len {
		exists, repeated := false, false
		for _, key := range u.keys {
			if group := key.groups[row]; group != 0 {
				exists, repeated = exists || key.rowIDs[row] >= 0, repeated || key.taken[group]
			}
		}
		if repeated && u.replacement != nil {
			return u.repeatedKey(row)
		}
		if !exists && !repeated {
			u.fresh.Set(row)
		} else if u.replacement == nil {
			continue
		}
		for _, key := range u.keys {
			key.taken[key.groups[row]] = true
		}
	}
	return nil
}

func (u *upsert) repeatedKey(row int) error {
	var parts []string
	for i, v := range u.keys[0].values.Columns {
		parts = append(parts, column.QuoteName(u.table.Def().Columns[u.keys[0].columns[i]].Name)+" = "+v.Value(row).SQL())
	}
	return fmt.Errorf("ON CONFLICT DO UPDATE cannot change a row twice, and %s comes twice among the new rows", strings.Join(parts, ", "))
}

// update deletes the rows that the batch conflicts with, and gives their replacements.
func (u *upsert) update(ctx context.Context, b *column.Batch, next push) error {
	u.scratch = u.scratch.Filled(b.Len)
	u.scratch.AndNot(u.fresh)
	rows := make([]uint16, u.scratch.Count())
	if simd.Positions(rows, u.scratch, 0) == 0 {
		return nil
	}
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = u.keys[0].rowIDs[row]
	}
	existing, err := u.table.Fetch(ctx, ids, ascending(0, len(b.Columns)))
	if err != nil {
		return err
	}
	both := &column.Batch{Len: len(rows), Columns: slices.Concat(existing.Columns, gatherRows(new(column.Batch), b.Columns, rows).Columns)}
	if u.where != nil {
		keep := both.LiveCopy(nil)
		if err := u.where.Match(both, keep); err != nil {
			return err
		}
		both.Live = keep
		ids = ids[:0]
		for i := range keep.Rows() {
			ids = append(ids, u.keys[0].rowIDs[rows[i]])
		}
	}
	replaced, err := u.replacement.Eval(both)
	if err == nil {
		_, err = u.table.Delete(ctx, ids)
	}
	if err != nil {
		return err
	}
	return next(&column.Batch{Len: both.Len, Columns: replaced, Live: both.Live})
}
