package txn

import (
	"cmp"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

// overlappingWorkload changes a table's type and constraints while others write it, merge it and copy it. Its transactions
// span actions, of which each commits at most one.
func overlappingWorkload() workload {
	var migrator, writer *Tx
	start := func(tx **Tx, steps ...step) func(*DB) error {
		return func(db *DB) (err error) {
			if *tx, err = db.Begin(TxOptions{LockTimeout: 1}); err != nil {
				return err
			}
			return run(*tx, steps...)
		}
	}
	note := catalog.ColumnDef{Name: "note", Type: column.Varchar, NotNull: true}
	return workload{
		commitOf(create(pairs("m", false)), insert("m", series(0, 130)...)),
		start(&writer, negate("m", 64, 120), insert("m", series(300, 340)...)),
		start(&migrator, remove("m", 0, 0),
			apply(catalog.ReplaceColumn{Table: "m", Column: 2, To: note, Value: computed(1, note.Type, spelled)}),
			apply(catalog.CreateIndex{Name: "by_v", Table: "m", Columns: []int{1}, Unique: true})),
		func(*DB) error {
			if err := cmp.Or(migrator.Savepoint(), run(migrator, negate("m", 0, 60))); err != nil {
				return err
			}
			return migrator.RollbackTo(0)
		},
		// This one waits for the migrator's row in vain, and gives up.
		func(db *DB) error {
			var waiter *Tx
			err := start(&waiter, remove("m", 0, 0))(db)
			if waiter != nil {
				waiter.Rollback()
			}
			return err
		},
		commitOf(insert("m", series(200, 270)...), remove("m", 5, 30)),
		func(db *DB) error { return db.Vacuum(ctx) },
		commitOf(insert("m", series(270, 272)...)),
		func(*DB) error { return migrator.Commit(ctx) },
		func(db *DB) error { return db.Backup(ctx, "data/copy") },
		func(*DB) error { return writer.Commit(ctx) },
	}
}
