//go:build cgo

// Differ runs random queries and writes on Cairn and on DuckDB, and prints those whose results differ.
//
//	go -C bench run ./differ -seeds 400
package main

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"

	_ "github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/sqlgen"
)

var (
	first    = flag.Uint64("first", 1, "the first seed")
	seeds    = flag.Uint64("seeds", 10, "the number of databases")
	queries  = flag.Int("queries", 300, "queries per database")
	writes   = flag.Int("writes", 60, "writes per database, after the queries")
	rows     = flag.Int("rows", 0, "rows in the largest table; by default from 40 to 150,000, by seed")
	memory   = flag.String("memory", "1GiB", "Cairn's memory limit")
	show     = flag.Bool("show", false, "print the statements that make the first database, and stop")
	portable = flag.Bool("portable", false, "with -show, print DuckDB's statements")
	verbose  = flag.Bool("v", false, "also print the statements that DuckDB fails")
)

// outcomeCounts counts statements by how their comparison ended.
type outcomeCounts struct{ equal, equalUnoptimized, equalWrites, explained, different, overflowed, failedInDuckDB int }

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

// sizeOf returns the rows of the largest table, and what to divide the number of statements by, since each takes longer on a large one.
func sizeOf(seed uint64) (tableRows, divisor int) {
	switch {
	case *rows > 0:
		return *rows, 1
	case seed%50 == 0:
		return 150_000, 10
	case seed%10 == 0:
		return 5000, 3
	}
	return 40 + int(seed%10)*10, 1
}

// run builds the database of one seed in both engines, and compares that seed's queries and writes. It skips a seed
// whose database DuckDB cannot build.
func (t *outcomeCounts) run(seed uint64) error {
	cairn, err := connect("cairn", ":memory:?threads=2&memory_limit="+*memory)
	if err != nil {
		return err
	}
	defer cairn.close()
	duck, err := connect("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=1&memory_limit=1GiB")
	if err != nil {
		return err
	}
	defer duck.close()
	g := sqlgen.New(seed)
	size, divisor := sizeOf(seed)
	// A fault of DuckDB's optimizer in a write would make all later answers differ. Small tables can do without it.
	forWrites := "PRAGMA enable_optimizer"
	if size < 1000 {
		forWrites = "PRAGMA disable_optimizer"
	}
	if _, err := duck.Exec(forWrites); err != nil {
		return err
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
	for range *queries / divisor {
		t.compare(seed, g.Query(), cairn, duck)
	}
	if _, err := duck.Exec(forWrites); err != nil {
		return err
	}
	t.compareWrites(seed, g.Writes(*writes/divisor), cairn, duck)
	return nil
}

// compareWrites stops at the first write that fails or differs, since the databases are no longer alike.
func (t *outcomeCounts) compareWrites(seed uint64, all []sqlgen.Write, cairn, duck engine) {
	for _, w := range all {
		got, want := w.Run(cairn), w.Portable().Run(duck)
		difference, checksum := w.Difference(got, want), crc32.ChecksumIEEE([]byte(w.SQL))
		switch {
		case difference == "":
			t.equalWrites++
			continue
		case want.Err != nil:
			t.duckDBFailed(seed, w.Portable().SQL, want.Err)
		case got.Err == nil && explained[checksum] != "":
			t.explained++
		default:
			t.different++
			fmt.Printf("seed %d, write %#x: %s\n%s;\n", seed, checksum, difference, w.SQL)
		}
		return
	}
}

func (t *outcomeCounts) duckDBFailed(seed uint64, statement string, err error) {
	t.failedInDuckDB++
	if *verbose {
		fmt.Printf("seed %d: DuckDB: %.200q\n%s;\n", seed, err, statement)
	}
}

// compare runs a query on both engines and counts the outcome. A difference is printed unless an engine overflowed,
// DuckDB failed, DuckDB agrees once its optimizer is off, or the query is among the explained ones.
func (t *outcomeCounts) compare(seed uint64, q sqlgen.Query, cairn, duck engine) {
	got, ourErr := cairn.Rows(q.SQL)
	want, theirErr := duck.Rows(q.SQL)
	var difference string
	switch {
	case sqlgen.Overflowed(theirErr):
		t.overflowed++
		return
	case theirErr != nil:
		t.duckDBFailed(seed, q.SQL, theirErr)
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
func agreesUnoptimized(duck engine, q sqlgen.Query, got [][]string) bool {
	_, offErr := duck.Exec("PRAGMA disable_optimizer")
	want, err := duck.Rows(q.SQL)
	_, onErr := duck.Exec("PRAGMA enable_optimizer")
	return errors.Join(offErr, err, onErr) == nil && q.Difference(got, want) == ""
}
