package dml

import (
	"context"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file finds the rows that those of an upsert conflict with. The table does not change during the statement, so
// that can be done ahead, and on several cores.

// lookupRows is the most keys that are looked up together. Keys in no order touch every row group
// of the table, however few they are, so the more the better.
const lookupRows = 32 * column.BatchRows

// A lookupStep is some batches whose keys are looked up together.
type lookupStep struct {
	rows column.Chunk
	// rowIDs has, for each key, the row of the table or -1 for each row that is yet to be applied.
	rowIDs [][]int64
	// existing has the fetched columns of the rows that DO UPDATE is about to replace, from replaced on.
	existing *column.Batch
	replaced int
}

// columnsToFetch returns the columns of the existing row that DO UPDATE reads, less those of the key in which equal values are identical.
func columnsToFetch(def *catalog.TableDef, clause *plan.OnConflict) (fetched []int) {
	used := map[expr.ColumnID]bool{}
	for _, e := range append(slices.Clip(clause.Row), clause.Where) {
		if e != nil {
			expr.EachColumn(e, func(c *expr.Column) { used[c.ID] = true })
		}
	}
	for i, c := range clause.Existing {
		class := c.Of.Class()
		identical := class == column.ClassInt || class == column.ClassWide || class == column.ClassBytes
		if used[c.ID] && (!identical || !slices.Contains(def.Expanded().Keys[clause.Keys[0]].Columns, i)) {
			fetched = append(fetched, i)
		}
	}
	return fetched
}

// locate cuts some rows into steps, and finds their keys in the table and in the statement.
func (u *upsert) locate(ctx context.Context, rows column.Chunk) error {
	u.steps = u.steps[:0]
	for rest := rows; len(rest) > 0; {
		n := 1
		for count := rest[0].Len; n < len(rest) && count+rest[n].Len <= lookupRows; n++ {
			count += rest[n].Len
		}
		u.steps, rest = append(u.steps, lookupStep{rows: rest[:n]}), rest[n:]
	}
	threads := resource.Threads(ctx)
	if len(rows) == 1 {
		threads = 1
	}
	return resource.Spread(threads, 1+len(u.steps), func(task int) error {
		if task > 0 {
			return u.lookUp(ctx, &u.steps[task-1])
		}
		u.group(rows)
		return nil
	})
}

// lookUp finds the keys of a step in the table, and reads the rows that DO UPDATE is about to replace.
func (u *upsert) lookUp(ctx context.Context, step *lookupStep) (err error) {
	for _, key := range u.keys {
		values := key.valuesIn(step.rows)
		ids := make([]int64, values.Len)
		if err := u.table.Lookup(ctx, key.index, values, ids); err != nil {
			return err
		}
		step.rowIDs = append(step.rowIDs, ids)
	}
	if len(u.fetched) == 0 {
		return nil
	}
	if ids := slices.DeleteFunc(slices.Clone(step.rowIDs[0]), func(id int64) bool { return id < 0 }); len(ids) > 0 {
		step.existing, err = u.table.Fetch(ctx, ids, u.fetched)
	}
	return err
}

// valuesIn returns the key's columns of some rows, as one batch.
func (key *conflictKey) valuesIn(rows column.Chunk) *column.Batch {
	if len(rows) == 1 {
		values := new(column.Batch)
		values.Project(rows[0], key.columns)
		return values
	}
	values := column.NewBatch(len(key.columns))
	values.Len = rows.Rows()
	for i, v := range values.Columns {
		v.Concat(key.types[i], rows.Column(key.columns[i]))
	}
	return values
}

// nextExisting returns the fetched columns, if any, of so many more rows.
func (s *lookupStep) nextExisting(rows int) []*column.Vector {
	if s.existing == nil {
		return nil
	}
	var next column.Batch
	next.Slice(s.existing, s.replaced, s.replaced+rows)
	s.replaced += rows
	return next.Columns
}
