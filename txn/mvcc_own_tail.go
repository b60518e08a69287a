package txn

// A transaction that changes its own rows leaves dead ones in its tail, and each later statement steps over them. Without
// compaction, n updates of one row would take n² steps. The tail is rewritten once the steps have cost as much as
// that does, which is the rule of the ski rental problem.

// Rewriting a tail and its indexes costs about this many steps for each row, and this many in all.
const (
	stepsPerCopiedRow = 4
	stepsPerCopy      = 512
)

// compactOwnTail drops the dead rows of the transaction's open tail, if that pays. The caller holds mu.
func (tx *Tx) compactOwnTail(w *workspace, table uint64) error {
	t := w.tables.get(table)
	if t == nil {
		return nil
	}
	tail := t.openTail()
	if tail == nil || tail.order < w.firstOwnOrder(table) || t.liveRows(tail) == tail.rows {
		return nil
	}
	tx.deadSteps += tail.rows - t.liveRows(tail)
	if tx.deadSteps < stepsPerCopy+stepsPerCopiedRow*t.liveRows(tail) {
		return nil
	}
	rows, err := tx.reader(t).view(tail).read(nil, t.schema.allColumns(), nil)
	if err != nil {
		return err
	}
	var kept []*part
	if len(rows) > 0 {
		kept = append(kept, newTail(tx.db.store.NewID(), t.schema.layout, rows))
		kept[0].order = tail.order
	}
	t = t.edited()
	t.replace([]*part{tail}, kept)
	t.ownDeletes = t.ownDeletes.without(tail.id)
	w.setTable(t)
	tx.deadSteps = 0
	return nil
}
