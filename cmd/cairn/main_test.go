package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column/texttable"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/columntest"
	q "github.com/cairn/cairn/query"
)

const asCommand = "CAIRN_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// process returns the command as a process of its own.
func process(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	return cmd
}

func invoke(input string, args ...string) (out, log string, status int) {
	var stdout, stderr strings.Builder
	status = run(args, strings.NewReader(input), &stdout, &stderr)
	return stdout.String(), stderr.String(), status
}

// cairn runs a command that must succeed, and returns its output.
func cairn(t *testing.T, args ...string) string {
	t.Helper()
	out, log, status := invoke("", args...)
	if status != 0 {
		t.Fatalf("cairn %q: status %d: %s", args, status, log)
	}
	return out
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// shop returns a database of the sample.
func shop(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "shop.cairn")
	for _, table := range []string{"orders", "customers"} {
		equal(t, cairn(t, "import", path, table, "../../testdata/"+table+".csv"), "")
	}
	return path
}

func TestFlightsThroughEveryInterface(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flights.cairn")
	for _, table := range []string{"flights", "airlines"} {
		if output, err := process(t, "import", path, table, columntest.Corpus(t, "real", "nycflights13_"+table+".csv.gz")).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	const text = `SELECT name, round(avg(arr_delay), 6) AS delay FROM flights JOIN airlines USING (carrier)
		WHERE origin = 'JFK' GROUP BY name ORDER BY delay`
	// DuckDB 2.0's answer.
	const want = `name,delay
Hawaiian Airlines Inc.,-6.915205
Delta Air Lines Inc.,-2.37925
American Airlines Inc.,2.08125
US Airways Inc.,2.114035
United Air Lines Inc.,2.510496
Virgin America,2.827722
Endeavor Air Inc.,8.843327
JetBlue Airways,8.893702
Envoy Air,12.468704
ExpressJet Airlines Inc.,17.788839
`
	equal(t, cairn(t, "sql", path, text), want)

	type airline struct {
		Name  string
		Delay float64
	}
	asCSV := func(airlines []airline) string {
		lines := "name,delay\n"
		for _, a := range airlines {
			lines += a.Name + "," + strings.TrimRight(fmt.Sprintf("%.6f", a.Delay), "0") + "\n"
		}
		return lines
	}
	pool, err := sql.Open("cairn", path)
	check(t, err)
	rows, err := pool.Query(text)
	check(t, err)
	var scanned []airline
	for rows.Next() {
		var a airline
		check(t, rows.Scan(&a.Name, &a.Delay))
		scanned = append(scanned, a)
	}
	check(t, rows.Err())
	check(t, pool.Close())
	equal(t, asCSV(scanned), want)

	store, err := db.Open(path, nil)
	check(t, err)
	defer store.Close()
	collected, err := db.Collect[airline](t.Context(), store, q.Table("flights").
		Filter(q.Col("origin").Eq("JFK")).
		Join(q.Table("airlines"), q.On("carrier", "carrier")).
		GroupBy(q.Col("name")).Agg(q.Col("arr_delay").Avg().As("delay")).
		Sort(q.Col("delay")))
	check(t, err)
	equal(t, asCSV(collected), want)
}

func TestErrorsNameThePlaceAndChangeNothing(t *testing.T) {
	path := shop(t)
	good := strings.Repeat("9,Kale Kiosk,Quito,2025-02-01\n", 100_000)
	const header = "id,name,city,since\n"
	exported := writeFile(t, "old.csv", "kept\n")
	for _, c := range []struct{ args, want []string }{
		{[]string{"import", path, "customers", "../../testdata/customers.csv", "absent.csv"}, []string{"absent.csv"}},
		{[]string{"import", path, "customers", writeFile(t, "ragged.csv", header+good+"1,a,b,2025-01-01,extra\n")}, []string{"ragged.csv", "100002"}},
		{[]string{"import", path, "fresh", writeFile(t, "open.csv", header+good+"1,\"a,b\n")}, []string{"open.csv", "100002"}},
		{[]string{"import", path, "customers", writeFile(t, "typed.csv", header+good+"1,a,b,soon\n")}, []string{"typed.csv", "100002", "since", "soon"}},
		{[]string{"import", path, "customers", writeFile(t, "other.csv", "id,colour\n1,red\n")}, []string{"colour"}},
		{[]string{"sql", path, "DELETE FROM customers;\nSELECT * FORM orders"}, []string{"line 2, column"}},
		{[]string{"sql", path, "DELETE FROM customers\nWHERE since + name > 1"}, []string{"line 2, column", "DATE", "VARCHAR"}},
		{[]string{"sql", path, "BEGIN; DELETE FROM customers"}, []string{"COMMIT"}},
		{[]string{"export", path, "SELECT name::INTEGER FROM customers", exported}, []string{"Alder Bakery"}},
		{[]string{"export", path, "custmers", exported}, []string{"custmers"}},
		{[]string{"sql", path, "SELECT 1", "--memory-limit", "lots"}, []string{"--memory-limit", "lots"}},
		{[]string{"sql", path, "SELECT 1", "--format", "xml"}, []string{"ndjson"}},
		{[]string{"inspect", path, "custmers"}, []string{`cairn: there is no table "custmers"`}},
		{[]string{"import", path}, []string{"DB TABLE FILE"}},
	} {
		out, log, status := invoke("", c.args...)
		if status != 1 || out != "" || slices.ContainsFunc(c.want, func(part string) bool { return !strings.Contains(log, part) }) {
			t.Errorf("cairn %q: status %d, output %q, and an error without one of %q:\n%s", c.args, status, out, c.want, log)
		}
	}
	equal(t, cairn(t, "sql", path, "SHOW TABLES; SELECT count(*) AS n FROM customers"), "name\ncustomers\norders\nn\n8\n")
	kept, err := os.ReadFile(exported)
	check(t, err)
	equal(t, string(kept), "kept\n")
	cairn(t, "check", path)
}

func TestNoDatabaseIsLeftByMistake(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "deep", "typo.cairn")
	for _, args := range [][]string{
		{"sql", path, "SELECT 1"}, {"sql", path, "CREATE TEMP TABLE t AS SELECT 1"}, {"sql", path, "SELECT * FROM t"},
		{"import", path, "t", "absent.csv"}, {"export", path, "t", "t.csv"}, {"inspect", path}, {"check", path},
		{"vacuum", path}, {"backup", path, filepath.Join(folder, "copy")},
	} {
		invoke("", args...)
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Fatalf("cairn %q left %v", args, left)
		}
	}
	cairn(t, "sql", path, "CREATE DICTIONARY d")
	cairn(t, "check", path)

	store, err := db.Open(path, nil)
	check(t, err)
	defer store.Close()
	if output, err := process(t, "sql", path, "SELECT 1").CombinedOutput(); err == nil || !strings.Contains(string(output), "pgwire.Serve") {
		t.Errorf("a database in use gave %v: %s", err, output)
	}
}

