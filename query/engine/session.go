package engine

import (
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

type (
	// A Session is what a statement can read of its connection.
	Session = bind.Session
	// A Setting is one setting of a connection, as it stands.
	Setting = bind.Setting
	// An AdvisoryRequest takes or releases an advisory lock.
	AdvisoryRequest = bind.AdvisoryRequest

	// Prepare keeps the [Statement.Prepared] under a Name, in lower case.
	Prepare = plan.Prepare
	// Execute runs the prepared statement Name with Args, or explains it.
	Execute = plan.Execute
	// Deallocate forgets the prepared statement Name, or all of them if that is empty.
	Deallocate = plan.Deallocate
	// SetVariable gives the variable Name a Value or, with Reset, removes it.
	SetVariable = plan.SetVariable
)

// Prepared returns the statement within a PREPARE. It caches its plans.
func (s *Statement) Prepared() *Statement {
	p := s.parsed.Node.(*ast.Prepare)
	return &Statement{cachesPlans: true, parsed: parse.Statement{
		Node: p.Statement, Source: s.parsed.Source, Start: p.Start, End: p.End, NumParams: p.NumParams, ParamNames: p.ParamNames,
	}}
}

// Explained returns the statement with EXPLAIN [ANALYZE] before it.
func (s *Statement) Explained(analyze bool) *Statement {
	explained := &Statement{parsed: s.parsed}
	explained.parsed.Node = &ast.Explain{Statement: s.parsed.Node, Analyze: analyze}
	return explained
}

// Text returns the SQL of the statement, if it came from any.
func (s *Statement) Text() string { return s.parsed.Text() }
