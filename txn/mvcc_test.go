package txn

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

func wantConflict(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[*ConflictError](err); !ok {
		t.Fatalf("the error is %v, want a conflict", err)
	}
}

func TestUpdateAgainstDelete(t *testing.T) {
	db := open(t, InMemory, Options{})
	must(t, exec(db, create(pairs("bal", true)), insert("bal", pair(1, 100), pair(2, 200))))
	a, b := begin(t, db, TxOptions{}), begin(t, db, TxOptions{})
	must(t, run(a, remove("bal", 1, 1), insert("bal", pair(1, 150))))
	must(t, run(b, remove("bal", 1, 1)))
	must(t, a.Commit(ctx))
	wantConflict(t, b.Commit(ctx))
	wantRows(t, db, "bal", pair(2, 200), pair(1, 150))
}

func TestCompactionDuringADelete(t *testing.T) {
	path := t.TempDir()
	db := open(t, path, Options{})
	must(t, exec(db, create(pairs("t", false)), insert("t", pair(1, 10), pair(2, 20))))
	must(t, db.Checkpoint(ctx))
	must(t, exec(db, insert("t", pair(3, 30))))
	a := begin(t, db, TxOptions{})
	must(t, run(a, remove("t", 2, 2)))
	must(t, run(a, insert("t", pair(2, 21))))
	must(t, db.Checkpoint(ctx))
	if stats := db.Stats(); stats.RowGroups != 1 || stats.TailRows != 0 {
		t.Fatalf("the parts were not merged: %+v", stats)
	}
	must(t, a.Commit(ctx))
	wantRows(t, db, "t", pair(1, 10), pair(3, 30), pair(2, 21))
	must(t, db.Close())
	wantRows(t, open(t, path, Options{}), "t", pair(1, 10), pair(3, 30), pair(2, 21))
}

func TestManyDeletesOfOneRowGroupSurviveReopening(t *testing.T) {
	options, rows := Options{fs: vfs.NewMem()}, series(0, 5000)
	for round := range 3 {
		db := open(t, "db", options)
		if round == 0 {
			must(t, exec(db, create(pairs("t", true)), insert("t", rows...)))
		}
		wantRows(t, db, "t", rows[100*round:]...)
		for id := 100 * round; id < 100*round+100; id++ {
			must(t, exec(db, remove("t", id, id)))
		}
		must(t, db.Close())
	}
}

func TestSerializableStopsWriteSkew(t *testing.T) {
	for _, serializable := range []bool{false, true} {
		db := open(t, InMemory, Options{})
		must(t, exec(db, create(pairs("t", true)), insert("t", pair(1, 1), pair(2, 1))))
		options := TxOptions{Serializable: serializable}
		a, b, appender := begin(t, db, options), begin(t, db, options), begin(t, db, options)
		must(t, run(a, remove("t", 1, 1)))
		must(t, run(b, remove("t", 2, 2)))
		must(t, run(appender, insert("t", pair(3, 1))))
		must(t, a.Commit(ctx))
		if serializable {
			wantConflict(t, b.Commit(ctx))
		} else {
			must(t, b.Commit(ctx))
		}
		must(t, appender.Commit(ctx))
	}
}

func TestFailedStatementsChangeNothing(t *testing.T) {
	db := open(t, InMemory, Options{groupRows: 64})
	def := pairs("t", true)
	must(t, exec(db, create(def), insert("t", pair(1, 1), row{num(2), column.NullOf(column.BigInt), text("")})))
	before, err := dump(db)
	must(t, err)
	for want, failing := range map[string]step{
		"duplicate key (id = 1) violates the PRIMARY KEY": insert("t", series(-100, 2)...),
		"duplicate key (id = 7)":                          insert("t", append(series(5, 20), pair(7, 0))...),
		"NOT NULL constraint failed: t.id":                insert("t", row{column.NullOf(column.BigInt), num(1), text("")}),
		"NOT NULL constraint failed: t.v":                 apply(catalog.AlterColumn{Table: "t", Column: 1, To: catalog.ColumnDef{Name: "v", Type: column.BigInt, NotNull: true}}),
		"NOT NULL constraint failed: t.x":                 apply(catalog.AddColumn{Table: "t", Column: catalog.ColumnDef{Name: "x", Type: column.Date, NotNull: true}}),
		"already has a column named ID":                   apply(catalog.AddColumn{Table: "t", Column: catalog.ColumnDef{Name: "ID", Type: column.Date}}),
		"a key depends on it":                             apply(catalog.DropColumn{Table: "t", Column: 0}),
		"table T already exists":                          create(pairs("T", false)),
		"table other already exists":                      apply(catalog.RenameTable{Table: "t", To: "other"}),
		"t is a table, not a view":                        apply(catalog.Drop{Object: catalog.ObjectView, Name: "t"}),
		"index i does not exist":                          apply(catalog.Drop{Object: catalog.ObjectIndex, Name: "i"}),
		"dictionary d does not exist":                     apply(catalog.AddColumn{Table: "t", Column: catalog.ColumnDef{Name: "x", Type: column.Varchar, Dictionary: "d"}}),
	} {
		tx := begin(t, db, TxOptions{})
		wantError(t, run(tx, create(pairs("other", false)), insert("t", series(1000, 1100)...), failing), want)
		must(t, tx.Commit(ctx))
		if after, _ := dump(db); after != before {
			t.Fatalf("%s: the database now has\n%s", want, after)
		}
	}
	if err := run(begin(t, db, TxOptions{ReadOnly: true}), insert("t", pair(9, 9))); !errors.Is(err, ErrReadOnly) {
		t.Errorf("a read-only transaction gives %v", err)
	}
}