func TestFormats(t *testing.T) {
	const text = "SELECT * FROM (VALUES (1, '日本語', 1.50), (20, 'a,\x1b[2J\nb', NULL)) v(n, s, d)"
	for format, want := range map[string]string{
		"csv": "n,s,d\n1,日本語,1.50\n20,\"a,\x1b[2J\nb\",\n",
		"table": `      n  s                        d
integer  varchar       decimal(3,2)
-------  ------------  ------------
      1  日本語                1.50
     20  a,\x1b[2J\nb          NULL
(2 rows)
`,
	} {
		equal(t, cairn(t, "sql", ":memory:", text, "--format", format), want)
	}
	if out := cairn(t, "sql", ":memory:", "SELECT * FROM range(300000)"); strings.Count(out, "\n") != 300001 || !strings.HasSuffix(out, "\n299999\n") {
		t.Errorf("a long result has %d lines", strings.Count(out, "\n"))
	}
	out, _, _ := invoke("\uFEFFCREATE TABLE t (n INTEGER);\nINSERT INTO t VALUES (1);\nSELECT * FROM t; -- done", "sql", ":memory:")
	equal(t, out, "n\n1\n")
}

func TestTableFitsATerminal(t *testing.T) {
	store, err := db.Open(db.InMemory, nil)
	check(t, err)
	defer store.Close()
	rows, err := store.Query(t.Context(), "SELECT i, 'a long text that does not fit ' || i AS s FROM range(5000) r(i)")
	check(t, err)
	var out strings.Builder
	check(t, texttable.Print(&out, rows, 24))
	lines := strings.Split(out.String(), "\n")
	equal(t, strings.Join(slices.Concat(lines[22:25], lines[43:]), "\n"), `    19  a long text tha…
     …  …
  4980  a long text tha…
  4999  a long text tha…
(5000 rows, 40 shown)
`)

	rows, err = store.Query(t.Context(), "SELECT 1 AS a, 2 AS b, 3 AS c, 4 AS d, 5 AS e")
	check(t, err)
	out.Reset()
	check(t, texttable.Print(&out, rows, 30))
	equal(t, out.String(), `      a        b  …        e
integer  integer  …  integer
-------  -------  -  -------
      1        2  …        5
(1 row; 5 columns, 3 shown)
`)
}

