package db_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/testhook"
	"github.com/cairn/cairn/segment"
)

func answerLines(t testing.TB, store *db.DB, sql string) []string {
	t.Helper()
	return must(linesOf(must(store.Query(t.Context(), sql))(t)))(t)
}

func wantSameLines(t testing.TB, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %d rows, %.300s, want %d, %.300s", what, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

// TestScriptsUnderEachEncoding seals the tails after each statement, so that small tables are encoded
// too. Each script gets a share of the encodings, and all of them if CAIRN_ALL_ENCODINGS is set.
func TestScriptsUnderEachEncoding(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the scripts several times over")
	}
	const share = 6
	for i, encoding := range segment.Encodings() {
		for j, name := range must(filepath.Glob("../testdata/sql/*.txt"))(t) {
			if (i+j)%share != 0 && os.Getenv("CAIRN_ALL_ENCODINGS") == "" {
				continue
			}
			t.Run(encoding+"/"+filepath.Base(name), func(t *testing.T) {
				defer testhook.ForceEncoding(encoding)()
				s := &script{path: filepath.Join(t.TempDir(), "db"), scratch: t.TempDir()}
				s.open(t)
				defer func() { closeChecked(t, s.store) }()
				datadriven.RunTestFromString(t, string(must(os.ReadFile(name))(t)), func(t *testing.T, d *datadriven.TestData) string {
					output := s.run(t, d)
					if d.Cmd == "exec" {
						must(s.store.Exec(t.Context(), "CHECKPOINT"))(t)
					}
					if strings.Contains(d.Input, "cairn_segments") || strings.Contains(d.Input, "cairn_dictionaries") || strings.HasPrefix(d.Input, "EXPLAIN") {
						return d.Expected // these describe the storage
					}
					return output
				})
			})
		}
	}
}

// encodedRows have runs, a dominant value, NULLs, NaN and long strings, in three row groups.
const encodedRows = `SELECT i AS id, (i // 3000 * 100)::INTEGER AS run, CASE WHEN i % 97 = 0 THEN i % 5 WHEN i % 1001 = 1 THEN NULL ELSE 7 END AS common,
	CASE WHEN i // 5000 = 3 THEN NULL ELSE 'tag' || i // 5000 END AS tag, CASE WHEN i = 70000 THEN 'nan'::DOUBLE WHEN i > 9 THEN i // 9000 / 4 END AS level,
	repeat('long', 13) || i // 50000 AS long FROM range(135000) r(i)`

func TestAggregatesOnEncodedData(t *testing.T) {
	queries := []string{
		"SELECT count(*), count(common), min(common), max(common), count(tag), min(tag), max(tag), min(level), max(level), min(id) FROM $ ",
		"SELECT count(*), min(run), max(level), count(level) FROM $ WHERE id >= 65536",
		"SELECT count(*), min(id), max(id) FROM $ WHERE id BETWEEN 5 AND 131080",
		"SELECT min(long), max(long), count(DISTINCT run) FROM $", "SELECT min(long), max(long) FROM $",
		"SELECT min(-run), count(*) FILTER (run > 200) FROM $", "SELECT count(*), max(run) FROM $ WHERE 1000 // (run + 1) > 1",
		"SELECT sum(run), avg(run), count(run) FROM $ WHERE id % 7 > 0", "SELECT sum(common), count(common), median(common) FROM $",
		"SELECT common, count(*), sum(common) FROM $ WHERE run > 100 GROUP BY ALL", "SELECT tag, count(*) FROM $ GROUP BY ALL",
		"SELECT tag, run, sum(id), sum(run), sum(level), max(tag), min(run) FROM $ WHERE id % 9 > 0 GROUP BY ALL",
		"SELECT count(*) FROM $ WHERE common IN (1, 3) OR tag = 'tag2'",
	}
	store := open(t, "CREATE TABLE plain AS "+encodedRows)
	for _, change := range []string{"false", "id IN (0, 70000) OR id > 134990"} {
		var want [][]string
		for _, q := range queries {
			rows := "(FROM (" + encodedRows + ") WHERE NOT (" + change + "))"
			want = append(want, answerLines(t, store, strings.Replace(q, "$", rows, 1)+" ORDER BY ALL"))
		}
		for _, encoding := range []string{"", "rle", "sparse", "roaring"} {
			undo := testhook.ForceEncoding(encoding)
			must(store.Exec(t.Context(), "CREATE OR REPLACE TABLE t AS FROM plain"))(t)
			undo()
			must(store.Exec(t.Context(), "DELETE FROM t WHERE "+change))(t)
			for i, q := range queries {
				wantSameLines(t, encoding+": "+q, answerLines(t, store, strings.Replace(q, "$", "t", 1)+" ORDER BY ALL"), want[i])
			}
		}
	}
}

