package db

import (
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/query/plan"
	"github.com/cairn/cairn/query/sql/ast"
	"github.com/cairn/cairn/query/sql/parse"
)

// A statement is a syntax tree, and what its executions leave for the next.
type statement struct {
	parse.Statement
	kind statementKind
	// build, if set, stands in for Node.
	build builder
	// transfer is set for an import or export that the program asked for itself.
	transfer *transfer
	// spendsInput says that its rows come from a reader that cannot start again.
	spendsInput bool

	keepsPlans bool
	plans      atomic.Pointer[[]*keptPlan]
	// fewRows says that the results so far had at most one batch; manyRows that one had more.
	fewRows, manyRows atomic.Bool
}

type builder func(j *job, catalog column.Catalog) (ast.Statement, error)

type statementKind uint8

const (
	reads statementKind = iota
	writes
	controls // acts on the connection or the database, outside any transaction
)

func newStatement(parsed parse.Statement, keepsPlans bool) *statement {
	return &statement{Statement: parsed, kind: kindOf(parsed.Node), keepsPlans: keepsPlans}
}

func kindOf(node ast.Statement) statementKind {
	switch node := node.(type) {
	case *ast.Query, *ast.CopyTo:
		return reads
	case *ast.Explain:
		if !node.Analyze || kindOf(node.Statement) != writes {
			return reads
		}
	case *ast.Begin, *ast.Commit, *ast.Rollback, *ast.Set, *ast.Checkpoint, *ast.Vacuum:
		return controls
	}
	return writes
}

// A boundPlan is an optimized statement.
type boundPlan struct {
	query   *plan.Query
	schema  column.Schema
	explain *plan.Explain // if the result is to be the plan
}

// A keptPlan is a plan with all that it depends on.
type keptPlan struct {
	boundPlan
	schemaVersion uint64
	settings      function.Settings
	params        []column.Type
	sizes         []tableSize // only if it has joins, whose order they decided
}

type tableSize struct {
	name string
	rows int64
}

const (
	// maxKeptPlans allows for a few mixes of types, as arguments that may be NULL bring.
	maxKeptPlans = 8
	// Joins are ordered anew when a table has this many times the rows, or this many times fewer.
	replanFactor = 4
	// negligibleRows are too few for their growth to matter.
	negligibleRows = 100
)

func (s *statement) keptPlans() []*keptPlan {
	if plans := s.plans.Load(); plans != nil {
		return *plans
	}
	return nil
}

func (s *statement) findPlan(catalog column.Catalog, settings function.Settings, params []column.Value) *boundPlan {
	if !s.keepsPlans {
		return nil
	}
	version := catalog.SchemaVersion()
	hasType := func(v column.Value, t column.Type) bool { return v.Type.Equal(t) }
	for _, kept := range s.keptPlans() {
		if kept.schemaVersion == version && kept.settings == settings && slices.EqualFunc(params, kept.params, hasType) && kept.suits(catalog) {
			return &kept.boundPlan
		}
	}
	return nil
}

func (k *keptPlan) suits(catalog column.Catalog) bool {
	for _, then := range k.sizes {
		now := sizeOf(catalog, then.name).rows
		if max(now, then.rows) > replanFactor*max(min(now, then.rows), negligibleRows) {
			return false
		}
	}
	return true
}

func sizeOf(catalog column.Catalog, name string) tableSize {
	size := tableSize{name: name}
	if table, ok := catalog.Table(name); ok {
		size.rows = table.EstimateRows()
	}
	return size
}

// keep puts a plan first. Of two that are kept at the same moment one may be lost, and made again.
func (s *statement) keep(bound *boundPlan, catalog column.Catalog, settings function.Settings, params []column.Type) {
	kept := &keptPlan{boundPlan: *bound, schemaVersion: catalog.SchemaVersion(), settings: settings, params: params}
	joins := false
	if root := bound.query.Root; root != nil {
		plan.Walk(root, func(node plan.Node) {
			switch node := node.(type) {
			case *plan.Join:
				joins = true
			case *plan.Read:
				if node.Source == nil {
					kept.sizes = append(kept.sizes, sizeOf(catalog, node.Name))
				}
			}
		})
	}
	if !joins {
		kept.sizes = nil
	}
	older := s.keptPlans()
	s.plans.Store(new(append([]*keptPlan{kept}, older[:min(len(older), maxKeptPlans-1)]...)))
}
