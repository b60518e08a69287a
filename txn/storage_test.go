package txn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

// eventually waits for background work.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("the error is %v, want one with %q", err, part)
	}
}

func TestLoadsKeepTheirOrderAcrossReopen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "db")
	db, rows := open(t, path, Options{}), series(0, 140_000)
	must(t, exec(db, create(pairs("t", true)), insert("t", rows[:10]...)))
	must(t, exec(db, onTable("t", func(table catalog.Table) error {
		sink, err := table.Append(ctx)
		must(t, err)
		chunks := slices.Collect(slices.Chunk(rows[10:139_000], sink.ChunkRows()))
		for number, chunk := range slices.Backward(chunks) {
			var batches column.Chunk
			for part := range slices.Chunk(chunk, column.BatchRows) {
				batches = append(batches, columntest.Batch(table.Schema(), part))
			}
			must(t, sink.Write(ctx, number, batches))
		}
		return sink.Finish(ctx)
	})))
	must(t, exec(db, insert("t", rows[139_000:]...)))
	wantRows(t, db, "t", rows...)
	must(t, db.Close())

	db = open(t, path, Options{MustExist: true})
	wantRows(t, db, "t", rows...)
	must(t, db.Checkpoint(ctx))
	if stats := db.Stats(); stats.TailRows != 0 || stats.RowGroups != 4 {
		t.Errorf("after a checkpoint: %+v", stats)
	}
	tx := begin(t, db, TxOptions{})
	table, _ := tx.Table("T")
	if ids, notes := table.Stats(0), table.Stats(2); ids.Max.Int() != 139_999 || ids.Distinct != 140_000 || !ids.NoNulls || notes.Distinct != 7 {
		t.Errorf("the statistics are %+v and %+v", ids, notes)
	}
	dictionaries, err := tx.Dictionaries()
	must(t, err)
	if len(dictionaries) != 1 || dictionaries[0].Name != "t.note" || dictionaries[0].Entries != 7 {
		t.Errorf("the dictionaries are %+v", dictionaries)
	}
	segments, err := tx.Segments("t")
	must(t, err)
	if len(segments) != 12 || segments[4].Column != "v" || segments[4].Rows != 65536 || segments[4].Bytes < 400_000 {
		t.Errorf("the segments are %+v", segments)
	}
	must(t, filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return nil
	}))
}

func TestSpaceReturnsByItself(t *testing.T) {
	rows := series(0, 40_000)
	abort := errors.New("abort")
	for name, undo := range map[string]func(*DB) error{
		"delete":      commitOf(remove("t", 100, 1e6)),
		"drop":        commitOf(apply(catalog.Drop{Object: catalog.ObjectTable, Name: "t"})),
		"truncate":    commitOf(apply(catalog.Truncate{Table: "t"})),
		"drop column": commitOf(apply(catalog.DropColumn{Table: "t", Column: 1})),
	} {
		t.Run(name, func(t *testing.T) {
			db := open(t, t.TempDir(), Options{groupRows: 8192})
			isSmall := func() bool { return db.Stats().DiskBytes < 150<<10 }
			must(t, exec(db, create(pairs("t", false))))
			if err := exec(db, insert("t", rows...), func(*Tx) error { return abort }); !errors.Is(err, abort) {
				t.Fatal(err)
			}
			wantRows(t, db, "t")
			eventually(t, "the aborted load is gone", isSmall)

			must(t, exec(db, insert("t", rows...)))
			reader := begin(t, db, TxOptions{ReadOnly: true})
			must(t, undo(db))
			must(t, db.Checkpoint(ctx))
			if isSmall() {
				t.Fatal("the space returned under an open snapshot")
			}
			wantSeen(t, reader, "t", rows)
			reader.Rollback()
			eventually(t, "the space returns", isSmall)
		})
	}
}

func TestDeletingARangeReadsNothing(t *testing.T) {
	db := open(t, InMemory, Options{groupRows: 1024})
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 4096)...)))
	must(t, exec(db, remove("t", 0, 3071)))
	eventually(t, "the row groups are dropped", func() bool { return db.Stats().RowGroups == 1 })
	if misses := db.Stats().CacheMisses; misses != 0 {
		t.Errorf("%d segments were read", misses)
	}
}

