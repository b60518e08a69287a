package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"github.com/cairn/cairn/db"
)

// runWide takes tables of wide rows, each larger than the memory limit, through every kind of statement.
func runWide(ctx context.Context, s *setup) error {
	return s.usingTight(ctx, 2, "", func(store *db.DB) (faults error) {
		for _, shape := range []struct {
			name         string
			least, bytes int
		}{{"6-10 KB", 6000, 10_000}, {"100 KB", 100_000, 100_000}} {
			if !slices.ContainsFunc(wideWork(0, 0), func(work longWork) bool { return s.wants(shape.name + ": " + work.name) }) {
				continue
			}
			rows := max(s.scaled(400_000_000/shape.bytes), 16)
			if err := s.writeWide(rows, shape.least, shape.bytes); err != nil {
				return err
			}
			for i, work := range wideWork(rows, shape.bytes) {
				name := shape.name + ": " + work.name
				if i > 0 && !s.wants(name) { // the others need the first one's table
					continue
				}
				s.logf("%s", name)
				if err := s.withinBound(func() error { return work.run(ctx, store) }); err != nil {
					faults = errors.Join(faults, fmt.Errorf("%s: %w", name, err))
				}
			}
			if err := os.RemoveAll(s.path("parts")); err != nil {
				return err
			}
		}
		return faults
	})
}

// writeWide writes a CSV file whose texts are words of a large vocabulary.
func (s *setup) writeWide(rows, least, most int) error {
	file, err := os.Create(s.path("wide.csv"))
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(s.seed, 0))
	var text []byte
	fmt.Fprintln(out, "i,s")
	for i := range rows {
		length := least + random.IntN(most-least+1)
		for text = text[:0]; len(text) < length; {
			text = append(strconv.AppendUint(text, random.Uint64N(50_000)*2654435761, 36), '_')
		}
		fmt.Fprintf(out, "%d,%s\n", i, text[:length])
	}
	return errors.Join(out.Flush(), file.Close())
}

func wideWork(rows, bytes int) []longWork {
	read := func(name, sql string, want int) longWork {
		return longWork{name, func(ctx context.Context, store *db.DB) error { return wantCount(ctx, store, want, sql) }}
	}
	// A copy is checked against the table, and dropped.
	copied := func(name, sql string) longWork {
		return longWork{name, func(ctx context.Context, store *db.DB) error {
			if _, err := store.Exec(ctx, sql); err != nil {
				return err
			}
			same := expect(ctx, store, true, "SELECT (SELECT bit_xor(hash(i::BIGINT, s)) FROM t) = (SELECT bit_xor(hash(i::BIGINT, s)) FROM u)")
			_, err := store.Exec(ctx, "DROP TABLE u")
			return errors.Join(same, err)
		}}
	}
	through := func(name, file string) longWork {
		return copied(name, fmt.Sprintf("COPY t TO '%s'; CREATE TABLE u AS FROM '%[1]s'", file))
	}
	return []longWork{
		statement("load", "CREATE OR REPLACE TABLE t AS FROM 'wide.csv'"),
		read("scan", "FROM t", rows),
		read("filter", "SELECT upper(s) FROM t WHERE lower(s) <> 'x' || i", rows),
		read("generate", fmt.Sprintf("SELECT rpad(i::VARCHAR, %d, 'xy') FROM t", bytes), rows),
		read("sort by number", "FROM t ORDER BY hash(i)", rows),
		read("sort by text", "FROM t ORDER BY s", rows),
		read("top", "FROM t ORDER BY hash(i) LIMIT 10", 10),
		read("group", "SELECT s, count(*) FROM t GROUP BY s", rows),
		read("join", "SELECT a.s, b.s FROM t a JOIN t b USING (i)", rows),
		read("window", "SELECT s, row_number() OVER (PARTITION BY i % 100 ORDER BY i) FROM t", rows),
		copied("copy", "CREATE TABLE u AS FROM t"),
		copied("sorted copy", "CREATE TABLE u AS FROM t ORDER BY hash(i)"),
		through("CSV", "t.csv"),
		through("JSON", "t.ndjson"),
		through("Parquet", "t.parquet"),
		through("Arrow", "t.arrow"),
		copied("partitions", "COPY (SELECT *, i % 20 AS p FROM t) TO 'parts' (FORMAT parquet, PARTITION_BY p); CREATE TABLE u AS FROM 'parts/*/*.parquet'"),
		statement("update", "UPDATE t SET s = reverse(s) WHERE i % 2 = 0"),
		statement("update, and vacuum", "VACUUM"),
	}
}
