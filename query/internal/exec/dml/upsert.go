package dml

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/simd"
)

// An upsert applies ON CONFLICT to the rows of an insert, in order.
type upsert struct {
	table catalog.Table
	keys  []*conflictKey

	// For DO UPDATE, over the existing row and then the new one.
	replacement *expr.Program
	where       column.Matcher
	// fetched are the columns that have to be read of an existing row. The others are unused, or equal to the new row's.
	fetched []int
	steps   []lookupStep

	done           int // rows of the insert
	fresh, scratch bitmap.Mask
	keyed          column.Batch
}

// A conflictKey tracks one of the table's keys through the statement.
type conflictKey struct {
	index   int
	columns []int
	types   []column.Type
	names   []string
	arena   *resource.Arena
	repeats *repeats // nil if seen can hold all keys
	seen    *keys.Distinct
	taken   []bool // by group of seen: a row of this statement has the key

	// The groups of the rows that were located together, and of those among them that are to come.
	allGroups, groupsAhead []uint32

	// For the current batch: each row's key, its group, and the row of the table that has it, or -1.
	values column.Batch
	groups []uint32
	rowIDs []int64
}

// newUpsert takes rows that have the declared columns, a flag for each of the gaps, and then the hidden columns.
func newUpsert(x *pipeline.Execution, table catalog.Table, clause *plan.OnConflict, gaps int) (u *upsert, err error) {
	u = &upsert{table: table}
	layout := slices.Concat(clause.Existing, clause.Excluded)
	if len(clause.Row) > 0 {
		u.replacement, err = expr.Compile(x.BindAll(clause.Row), layout, x.Env)
	}
	if err == nil && clause.Where != nil {
		u.where, err = expr.CompileMatcher(x.Bind(clause.Where), layout, x.Env)
	}
	u.fetched = columnsToFetch(table.Def(), clause)
	def := table.Def().Expanded()
	for _, index := range clause.Keys {
		key := &conflictKey{index: index}
		for _, position := range def.Keys[index].Columns {
			key.types, key.names = append(key.types, def.Columns[position].Type), append(key.names, def.Columns[position].Name)
			if position >= len(table.Def().Columns) {
				position += gaps
			}
			key.columns = append(key.columns, position)
		}
		key.seen, key.arena = keys.NewDistinct(x.Memory, key.types), resource.NewArena(x.Memory)
		u.keys = append(u.keys, key)
	}
	return u, err
}

func (u *upsert) free() {
	for _, key := range u.keys {
		key.seen.Free()
		key.arena.Free()
	}
}

// apply takes the next rows of the insert. It looks all their keys up at once, and then passes on, batch by batch, the
// replacements of rows that conflict and the new rows that do not.
func (u *upsert) apply(ctx context.Context, rows column.Chunk, next pipeline.Push) error {
	if err := u.locate(ctx, rows); err != nil {
		return err
	}
	for i := range u.steps {
		for _, b := range u.steps[i].rows {
			if err := u.applyBatch(ctx, &u.steps[i], b, next); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *upsert) applyBatch(ctx context.Context, step *lookupStep, b *column.Batch, next pipeline.Push) error {
	for i, key := range u.keys {
		key.values.Project(b, key.columns)
		key.groups, key.groupsAhead = key.groupsAhead[:b.Len], key.groupsAhead[b.Len:]
		key.rowIDs, step.rowIDs[i] = step.rowIDs[i][:b.Len], step.rowIDs[i][b.Len:]
	}
	err := u.findFresh(b)
	u.done += b.Len
	if err == nil && u.replacement != nil {
		err = u.update(ctx, step, b, next)
	}
	if err != nil {
		return err
	}
	return next(&column.Batch{Len: b.Len, Columns: b.Columns[:len(u.table.Def().Columns)], Live: u.fresh})
}

// group numbers the keys of some rows among those of the statement. A key with a NULL gets zero.
func (u *upsert) group(rows column.Chunk) {
	for _, key := range u.keys {
		start := u.done
		key.allGroups = key.allGroups[:0]
		for _, b := range rows {
			u.keyed.Project(b, key.columns)
			u.fresh = withoutNulls(u.fresh, &u.scratch, u.keyed.Columns, b.Len)
			key.repeats.narrow(u.fresh, start)
			key.allGroups = append(key.allGroups, key.seen.Insert(key.seen.Encoder.Encode(u.keyed.Columns, u.fresh), b.Len, u.fresh)[:b.Len]...)
			start += b.Len
		}
		key.groupsAhead = key.allGroups
		key.taken = append(key.taken, make([]bool, key.seen.Len()+1-len(key.taken))...)
	}
}

// withoutNulls returns the rows that have no NULL, in the memory of dst.
func withoutNulls(dst bitmap.Mask, scratch *bitmap.Mask, columns []*column.Vector, rows int) bitmap.Mask {
	dst = dst.Filled(rows)
	for _, v := range columns {
		dst.AndNot(pipeline.NullRows(v, scratch))
	}
	return dst
}

// findFresh sets u.fresh to the rows that conflict with neither the table nor an earlier row of the statement.
// It goes in order, since a row that DO NOTHING turns away leaves its other keys free for later rows.
func (u *upsert) findFresh(b *column.Batch) error {
	u.fresh = u.fresh.Cleared(b.Len)
	for row := range b.Len {
		exists, repeated := false, false
		for _, key := range u.keys {
			group := key.groups[row]
			exists = exists || key.rowIDs[row] >= 0
			repeated = repeated || group != 0 && key.taken[group] || key.repeats.settled(u.done+row)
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
		parts = append(parts, textform.QuoteName(u.keys[0].names[i])+" = "+v.Value(row).SQL())
	}
	return sqlstate.CardinalityViolation.Errorf("ON CONFLICT DO UPDATE cannot change a row twice, and %s comes twice among the new rows", strings.Join(parts, ", "))
}

// update deletes the rows that the batch conflicts with, and gives their replacements.
func (u *upsert) update(ctx context.Context, step *lookupStep, b *column.Batch, next pipeline.Push) error {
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
	excluded := pipeline.GatherRows(new(column.Batch), b.Columns, rows).Columns
	both := &column.Batch{Len: len(rows), Columns: slices.Concat(excluded[:len(u.table.Def().Columns)], excluded)}
	for i, v := range step.nextExisting(len(rows)) {
		both.Columns[u.fetched[i]] = v
	}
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