func TestTrickledRowsBecomeFullRowGroups(t *testing.T) {
	db, rows := open(t, InMemory, Options{groupRows: 256}), series(0, 4000)
	must(t, exec(db, create(pairs("t", true))))
	for _, r := range rows[:2000] {
		must(t, exec(db, insert("t", r)))
		if tails := len(db.main.visible.Load().tables.root.value.tails); tails > mostTails {
			t.Fatalf("there are %d tails", tails)
		}
	}
	eventually(t, "the tails are sealed", func() bool { return db.Stats().TailRows <= 256 })
	tx := begin(t, db, TxOptions{})
	for _, r := range rows[2000:] {
		must(t, run(tx, insert("t", r)))
	}
	if tails := len(tx.main.tables.root.value.tails); tails > 2 {
		t.Errorf("a long transaction has %d tails", tails)
	}
	must(t, tx.Commit(ctx))
	must(t, db.Checkpoint(ctx))
	if groups := db.Stats().RowGroups; groups > 16 {
		t.Errorf("there are %d row groups", groups)
	}
	wantRows(t, db, "t", rows...)
}

func TestTailsStayWithinTheirShareOfMemory(t *testing.T) {
	db := open(t, InMemory, Options{Memory: resource.NewAccount(16 << 20)})
	wide := row{num(1), num(1), text(strings.Repeat("x", 100<<10))}
	for i := range 60 {
		name := string(rune('a' + i%20))
		must(t, exec(db, apply(catalog.CreateTable{Def: pairs(name, false), IfNotExists: true}), insert(name, wide)))
		if bytes := db.Stats().TailBytes; bytes > 1<<20+110<<10 {
			t.Fatalf("the tails take %d bytes", bytes)
		}
	}
	wantRows(t, db, "a", wide, wide, wide)
}

func TestVacuumDropsDeadEntries(t *testing.T) {
	path := t.TempDir()
	db := open(t, path, Options{})
	must(t, exec(db, apply(catalog.CreateDictionary{Name: "Notes"})))
	for _, name := range []string{"a", "b"} {
		def := pairs(name, true)
		def.Columns[2].Dictionary = "notes"
		must(t, exec(db, create(def), insert(name, pair(1, 1), pair(2, 2), pair(3, 3))))
	}
	must(t, db.Checkpoint(ctx))
	wantError(t, exec(db, apply(catalog.Drop{Object: catalog.ObjectDictionary, Name: "notes"})), "in use by table a")
	must(t, exec(db, remove("a", 2, 3), remove("b", 3, 3)))
	before := begin(t, db, TxOptions{})
	must(t, db.Vacuum(ctx))
	wantSeen(t, before, "b", []row{pair(1, 1), pair(2, 2)})
	must(t, db.Close())

	db = open(t, path, Options{})
	dictionaries, err := begin(t, db, TxOptions{}).Dictionaries()
	must(t, err)
	if len(dictionaries) != 1 || dictionaries[0].Entries != 2 || !slices.Equal(dictionaries[0].Users, []string{"a.note", "b.note"}) {
		t.Errorf("the dictionaries are %+v", dictionaries)
	}
	wantRows(t, db, "b", pair(1, 1), pair(2, 2))
}

func TestDirectoriesThatAreRefused(t *testing.T) {
	root := t.TempDir()
	for file, want := range map[string]string{"notes.txt": "not a Cairn database", "CAIRN": "has format 3"} {
		dir := filepath.Join(root, "with "+file)
		must(t, os.Mkdir(dir, 0o700))
		must(t, os.WriteFile(filepath.Join(dir, file), []byte("Cairn database, format 3\n"), 0o600))
		_, err := Open(dir, Options{})
		wantError(t, err, want)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("the directory now has %v", entries)
		}
		_, err = Open(filepath.Join(dir, file), Options{})
		wantError(t, err, "it is a file")
	}
	path := filepath.Join(root, "db")
	if _, err := Open(path, Options{MustExist: true}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing database gives %v", err)
	}
	open(t, path, Options{})
	if _, err := Open(root+"/./db/", Options{}); !errors.Is(err, ErrInUse) {
		t.Errorf("a second open gives %v", err)
	}
}

