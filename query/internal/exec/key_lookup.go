package exec

import (
	"context"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
)

// LookUp runs a point query without a pipeline. It returns the row, which is the caller's to keep, or nil.
// If the parameters do not give each column of the key one value, as when one is NULL, it leaves the query to Run.
func LookUp(ctx context.Context, q *physical.PointQuery, env *Env) (row *column.Batch, ran bool, err error) {
	table, ok := env.Catalog.Table(q.Name)
	if !ok {
		return nil, false, nil
	}
	wanted := wantedRows.Get().(*wantedRow)
	defer wantedRows.Put(wanted)
	wanted.key.SetWidth(len(q.Terms))
	wanted.key.Len = 1
	for i, term := range q.Terms {
		term = expr.Bind(term, &env.Env)
		c, domain, exact := expr.DomainOf(term)
		if c == nil || !exact || domain.Null || len(domain.Values) != 1 || expr.Fallible(term) {
			return nil, false, nil
		}
		wanted.key.Columns[i].Reset(c.Of, 1)
		wanted.key.Columns[i].SetValue(0, domain.Values[0])
	}
	if err := table.Lookup(ctx, q.Key, &wanted.key, wanted.id[:]); err != nil || wanted.id[0] < 0 {
		return nil, true, err
	}
	row, err = table.Fetch(ctx, wanted.id[:], q.Result)
	return row, true, err
}

// A wantedRow is a key, and the id of the row that has it.
type wantedRow struct {
	key column.Batch
	id  [1]int64
}

var wantedRows = sync.Pool{New: func() any { return new(wantedRow) }}