func TestDefinitionsAndIdentitiesSurviveReopening(t *testing.T) {
	options := Options{fs: vfs.NewMem()}
	db, def := open(t, "db", options), pairs("t", true)
	def.Columns[0].Identity, def.Columns[1].Default, def.Columns[1].Encoding = true, "1 + 1", "bitpack"
	def.Indexes, def.OrderBy = []catalog.IndexDef{{Name: "i", Columns: []int{2, 1}}}, []catalog.SortColumn{{Column: 1, Descending: true}}
	view := &catalog.ViewDef{Name: "V", Columns: []string{"one"}, Query: "SELECT 1"}
	must(t, exec(db, create(def), insert("t", pair(41, 1)), apply(catalog.CreateView{Def: view})))
	writer := begin(t, db, TxOptions{})
	must(t, run(writer, remove("t", 41, 41), insert("t", pair(5, 5))))
	must(t, exec(db, apply(catalog.RenameTable{Table: "t", To: "Renamed"})))
	must(t, writer.Commit(ctx))
	before, err := dump(db)
	must(t, err)
	must(t, db.Close())

	db = open(t, "db", options)
	if after, _ := dump(db); after != before {
		t.Errorf("the database had\n%s\nand has\n%s", before, after)
	}
	wantRows(t, db, "renamed", pair(5, 5))
	table, _ := begin(t, db, TxOptions{}).Table("renamed")
	if next, err := table.NextIdentity(0, 2); next != 42 || err != nil {
		t.Errorf("the next identity is %d, %v", next, err)
	}
}

func TestDictionaryCannotBeDroppedUnderANewUser(t *testing.T) {
	db, def := open(t, InMemory, Options{}), pairs("t", false)
	def.Columns[2].Dictionary = "d"
	must(t, exec(db, apply(catalog.CreateDictionary{Name: "d"})))
	a, b := begin(t, db, TxOptions{}), begin(t, db, TxOptions{})
	must(t, run(a, create(def)))
	must(t, run(b, apply(catalog.Drop{Object: catalog.ObjectDictionary, Name: "d"})))
	must(t, a.Commit(ctx))
	wantConflict(t, b.Commit(ctx))
}

func TestTemporaryTables(t *testing.T) {
	memory := resource.NewAccount(0)
	db := open(t, InMemory, Options{Memory: memory})
	must(t, exec(db, create(pairs("t", false)), insert("t", pair(1, 1))))
	owner, def, rows, idle := db.NewOwner(), pairs("t", false), series(0, 10_000), memory.Used()
	def.Temporary = true
	inOwner := func(steps ...step) {
		t.Helper()
		must(t, db.Update(ctx, TxOptions{Owner: owner}, func(tx *Tx) error { return run(tx, steps...) }))
	}
	inOwner(create(def), insert("t", rows...))
	full := memory.Used()
	own, other := begin(t, db, TxOptions{Owner: owner}), begin(t, db, TxOptions{Owner: db.NewOwner()})
	if own.SchemaVersion() == other.SchemaVersion() || !slices.Equal(own.Names(), []string{"t"}) {
		t.Errorf("the owner sees %v in schema %d", own.Names(), own.SchemaVersion())
	}
	wantSeen(t, other, "t", []row{pair(1, 1)})
	inOwner(remove("t", 0, 8999))
	wantSeen(t, own, "t", rows)
	own.Rollback()
	if used := memory.Used(); used <= idle || used > (idle+full)/2 {
		t.Errorf("memory went from %d to %d, and to %d after the delete", idle, full, used)
	}
	owner.Release()
	if used := memory.Used(); used != idle {
		t.Errorf("%d bytes are left", used-idle)
	}
}

