package txn

import "testing"

func TestUpdatingOneRowLeavesFewDeadOnes(t *testing.T) {
	db := open(t, InMemory, Options{})
	must(t, exec(db, create(pairs("t", true)), insert("t", pair(0, 0))))
	tx, others := begin(t, db, TxOptions{}), series(1, 100)
	must(t, run(tx, insert("t", others...)))
	must(t, tx.Savepoint())
	for v := range 2000 {
		must(t, run(tx, remove("t", 0, 0), insert("t", pair(0, v))))
		for _, own := range tx.main.tables.all() {
			if rows := rowsIn(own.tails); rows > 200 {
				t.Fatalf("after %d updates the tails have %d rows", v, rows)
			}
		}
	}
	wantSeen(t, tx, "t", append(others, pair(0, 1999)))
	must(t, tx.RollbackTo(0))
	must(t, tx.Commit(ctx))
	wantRows(t, db, "t", append([]row{pair(0, 0)}, others...)...)
}
