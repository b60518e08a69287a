// Command bench compares Cairn with DuckDB: it makes the data, loads both engines, checks that their
// answers are equal, and times them in alternation.
//
//	go run . [suite...] [flags]
package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/bench/internal/worker"
)

// A suite measures one kind of work on both engines.
type suite interface {
	run(h *harness, name string) (*report, error)
}

var suites = map[string]suite{
	"tpch":         tpch,
	"tpch-parquet": tpchInPlace,
	"tpcds":        tpcds,
	"generated":    generated{},
	"groupby":      groupBys,
	"join":         joins,
	"logs":         logs,
	"functions":    functions,
	"sort":         sorts,
	"spill":        spills,
	"size-tpch":    tpchSize{},
	"size-real":    realSizes{},
	"resident":     resident{},
	"encodings":    encodings{},
	"row-orders":   rowOrders{},
	"strings":      longStrings,
	"json":         jsonPaths,
	"string-join":  stringJoins,
	"titles":       titleFilters{},
	"wide":         wide,
	"wide-1k":      atScale{wide, thousandRows},
	"encoded":      encodedScans,
	"api":          goAPI{},
	"io":           transfers{},
	"changes":      changes{},
	"kernels":      kernels{},
	"transactions": transactions{},
}

// defaultSuites are the analytical ones, which share a method and take a few minutes together.
var defaultSuites = []string{"tpch", "groupby", "join", "logs", "sort"}

var interfaces = []string{worker.ViaDriver, worker.ViaSQL, worker.ViaFrame, worker.ViaArrow, worker.ViaCLI}

type config struct {
	suites, queries []string
	vias            []string
	chart           string
	data, profile   string
	scale           float64
	runs            int
	seed, seeds     uint64
	reuse, json     bool
	vacuum, workers bool
	first, scaling  bool
	timeout         time.Duration
	settings        worker.Settings
}

// A harness is what a suite works with.
type harness struct {
	*config
	cairn, duckdb *engine
}

func (h *harness) engines() []*engine { return []*engine{h.cairn, h.duckdb} }

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func main() {
	c, err := parseFlags(os.Args[1:])
	if err == nil && c.chart != "" {
		err = publish(os.Stdin, os.Stdout, c.chart)
	} else if err == nil {
		err = runSuites(c)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// parseFlags reads the command line, in which suites and flags may come in any order. Package flag stops at each
// suite's name, so parsing resumes after it.
func parseFlags(args []string) (c *config, err error) {
	c = &config{vias: interfaces[:1]}
	known := slices.Sorted(maps.Keys(suites))
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.Usage = func() {
		progress("usage: go run . [suite...] [flags]\n\nThe suites are %s, or all.\nThe default is %s.\n",
			strings.Join(known, ", "), strings.Join(defaultSuites, " "))
		flags.PrintDefaults()
	}
	flags.StringVar(&c.data, "data", "data", "`folder` that keeps the generated data and the databases between runs")
	flags.Float64Var(&c.scale, "scale", 1, "size of the data: TPC-H's scale factor, or tens of millions of rows")
	flags.IntVar(&c.runs, "runs", 5, "timed runs of each query; 0 only checks the answers")
	flags.Func("queries", "comma-separated `names` of the queries to run, such as q1,q6", func(names string) error {
		c.queries = strings.Split(names, ",")
		return nil
	})
	flags.Func("via", "comma-separated `interfaces` to send queries through: "+strings.Join(interfaces, ", ")+", or all (default driver)", func(names string) error {
		c.vias = strings.Split(names, ",")
		if names == "all" {
			c.vias = interfaces
		}
		if i := slices.IndexFunc(c.vias, func(via string) bool { return !slices.Contains(interfaces, via) }); i >= 0 {
			return fmt.Errorf("there is no interface %q", c.vias[i])
		}
		return nil
	})
	flags.Uint64Var(&c.seed, "seed", 1, "the first seed of the generated suite")
	flags.Uint64Var(&c.seeds, "seeds", 1, "how many databases the generated suite makes")
	flags.BoolVar(&c.reuse, "reuse", false, "use the databases of an earlier run, where they exist, instead of loading")
	flags.BoolVar(&c.vacuum, "vacuum", false, "run VACUUM on Cairn's database after loading it, which compresses it harder")
	flags.BoolVar(&c.first, "first", false, "also time each query as the first after opening, in a fresh process")
	flags.BoolVar(&c.scaling, "scaling", false, "also time each query on one thread, and report the speedup of -threads")
	flags.BoolVar(&c.workers, "workers", false, "report only the CPU time of Cairn's queries with 1, 2 and 16 workers, and their serial share")
	flags.BoolVar(&c.json, "json", false, "print JSON instead of tables")
	flags.StringVar(&c.chart, "chart", "", "run nothing: read the output of -json, draw it in this SVG `file`, and print Markdown tables")
	flags.StringVar(&c.profile, "profile", "", "write a CPU profile of Cairn's timed runs to this `file`, labelled by query")
	flags.DurationVar(&c.timeout, "timeout", 10*time.Minute, "longest wait for one statement")
	flags.IntVar(&c.settings.Threads, "threads", runtime.GOMAXPROCS(0), "threads of each engine")
	flags.StringVar(&c.settings.MemoryLimit, "memory-limit", "", "memory limit of each engine, such as 256MiB (default: each engine's own)")
	for len(args) > 0 {
		_ = flags.Parse(args) // exits on an error
		if args = flags.Args(); len(args) > 0 {
			switch name := args[0]; {
			case name == "all":
				c.suites = append(c.suites, known...)
			case suites[name] != nil:
				c.suites = append(c.suites, name)
			default:
				return nil, fmt.Errorf("there is no suite %q; the suites are %s", name, strings.Join(known, ", "))
			}
			args = args[1:]
		}
	}
	if c.suites == nil {
		c.suites = defaultSuites
	}
	switch {
	case !(c.scale > 0) || c.runs < 0 || c.settings.Threads < 1:
		return nil, errors.New("-scale and -threads must be above zero, and -runs not below")
	case c.scaling && !slices.Equal(c.vias, interfaces[:1]):
		return nil, errors.New("-scaling works only through the driver; leave out -via")
	case c.profile != "" && len(c.suites) > 1:
		return nil, errors.New("-profile takes one suite at a time")
	}
	c.data, err = filepath.Abs(c.data)
	c.settings.Files = c.data
	return c, err
}

func runSuites(c *config) (err error) {
	h := &harness{config: c, cairn: newEngine("cairn", false, c), duckdb: newEngine("duckdb", true, c)}
	for _, name := range c.suites {
		r, runErr := suites[name].run(h, name)
		for _, part := range r.byInterface() {
			runErr = errors.Join(runErr, part.print(os.Stdout, c.json), part.failures())
		}
		if runErr = errors.Join(runErr, h.cairn.close(), h.duckdb.close()); runErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, runErr))
		}
	}
	return err
}
