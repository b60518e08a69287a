package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
)

// kernels runs the benchmarks of package simd, with assembly and without. It needs no peer.
type kernels struct{}

// A kernelSpeed is the best of the runs, in values per nanosecond.
type kernelSpeed struct {
	Name     string  `json:"name"`
	Assembly float64 `json:"assembly"`
	Portable float64 `json:"portable"`
}

var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(\S+)\s.*\s(\S+) values/ns`)

func (kernels) run(h *harness, name string) (*report, error) {
	names, assembly, err := bestSpeeds(h, "")
	if err != nil {
		return nil, err
	}
	_, portable, err := bestSpeeds(h, "purego")
	r := &report{Suite: name, Scale: h.scale, Threads: 1, Runs: h.runs}
	for _, name := range names {
		r.Kernels = append(r.Kernels, kernelSpeed{name, assembly[name], portable[name]})
	}
	return r, err
}

// bestSpeeds runs the benchmarks of package simd under some build tags. It returns their names in order, and the best
// speed of each, which is the least disturbed by other load.
func bestSpeeds(h *harness, tags string) (names []string, best map[string]float64, err error) {
	pattern := "."
	if h.queries != nil {
		pattern = strings.Join(h.queries, "|")
	}
	command := exec.Command("go", "test", "-tags", tags, "-run", "^$", "-bench", pattern, "-cpu", "1",
		"-benchtime", "2ms", "-count", strconv.Itoa(max(1, 2*h.runs)), "github.com/cairn/cairn/simd")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, nil, fmt.Errorf("go test: %w\n%s", err, output)
	}
	best = map[string]float64{}
	for _, match := range benchmarkLine.FindAllStringSubmatch(string(output), -1) {
		speed, err := strconv.ParseFloat(match[2], 64)
		if err != nil {
			return nil, nil, err
		}
		if _, seen := best[match[1]]; !seen {
			names = append(names, match[1])
		}
		best[match[1]] = max(best[match[1]], speed)
	}
	if names == nil {
		return nil, nil, fmt.Errorf("no kernel's benchmark matches %q", pattern)
	}
	return names, best, nil
}

func (r *report) printKernels(w io.Writer) error {
	fmt.Fprintf(w, "\n%s, in values per ns, on data in the L1 cache\n\n", r.Suite)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tratio\tassembly\tportable\t")
	for _, k := range r.Kernels {
		fmt.Fprintf(table, "%s\t%.1f\t%s\t%s\t\n", k.Name, k.Assembly/k.Portable, figure(k.Assembly), figure(k.Portable))
	}
	return table.Flush()
}