const accounts, balance = 40, 100

func transfer(tx *Tx, from, to int) error {
	for id, change := range map[int]int{from: -1, to: 1} {
		rows, err := scanRows(tx, "t", between(0, num(id), num(id)))
		if err != nil || len(rows) != 1 {
			return fmt.Errorf("account %d has %d rows: %w", id, len(rows), err)
		}
		rows[0][1] = num(int(rows[0][1].Int()) + change)
		if err := run(tx, remove("t", id, id), insert("t", rows[0])); err != nil {
			return err
		}
	}
	return nil
}

// audit fails if a snapshot is torn, and returns the balance of the first account.
func audit(db *DB) (first int, _ error) {
	tx, err := db.Begin(TxOptions{ReadOnly: true})
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	rows, err := scanRows(tx, "t")
	total := 0
	for _, r := range rows {
		if total += int(r[1].Int()); r[0].Int() == 0 {
			first = int(r[1].Int())
		}
	}
	if err == nil && (len(rows) != accounts || total != accounts*balance) {
		err = fmt.Errorf("%d accounts hold %d", len(rows), total)
	}
	return first, err
}

func auditBackup(db *DB, path string, options Options) error {
	if err := db.Backup(ctx, path); err != nil {
		return err
	}
	backup, err := Open(path, options)
	if err != nil {
		return err
	}
	_, err = audit(backup)
	return errors.Join(err, backup.Check(ctx), backup.Close())
}

func TestConcurrentWork(t *testing.T) {
	const writers, transfers = 8, 150
	options := Options{fs: vfs.NewMem(), groupRows: 32}
	db := open(t, "db", options)
	must(t, exec(db, create(pairs("t", true)), create(pairs("log", true))))
	for id := range accounts {
		must(t, exec(db, insert("t", pair(id, balance))))
	}
	var writing, others errgroup.Group
	for writer := range writers {
		writing.Go(func() (err error) {
			for i := 0; i < transfers && err == nil; i++ {
				from, to := 1+(writer*5+i)%(accounts-1), 0
				if i%2 == 1 {
					to = 1 + (from+7)%(accounts-1)
				}
				err = db.Update(ctx, TxOptions{}, func(tx *Tx) error { return transfer(tx, from, to) })
			}
			return err
		})
	}
	var finished atomic.Bool
	for _, work := range []func(round int) error{
		func(int) error { _, err := audit(db); return err },
		func(int) error { return db.Checkpoint(ctx) },
		func(int) error { return db.Vacuum(ctx) },
		func(round int) error { return auditBackup(db, fmt.Sprint("backup", round), options) },
		func(round int) error {
			return exec(db, remove("log", 0, 100*round-50), insert("log", series(100*round, 100*round+100)...))
		},
		func(round int) error {
			if round%2 == 1 {
				return exec(db, apply(catalog.DropColumn{Table: "t", Column: 3}))
			}
			return exec(db, apply(catalog.AddColumn{Table: "t", Column: catalog.ColumnDef{Name: "x", Type: column.Varchar}, Fill: text("x")}))
		},
	} {
		others.Go(func() (err error) {
			for round := 0; !finished.Load() && err == nil; round++ {
				err = work(round)
			}
			return err
		})
	}
	err := writing.Wait()
	finished.Store(true)
	must(t, errors.Join(err, others.Wait(), db.Close()))
	first, err := audit(open(t, "db", options))
	if want := balance + writers*transfers/2; err != nil || first != want {
		t.Fatalf("the first account has %d, want %d: %v", first, want, err)
	}
}

func TestMergesSortWithoutLosingADelete(t *testing.T) {
	db, def := open(t, InMemory, Options{}), pairs("t", true)
	def.OrderBy = []catalog.SortColumn{{Column: 1, Descending: true}}
	null := row{num(0), column.NullOf(column.BigInt), text("")}
	must(t, exec(db, create(def), insert("t", null, pair(1, 10), pair(2, 50), pair(3, 30), pair(4, 50), pair(5, 40))))
	must(t, exec(db, remove("t", 1, 1)))
	a := begin(t, db, TxOptions{})
	must(t, run(a, remove("t", 3, 3)))
	must(t, db.Checkpoint(ctx))
	must(t, a.Commit(ctx))
	wantRows(t, db, "t", pair(2, 50), pair(4, 50), pair(5, 40), null)
}
