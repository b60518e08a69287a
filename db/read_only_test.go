package db_test

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

// changingStatements each change the table t or a file, given a directory with in.csv.
var changingStatements = []string{
	"DELETE FROM t", "INSERT INTO t VALUES (1)", "INSERT INTO t FROM range(100000)", "UPDATE t SET i = 0", "TRUNCATE t", "DROP TABLE t",
	"CREATE TABLE u (i INT)", "CREATE VIEW v AS FROM t", "ALTER TABLE t ADD COLUMN j INT", "CREATE INDEX x ON t (i)", "OPTIMIZE t",
	"VACUUM", "CHECKPOINT", "EXPLAIN ANALYZE DELETE FROM t", "COPY t FROM 'in.csv'",
	"COPY t TO 'out.csv'", "EXPLAIN ANALYZE COPY t TO 'out.csv'", "COPY (SELECT i, 1 AS k FROM t) TO 'parts' (FORMAT csv, PARTITION_BY (k))",
	"FROM read_csv('bad.csv', rejects = 'out.csv', types = {'i': 'INT'})",
}

func inputFiles(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in.csv"), []byte("i\n7\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "bad.csv"), []byte("i\n7\nx\n"), 0o600))
	return dir
}

func TestReadOnlyDatabase(t *testing.T) {
	ctx, files := t.Context(), inputFiles(t)
	path := killedAfter(t, "CREATE TABLE t (i BIGINT); INSERT INTO t VALUES (1), (2)")
	check(t, os.Remove(filepath.Join(path, "LOCK")))
	before, filesBefore := filesOf(t, path), filesOf(t, files)
	temporary, elsewhere := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	options := &db.Options{ReadOnly: true, Files: files, MemoryLimit: 16 << 20, Threads: 2}
	store, second := must(db.Open(path, options))(t), must(db.Open(path, options))(t)
	_, err := db.Open(path, nil)
	wantIs(t, err, db.ErrInUse)

	for _, text := range changingStatements {
		if _, err := store.Exec(ctx, text); !strings.Contains(text, "rejects") || err == nil {
			wantIs(t, err, db.ErrReadOnly)
		}
	}
	wantIs(t, store.Vacuum(ctx), db.ErrReadOnly)
	wantRows(t, second, "1; 2", "SET TimeZone = 'Asia/Tokyo'; FROM t")
	wantRows(t, store, "1000000 | 2", `CREATE TEMP TABLE large AS SELECT hash(i) AS h, 'row ' || i AS s FROM range(1000000) r(i);
		SELECT count(*), (SELECT count(*) FROM t) FROM (FROM large GROUP BY ALL)`)
	if store.Stats().SpillFiles == 0 {
		t.Error("nothing spilled")
	}
	must(store.Export(ctx, q.Table("t"), filepath.Join(elsewhere, "t.csv"), nil))(t)
	check(t, store.Backup(ctx, filepath.Join(elsewhere, "copy")))
	wantFiles(t, path, before)
	closeChecked(t, store)
	closeChecked(t, second)
	wantFiles(t, path, before)
	wantFiles(t, files, filesBefore)
	wantFiles(t, temporary, map[string]string{temporary: ""})

	copied := must(db.Open(filepath.Join(elsewhere, "copy"), nil))(t)
	defer closeChecked(t, copied)
	wantRows(t, copied, "1; 2; 3", "INSERT INTO t VALUES (3); FROM t")
	_, err = db.Open(filepath.Join(elsewhere, "copy"), options)
	wantIs(t, err, db.ErrInUse)
	_, err = db.Open(filepath.Join(elsewhere, "missing"), options)
	wantIs(t, err, fs.ErrNotExist)

	pool := must(sql.Open("cairn", path+"?read_only=true"))(t)
	defer pool.Close()
	_, err = pool.Exec("DELETE FROM t")
	wantError(t, err, "the database is open read-only")
}