func TestUseAfterClose(t *testing.T) {
	path := t.TempDir()
	db := open(t, path, Options{})
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 5000)...)))
	forgotten := begin(t, db, TxOptions{})
	must(t, run(forgotten, insert("t", series(5000, 10_000)...)))
	must(t, db.Close())
	_, scanErr := scanRows(forgotten, "t")
	for i, err := range []error{
		scanErr, forgotten.Commit(ctx), exec(db), db.Checkpoint(ctx), db.Vacuum(ctx), db.Check(ctx), db.Backup(ctx, t.TempDir()), db.Close(),
	} {
		if !errors.Is(err, ErrClosed) {
			t.Errorf("call %d returns %v", i, err)
		}
	}
	wantRows(t, open(t, path, Options{}), "t", series(0, 5000)...)
}

func TestDamageIsNamed(t *testing.T) {
	path := t.TempDir()
	db := open(t, path, Options{})
	must(t, exec(db, create(pairs("t", false)), insert("t", series(0, 20_000)...), create(pairs("u", false)), insert("u", pair(1, 1))))
	must(t, db.Close())
	files, err := filepath.Glob(filepath.Join(path, "*.sst"))
	must(t, err)
	for _, file := range files {
		if data, _ := os.ReadFile(file); len(data) > 100_000 {
			data[10_000] ^= 1
			must(t, os.WriteFile(file, data, 0o600))
		}
	}
	db = open(t, path, Options{})
	err = db.Check(ctx)
	if _, ok := errors.AsType[*DamageError](err); !ok {
		t.Fatalf("Check returns %v", err)
	}
	wantError(t, err, "table t, row group 0: column v: damaged data: 000005.sst")
	_, err = scanRows(begin(t, db, TxOptions{}), "t")
	wantError(t, err, "damaged")
	must(t, exec(db, insert("u", pair(2, 2))))
	wantRows(t, db, "u", pair(1, 1), pair(2, 2))
	must(t, db.Close())
}

func TestBackupTargets(t *testing.T) {
	db, root := open(t, InMemory, Options{}), t.TempDir()
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 5000)...)))
	must(t, db.Backup(ctx, filepath.Join(root, "copy")))
	wantError(t, db.Backup(ctx, filepath.Join(root, "copy")), "not empty")
	wantError(t, db.Backup(ctx, filepath.Join(root, "copy", "CAIRN", "beneath a file")), "backing up")
	must(t, exec(db, insert("t", pair(-1, 0))))
	wantRows(t, open(t, filepath.Join(root, "copy"), Options{}), "t", series(0, 5000)...)
}

func TestDictionariesAreEvictedAndComeBack(t *testing.T) {
	db := open(t, InMemory, Options{Memory: resource.NewAccount(16 << 20)})
	var rows []row
	for i := range 5000 {
		rows = append(rows, row{num(i), num(i), text(strings.Repeat(num(i%100).String(), 2000))})
	}
	for i := range 20 {
		must(t, exec(db, create(pairs(num(i).String(), false)), insert(num(i).String(), rows...)))
	}
	eventually(t, "the dictionaries fit", func() bool { return !db.dictionariesTakeTooMuch() })
	evicted := slices.DeleteFunc(db.main.visible.Load().dictionaries(), func(use *dictionaryUse) bool {
		return use.dictionary.current().Len() == 0 || use.dictionary.current().Resident()
	})
	if len(evicted) == 0 {
		t.Fatal("no dictionary was evicted")
	}
	wantRows(t, db, evicted[0].users[0].table.name(), rows...)
}

func TestVacuumOfManyRowGroups(t *testing.T) {
	const groupRows, groups = 32, 3 * roundGroups
	db, rows := open(t, InMemory, Options{groupRows: groupRows}), series(0, groupRows*groups)
	must(t, exec(db, create(pairs("t", true)), insert("t", rows...)))
	var deletes []step
	for id := 0; id < len(rows); id += groupRows {
		deletes = append(deletes, remove("t", id, id))
	}
	must(t, exec(db, deletes...))
	must(t, db.Vacuum(ctx))
	segments, err := begin(t, db, TxOptions{}).Segments("t")
	must(t, err)
	if slices.ContainsFunc(segments, func(s SegmentInfo) bool { return s.Deleted > 0 }) {
		t.Error("deleted rows are left")
	}
	wantRows(t, db, "t", slices.DeleteFunc(rows, func(r row) bool { return r[0].Int()%groupRows == 0 })...)
}

