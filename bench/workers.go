package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/cairn/cairn/bench/internal/worker"
)

// workerCounts are compared by their CPU time. That shows the work that more workers add, even on a machine with few cores.
var workerCounts = [...]int{1, 2, 16}

// timeByWorkers reports Cairn's CPU time for each query with each number of workers, and as many for GOMAXPROCS.
// The serial share is the median with two workers, since more than there are cores would wait for each other.
func (h *harness) timeByWorkers(name string, queries []query) (*report, error) {
	e, cpu := h.cairn, make([][len(workerCounts)]float64, len(queries))
	serial := make([]float64, len(queries))
	defer func(settings worker.Settings) { e.settings, e.environment = settings, nil }(e.settings)
	for column, workers := range workerCounts {
		e.settings.Threads, e.environment = workers, append(os.Environ(), fmt.Sprint("GOMAXPROCS=", workers))
		if _, err := e.open(e.database); err != nil {
			return nil, err
		}
		for i, q := range queries {
			t, ours := &trial{query: q, runs: runsBySide{}}, side{e, worker.ViaDriver}
			for range 1 + h.runs {
				if _, err := t.runOn(ours, worker.Drain); err != nil {
					return nil, fmt.Errorf("%s: %w", q.name, err)
				}
			}
			cpu[i][column] = summarizeWarm(t.runs[ours]).CPU
			if workers == 2 {
				warm := t.runs[ours][min(1, h.runs):]
				slices.SortFunc(warm, func(a, b worker.Usage) int { return cmp.Compare(a.SerialShare, b.SerialShare) })
				serial[i] = 100 * warm[len(warm)/2].SerialShare
			}
		}
	}
	r := h.newFigures(name, "Cairn's CPU time in ms, by workers", "", "1", "2", "16", "16 over 2", "serial %")
	var logs, serialSum float64
	for i, times := range cpu {
		r.Figures.add(queries[i].name, times[0], times[1], times[2], times[2]/times[1], serial[i])
		serialSum += serial[i]
		logs += math.Log(times[2] / times[1])
	}
	r.Targets = []target{{Name: "16 workers over 2, geometric mean", Value: math.Exp(logs / float64(len(cpu))), AtMost: 1.25}}
	if h.scale >= 10 {
		r.Targets = append(r.Targets, target{Name: "serial share, mean", Value: serialSum / float64(len(serial)), AtMost: 5, Detail: "percent"})
	}
	return r, nil
}
