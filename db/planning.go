package db

import (
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/query/engine"
	"github.com/cairn/cairn/txn"
)

// PlanColumn is the one column of EXPLAIN's result, which has a row for each line.
const PlanColumn = engine.PlanColumn

// plan returns a cached plan that still holds, or makes one.
func (j *job) plan(tx *txn.Tx) (p *engine.Plan, err error) {
	j.Catalog = tx
	st := j.statement.Statement
	if st != nil {
		if cached := j.CachedPlan(st); cached != nil {
			return cached, nil
		}
	}
	j.prepareToBind(tx)
	if build := j.statement.build; build != nil {
		if st, err = build(j, tx); err != nil {
			return nil, err
		}
	}
	p, err = j.Plan(st)
	// The types of files are inferred from a sample, and a statement that meets a wider value starts again.
	// One that cannot must have types that hold for the whole files.
	if j.files.Used() && (err != nil && j.streaming || err == nil && j.cannotRetry(p)) {
		j.files.SetInferWhole(true)
		p, err = j.Plan(st)
	}
	return p, err
}

func (j *job) prepareToBind(tx *txn.Tx) {
	if j.files == nil {
		j.openFiles()
	}
	j.Catalog, j.TableFunctions, j.Session = tx, tableFunctions(tx), session{j.conn}
	j.TableFunctions["cairn_activity"] = j.conn.db.activity
}

// cannotRetry reports whether rows may leave for good before all files have been read.
func (j *job) cannotRetry(p *engine.Plan) bool {
	if path, exports := p.ExportPath(); exports {
		return path == importexport.StreamPath && p.Pipelined()
	}
	return j.streaming && p.Pipelined()
}
