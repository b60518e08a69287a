package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// A pointQuery asks for some columns of the one row that has a key. Setting up a pipeline would take
// several times as long as finding the row, so it goes straight to the table.
type pointQuery struct {
	read      *plan.Read
	predicate expr.Expr
	output    *plan.Map // nil if the result is the columns of read
}

// asPointQuery looks at the shape of a plan alone.
func asPointQuery(q *plan.Query) (p pointQuery, ok bool) {
	node := q.Root
	if p.output, ok = node.(*plan.Map); ok {
		node = p.output.Input
	}
	filter, ok := node.(*plan.Filter)
	if !ok || q.Export != nil || len(q.Changes) > 0 || len(q.Names) == 0 {
		return p, false
	}
	p.read, ok = filter.Input.(*plan.Read)
	p.predicate = filter.Predicate
	return p, ok && p.read.Source == nil
}

// Point runs a query whose predicate just fixes a key and whose result is plain columns. It returns
// the row, which is the caller's to keep, or nil. Any other query it leaves to Run.
func Point(ctx context.Context, q *plan.Query, env *Env) (row *column.Batch, ran bool, err error) {
	p, ok := asPointQuery(q)
	if !ok {
		return nil, false, nil
	}
	table, ok := env.Catalog.Table(p.read.Name)
	if !ok || len(table.Def().Keys) == 0 {
		return nil, false, nil
	}
	fields, ok := p.resultFields()
	if !ok {
		return nil, false, nil
	}
	wanted := wantedRows.Get().(*wantedRow)
	defer wantedRows.Put(wanted)
	key, ok := p.key(table.Def(), env, &wanted.values)
	if !ok {
		return nil, false, nil
	}
	if err := table.Lookup(ctx, key, &wanted.values, wanted.id[:]); err != nil || wanted.id[0] < 0 {
		return nil, true, err
	}
	row, err = table.Fetch(ctx, wanted.id[:], fields)
	return row, true, err
}

// A wantedRow is a key, and the row that has it.
type wantedRow struct {
	values column.Batch
	id     [1]int64
}

var wantedRows = sync.Pool{New: func() any { return new(wantedRow) }}

func (p pointQuery) field(c *expr.Column) int {
	return p.read.Fields[pipeline.IndexOf(p.read.Out, c.ID)]
}

func (p pointQuery) resultFields() ([]int, bool) {
	if p.output == nil {
		return p.read.Fields, true
	}
	fields := make([]int, len(p.output.Outputs))
	for i, output := range p.output.Outputs {
		c, ok := output.Expr.(*expr.Column)
		if !ok {
			return nil, false
		}
		fields[i] = p.field(c)
	}
	return fields, true
}

// key returns the key whose columns the predicate fixes, with one term each, and sets values to theirs.
func (p pointQuery) key(def *catalog.TableDef, env *Env, values *column.Batch) (int, bool) {
	fields, fixed := make([]int, 0, 4), make([]*column.Value, 0, 4)
	for _, term := range expr.Conjuncts(expr.Bind(p.predicate, &env.Env)) {
		c, domain, exact := expr.DomainOf(term)
		if c == nil || !exact || domain.Null || len(domain.Values) != 1 || expr.Fallible(term) {
			return 0, false
		}
		fields, fixed = append(fields, p.field(c)), append(fixed, &domain.Values[0])
	}
	isFree := func(field int) bool { return !slices.Contains(fields, field) }
	for key, k := range def.Keys {
		if len(k.Columns) != len(fields) || slices.ContainsFunc(k.Columns, isFree) {
			continue
		}
		values.SetWidth(len(fields))
		values.Len = 1
		for i, field := range k.Columns {
			values.Columns[i].Reset(def.Columns[field].Type, 1)
			values.Columns[i].SetValue(0, *fixed[slices.Index(fields, field)])
		}
		return key, true
	}
	return 0, false
}

// MayBePoint reports whether a plan has the shape that Point runs.
func MayBePoint(q *plan.Query) bool {
	_, ok := asPointQuery(q)
	return ok
}
