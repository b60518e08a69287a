package txn

// A savepoint is a transaction as it was between two statements. Its parts are immutable, so it costs a few pointers.
type savepoint struct {
	main, temp edits
	made       made
}

// mark and restore are called under mu.
func (tx *Tx) mark() savepoint { return savepoint{tx.main.edits, tx.temp.edits, tx.made} }

func (tx *Tx) restore(s savepoint) {
	tx.main.edits, tx.temp.edits = s.main, s.temp
	tx.freeFrom(s.made)
}

// Savepoint pushes the transaction's state on a stack. Its level is the number of savepoints beneath it.
func (tx *Tx) Savepoint() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.savepoints = append(tx.savepoints, tx.mark())
	return tx.usable()
}

// Release forgets the savepoint at a level and those above it. The changes since then stay.
func (tx *Tx) Release(level int) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	clear(tx.savepoints[level:])
	tx.savepoints = tx.savepoints[:level]
}

// RollbackTo undoes the statements since the savepoint at a level, and releases those above it. Locks on tables
// are kept. Scans that began after the savepoint must be closed first.
func (tx *Tx) RollbackTo(level int) error {
	if err := tx.usable(); err != nil {
		return err
	}
	tx.Release(level + 1)
	tx.undoTo(tx.savepoints[level])
	tx.claim()
	return nil
}

// undoTo takes back statements that have finished.
func (tx *Tx) undoTo(s savepoint) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.restore(s)
	tx.charge(tx.ownTailCost())
}
