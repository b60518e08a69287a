package db_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

var rewriteStored = flag.Bool("rewrite-stored", false, "write testdata/format1 anew, after a deliberate change of the format")

const storedDatabase = "../testdata/format1"

// TestStoredDatabase fails if a change makes databases that were written earlier unreadable.
func TestStoredDatabase(t *testing.T) {
	ctx, script := t.Context(), string(must(os.ReadFile(storedDatabase+".sql"))(t))
	if *rewriteStored {
		check(t, os.RemoveAll(storedDatabase))
		store := must(db.Open(storedDatabase, nil))(t)
		must(store.Exec(ctx, script))(t)
		closeChecked(t, store)
	}
	fresh := open(t, strings.Replace(script, "CHECKPOINT;", "", 1)) // nothing in it is encoded
	path := filepath.Join(t.TempDir(), "copy")
	check(t, os.CopyFS(path, os.DirFS(storedDatabase)))
	stored := must(db.Open(path, &db.Options{MustExist: true}))(t)
	defer closeChecked(t, stored)
	check(t, stored.Check(ctx))

	for _, table := range []string{"types", "encodings", "nested", "tickets", "made"} {
		text := "SELECT * FROM " + table + " ORDER BY 1"
		wantRows(t, stored, strings.Join(must(linesOf(must(fresh.Query(ctx, text))(t)))(t), "; "), text)
	}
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
