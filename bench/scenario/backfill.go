package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/db"
)

const (
	// A process may be resident with backfillBudget: twice its memory limit, and the program itself.
	backfillBudget, backfillLimit = 256 << 20, 100 << 20
	logFiles                      = 8
	logUsers                      = 1000
	// firstLogUser does not fit in a BIGINT, let alone a DOUBLE.
	firstLogUser uint64 = 1<<63 + 1
	// traceFactor scatters the ids of traces. It is odd, so no two meet.
	traceFactor uint64 = 0x9e3779b97f4a7c15
	tookQuery          = "SELECT trace_id, max(ts) - min(ts) AS took FROM logs GROUP BY 1 ORDER BY 2 DESC"
)

// A backfill drives the command line. Its first error stops all later steps.
type backfill struct {
	*setup
	ctx           context.Context
	lines, traces int
	err           error
}

// runBackfill imports logs under a small memory limit, queries them, and hands a result over.
func runBackfill(ctx context.Context, s *setup) error {
	traces := max(s.scaled(20_000_000)/logUsers, 2) * logUsers
	b := &backfill{setup: s, ctx: ctx, lines: traces * 3 / 2, traces: traces}
	b.err = errors.Join(b.buildBinary(b.ctx), b.writeLogs(), os.WriteFile(s.path("bad.ndjson"), []byte("{\"msg\":\"fine\"}\n{\"msg\":\n{\"msg\":\"fine\"}\n"), 0o600))
	b.sql("", `CREATE TABLE logs(ts TIMESTAMP, service TEXT, level TEXT, trace_id TEXT, user_id UBIGINT, msg TEXT);
		COPY (SELECT 'last year' AS msg, 'ab12' AS trace_id, 7 AS user_id, TIMESTAMP '2025-01-01' + INTERVAL (i) HOUR AS ts FROM range(100) r(i)) TO 'old.parquet'`)
	b.cairn("import", "db", "logs", "logs/*.ndjson.gz")
	b.cairn("import", "db", "logs", "old.parquet")
	b.refused([]string{"bad.ndjson", "line 2"}, "import", "db", "logs", "bad.ndjson")
	b.sql(fmt.Sprint(b.lines+100, ",", firstLogUser+logUsers-1), "SELECT count(*), max(user_id) FROM logs")
	b.sql("100", "SELECT count(*) FROM (SELECT * FROM logs WHERE trace_id = 'ab12' ORDER BY ts)")
	b.sql(fmt.Sprint("s0,", b.lines/100), "SELECT service, count(*) FROM logs WHERE level = 'error' AND msg ILIKE '%timeout%' GROUP BY 1 ORDER BY 2 DESC LIMIT 20")
	b.sql(fmt.Sprint(logUsers+100), `WITH g AS (SELECT user_id, ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) AS gap FROM logs)
		SELECT sum(sessions) FROM (SELECT user_id, count(*) FILTER (WHERE gap IS NULL OR gap > INTERVAL '30 minutes') AS sessions FROM g GROUP BY 1)`)
	b.sql("", "COPY ("+tookQuery+") TO 'took.parquet' (COMPRESSION zstd)")
	b.cairn("export", "db", tookQuery, "took.arrows")
	for _, file := range []string{"took.parquet", "took.arrows"} {
		b.sql(fmt.Sprint(traces+1, ",", b.lines-traces),
			fmt.Sprintf("SELECT count(*), count(*) FILTER (WHERE took = INTERVAL %d MILLISECOND) FROM '%s'", traces, file))
	}
	b.readWithPyarrow()
	if b.err != nil {
		return b.err
	}
	return using(ctx, s.path("db"), &db.Options{MemoryLimit: backfillLimit}, func(service *db.DB) error {
		b.err = service.Backup(ctx, s.path("copy"))
		b.refused([]string{"already open", "Backup"}, "sql", "db", "SELECT 1")
		b.want(fmt.Sprint(b.lines+100), b.cairn("sql", "copy", "SELECT count(*) FROM logs", "--format", "csv"))
		return b.err
	})
}

// writeLogs writes a line a millisecond, of about 170 bytes. The key "level" is missing from the first of each file.
func (b *backfill) writeLogs() error {
	if err := os.Mkdir(b.path("logs"), 0o700); err != nil {
		return err
	}
	start := time.Date(2026, 1, 1, 0, 0, 0, 123_000, time.UTC)
	for i := range logFiles {
		file, err := os.Create(b.path(fmt.Sprintf("logs/%d.ndjson.gz", i)))
		if err != nil {
			return err
		}
		zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // the level is valid
		text, first := bufio.NewWriter(zipped), i*b.lines/logFiles
		for n := first; n < (i+1)*b.lines/logFiles; n++ {
			rest := `"level":"info","msg":"request served`
			if n%100 == 0 {
				rest = `"level":"error","msg":"upstream Timeout`
			} else if n-first < b.lines/logFiles/2 {
				rest = `"msg":"request served`
			}
			fmt.Fprintf(text, `{"ts":"%s","service":"s%d","trace_id":"%016x","user_id":%d,%s after %d ms"}`+"\n",
				start.Add(time.Duration(n)*time.Millisecond).Format("2006-01-02T15:04:05.000000000Z"), n%20,
				uint64(n%b.traces)*traceFactor, firstLogUser+uint64(n%logUsers), rest, n%997)
		}
		if err := errors.Join(text.Flush(), zipped.Close(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// cairn runs a command, holds it to the budget, and returns its output.
func (b *backfill) cairn(args ...string) string {
	if b.err != nil {
		return ""
	}
	var complaint strings.Builder
	command := exec.CommandContext(b.ctx, b.binary, append(args, "--memory-limit", fmt.Sprint(backfillLimit))...)
	command.Dir, command.Stderr = b.folder, &complaint
	output, err := command.Output()
	if err != nil {
		b.err = fmt.Errorf("%w: %s", err, &complaint)
		return ""
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	b.logf("%3d MiB: %.70q", peak>>20, strings.Join(args, " "))
	if peak > backfillBudget {
		b.err = fmt.Errorf("resident memory reached %d MiB in %q", peak>>20, args)
	}
	return string(output)
}

func (b *backfill) sql(want, sql string) { b.want(want, b.cairn("sql", "db", sql, "--format", "csv")) }

func (b *backfill) want(rows, csv string) {
	if _, got, _ := strings.Cut(strings.TrimSpace(csv), "\n"); b.err == nil && got != rows {
		b.err = fmt.Errorf("got %q, want the rows %q", csv, rows)
	}
}

func (b *backfill) refused(phrases []string, args ...string) {
	if b.err != nil {
		return
	}
	b.cairn(args...)
	refusal := fmt.Sprint(b.err)
	b.err = nil
	for _, phrase := range phrases {
		if !strings.Contains(refusal, phrase) {
			b.err = fmt.Errorf("%q gave %s, want an error with %q", args, refusal, phrase)
		}
	}
}
