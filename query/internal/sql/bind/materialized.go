package bind

import (
	"cmp"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/zoneinfo"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file creates and refreshes materialized views. One that is refreshed keeps its rows in a table of its own.
// rollup.go has the live ones.

func (b *binder) createMaterialized(s *ast.CreateView, def *catalog.ViewDef) *plan.Query {
	def.Materialized = b.materialized(s)
	q := &plan.Query{Changes: b.dropStorage(def.Name)}
	storage := &catalog.TableDef{Name: def.Storage()}
	switch {
	case b.Restoring: // the dump makes its table
		return changing(catalog.CreateView{Def: def, Replace: s.OrReplace})
	case def.Materialized.Refreshed:
		r := b.ownQuery(s, def)
		storage.Columns = columnDefs(storableSchema(r, b.readsUntyped))
		q.Root = b.fill(s, def, storage, r)
	default:
		if met := b.watching(func() { b.ownQuery(s, def) }); met.unsteady != "" {
			refuseRollup(s, "it depends on "+met.unsteady)
		}
		b.shared = nil
		storage.Columns = b.rollupOf(s, def).storedColumns()
	}
	if storage.Name != "" {
		q.Changes = append(q.Changes, catalog.CreateTable{Def: storage})
	}
	q.Changes = append(q.Changes, catalog.CreateView{Def: def, Replace: s.OrReplace})
	return q
}

func columnDefs(schema column.Schema) []catalog.ColumnDef {
	return mapped(schema, func(f column.Field) catalog.ColumnDef { return catalog.ColumnDef{Name: f.Name, Type: f.Type} })
}

func (b *binder) materialized(s *ast.CreateView) *catalog.Materialized {
	options := s.Materialized
	m := &catalog.Materialized{Zone: cmp.Or(options.Zone.Name, b.Settings.Zone.String()), KeepsExpired: options.KeepsExpired, Refreshed: options.Refreshed}
	b.SingleUse = true
	zoneOf(options.Zone, m)
	switch {
	case s.Temporary:
		unsupported(s, "a temporary materialized view")
	case m.KeepsExpired && m.Refreshed:
		failAs(sqlstate.InvalidObjectDefinition, s, "KEEP EXPIRED is for a live rollup, which has no REFRESH")
	case options.Every != nil:
		every, err := function.CastValue(b.constant(options.Every, "REFRESH EVERY"), column.Interval, nil)
		if check(options.Every, err); !every.IsNull() {
			v := every.Interval()
			seconds := float64(v.Micros)/1e6 + (float64(v.Months)*calendar.DaysPerMonth+float64(v.Days))*(24*time.Hour).Seconds()
			m.Every = time.Duration(min(seconds, 1e9)) * time.Second
		}
		if m.Every < time.Second {
			failAs(sqlstate.InvalidParameterValue, options.Every, "REFRESH EVERY takes an interval of at least a second")
		}
	}
	return m
}

func zoneOf(at ast.Node, m *catalog.Materialized) *time.Location {
	zone, err := zoneinfo.Load(m.Zone)
	check(at, err)
	return zone
}

// ownQuery binds the query of a materialized view. It means the same to every connection: it has the default settings but
// for its time zone, and finds names in its own schema or in main. The caller pins that zone.
func (b *binder) ownQuery(at ast.Node, view *catalog.ViewDef) (r relation) {
	settings, singleUse := b.Settings, b.SingleUse
	defer func() { b.Settings, b.SingleUse = settings, b.SingleUse || singleUse }()
	b.Settings, b.SingleUse = function.Settings{Zone: zoneOf(at, view.Materialized)}, false
	r = b.expandView(at, view)
	if b.SingleUse && b.met.unsteady == "" {
		b.met.unsteady = "the connection, the catalog or a file"
	}
	return r
}

// pinZone makes the functions of a plan use one time zone, whichever the statement has.
func pinZone(root plan.Node, zone *time.Location) {
	plan.Walk(root, func(node plan.Node) {
		for _, place := range node.Exprs() {
			*place = expr.Rewrite(*place, func(e expr.Expr) expr.Expr {
				switch e := e.(type) {
				case *plan.Subquery:
					pinZone(e.Plan, zone)
				case *expr.Call:
					if pinned := e.Func.InZone(zone); pinned != e.Func {
						return &expr.Call{Func: pinned, Args: e.Args}
					}
				}
				return e
			})
		}
	})
}

// fill returns the plan that stores the rows of a view's query.
func (b *binder) fill(at ast.Node, view *catalog.ViewDef, storage *catalog.TableDef, r relation) plan.Node {
	insert := b.insertInto(at, storage, sequence(len(storage.Columns)), r)
	pinZone(insert, zoneOf(at, view.Materialized))
	return insert
}

func (b *binder) storageOf(at ast.Node, view *catalog.ViewDef) *catalog.TableDef {
	def, _ := b.lookup(exactly(view.Storage()))
	if def == nil {
		failAs(sqlstate.UndefinedTable, at, "the materialized view %q lacks its table %q", view.Name, view.Storage())
	}
	return def
}

// dropStorage drops the table of the view with a full name, if there is such a view and it has one.
func (b *binder) dropStorage(name string) []catalog.Change {
	if _, view := b.lookup(exactly(name)); view.Storage() != "" {
		return []catalog.Change{catalog.Drop{Object: catalog.ObjectTable, Name: view.Storage(), IfExists: true}}
	}
	return nil
}

// refuseStorage fails if a statement is about to change the table of a materialized view.
func (b *binder) refuseStorage(at ast.Node, table string) {
	const suffix = catalog.StorageSuffix
	if b.Restoring || !strings.HasSuffix(fold(table), suffix) {
		return
	}
	if _, view := b.lookup(exactly(table[:len(table)-len(suffix)])); view.Storage() != "" {
		failAs(sqlstate.WrongObjectType, at, "%q belongs to the materialized view %q", table, view.Name)
	}
}

// refresh computes the rows of a view again. Of a rollup, it merges the stored totals of each group.
func (b *binder) refresh(s *ast.Refresh) *plan.Query {
	table, view := b.lookup(s.View)
	switch {
	case table == nil && view == nil:
		panic(b.unknownTable(s.View, nil))
	case view == nil || view.Materialized == nil:
		failAs(sqlstate.WrongObjectType, s.View, "%q is not a materialized view", s.View.Name)
	case view.Storage() == "":
		return new(plan.Query)
	}
	storage := b.storageOf(s, view)
	b.lock = &plan.Lock{Tables: []string{storage.Name}, NoWait: s.Yields}
	q := changing(catalog.Truncate{Table: storage.Name})
	if view.IsRollup() {
		r := b.rollupOf(s, view)
		q.Root = r.store(r.merge([]plan.Node{r.readStored()}, false))
	} else {
		q.Root = b.fill(s, view, storage, b.ownQuery(s, view))
	}
	return q
}

func materializedSQL(m *catalog.Materialized) string {
	return " TIME ZONE " + ast.QuoteString(m.Zone) + when(m.KeepsExpired, " KEEP EXPIRED") + when(m.Refreshed && m.Every == 0, " REFRESH MANUAL") +
		when(m.Every > 0, " REFRESH EVERY "+column.NewInterval(column.IntervalValue{Micros: m.Every.Microseconds()}).SQL())
}
