package bind

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/rollup"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file binds live rollups. The grouping of such a view is done in two stages:
//
//	what the view has above its grouping
//	  GroupBy keys, merging states
//	    Union
//	      the states that the cache has of row groups
//	      GroupBy keys, giving states, of the rows of all other parts
//	      the stored states of expired rows

// A liveRollup is the plan of a rollup's query, and the places in it that are replaced.
type liveRollup struct {
	*binder
	at    ast.Node
	view  *catalog.ViewDef
	zone  *time.Location
	key   rollup.Key
	table catalog.Table

	rows     relation
	grouping *plan.GroupBy
	read     *plan.Read
	// place holds the grouping, and readPlace the read.
	place, readPlace *plan.Node
}

func refuseRollup(at ast.Node, reason string) {
	failAs(sqlstate.FeatureNotSupported, at, "this query cannot be a live rollup, since %s; REFRESH MANUAL or REFRESH EVERY before AS materializes any query", reason)
}

func (b *binder) rollupOf(at ast.Node, view *catalog.ViewDef) *liveRollup {
	r := &liveRollup{binder: b, at: at, view: view, zone: zoneOf(at, view.Materialized), key: rollup.Key{View: view}}
	custom, outerUsed, shared := b.Custom, b.used, len(b.shared)
	defer func() { b.Custom, b.used = custom, outerUsed }()
	var used []*catalog.Definition
	b.Custom, b.used = nil, &used // a function that the program adds later does not change the view
	met := b.watching(func() { r.rows = b.ownQuery(at, view) })
	switch {
	case met.unsteady != "":
		refuseRollup(at, "it depends on "+met.unsteady)
	case met.view || len(b.shared) > shared || !r.locate():
		refuseRollup(at, "it is not one grouping of one table, without joins, subqueries, grouping sets or other views")
	case r.table.Def().Temporary:
		refuseRollup(at, "its table is temporary")
	}
	for _, a := range r.grouping.Aggregates {
		if a.Distinct && !a.Func.IgnoresRepeats {
			refuseRollup(at, "aggregates with DISTINCT cannot be merged, as approx_count_distinct can")
		} else if a.Func.Partial() == nil {
			refuseRollup(at, "the aggregate "+a.Func.Name+" cannot be merged, as arg_min and approx_quantile can")
		}
	}
	for _, def := range used {
		r.key.Definitions += def.Name + "\x00" + def.Text + "\x00"
	}
	r.key.Reads, b.SingleUse = r.reads(), true
	pinZone(r.rows.node, r.zone)
	return r
}

// reads returns the rollup.Key's Reads. Of a Map it takes only what the nodes above use, since one that computes a table's
// virtual columns passes on all the others too.
func (r *liveRollup) reads() string {
	var text strings.Builder
	for _, c := range r.table.Def().Columns {
		if c.Virtual { // which has no id that the plan reads
			fmt.Fprintf(&text, "%q %q ", c.Name, c.Generated)
		}
	}
	used := map[expr.ColumnID]bool{}
	spell := func(e expr.Expr) {
		text.WriteString(strconv.Quote(expr.String(e)))
		expr.EachColumn(e, func(c *expr.Column) {
			used[c.ID] = true
			fmt.Fprintf(&text, " %q %q", c.Of, c.Of.Collation())
			if i := slices.IndexFunc(r.read.Out, func(out *expr.Column) bool { return out.ID == c.ID }); i >= 0 && r.read.Fields[i] != catalog.RowID {
				fmt.Fprintf(&text, " %d", r.table.ColumnID(r.read.Fields[i]))
			}
		})
	}
	for node := plan.Node(r.grouping); node != r.read; node = *node.Inputs()[0] {
		if computed, ok := node.(*plan.Map); ok {
			for _, output := range computed.Outputs {
				if used[output.Column.ID] {
					text.WriteString(strconv.Quote(output.Column.Name))
					spell(output.Expr)
				}
			}
			continue
		}
		for _, e := range node.Exprs() {
			spell(*e)
		}
	}
	return text.String()
}

