package db_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

const statesSchema = "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR NOT NULL); INSERT INTO t VALUES (1, 'x'), (2, 'y')"

var statesOfSQL = map[string]string{
	"SELEC 1":                                       "42601",
	"SELECT 'open":                                  "42601",
	"FROM nowhere":                                  "42P01",
	"DROP VIEW nowhere":                             "42P01",
	"SELECT nothing FROM t":                         "42703",
	"SELECT id FROM t, t u":                         "42702",
	"SELECT nothing(1)":                             "42883",
	"SELECT sqrt([1])":                              "42883",
	"SELECT 1::nothing":                             "42704",
	"SET nothing = 1; SELECT 1":                     "42704",
	"SET TimeZone = 'Nowhere'; SELECT 1":            "22023",
	"CREATE TABLE t (a INT)":                        "42P07",
	"ALTER TABLE t ADD COLUMN s INT":                "42701",
	"ALTER TABLE t DROP COLUMN id":                  "2BP01",
	"DROP VIEW t":                                   "42809",
	"SELECT s, count(*) FROM t":                     "42803",
	"SELECT coalesce(id, [1]) FROM t":               "42804",
	"SELECT [1]::DATE":                              "42846",
	"SELECT s::INT FROM t":                          "22P02",
	"INSERT INTO t VALUES ('x', 'x')":               "22P02",
	"SELECT s::DATE FROM t":                         "22007",
	"SELECT (id * 1000)::TINYINT FROM t":            "22003",
	"SELECT id + 2147483647 FROM t":                 "22003",
	"SELECT id // 0 FROM t":                         "22012",
	"SELECT error(s) FROM t":                        "22000",
	"SELECT (SELECT id FROM t)":                     "21000",
	"INSERT INTO t VALUES (1, 'z')":                 "23505",
	"INSERT INTO t VALUES (3, NULL)":                "23502",
	"COMMIT":                                        "25P01",
	"BEGIN; BEGIN; COMMIT":                          "25001",
	"BEGIN READ ONLY; DELETE FROM t; COMMIT":        "25006",
	"FROM 'a.csv'":                                  "42501",
	"SELECT ?":                                      "08P01",
	"ATTACH 'other'":                                "0A000",
	"SELECT 1::UHUGEINT":                            "0A000",
	"SELECT sum(id) EXPORT_STATE AS state FROM t":   "0A000",
	"SELECT " + strings.Repeat("(", 2000) + "1":     "54001",
	"SELECT x::TINYINT FROM range(0, 1000000) r(x)": "22003",
}

func wantState(t *testing.T, what string, err error, want string) {
	t.Helper()
	stater, ok := err.(interface{ SQLState() string })
	if !ok || stater.SQLState() != want || db.SQLState(err) != want {
		t.Errorf("%.60s: got the state %q from %T %v, want %s", what, db.SQLState(err), err, err, want)
	}
}

func TestEveryErrorHasASQLState(t *testing.T) {
	store := open(t, statesSchema)
	pool := must(sql.Open("cairn", db.InMemory))(t)
	defer pool.Close()
	must(pool.ExecContext(t.Context(), statesSchema))(t)
	for text, want := range statesOfSQL {
		rows, err := store.Query(t.Context(), text)
		if err == nil {
			_, err = linesOf(rows)
		}
		wantState(t, text, err, want)
		_, err = pool.ExecContext(t.Context(), text)
		wantState(t, text, err, want)
	}
}

func TestSQLStatesOfTheGoAPI(t *testing.T) {
	ctx, store := t.Context(), open(t, statesSchema)
	type row struct{ ID, S int }
	wantState(t, "Insert", db.Insert(ctx, store, "nowhere", []row{{}}), "42P01")
	_, err := db.Collect[row](ctx, store, query.Table("t"))
	wantState(t, "Collect", err, "42804")
	_, err = store.Exec(ctx, "INSERT INTO t VALUES (?, 'z')", int64(1)<<40)
	wantState(t, "a parameter", err, "22003")
	_, err = store.Import(ctx, "u", []string{t.TempDir() + "/none.csv"}, nil)
	wantState(t, "Import", err, "58P01")

	first, second := must(store.Begin(ctx, nil))(t), must(store.Begin(ctx, nil))(t)
	must(first.Exec(ctx, "UPDATE t SET s = 'a'"))(t)
	must(second.Exec(ctx, "UPDATE t SET s = 'b'"))(t)
	check(t, first.Commit())
	wantState(t, "a conflict", second.Commit(), "40001")
	wantState(t, "a second Commit", second.Commit(), "25P01")

	ended, cancel := context.WithCancel(ctx)
	cancel()
	if _, err = store.Exec(ended, "SELECT 1"); db.SQLState(err) != "57014" {
		t.Errorf("an ended context has the state %q", db.SQLState(err))
	}
	if state := db.SQLState(errors.New("the program's own")) + db.SQLState(nil); state != "" {
		t.Errorf("what is not the database's has the state %q", state)
	}
}