func TestPatternsOnEncodedStrings(t *testing.T) {
	const rows = `SELECT i, CASE WHEN i % 50 > 1 THEN ['ab', 'née ', 'aab', '%', 'x_'][i % 5 + 1] || repeat('ba', i % 37) || chr((200 + i % 900)::INT) || i % 13
		WHEN i % 50 = 1 THEN '' END AS s FROM range(4000) r(i)`
	store := open(t, "CREATE TABLE t (i BIGINT, s VARCHAR ENCODING fsst); INSERT INTO t "+rows+"; CHECKPOINT")
	long := strings.Repeat("ba", 30)
	tests := []string{"starts_with(s, 'né')", "ends_with(s, '12')", "contains(s, 'abb')", "contains(s, '')", "s LIKE '!%%' ESCAPE '!'", "s ILIKE 'AB%'"}
	for _, pattern := range []string{"ab%", "%1", "%aba%", "%é%", "a%2", "%ab%ba%1%", "_b%", "%b_1", "%_", "%", "", "ab", "x_b%", "%" + long + "%", "ab" + long + "%", "%" + long + "_1"} {
		tests = append(tests, "s LIKE '"+pattern+"'")
	}
	for _, test := range tests {
		for _, test := range []string{test, "NOT (" + test + ")", "s < 'b' AND " + test} {
			wantSameLines(t, test, answerLines(t, store, "FROM t WHERE "+test), answerLines(t, store, "FROM ("+rows+") WHERE "+test))
		}
	}
}

func TestSegmentsShowTheForcedEncoding(t *testing.T) {
	store := open(t, "SELECT 1")
	for _, encoding := range segment.Encodings() {
		typ, value := "TIMESTAMP", "TIMESTAMP '2024-01-01' + INTERVAL (i % 9) SECOND"
		switch encoding {
		case "constant":
			typ, value = "INT", "4"
		case "alp":
			typ, value = "DOUBLE", "i / 4"
		case "fsst", "dict", "dict_fsst", "front", "phrases":
			typ, value = "VARCHAR", "'a' || i"
		case "shredded":
			typ, value = "JSON", "to_json({a: i})"
		}
		must(store.Exec(t.Context(), fmt.Sprintf("CREATE OR REPLACE TABLE t (c %s ENCODING %s); INSERT INTO t SELECT %s FROM range(3000) r(i); CHECKPOINT", typ, encoding, value)))(t)
		wantSameLines(t, typ, answerLines(t, store, "SELECT encoding FROM cairn_segments('t')"), []string{encoding})
	}
}

func TestExplainNamesTheDictionaryOfAJoin(t *testing.T) {
	store := open(t, "CREATE DICTIONARY cities; CREATE TABLE a (x VARCHAR DICTIONARY cities, y VARCHAR); CREATE TABLE b (z VARCHAR DICTIONARY Cities)")
	for on, want := range map[string]bool{"x = z": true, "y = z": false, "lower(x) = z": false} {
		text := strings.Join(answerLines(t, store, "EXPLAIN FROM a JOIN b ON "+on), "\n")
		if strings.Contains(strings.ToLower(text), "on codes of dictionary cities") != want {
			t.Errorf("%s:\n%s", on, text)
		}
	}
}
