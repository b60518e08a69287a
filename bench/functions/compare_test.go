//go:build cgo

// Package functions holds every scalar and aggregate function against DuckDB, on seeded data.
package functions

import (
	"database/sql"
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/cairn/cairn/bench/internal/calls"
	_ "github.com/cairn/cairn/db"
	sqlengine "github.com/cairn/cairn/query/engine"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the data")
	rowCount = flag.Int("rows", 60, "rows of data")
)

const (
	// copies of each row make the stored table worth dictionaries and narrow lanes.
	copies = 40
	groups = 12
	null   = "<NULL>"
	failed = "<error>"
)

func TestEveryFunctionIsCalled(t *testing.T) {
	all := calls.All()
	// Scripts check these: one gives rows, and DuckDB has the other only within json_group_object.
	elsewhere := []string{"regexp_split_to_table", "json_from_entries"}
	for _, names := range sqlengine.BuiltIns() {
		if !slices.Contains(elsewhere, names[0]) && !slices.ContainsFunc(all, func(f calls.Function) bool { return f.Name == names[0] }) {
			t.Errorf("calls.txt lacks %s", names[0])
		}
	}
}

func TestAgainstDuckDB(t *testing.T) {
	c := comparison{rows: randomRows(*seed, *rowCount)}
	setup := []string{
		"SET TimeZone = 'Europe/Berlin'",
		createTable("flat", c.rows),
		fmt.Sprintf("CREATE TABLE stored AS SELECT flat.* FROM flat, range(%d)", copies),
		"CHECKPOINT",
		"CREATE TABLE fresh AS SELECT * FROM flat LIMIT 0",
		"INSERT INTO fresh SELECT * FROM flat",
	}
	c.duckdb = open(t, "duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=1", setup)
	c.cairn = open(t, "cairn", ":memory:", setup)
	for _, f := range calls.All() {
		t.Run(f.Name, func(t *testing.T) {
			for _, call := range f.Calls {
				if c.sameType(t, call); sqlengine.IsAggregate(f.Name) {
					c.aggregate(t, call)
				} else {
					c.scalar(t, call)
				}
			}
		})
	}
}

type engine struct{ *sql.DB }

func open(t *testing.T, driver, source string, setup []string) engine {
	pool, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pool.Close() })
	pool.SetMaxOpenConns(1)
	for _, statement := range setup {
		if _, err := pool.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %.60s: %v", driver, statement, err)
		}
	}
	return engine{pool}
}

// texts returns the one column of a query.
func (e engine) texts(t *testing.T, query string) (all []string, err error) {
	rows, err := e.QueryContext(t.Context(), query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text sql.NullString
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		if !text.Valid {
			text.String = null
		}
		all = append(all, text.String)
	}
	return all, rows.Err()
}

// text returns the first value of a query.
func (e engine) text(t *testing.T, query string) string {
	all, err := e.texts(t, query)
	if err != nil {
		return failed
	}
	return all[0]
}

type comparison struct {
	cairn, duckdb engine
	rows          []row
}

func (c comparison) sameType(t *testing.T, call string) {
	query := fmt.Sprintf("SELECT column_type FROM (DESCRIBE SELECT %s FROM fresh)", call)
	got, want := c.cairn.text(t, query), strings.ReplaceAll(c.duckdb.text(t, query), " WITH TIME ZONE", "TZ")
	if got = strings.ReplaceAll(got, `"`, ""); got != strings.ReplaceAll(want, `"`, "") && !excused(call, got, want) || want == failed {
		t.Errorf("%s has the type %s, want %s", call, got, want)
	}
}

