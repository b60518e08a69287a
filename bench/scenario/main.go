// Command scenario uses Cairn as a service or an operator would, and fails if a promise is broken.
//
//	go run ./scenario NAME [flags]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
	"github.com/cairn/cairn/db"
)

var scenarios = map[string]func(context.Context, *setup) error{
	"requests":  runRequests,
	"billing":   runBilling,
	"backfill":  runBackfill,
	"soak":      runSoak,
	"rounds":    runRounds,
	"latency":   runLatency,
	"year":      runYear,
	"footprint": runFootprint,
	"limits":    runLimits,
	"retention": runRetention,
	"pages":     runPages,
	"failures":  runFailedLoads,
	"keys":      runKeys,
	"migrate":   runMigrate,
	"crowd":     runCrowd,
	"served":    runServed,
	"unread":    runUnread,
	"threads":   runThreads,
	"wide":      runWide,
	"json":      runJSON,
	"rollup":    runRollup,
}

// A setup is the size of a scenario, and its empty folder.
type setup struct {
	folder   string
	binary   string // the command line, or empty to build it
	python   string // one with pyarrow, or empty to look for it
	postgres string // how to connect to a PostgreSQL server, or empty
	only     string // a part of the names of the work to run
	scale    float64
	duration time.Duration // zero for the scenario's own
	seed     uint64
	// busy is the share of a core that the soak may use.
	busy float64
	// timed checks deadlines too, which takes a quiet machine.
	timed bool
	logf  func(format string, args ...any)
}

func main() {
	beVictim()
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "scenario:", err)
		os.Exit(1)
	}
}

// run runs the scenario that the first argument names, in a temporary folder that it removes afterwards.
func run(args []string) (err error) {
	if len(args) == 0 || scenarios[args[0]] == nil {
		return fmt.Errorf("the first argument must be one of %v", slices.Sorted(maps.Keys(scenarios)))
	}
	start := time.Now()
	s := &setup{logf: func(format string, args ...any) {
		fmt.Printf("%7.1f s  %s\n", time.Since(start).Seconds(), fmt.Sprintf(format, args...))
	}}
	flags := flag.NewFlagSet("scenario", flag.ExitOnError)
	data := flags.String("data", "", "`folder` for the files, which are removed at the end (default: the system's temporary one)")
	flags.StringVar(&s.binary, "cairn", "", "absolute `path` of the command line (default: build it)")
	flags.StringVar(&s.python, "python", "", "absolute `path` of a Python with pyarrow, to read the backfill's exports (default: python3, if it has pyarrow)")
	flags.StringVar(&s.postgres, "postgres", "", "in served, the connection `string` of a PostgreSQL server on a Unix socket, to compare with")
	flags.StringVar(&s.only, "only", "", "in scenarios with several kinds of work, run only those whose name has this `text`")
	flags.Float64Var(&s.scale, "scale", 1, "share of the full size and duration")
	flags.DurationVar(&s.duration, "duration", 0, "length of the soak or of the ingest (default: 20 or 10 minutes, times the scale)")
	flags.Uint64Var(&s.seed, "seed", 1, "seed of the random choices")
	flags.Float64Var(&s.busy, "busy", 0.33, "cores that the soak may keep busy")
	flags.BoolVar(&s.timed, "timed", true, "check deadlines too; needs a quiet machine")
	_ = flags.Parse(args[1:]) // exits on an error
	if s.folder, err = os.MkdirTemp(*data, "cairn-"+args[0]+"-"); err != nil {
		return err
	}
	if err = errors.Join(scenarios[args[0]](context.Background(), s), os.RemoveAll(s.folder)); err == nil {
		s.logf("passed")
	}
	return err
}

func (s *setup) path(name string) string { return filepath.Join(s.folder, name) }

// buildBinary builds the command line, unless one was given.
func (s *setup) buildBinary(ctx context.Context) error {
	if s.binary != "" {
		return nil
	}
	s.binary = s.path("cairn")
	folder, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/cairn/cairn").Output()
	if err != nil {
		return fmt.Errorf("finding the source, which works from within bench: %w", err)
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", s.binary, "./cmd/cairn")
	build.Dir, build.Env, build.Stderr = strings.TrimSpace(string(folder)), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

func (s *setup) wants(work string) bool { return strings.Contains(work, s.only) }

func (s *setup) scaled(full int) int { return max(int(float64(full)*s.scale), 1) }

func (s *setup) lasts(full time.Duration) time.Duration {
	if s.duration > 0 {
		return s.duration
	}
	return time.Duration(float64(full) * s.scale)
}

// within runs work, and fails if the process's resident memory passes a bound meanwhile.
func (s *setup) within(bytes int64, work func() error) (err error) {
	peak := worker.Measure(func() { err = work() }).Peak
	s.logf("peak resident memory: %d MiB", peak>>20)
	if err == nil && peak > bytes {
		err = fmt.Errorf("resident memory reached %d MiB, of %d allowed", peak>>20, bytes>>20)
	}
	return err
}

// using opens a database, and checks and closes it after some work.
func using(ctx context.Context, path string, options *db.Options, work func(*db.DB) error) error {
	store, err := db.Open(path, options)
	if err != nil {
		return err
	}
	if err = work(store); err == nil {
		err = store.Check(ctx)
	}
	return errors.Join(err, store.Close())
}

// scan reads the first row of a query.
func scan(ctx context.Context, on db.Querier, sql string, args []any, targets ...any) error {
	rows, err := on.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if !rows.Next() {
		return errors.Join(rows.Err(), fmt.Errorf("no row from %s", sql))
	}
	return rows.Scan(targets...)
}

// expect fails unless a query's first value has some text.
func expect(ctx context.Context, on db.Querier, want any, sql string, args ...any) error {
	var got string
	if err := scan(ctx, on, "SELECT ("+sql+")::VARCHAR", args, &got); err != nil {
		return err
	}
	if got != fmt.Sprint(want) {
		return fmt.Errorf("got %s, want %v, from %s", got, want, sql)
	}
	return nil
}

// pause reports whether a time has passed with the context still alive.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}
