//go:build cgo

// Differ runs random queries on Cairn and on DuckDB, and prints those whose answers differ.
//
//	go -C bench run ./differ -seeds 400
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	_ "github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/sqlgen"
)

var (
	first    = flag.Uint64("first", 1, "the first seed")
	seeds    = flag.Uint64("seeds", 10, "the number of databases")
	queries  = flag.Int("queries", 300, "queries per database")
	rows     = flag.Int("rows", 0, "rows in the largest table; by default from 40 to 150,000, by seed")
	memory   = flag.String("memory", "1GiB", "Cairn's memory limit")
	show     = flag.Bool("show", false, "print the statements that make the first database, and stop")
	portable = flag.Bool("portable", false, "with -show, print DuckDB's statements")
	verbose  = flag.Bool("v", false, "also print the queries that DuckDB fails")
)

const patience = time.Minute

// outcomeCounts counts queries by how their comparison ended.
type outcomeCounts struct{ equal, equalUnoptimized, explained, different, overflowed, failedInDuckDB int }

func main() {
	flag.Parse()
	if *show {
		size, _ := sizeOf(*first)
		for _, statement := range sqlgen.New(*first).Database(size) {
			if *portable {
				statement.SQL = statement.Portable
			}
			fmt.Printf("%s;\n", statement.SQL)
		}
		return
	}
	var t outcomeCounts
	for seed := *first; seed < *first+*seeds; seed++ {
		if err := t.run(seed); err != nil {
			t.different++
			fmt.Printf("seed %d: %v\n", seed, err)
		}
		fmt.Fprintf(os.Stderr, "after seed %d: %+v\n", seed, t)
	}
	if t.different > 0 {
		os.Exit(1)
	}
}

// sizeOf gives large databases fewer queries, since each takes longer.
func sizeOf(seed uint64) (tableRows, queryCount int) {
	switch {
	case *rows > 0:
		return *rows, *queries
	case seed%50 == 0:
		return 150_000, *queries / 10
	case seed%10 == 0:
		return 5000, *queries / 3
	}
	return 40 + int(seed%10)*10, *queries
}

// run builds the database of one seed in both engines, and compares that seed's queries. It skips a seed whose database
// DuckDB cannot build.
func (t *outcomeCounts) run(seed uint64) error {
	cairn, err := sql.Open("cairn", ":memory:?threads=2&memory_limit="+*memory)
	if err != nil {
		return err
	}
	defer cairn.Close()
	duck, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=1&memory_limit=1GiB")
	if err != nil {
		return err
	}
	defer duck.Close()
	duck.SetMaxOpenConns(1)
	g := sqlgen.New(seed)
	size, count := sizeOf(seed)
	// A fault of DuckDB's optimizer in a write would make all later answers differ. Small tables can do without it.
	if size < 1000 {
		if _, err := duck.Exec("PRAGMA disable_optimizer"); err != nil {
			return err
		}
	}
	for _, statement := range g.Database(size) {
		if _, err := cairn.Exec(statement.SQL); err != nil {
			return fmt.Errorf("%w\n%s", err, statement.SQL)
		}
		if statement.Portable == "" {
			continue
		}
		if _, err := duck.Exec(statement.Portable); err != nil {
			t.failedInDuckDB++
			return nil
		}
	}
	if _, err := duck.Exec("PRAGMA enable_optimizer"); err != nil {
		return err
	}
	for range count {
		t.compare(seed, g.Query(), cairn, duck)
	}
	return nil
}

// compare runs a query on both engines and counts the outcome. A difference is printed unless an engine overflowed,
// DuckDB failed, DuckDB agrees once its optimizer is off, or the query is among the explained ones.
func (t *outcomeCounts) compare(seed uint64, q sqlgen.Query, cairn, duck *sql.DB) {
	got, ourErr := answer(cairn, q.SQL)
	want, theirErr := answer(duck, q.SQL)
	var difference string
	switch {
	case sqlgen.Overflowed(theirErr):
		t.overflowed++
		return
	case theirErr != nil:
		t.failedInDuckDB++
		if *verbose {
			fmt.Printf("seed %d: DuckDB: %.200q\n%s;\n", seed, theirErr, q.SQL)
		}
		return
	case sqlgen.Overflowed(ourErr):
		t.overflowed++
		if *verbose {
			fmt.Printf("seed %d: only Cairn: %.200q\n%s;\n", seed, ourErr, q.SQL)
		}
		return
	case ourErr != nil:
		difference = fmt.Sprintf("%.600q", ourErr)
	default:
		difference = q.Difference(got, want)
	}
	switch {
	case difference == "":
		t.equal++
		return
	case ourErr == nil && agreesUnoptimized(duck, q, got):
		t.equalUnoptimized++
		return
	case ourErr == nil && explained[crc32.ChecksumIEEE([]byte(q.SQL))] != "":
		t.explained++
		return
	}
	t.different++
	fmt.Printf("seed %d, query %#x: %s\n%s;\n", seed, crc32.ChecksumIEEE([]byte(q.SQL)), difference, q.SQL)
}

// agreesUnoptimized asks DuckDB again without its optimizer, which is at fault if that changes the answer.
func agreesUnoptimized(duck *sql.DB, q sqlgen.Query, got [][]string) bool {
	_, offErr := duck.Exec("PRAGMA disable_optimizer")
	want, err := answer(duck, q.SQL)
	_, onErr := duck.Exec("PRAGMA enable_optimizer")
	return errors.Join(offErr, err, onErr) == nil && q.Difference(got, want) == ""
}

// answer returns a query's rows as text, with sqlgen.Null for NULL. It gives up after the time of patience.
func answer(engine *sql.DB, query string) (all [][]string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	result, err := engine.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	names, err := result.Columns()
	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for err == nil && result.Next() {
		err = result.Scan(targets...)
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
			if !cell.Valid {
				row[i] = sqlgen.Null
			}
		}
		all = append(all, row)
	}
	return all, errors.Join(err, result.Err())
}
