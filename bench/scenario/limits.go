package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

const (
	// Work that is sizeStep times as large may take mostGrowth times the processor time. The slack is for
	// the caches; a cost that is quadratic would show as 16.
	sizeStep   = 4
	mostGrowth = 8
)

// largeWork has scripts at the sizes that docs/limits.md promises a linear cost for.
var largeWork = []struct {
	name string
	size int
	sql  func(n int) string
}{
	{"columns: write", 5000, func(n int) string {
		return wideTable(n) + "; INSERT INTO t FROM t LIMIT 1; UPDATE t SET c1 = 0 WHERE c0 = 3; ALTER TABLE t DROP COLUMN c2; VACUUM"
	}},
	{"columns: query", 5000, func(n int) string {
		return wideTable(n) + "; FROM t ORDER BY c1; SELECT DISTINCT * FROM t; FROM t a JOIN t b USING (c0); SELECT " + repeated(n, "sum(c%d)") + " FROM t"
	}},
	{"columns: files", 5000, func(n int) string {
		return wideTable(n) + "; COPY t TO 't.csv'; FROM 't.csv'; COPY t TO 't.parquet'; FROM 't.parquet'"
	}},
	{"fields of a struct", 5000, func(n int) string {
		return "CREATE TABLE t AS SELECT {" + repeated(n, "'f%[1]d': i + %[1]d") + "} AS s FROM range(100) r(i); CHECKPOINT; FROM t; SELECT " + repeated(n, "s.f%d") + " FROM t"
	}},
	{"IN list", 100_000, func(n int) string {
		return "CREATE TABLE t AS SELECT i, 'k' || i AS s FROM range(5000) r(i); FROM t WHERE i IN (" + repeated(n, "%d7") + ") OR s NOT IN (" + repeated(n, "'k%d'") + ")"
	}},
	{"VALUES", 100_000, func(n int) string {
		return "CREATE TABLE t (i INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES " + repeated(n, "(%[1]d, 'row %[1]d')") + "; FROM (VALUES " + repeated(n, "(%d)") + ")"
	}},
	{"tables", 10_000, func(n int) string {
		each := func(format string) string { return strings.ReplaceAll(repeated(n, format), ", ", "; ") }
		return each("CREATE TABLE t%[1]d AS SELECT 'row %[1]d' AS s") + "; CHECKPOINT; FROM information_schema.columns; " + each("FROM t%d") + "; " + each("DROP TABLE t%d")
	}},
	{"value", 64 << 20, func(n int) string {
		return fmt.Sprintf("CREATE TABLE t AS SELECT repeat('abcdefg ', %d) AS s; CHECKPOINT; SELECT upper(s) FROM t WHERE s NOT LIKE '%%z%%' ORDER BY s", n/8)
	}},
}

func wideTable(columns int) string {
	return "CREATE TABLE t AS SELECT " + repeated(columns, "i + %[1]d AS c%[1]d") + " FROM range(100) r(i); CHECKPOINT"
}

// runLimits compares the processor time of large work at two sizes, and tries the limits that take too long for a test.
func runLimits(ctx context.Context, s *setup) (faults error) {
	for _, work := range largeWork {
		if !s.wants(work.name) {
			continue
		}
		size := max(s.scaled(work.size), 4*sizeStep)
		small, smallErr := s.leastCPU(ctx, work.sql(size/sizeStep))
		large, largeErr := s.leastCPU(ctx, work.sql(size))
		s.logf("%s: %d take %d ms of CPU, and %d take %d ms", work.name, size/sizeStep, small.Milliseconds(), size, large.Milliseconds())
		faults = errors.Join(faults, smallErr, largeErr)
		if s.timed && large > mostGrowth*small {
			faults = errors.Join(faults, fmt.Errorf("%s: the cost grows faster than the size", work.name))
		}
	}
	for _, limit := range slowLimits {
		if s.scale < 1 || !s.wants(limit.name) {
			continue
		}
		faults = errors.Join(faults, using(ctx, db.InMemory, &db.Options{Files: s.folder, MemoryLimit: 12 << 30}, func(store *db.DB) error {
			_, err := store.Exec(ctx, fmt.Sprintf(limit.work, limit.most+1))
			if !strings.Contains(fmt.Sprint(err), fmt.Sprintf(limit.refusal, limit.most)) {
				return fmt.Errorf("%s: one too many gave %s", limit.name, fmt.Sprint(err))
			}
			s.logf("%s: one too many is refused", limit.name)
			if _, err := store.Exec(ctx, fmt.Sprintf(limit.work, limit.most)); err != nil {
				return fmt.Errorf("%s: %w", limit.name, err)
			}
			s.logf("%s: %d are taken", limit.name, limit.most)
			return expect(ctx, store, limit.most, limit.count)
		}))
	}
	return faults
}

// slowLimits have work of some size, and a query that then finds that size.
var slowLimits = []struct {
	name                 string
	most                 int
	work, count, refusal string
}{
	{
		"rounds of recursion", 10_000_000,
		"CREATE TABLE t AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < %d) SELECT max(i) FROM c",
		"FROM t", "limit of %d",
	},
	{
		"elements of a list", 1<<28 - 1,
		"CREATE TABLE t AS SELECT len(list(i %% 2 = 0)) FROM range(%d) r(i)",
		"FROM t", "limit of %d",
	},
	{
		"values of a Parquet page", 1 << 27,
		"COPY (SELECT list(i %% 2 = 0) AS l FROM range(%d) r(i)) TO 'list.parquet'",
		"SELECT len(l) FROM 'list.parquet' WHERE l[-2] AND NOT l[-1]", "limit of %d",
	},
	{
		"partitions", 100_000,
		"COPY (SELECT i AS key, i FROM range(%d) r(i)) TO 'lake' (FORMAT csv, PARTITION_BY key)",
		"SELECT count(DISTINCT i) FROM 'lake/*/*.csv' WHERE key = i", "more than %d partitions",
	},
}

func (s *setup) leastCPU(ctx context.Context, sql string) (time.Duration, error) {
	least := time.Duration(math.MaxInt64)
	for range 2 {
		runtime.GC()
		err := using(ctx, db.InMemory, &db.Options{Files: s.folder}, func(store *db.DB) (err error) {
			least = min(least, worker.Measure(func() { _, err = store.Exec(ctx, sql) }).CPU)
			return err
		})
		if err != nil {
			return least, err
		}
	}
	return least, nil
}
