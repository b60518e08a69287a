package db_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// A dictionary that is too large for the memory limit must give the answers that it gives when it is loaded whole.
func TestDictionaryReadByPageGivesTheSameAnswers(t *testing.T) {
	const limit = 32 << 20
	words := strings.NewReplacer("{", "rpad(lpad((", "}", ")::VARCHAR, 6, '0'), 1000, '.')") // {n} is the nth string
	path := t.TempDir()
	ample := must(db.Open(path, nil))(t)
	execute(t, ample, words.Replace(`CREATE DICTIONARY d;
		CREATE TABLE keyed (k VARCHAR DICTIONARY d PRIMARY KEY, n INTEGER);
		INSERT INTO keyed SELECT {i}, i FROM range(9000) r(i);
		CREATE TABLE t (id INTEGER PRIMARY KEY, s VARCHAR DICTIONARY d);
		INSERT INTO t SELECT i, CASE WHEN i % 7 > 0 THEN {hash(i) % 9000} END FROM range(5000) r(i);
		DELETE FROM t WHERE id % 11 = 3`))
	queries := []string{
		"SELECT sum(hash(id, s)) FROM t",
		"SELECT sum(hash(id, s)) FROM t WHERE id IN (0, 1, 3, 8, 4999)",
		"SELECT sum(id) FROM t WHERE s = {hash(1) % 9000}",
		"SELECT sum(id) FROM t WHERE s = {hash(1) % 9000} OR s IS NULL",
		"SELECT sum(id) FROM t WHERE s IN ({1}, {22}, {333}, {4444}, {5555}, {66}, {777}, {8888}, {hash(2) % 9000}, '')",
		"SELECT count(*) FROM t WHERE s = 'none'",
		"SELECT sum(id) FROM t WHERE s <> {hash(1) % 9000}",
		"SELECT sum(id) FROM t WHERE s IS NULL",
		"SELECT sum(length(s) + id) FROM t WHERE s LIKE '%77.%' AND s < '005'",
		"SELECT count(DISTINCT s) + count(s) FROM t",
		"SELECT sum(id) FROM (SELECT id FROM t ORDER BY s DESC, id LIMIT 5)",
		"SELECT sum(id * n) FROM t JOIN keyed ON s = k",
		"SELECT n FROM keyed WHERE k = {8765}",
	}
	var want []string
	for _, query := range queries {
		want = append(want, must(db.ScanAll[string](must(ample.Query(t.Context(), "SELECT ("+words.Replace(query)+")::VARCHAR"))(t)))(t)[0])
	}
	check(t, ample.Close())

	tight := must(db.Open(path, &db.Options{MemoryLimit: limit, Threads: 2}))(t)
	defer func() { check(t, tight.Close()) }()
	for i, query := range queries {
		wantRows(t, tight, want[i], words.Replace(query))
	}
	_, err := tight.Exec(t.Context(), words.Replace("INSERT INTO keyed VALUES ({1234}, 0)"))
	wantAs[*db.ConstraintError](t, err)
	wantRows(t, tight, "true", "SELECT bytes > ? FROM cairn_dictionaries()", limit/4)
}