// locate finds the lowest grouping of a plan without branches, and reports whether each row reaches that by itself from a table.
func (r *liveRollup) locate() bool {
	isSubquery := func(e expr.Expr) bool { _, is := e.(*plan.Subquery); return is }
	for place := &r.rows.node; ; place = (*place).Inputs()[0] {
		if slices.ContainsFunc((*place).Exprs(), func(e *expr.Expr) bool { return expr.Contains(*e, isSubquery) }) {
			return false
		}
		switch node := (*place).(type) {
		case *plan.Read:
			if r.read, r.readPlace = node, place; node.Source != nil || r.grouping == nil {
				return false
			}
			r.table, _ = r.Catalog.Table(node.Name)
			return true
		case *plan.GroupBy:
			r.grouping, r.place = node, place
		case *plan.Map, *plan.Filter, *plan.Unnest:
		case *plan.Sort, *plan.Subset, *plan.Window:
			r.grouping = nil
		default:
			return false
		}
	}
}

// states names each column after its function and the types that it takes, so that a change of those shows.
func (r *liveRollup) states() (schema column.Schema) {
	for i, key := range r.grouping.Keys {
		schema = append(schema, column.Field{Name: "key " + strconv.Itoa(i+1), Type: key.Column.Of})
	}
	for i, a := range r.grouping.Aggregates {
		name := a.Func.Name + listed(mapped(a.Func.Params, column.Type.String)) + " " + strconv.Itoa(i+1)
		schema = append(schema, column.Field{Name: name, Type: a.Func.Partial().Result})
	}
	return schema
}

func (r *liveRollup) storedColumns() []catalog.ColumnDef { return columnDefs(r.states()) }

// partial returns the grouping with states for results. Unlike that, it gives no row for no rows.
func (r *liveRollup) partial() plan.Node {
	columns, keys := r.columnsOf(r.states()), len(r.grouping.Keys)
	g := &plan.GroupBy{Input: r.grouping.Input}
	for i, key := range r.grouping.Keys {
		g.Keys = append(g.Keys, plan.Output{Column: columns[i], Expr: key.Expr})
	}
	for i, a := range r.grouping.Aggregates {
		a.Column, a.Func, a.OrderBy = columns[keys+i], a.Func.Partial(), nil
		g.Aggregates = append(g.Aggregates, a)
	}
	return r.unlessEmpty(g, columns)
}

func (r *liveRollup) unlessEmpty(g *plan.GroupBy, columns []*expr.Column) plan.Node {
	if len(g.Keys) > 0 {
		return g
	}
	g.Keys = []plan.Output{r.output("", &expr.Literal{Value: column.NewBool(true)})}
	return mapTo(g, expr.Columns(columns), columns)
}

// merge groups the states that some nodes give. If final, the result takes the place of the view's own grouping.
func (r *liveRollup) merge(parts []plan.Node, final bool) plan.Node {
	g, keys := &plan.GroupBy{Input: parts[0]}, len(r.grouping.Keys)
	if len(parts) > 1 {
		g.Input = &plan.Union{Parts: parts, Out: r.columnsOf(r.states())}
	}
	in, out := g.Input.Columns(), r.grouping.Columns()
	if !final {
		out = r.columnsOf(r.states())
	}
	for i := range keys {
		g.Keys = append(g.Keys, plan.Output{Column: out[i], Expr: in[i]})
	}
	for i, a := range r.grouping.Aggregates {
		g.Aggregates = append(g.Aggregates, plan.Aggregate{Column: out[keys+i], Func: a.Func.Merging(final), Args: []expr.Expr{in[keys+i]}})
	}
	if final {
		return g
	}
	return r.unlessEmpty(g, out)
}

func (r *liveRollup) readCached(states column.Chunk) plan.Node {
	return r.readSource(r.at, r.view.Name+" (cached)", column.NewMemorySource(r.states(), states)).node
}

func (r *liveRollup) readStored() *plan.Read {
	storage := r.storageOf(r.at, r.view)
	if !storage.Schema().Equal(r.states()) {
		failAs(sqlstate.DependentObjectsStillExist, r.at, "the totals that the materialized view %q has kept are of other types than its query gives", r.view.Name)
	}
	_, read := r.readTable(storage)
	return read
}

func (r *liveRollup) store(states plan.Node) plan.Node {
	return &plan.Insert{Table: r.view.Storage(), Input: states, Row: expr.Columns(states.Columns())}
}

// readRollup returns the rows of a rollup in the statement's snapshot.
func (b *binder) readRollup(at ast.Node, view *catalog.ViewDef) relation {
	r := b.rollupOf(at, view)
	cached, rest := b.Rollups.Cover(r.key, r.table.Parts())
	if cached == nil && !view.Materialized.KeepsExpired {
		return r.rows
	}
	// A second binding gives the first stage columns of its own.
	uncached := b.rollupOf(at, view)
	var parts []plan.Node
	if cached != nil {
		parts, uncached.read.Source = append(parts, r.readCached(cached)), r.table.Only(rest)
	}
	if view.Materialized.KeepsExpired {
		parts = append(parts, r.readStored())
	}
	*r.place = r.merge(append(parts, uncached.partial()), true)
	return r.rows
}

