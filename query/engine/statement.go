// Package engine is the one door to the query engine, for package db, the command line and the harness.
// Programs use packages db and query; this one has no promise of compatibility.
//
// A [Statement] comes from [Parse], from a frame, or from a builder such as [Insert]. An [Execution] makes a
// [Plan] of it and runs that. Behind the door, in query/internal, the way is:
//
//	sql/parse -> sql/ast -> sql/bind -> plan -> optimize -> physical -> exec
package engine

import (
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// Error is a fault in a statement, with its place in the text.
type Error = ast.Error

// A Statement is a syntax tree, and the plans that its executions have left for the next. It is safe for concurrent use.
type Statement struct {
	parsed      parse.Statement
	cachesPlans bool
	restores    bool // it is part of a dump
	plans       atomic.Pointer[[]*cachedPlan]
}

// Parse reads any number of statements. Prepared ones cache their plans.
func Parse(ctx context.Context, sql string, prepared bool) ([]*Statement, error) {
	return ParseDialect(ctx, sql, prepared, false)
}

// ParseDialect is Parse for text that may be in PostgreSQL's dialect.
func ParseDialect(ctx context.Context, sql string, prepared, postgres bool) ([]*Statement, error) {
	parsed, err := parse.ScriptUntil(ctx, sql, postgres)
	if err != nil {
		return nil, err
	}
	statements := make([]*Statement, len(parsed))
	for i := range parsed {
		statements[i] = &Statement{parsed: parsed[i], cachesPlans: prepared}
	}
	return statements, nil
}

// OfTree returns the statement for a syntax tree that package query has built.
func OfTree(tree ast.Statement) *Statement { return &Statement{parsed: parse.Statement{Node: tree}} }

// NumParams returns how many values the statement takes.
func (s *Statement) NumParams() int { return s.parsed.NumParams }

// ParamNames returns the name of each parameter, or nil if they go by position.
func (s *Statement) ParamNames() []string { return s.parsed.ParamNames }

// An Effect says what a statement may change, and so what kind of transaction it needs.
type Effect uint8

const (
	// Reads changes no table, though it may write a file.
	Reads Effect = iota
	// Writes changes rows or definitions.
	Writes
	// Controls acts on the connection or the database, outside any transaction. See [Execution.Control].
	Controls
)

// Effect is the one place that says which statements write. A new kind of statement does until it is listed.
func (s *Statement) Effect() Effect { return effectOf(s.parsed.Node) }

func effectOf(node ast.Statement) Effect {
	switch node := node.(type) {
	case *ast.Query, *ast.CopyTo, *ast.Analyze, *ast.RollupStates:
		return Reads
	case *ast.Prepare, *ast.Execute, *ast.Deallocate, *ast.SetVariable, *ast.ExportDatabase, *ast.ImportDatabase:
		return Controls
	case *ast.Explain:
		if _, executes := node.Statement.(*ast.Execute); executes {
			return Controls
		}
		if !node.Analyze || effectOf(node.Statement) != Writes {
			return Reads
		}
	case *ast.Begin, *ast.Commit, *ast.Rollback, *ast.Savepoint, *ast.LockTable, *ast.Set, *ast.Checkpoint, *ast.Vacuum:
		return Controls
	}
	return Writes
}

// Begins reports whether the statement starts a transaction.
func (s *Statement) Begins() bool {
	_, begins := s.parsed.Node.(*ast.Begin)
	return begins
}

// Recovers reports whether the statement may run in a transaction that has been aborted.
func (s *Statement) Recovers() bool {
	switch node := s.parsed.Node.(type) {
	case *ast.Commit, *ast.Rollback:
		return true
	case *ast.Savepoint:
		return node.Verb == ast.RollbackToSavepoint
	}
	return false
}

// NeedsConnection reports whether the statement's only effect is on its connection.
func (s *Statement) NeedsConnection() bool {
	switch node := s.parsed.Node.(type) {
	case *ast.Set, *ast.Begin, *ast.Prepare, *ast.SetVariable:
		return true
	case *ast.CreateTable:
		return node.Temporary
	case *ast.CreateSequence:
		return node.Temporary
	case *ast.CreateType:
		return node.Temporary
	case *ast.CreateMacro:
		return node.Temporary
	case *ast.CreateView:
		return node.Temporary
	}
	return false
}