func TestCompletion(t *testing.T) {
	names := []string{"orders", "customers", "customer_id", "order date", "città", "cu\x1b[2J"}
	for text, want := range map[string]string{
		"FROM ord": `ord: orders "order date"`, "o.CU": "CU: customers customer_id", "x": "x: ", "(città": `città: "città"`,
	} {
		word, offers := complete(text, names)
		equal(t, word+": "+strings.Join(offers, " "), want)
	}
}

func TestExportImportAndUpkeep(t *testing.T) {
	path, folder := shop(t), t.TempDir()
	want := cairn(t, "sql", path, "SELECT * FROM orders")
	for _, name := range []string{"o.csv.gz", "o.parquet"} {
		cairn(t, "export", path, "orders", filepath.Join(folder, name))
		cairn(t, "import", path, name, filepath.Join(folder, name))
		cairn(t, "export", path, name, filepath.Join(folder, "again.csv"))
		again, err := os.ReadFile(filepath.Join(folder, "again.csv"))
		check(t, err)
		equal(t, string(again), want)
	}
	cairn(t, "import", path, "customers", writeFile(t, "more.txt", "City|ID\nLima|9\n"), "--format", "csv", "-o", "delim=|")
	cairn(t, "vacuum", path)
	backup := filepath.Join(folder, "backup")
	cairn(t, "backup", path, backup)
	equal(t, cairn(t, "sql", backup, "SELECT * FROM customers WHERE id = 9"), "id,name,city,since\n9,,Lima,\n")
	for want, args := range map[string][]string{
		"\ncustomers,4,9,": {backup}, "\nsince,DATE,": {backup, "Customers"}, "\nplaced,TIMESTAMP,": {filepath.Join(folder, "o.parquet")},
	} {
		if out := cairn(t, append([]string{"inspect"}, args...)...); !strings.Contains(out, want) {
			t.Errorf("inspect %q lacks %q:\n%s", args, want, out)
		}
	}
}

func TestHabitsFromOtherTools(t *testing.T) {
	equal(t, cairn(t, "sql", ":memory:", "-- n = 1\nSELECT 1 AS n", "--format=csv"), "n\n1\n")
	equal(t, cairn(t, "export", ":memory:", writeFile(t, "in.csv", "n\n1\n"), "-", "--format", "ndjson"), `{"n":1}`+"\n")
	for typed, want := range map[string]meaning{" ": isBlank, "Quit;": asksToLeave, ".tables": asksForHelp, "SELECT\n.5": isSQL} {
		if got := meaningOf(typed); got != want {
			t.Errorf("%q means %d, want %d", typed, got, want)
		}
	}
}

func TestStreamedBackupAndRestore(t *testing.T) {
	path, folder := shop(t), t.TempDir()
	mark := filepath.Join(folder, "mark")
	whole := cairn(t, "backup", path, "-", "--mark", mark)
	cairn(t, "sql", path, "CREATE TABLE later AS SELECT 42 AS n")
	increment := cairn(t, "backup", path, "-", "--since", mark)
	cairn(t, "restore", filepath.Join(folder, "a"), writeFile(t, "whole", whole), writeFile(t, "increment", increment))
	if _, log, status := invoke(whole+increment, "restore", filepath.Join(folder, "b")); status != 0 {
		t.Fatal(log)
	}
	for _, restored := range []string{"a", "b"} {
		equal(t, cairn(t, "sql", filepath.Join(folder, restored), "FROM later"), "n\n42\n")
	}
	if _, log, status := invoke(increment, "restore", filepath.Join(folder, "c")); status != 1 || !strings.Contains(log, "it is an increment") {
		t.Errorf("restoring an increment alone gives status %d: %s", status, log)
	}
}