func (b *binder) rollupNamed(at ast.Node, name string) *liveRollup {
	_, view := b.lookup(exactly(name))
	if view == nil || !view.IsRollup() {
		failAs(sqlstate.UndefinedTable, at, "there is no rollup %q", name)
	}
	return b.rollupOf(at, view)
}

// RollupOf returns the table of the rollup with a full name, and its key in the cache. It fails if the view does not bind,
// or no longer suits the totals that it has kept.
func RollupOf(ctx context.Context, c *Context, name string) (rollup.Key, catalog.Table, error) {
	var r *liveRollup
	if fault := attempt(func() {
		if r = (&binder{ctx: ctx, Context: c, namer: new(expr.Namer)}).rollupNamed(ast.Pos(0), name); r.view.Materialized.KeepsExpired {
			r.readStored()
		}
	}); fault != nil {
		return rollup.Key{}, nil, fault
	}
	return r.key, r.table, nil
}

func (b *binder) rollupStates(s *ast.RollupStates) *plan.Query {
	r := b.rollupNamed(s, s.View)
	q := &plan.Query{Names: namesOf(r.states())}
	if r.read.Source = s.Rows; s.Rows != nil {
		q.Root = r.partial()
	} else {
		q.Root = r.merge([]plan.Node{r.readCached(s.States)}, false)
	}
	return q
}

func (b *binder) keepExpired(s *ast.KeepExpired) *plan.Query {
	r := b.rollupNamed(s, s.View)
	def := r.table.Def()
	if !sameName(def.Name, s.Table) || def.TTL.Text == "" {
		return new(plan.Query)
	}
	r.readStored()
	expired, _ := b.expiredRows(s, def, r.read.Out)
	*r.readPlace = filtered(r.read, expired)
	return &plan.Query{Root: r.store(r.partial())}
}

// deleteKept binds a DELETE from a rollup, which removes the kept totals of the groups whose keys pass the condition.
func (b *binder) deleteKept(s *ast.Delete, view *catalog.ViewDef) *plan.Query {
	if s.Using != nil || s.Returning != nil {
		unsupported(s, "USING or RETURNING in a DELETE from a materialized view")
	}
	r := b.rollupOf(s, view)
	stored := r.readStored()
	ofKeys := r.overKeys(r.rows.node, stored.Out)
	from := aliased(r.rows, s.Table.Name, s.Table.Alias)
	for i, c := range r.rows.columns {
		from.entries[i].value = ofKeys[c.ID]
	}
	from.beforeResolving = func(ref *ast.ColumnRef) {
		if slices.ContainsFunc(from.entries, func(e entry) bool { return e.value == nil && sameName(e.name, ref.Name) }) {
			failAs(sqlstate.GroupingError, ref, "kept totals are deleted by the keys of their groups, and %q is not computed from those alone", ref.Name)
		}
	}
	condition := b.optionalCondition(s.Where, &env{outer: declare(s.With, nil), from: from}, inWhere)
	rowID := b.addRowID(stored)
	return &plan.Query{Root: &plan.Delete{Table: stored.Name, Input: b.withShared(filtered(stored, condition)), RowID: rowID}}
}

// overKeys returns the columns of a node above the grouping that depend only on its keys, as expressions over other keys.
func (r *liveRollup) overKeys(node plan.Node, keys []*expr.Column) map[expr.ColumnID]expr.Expr {
	values := map[expr.ColumnID]expr.Expr{}
	if node == plan.Node(r.grouping) {
		for i, key := range r.grouping.Keys {
			values[key.Column.ID] = keys[i]
		}
		return values
	}
	below := r.overKeys(*node.Inputs()[0], keys)
	projection, ok := node.(*plan.Map)
	if !ok {
		return below
	}
	for _, output := range projection.Outputs {
		known := true
		value := expr.Rewrite(output.Expr, func(e expr.Expr) expr.Expr {
			if c, ok := e.(*expr.Column); ok && below[c.ID] != nil {
				return below[c.ID]
			} else if ok {
				known = false
			}
			return e
		})
		if known {
			values[output.Column.ID] = value
		}
	}
	return values
}
