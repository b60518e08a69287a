package txn

// Locks reports whether the transaction has anything for which others may have to wait, and whether one does.
func (tx *Tx) Locks() (held, awaited bool) {
	tx.db.locks.mu.Lock()
	defer tx.db.locks.mu.Unlock()
	return tx.locker != nil, tx.locker != nil && len(tx.locker.line) > 0
}

// MemoryBytes returns what the rows that the transaction has written, and not yet encoded, count against the memory limit.
func (tx *Tx) MemoryBytes() int64 { return tx.charged.Load() }
