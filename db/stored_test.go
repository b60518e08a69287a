package db_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// Released versions wrote the databases in testdata, from the scripts beside them. They are never written anew.

// storedCopy returns the path of a copy of one of them, and its script.
func storedCopy(t *testing.T, name string) (path, script string) {
	path = filepath.Join(t.TempDir(), "copy")
	check(t, os.CopyFS(path, os.DirFS("../testdata/"+name)))
	return path, string(must(os.ReadFile("../testdata/" + name + ".sql"))(t))
}

func wantSameTables(t *testing.T, got, want db.Querier, tables ...string) {
	t.Helper()
	for _, table := range tables {
		text := "SELECT * FROM " + table + " ORDER BY 1"
		wantRows(t, got, strings.Join(must(linesOf(must(want.Query(t.Context(), text))(t)))(t), "; "), text)
	}
}

func TestStoredDatabaseThatWasKilled(t *testing.T) {
	path, script := storedCopy(t, "format1-killed")
	fresh, before := open(t, script), filesOf(t, path)
	for _, readOnly := range []bool{true, false, false} {
		stored := must(db.Open(path, &db.Options{MustExist: true, ReadOnly: readOnly}))(t)
		wantSameTables(t, stored, fresh, "events", "notes", "kinds")
		if !readOnly {
			for _, on := range []*db.DB{stored, fresh} {
				must(on.Exec(t.Context(), "INSERT INTO notes (body) VALUES ('more')"))(t)
			}
		}
		if closeChecked(t, stored); readOnly {
			wantFiles(t, path, before)
		}
	}
}

// TestStoredDatabase fails if a change makes databases that were written earlier unreadable.
func TestStoredDatabase(t *testing.T) {
	ctx := t.Context()
	path, script := storedCopy(t, "format1")
	fresh := open(t, strings.Replace(script, "CHECKPOINT;", "", 1)) // nothing in it is encoded
	stored := must(db.Open(path, &db.Options{MustExist: true}))(t)
	defer closeChecked(t, stored)
	check(t, stored.Check(ctx))

	wantSameTables(t, stored, fresh, "types", "encodings", "nested", "tickets", "made")
	wantRows(t, stored, "40 | 1485", "SELECT (SELECT count(*) FROM types), (SELECT count(*) FROM encodings)")
	for _, forced := range regexp.MustCompile(`(\w+) \w+ ENCODING (\w+)`).FindAllStringSubmatch(script, -1) {
		wantRows(t, stored, "1", `SELECT count(*) FROM cairn_segments('encodings')
			WHERE "column" = $1 AND deleted = 15 AND (encoding = $2 OR zstd AND $2 = 'zstd')`, forced[1], forced[2])
	}
	wantRows(t, stored, "false | 1; true | 1", `SELECT encoding = 'tail', deleted FROM cairn_segments('types') WHERE "column" = 'id' ORDER BY 1`)
	wantRows(t, stored, "dict", "SELECT encoding FROM cairn_segments('nested') WHERE field = 'kind'")
	wantRows(t, stored, "cities | 2", "SELECT name, len(columns) FROM cairn_dictionaries() WHERE shared")

	for _, repeat := range []string{"(1, NULL)", "(40, NULL)", "(200, '17000000-0000-4000-8000-000000000000')"} {
		_, err := stored.Exec(ctx, "INSERT INTO types (id, uid) VALUES "+repeat)
		wantAs[*db.ConstraintError](t, err)
	}
	wantRows(t, stored, "3 | none", "INSERT INTO tickets DEFAULT VALUES RETURNING *")
}

func TestStoredDatabaseOfFormat2(t *testing.T) {
	killed, script := storedCopy(t, "format2")
	restored := filepath.Join(t.TempDir(), "restored")
	check(t, db.Restore(t.Context(), restored, nil, bytes.NewReader(must(os.ReadFile("../testdata/format2.backup"))(t))))
	fresh := open(t, script)
	for _, path := range []string{killed, restored} {
		stored := must(db.Open(path, &db.Options{MustExist: true}))(t)
		wantSameTables(t, stored, fresh, "shop.members", "(SELECT member || page FROM shop.visits)", "encodings", "digests", "(SELECT ms, * FROM events)", "totals", "counted")
		wantRows(t, stored, "20 | 100", "SELECT (SELECT count(*) FROM events), (SELECT sum(events) FROM totals)")
		wantRows(t, stored, "dict_fsst; front; phrases; recency; related; shredded",
			`SELECT encoding FROM cairn_segments('encodings') WHERE starts_with("column", 'e_') OR "column" = 'received' ORDER BY 1`)
		wantRows(t, stored, "w1 | 1.5 | 2", "SELECT word, e_shredded->>'$.geo.lat', revised FROM encodings WHERE id = 7919 % 5003")
		wantRows(t, stored, "6 | 14", "SELECT sum(twice(range)), (SELECT count(*) FROM shop.members WHERE name = 'ada') FROM upto(3)")
		wantRows(t, stored, "One row for each sign-in", "SELECT comment FROM duckdb_tables() WHERE table_name = 'visits'")
		for _, refused := range []string{"shop.members (email) VALUES ('M1@example.org')", "shop.members (email) VALUES ('none')", "shop.visits VALUES (3, '/')"} {
			wantAs[*db.ConstraintError](t, failure(t, stored, "INSERT INTO "+refused))
		}
		wantRows(t, stored, "true | example.net", "INSERT INTO shop.members (email) VALUES ('new@example.net') RETURNING id > 21 AND number > 200, domain")
		closeChecked(t, stored)
	}
}

func TestOnlyAWriteUpgradesTheFormat(t *testing.T) {
	for _, name := range []string{"format1", "format1-killed"} {
		path, _ := storedCopy(t, name)
		wantFormat := func(path, version string) {
			t.Helper()
			if text := must(os.ReadFile(filepath.Join(path, "CAIRN")))(t); string(text) != "Cairn database, format "+version+"\n" {
				t.Errorf("%s is marked %q, want format %s", name, text, version)
			}
		}
		stored, before, after := must(db.Open(path, nil))(t), t.TempDir(), t.TempDir()
		must(stored.Exec(t.Context(), "CREATE TEMP TABLE names AS SHOW TABLES; BEGIN; CREATE TABLE undone AS FROM range(9999); ROLLBACK"))(t)
		check(t, stored.Backup(t.Context(), before))
		closeChecked(t, stored)
		wantFormat(path, "1")
		wantFormat(before, "1")

		stored = must(db.Open(path, nil))(t)
		must(stored.Exec(t.Context(), "CREATE TABLE added (n INTEGER)"))(t)
		wantFormat(path, "2")
		check(t, stored.Backup(t.Context(), after))
		wantFormat(after, "2")
		closeChecked(t, stored)
	}
}
