package main

import (
	"testing"

	"github.com/cairn/cairn/bench/internal/worker"
)

func TestPeaksPastTwiceTheLimitFail(t *testing.T) {
	h := &harness{config: &config{settings: worker.Settings{MemoryLimit: "1MiB"}}, cairn: new(engine)}
	for peak, fails := range map[int64]bool{2 << 20: false, 2<<20 + 1: true} {
		trials := []*trial{{runs: runsBySide{{engine: h.cairn}: {{Peak: peak}, {Peak: 1}}}}}
		if query, load := h.checkPeaks(nil, trials), h.checkPeaks(&timing{PeakBytes: peak}, nil); (query != nil) != fails || (load != nil) != fails {
			t.Errorf("a peak of %d gives %v in a query and %v in the load", peak, query, load)
		}
	}
}
