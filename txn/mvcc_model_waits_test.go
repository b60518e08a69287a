package txn

import (
	"errors"
	"maps"
	"slices"
)

// This file has the model's steps for savepoints, waits and locks.

func (m *modelRun) savepoint(tx *modelTx) {
	switch level := m.IntN(len(tx.savepoints) + 1); {
	case level == len(tx.savepoints):
		must(m, tx.Savepoint())
		tx.savepoints = append(tx.savepoints, maps.Clone(tx.tables))
	case m.IntN(3) == 0:
		tx.Release(level)
		tx.savepoints = tx.savepoints[:level]
	default:
		must(m, tx.RollbackTo(level))
		tx.tables, tx.savepoints = maps.Clone(tx.savepoints[level]), tx.savepoints[:level+1]
	}
}

// moveSnapshot leaves the temporary table as it was.
func (m *modelRun) moveSnapshot(tx *modelTx) {
	temp := tx.base["temp"]
	tx.base = maps.Clone(m.committed)
	tx.base["temp"] = temp
	tx.tables = maps.Clone(tx.base)
	for i := range tx.savepoints {
		tx.savepoints[i] = tx.base
	}
}

// hasChanged reports whether an open transaction other than tx has changed a row of its snapshot that passes a test.
func (m *modelRun) hasChanged(tx *modelTx, name string, test func(id int) bool) bool {
	return slices.ContainsFunc(m.open, func(other *modelTx) bool {
		base, own := other.base[name], other.tables[name]
		kept := own.ids()
		return other != tx && own.id == base.id && slices.ContainsFunc(base.rows, func(r modelRow) bool { return !kept[r.id] && test(r.id) })
	})
}

// firstDelete deletes one row as a transaction's first statement, which must run again if the row has been changed
// since the snapshot, and must not unless some transaction has got in its way.
func (m *modelRun) firstDelete(tx *modelTx, name string) {
	table := tx.tables[name]
	if len(table.rows) == 0 {
		return
	}
	victim, runs := table.rows[m.IntN(len(table.rows))], 0
	key, now := table.row(victim)[1], m.committed[name]
	filter := between(1, key, key)
	matching := modelTable{rows: slices.DeleteFunc(slices.Clone(table.rows), func(r modelRow) bool { return !within(filter)(table.row(r)) })}.ids()
	present := now.ids()
	outdated := now.id != table.id || slices.ContainsFunc(table.rows, func(r modelRow) bool { return matching[r.id] && !present[r.id] })
	mayMove := outdated || now.definition != table.definition || m.hasChanged(tx, name, func(id int) bool { return matching[id] })
	must(m, run(tx.Tx, func(*Tx) error { runs++; return nil }, deleteWhere(name, filter)))
	if moved := runs > 1; name != "temp" && (outdated && !moved || moved && !mayMove) || name == "temp" && moved {
		m.Fatalf("the statement ran %d times; outdated: %v, may move: %v", runs, outdated, mayMove)
	}
	if runs > 1 {
		m.moveSnapshot(tx)
		table = tx.tables[name]
	}
	before := len(table.rows)
	if table.rows = slices.DeleteFunc(slices.Clone(table.rows), func(r modelRow) bool { return within(filter)(table.row(r)) }); len(table.rows) < before {
		table.writes++
	}
	tx.tables[name] = table
}

// lock takes a lock, which it is refused while others have claims, and then writes and commits with no conflict.
func (m *modelRun) lock(tx *modelTx, name string) {
	if !tx.Untouched() || name == "temp" {
		return
	}
	err := tx.Lock(ctx, LockRequest{Tables: []string{name}, NoWait: true})
	if errors.Is(err, ErrLockTimeout) && len(m.open) > 1 {
		m.open = slices.DeleteFunc(m.open, func(other *modelTx) bool { return other == tx })
		tx.Rollback()
		return
	}
	must(m, err)
	m.moveSnapshot(tx)
	m.verify(tx, name)
	m.write(tx, name)
	must(m, tx.Commit(ctx))
	m.committed = maps.Clone(m.committed)
	m.committed[name] = tx.tables[name]
	m.open = slices.DeleteFunc(m.open, func(other *modelTx) bool { return other == tx })
}
