package engine

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

// A cachedPlan is a plan with all that it depends on.
type cachedPlan struct {
	Plan
	schemaVersion uint64
	functions     int // how many the program had added, since a new one may shadow a built-in one
	settings      Settings
	params        []column.Type
	sizes         []tableSize // only if it has joins, whose order they decided
}

type tableSize struct {
	name string
	rows int64
}

const (
	// maxCachedPlans allows for a few mixes of types, as arguments that may be NULL bring.
	maxCachedPlans = 8
	// Joins are ordered anew when a table has this many times the rows, or this many times fewer.
	replanFactor = 4
	// negligibleRows are too few for their growth to matter.
	negligibleRows = 100
)

func (s *Statement) cachedPlans() []*cachedPlan {
	if plans := s.plans.Load(); plans != nil {
		return *plans
	}
	return nil
}

// HasCachedPlan reports whether an execution of the statement has left a plan.
func (s *Statement) HasCachedPlan() bool { return s.cachedPlans() != nil }

// CachedPlan returns a plan from an earlier execution that still holds, or nil.
func (x *Execution) CachedPlan(s *Statement) *Plan {
	if !s.cachesPlans || x.Switches.changePlans() {
		return nil
	}
	version := x.Catalog.SchemaVersion()
	hasType := func(v column.Value, t column.Type) bool { return v.Type.Equal(t) }
	for _, cached := range s.cachedPlans() {
		if cached.schemaVersion == version && cached.functions == len(x.Functions.all()) &&
			cached.settings == x.Settings && slices.EqualFunc(x.Params, cached.params, hasType) && cached.suits(x.Catalog) {
			return &cached.Plan
		}
	}
	return nil
}

func (c *cachedPlan) suits(cat catalog.Catalog) bool {
	for _, then := range c.sizes {
		now := sizeOf(cat, then.name).rows
		if max(now, then.rows) > replanFactor*max(min(now, then.rows), negligibleRows) {
			return false
		}
	}
	return true
}

func sizeOf(cat catalog.Catalog, name string) tableSize {
	size := tableSize{name: name}
	if table, ok := cat.Table(name); ok {
		size.rows = table.EstimateRows()
	}
	return size
}

// cache puts a plan first. Of two that are cached at the same moment one may be lost, and made again.
func (s *Statement) cache(bound *Plan, cat catalog.Catalog, settings Settings, params []column.Type, functions int) {
	cached := &cachedPlan{Plan: *bound, schemaVersion: cat.SchemaVersion(), settings: settings, functions: functions, params: params}
	if bound.explain == nil && bound.query.Lock == nil {
		cached.point = physical.AsPointQuery(bound.query, cat)
	}
	joins := false
	if root := bound.query.Root; root != nil {
		plan.Walk(root, func(node plan.Node) {
			switch node := plan.Logical(node).(type) {
			case *plan.Join:
				joins = true
			case *plan.Read:
				if node.Source == nil {
					cached.sizes = append(cached.sizes, sizeOf(cat, node.Name))
				}
			}
		})
	}
	if !joins {
		cached.sizes = nil
	}
	older := s.cachedPlans()
	s.plans.Store(new(append([]*cachedPlan{cached}, older[:min(len(older), maxCachedPlans-1)]...)))
}