func TestReadOnlyTransactions(t *testing.T) {
	ctx, files := t.Context(), inputFiles(t)
	before := filesOf(t, files)
	store := must(db.Open(db.InMemory, &db.Options{Files: files}))(t)
	defer closeChecked(t, store)
	must(store.Exec(ctx, "CREATE TABLE t (i BIGINT); INSERT INTO t VALUES (1), (2)"))(t)
	pool := sql.OpenDB(store.Connector())
	defer pool.Close()
	for _, text := range changingStatements {
		for _, prefix := range []string{"", "COMMIT; ", "ROLLBACK; BEGIN; "} {
			tx := must(pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}))(t)
			_, viaPool := tx.Exec(prefix + text)
			_, again := tx.Exec(text)
			_ = tx.Commit() // the text may have ended it
			viaView := store.View(ctx, func(tx *db.Tx) error {
				_, err := tx.Exec(ctx, prefix+text)
				return err
			})
			if viaPool == nil || again == nil || viaView == nil {
				t.Errorf("%s%s gives %v, %v and %v", prefix, text, viaPool, again, viaView)
			}
			if prefix == "" && !strings.Contains(text, "rejects") {
				wantIs(t, viaView, db.ErrReadOnly)
			}
		}
	}
	wantRows(t, store, "1; 2", "FROM t")
	wantFiles(t, files, before)
	check(t, store.View(ctx, func(tx *db.Tx) error {
		wantRows(t, tx, "3", "SET integer_division = true; SELECT i / 2 FROM 'in.csv'")
		_, err := tx.Export(ctx, q.Table("t"), filepath.Join(files, "t.csv"), nil)
		return err
	}))
}

func TestFilesStayOutOfOpenDatabases(t *testing.T) {
	ctx, path, other := t.Context(), onDisk(t, "CREATE TABLE t AS SELECT 1 AS i"), onDisk(t, "")
	root := filepath.Dir(path)
	check(t, os.WriteFile(filepath.Join(root, "beside.csv"), []byte("i\n7\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(path, "inside.csv"), []byte("i\n8\n"), 0o600))
	paths := []string{"db/LOCK", "db/inside.csv", "db/scratch/new.csv", "db/../db/new.csv", filepath.Join(path, "CAIRN")}
	if os.Symlink("db", filepath.Join(root, "link")) == nil && os.Symlink("db/new.csv", filepath.Join(root, "dangling.csv")) == nil {
		paths = append(paths, "link/CAIRN", "link/new.csv", "dangling.csv")
	}
	store, second := must(db.Open(path, &db.Options{Files: root}))(t), must(db.Open(other, nil))(t)
	defer closeChecked(t, store)
	defer closeChecked(t, second)
	before := namesIn(t, path)
	for _, name := range paths {
		for _, text := range []string{"FROM read_csv($1)", "COPY t TO $1 (FORMAT csv)", "COPY (SELECT i, 1 AS k FROM t) TO $1 (FORMAT csv, PARTITION_BY (k))"} {
			if _, err := store.Exec(ctx, text, name); err == nil && name != "dangling.csv" {
				t.Errorf("%s works for %s", text, name)
			}
		}
	}
	const inside = "inside the directory of an open database"
	_, err := store.Exec(ctx, "FROM 'db/inside.csv'")
	wantError(t, err, inside)
	for _, dir := range []string{path, other} {
		_, err = store.Export(ctx, q.Table("t"), filepath.Join(dir, "new.csv"), nil)
		wantError(t, err, inside)
		_, err = store.Import(ctx, "u", []string{filepath.Join(dir, "CAIRN")}, &db.FileOptions{Format: "csv"})
		wantError(t, err, inside)
		wantError(t, store.Backup(ctx, filepath.Join(dir, "scratch", "copy")), inside)
	}
	wantRows(t, store, "7", "FROM '**/[bi]*.csv'")
	if after := namesIn(t, path); after != before {
		t.Errorf("the directory has %s, and had %s", after, before)
	}
}

func namesIn(t *testing.T, dir string) string {
	return strings.Join(must(filepath.Glob(filepath.Join(dir, "*")))(t), " ")
}
