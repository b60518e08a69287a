//go:build cgo

// Package replay runs the SQL scripts of testdata/sql on DuckDB, to vouch for their answers.
// With -rewrite it records DuckDB's answers in them. testdata/sql/README.md describes the scripts.
package replay

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	_ "github.com/duckdb/duckdb-go/v2"
)

var slow = flag.Bool("slow", false, "also replay what takes DuckDB minutes")

func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("../../testdata/sql/*.txt")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txt"), func(t *testing.T) { replay(t, script) })
	}
}

func replay(t *testing.T, script string) {
	pool, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	pool.SetMaxOpenConns(1)
	paths := strings.NewReplacer("$TESTDATA", "../../testdata", "$TMP", t.TempDir())
	datadriven.RunTest(t, script, func(t *testing.T, d *datadriven.TestData) string {
		if d.HasArg("cairn") || d.HasArg("slow") && !*slow || d.Cmd == "reopen" {
			return d.Expected
		}
		text := paths.Replace(d.Input)
		var output string
		if d.Cmd == "query" {
			output, err = answer(t.Context(), pool, text, d)
		} else {
			_, err = pool.ExecContext(t.Context(), text)
		}
		switch {
		case d.Cmd == "error" && err == nil:
			d.Fatalf(t, "DuckDB gives no error")
		case d.Cmd == "error":
			return d.Expected // the wording is Cairn's own
		case err != nil:
			d.Fatalf(t, "%v", err)
		}
		return output
	})
}

func answer(ctx context.Context, pool *sql.DB, query string, d *datadriven.TestData) (string, error) {
	var output strings.Builder
	if d.HasArg("types") {
		header, err := lines(ctx, pool, "SELECT column_name || ' ' || replace(column_type, 'TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ') FROM (DESCRIBE "+query+")")
		if err != nil {
			return "", err
		}
		fmt.Fprintln(&output, strings.Join(header, " | "))
	}
	if !strings.Contains(query, "RETURNING") && !strings.HasPrefix(query, "EXECUTE") && !strings.HasPrefix(query, "PRAGMA") { // these cannot be subqueries
		query = "SELECT COLUMNS(*)::VARCHAR FROM (" + query + "\n)"
	}
	rows, err := lines(ctx, pool, query)
	if d.HasArg("sorted") {
		slices.Sort(rows)
	}
	for _, row := range rows {
		fmt.Fprintln(&output, row)
	}
	return output.String(), err
}

func lines(ctx context.Context, pool *sql.DB, query string) (all []string, err error) {
	rows, err := pool.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			switch texts[i] = cell.String; {
			case !cell.Valid:
				texts[i] = "NULL"
			case cell.String == "":
				texts[i] = "(empty)"
			}
		}
		all = append(all, strings.Join(texts, " | "))
	}
	return all, rows.Err()
}