func TestRelativePathOutlastsTheWorkingDirectory(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	db := open(t, "db", Options{})
	must(t, exec(db, create(pairs("t", true)), insert("t", series(0, 5000)...)))
	t.Chdir(t.TempDir())
	must(t, exec(db, insert("t", series(5000, 10_000)...)))
	must(t, db.Close())
	wantRows(t, open(t, filepath.Join(root, "db"), Options{}), "t", series(0, 10_000)...)
}

func TestLoadOfConstantsLeavesNoFile(t *testing.T) {
	path := t.TempDir()
	must(t, exec(open(t, path, Options{}), create(pairs("t", false)), insert("t", slices.Repeat([]row{pair(1, 1)}, 5000)...)))
	if left, _ := os.ReadDir(filepath.Join(path, ScratchDir)); len(left) > 0 {
		t.Errorf("the load has left %v", left)
	}
}

func TestCheckAllowsEntriesOfACommitUnderWay(t *testing.T) {
	db := open(t, InMemory, Options{})
	must(t, exec(db, create(pairs("t", false)), insert("t", series(0, 5000)...)))
	must(t, run(begin(t, db, TxOptions{}), insert("t", slices.Repeat([]row{{num(0), num(0), text("new")}}, 5000)...)))
	// The store has a commit's entries before the dictionary is told so.
	d := db.main.visible.Load().dictionaries()[0].dictionary.current()
	chunks, err := d.Chunks(d.Stored(), d.Len())
	must(t, err)
	var b store.Batch
	b.Set(chunkKey(d.id, chunks[0].From, chunks[0].To), chunks[0].Data)
	must(t, db.store.Commit(&b))
	must(t, db.Check(ctx))

	b.Reset()
	b.DeleteSpan(store.Prefix(recordKey(chunkRecord, d.id)))
	must(t, db.store.Commit(&b))
	wantError(t, db.Check(ctx), "dictionary t.note")
	must(t, db.Close())
}

func TestMergesKeepToTheirShareOfMemory(t *testing.T) {
	const limit, loads, rows = 32 << 20, 6, 1000
	db, want := open(t, InMemory, Options{Memory: resource.NewAccount(limit)}), series(0, loads*rows)
	for i, r := range want {
		r[2] = text(strings.Repeat(num(i).String(), 200))
	}
	must(t, exec(db, create(pairs("t", false))))
	for some := range slices.Chunk(want, rows) {
		must(t, exec(db, insert("t", some...)))
	}
	must(t, db.Checkpoint(ctx))
	groups := db.main.visible.Load().dictionaries()[0].users[0].table.groups.list
	if len(groups) == loads || slices.ContainsFunc(groups, func(p *part) bool { return p.bytes > limit/16 }) {
		t.Errorf("%d loads became %d row groups, the last of %d bytes", loads, len(groups), groups[len(groups)-1].bytes)
	}
	wantRows(t, db, "t", want...)
}

func TestDictionariesOfALoadKeepToTheirShareOfMemory(t *testing.T) {
	const limit, groupRows, groups, columns = 8 << 20, 512, 16, 16
	db := open(t, InMemory, Options{Memory: resource.NewAccount(limit), groupRows: groupRows})
	def, rows := &catalog.TableDef{Name: "t"}, make([]row, groups*groupRows)
	for i := range columns {
		def.Columns = append(def.Columns, catalog.ColumnDef{Name: fmt.Sprint("c", i), Type: column.Varchar})
	}
	for i := range rows {
		rows[i] = slices.Repeat(row{text(fmt.Sprintf("%0100d", i/4))}, columns)
		rows[i][0] = text(fmt.Sprint(i % 3))
	}
	tx := begin(t, db, TxOptions{})
	must(t, run(tx, create(def), insert("t", rows...)))
	if used := db.dictionaryMemory.Used(); used > limit*3/8 { // the last row group may grow them by half
		t.Errorf("the dictionaries take %d bytes", used)
	}
	for _, p := range tx.main.dictionaries()[0].users[0].table.groups.list {
		if !p.metas[0].UsesDictionary {
			t.Fatal("a column of three values has lost its dictionary")
		}
	}
	must(t, tx.Commit(ctx))
	wantRows(t, db, "t", rows...)
}