// scalar holds the call on constants against DuckDB, and then the other forms against that.
func (c comparison) scalar(t *testing.T, call string) {
	want, err := c.duckdb.texts(t, fmt.Sprintf("SELECT (%s)::VARCHAR FROM flat ORDER BY id", call))
	var ids, answers []string
	shown := map[string]bool{}
	for id, r := range c.rows {
		constant := r.fill(call, "")
		if err != nil {
			want = append(want[:id], c.duckdb.text(t, fmt.Sprintf("SELECT (%s)::VARCHAR", constant)))
		}
		got := c.cairn.text(t, fmt.Sprintf("SELECT (%s)::VARCHAR", constant))
		if !same(got, want[id]) && !excused(constant, got, want[id]) && len(shown) < 3 && !shown[constant] {
			shown[constant] = true
			t.Errorf("%s = %.70q, want %.70q", constant, got, want[id])
		}
		if got != failed {
			ids, answers = append(ids, strconv.Itoa(id)), append(answers, got)
		}
		if id%10 == 0 {
			mixed := r.fill(call, r.firstColumn(call))
			if again := c.cairn.text(t, fmt.Sprintf("SELECT (%s)::VARCHAR FROM stored WHERE id = %d", mixed, id)); again != got {
				t.Errorf("%s = %.70q, but %.70q with a stored column", constant, got, again)
			}
		}
	}
	if ids == nil {
		t.Errorf("%s fails in every row", call)
		return
	}
	for table, repeats := range map[string]int{"fresh": 1, "stored": copies} {
		got, err := c.cairn.texts(t, fmt.Sprintf("SELECT (%s)::VARCHAR FROM %s WHERE id IN (%s) ORDER BY id", call, table, strings.Join(ids, ", ")))
		if err != nil || len(got) != len(answers)*repeats {
			t.Errorf("%s on %s gives %d rows: %v", call, table, len(got), err)
			continue
		}
		for i, text := range got {
			if text != answers[i/repeats] {
				t.Errorf("%s on %s is %.70q in row %s, but %.70q on constants", call, table, text, ids[i/repeats], answers[i/repeats])
				break
			}
		}
	}
}

// exactly makes DuckDB compute what an estimate must equal. At the fractions 0 and 1 approx_quantile promises the exact
// value, and DuckDB's own estimate is no judge of that: it gives 0 as the greatest of negative numbers.
var exactly = strings.NewReplacer("approx_quantile(", "quantile_disc(")

func (c comparison) aggregate(t *testing.T, call string) {
	for _, shape := range []string{
		"SELECT (%s)::VARCHAR FROM fresh", "SELECT (%s)::VARCHAR FROM stored", "SELECT (%s)::VARCHAR FROM stored WHERE id < 0",
		fmt.Sprintf("SELECT (%%s)::VARCHAR FROM fresh GROUP BY id %%%% %[1]d ORDER BY id %%%% %[1]d", groups),
		"SELECT (%s)::VARCHAR FROM stored GROUP BY id // 2 ORDER BY id // 2",
		"SELECT (%s)::VARCHAR FROM fresh GROUP BY id ORDER BY id",
		"SELECT (%s)::VARCHAR FROM (SELECT id, " + c.constants() + " FROM fresh)",
	} {
		query := fmt.Sprintf(shape, call)
		got, err := c.cairn.texts(t, query)
		want, theirs := c.duckdb.texts(t, exactly.Replace(query))
		if err != nil || theirs != nil {
			if err == nil && !excused(call, "", failed) || theirs == nil {
				t.Errorf("%.100s gives the error %v, want %v", query, err, theirs)
				return
			}
			continue
		}
		if len(got) != len(want) {
			t.Fatalf("%.100s gives %d rows, want %d", query, len(got), len(want))
		}
		for i := range want {
			if !same(got[i], want[i]) && !excused(call, got[i], want[i]) {
				t.Errorf("%.100s: row %d is %.70q, want %.70q", query, i, got[i], want[i])
				return
			}
		}
	}
}

func (c comparison) constants() string {
	var items []string
	for _, name := range columnNames() {
		items = append(items, c.rows[0][name]+" AS "+name)
	}
	return strings.Join(items, ", ")
}

// same allows floats, which have a point or an exponent, to differ by 1e-9 of their size.
func same(got, want string) bool {
	if got == want || strings.TrimPrefix(got, "-") == "nan" && strings.TrimPrefix(want, "-") == "nan" {
		return true
	}
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	return errA == nil && errB == nil && strings.ContainsAny(got, ".e") && strings.ContainsAny(want, ".e") && math.Abs(a-b) <= 1e-9*math.Abs(b)
}
