package db

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
)

var activitySchema = column.Schema{
	{Name: "id", Type: column.BigInt},
	{Name: "kind", Type: column.Varchar},
	{Name: "state", Type: column.Varchar},
	{Name: "transaction_id", Type: column.BigInt},
	{Name: "age", Type: column.Interval},
	{Name: "admission_wait", Type: column.Interval},
	{Name: "memory_bytes", Type: column.BigInt},
	{Name: "sql", Type: column.Varchar},
}

// An activity is a row of cairn_activity.
type activity struct {
	id, transaction int64
	kind, state     string
	began           time.Time
	waited          time.Duration
	bytes           int64
	text            string
}

// activity lists the statements and the transactions of all connections, oldest first.
func (d *DB) activity(args []column.Value) (column.Source, error) {
	if len(args) != 0 {
		return nil, errors.New("cairn_activity takes no arguments")
	}
	all := d.activities()
	slices.SortFunc(all, func(a, b activity) int { return cmp.Compare(a.id, b.id) })
	rows, now := make([][]column.Value, len(all)), time.Now()
	for i, a := range all {
		transaction, sql := column.NullOf(column.BigInt), column.NullOf(column.Varchar)
		if a.transaction != 0 {
			transaction = bigint(a.transaction)
		}
		if a.text != "" {
			sql = text(a.text)
		}
		rows[i] = []column.Value{bigint(a.id), text(a.kind), text(a.state), transaction, interval(now.Sub(a.began)), interval(a.waited), bigint(a.bytes), sql}
	}
	return sourceOf(activitySchema, rows), nil
}

func (d *DB) activities() (all []activity) {
	d.mu.Lock()
	defer d.mu.Unlock()
	busy := map[int64]bool{}
	for op := range d.running {
		if op.job == nil {
			continue
		}
		j := op.job
		a := activity{id: op.id, kind: "statement", transaction: j.transaction, began: j.began, bytes: j.ticket.Bytes(), text: j.given.text()}
		a.state, a.waited = j.ticket.Status()
		all, busy[j.transaction] = append(all, a), true
	}
	for tx := range d.transactions {
		a := activity{id: tx.id, kind: "transaction", state: "idle", transaction: tx.id, began: tx.began, bytes: tx.inner.MemoryBytes()}
		if busy[tx.id] {
			a.state = "running"
		}
		all = append(all, a)
	}
	return all
}

// list shows a transaction in cairn_activity until unlist.
func (d *DB) list(tx *Tx) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastID++
	tx.id, d.transactions[tx] = d.lastID, struct{}{}
}

func (d *DB) unlist(tx *Tx) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.transactions, tx)
}

func interval(d time.Duration) column.Value {
	return column.NewInterval(column.IntervalValue{Micros: d.Microseconds()})
}
