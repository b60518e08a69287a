package main

import (
	"errors"
	"fmt"

	"github.com/cairn/cairn/db"
)

// checkPeaks fails if, under -memory-limit, Cairn's process was resident with more than twice that
// during the load or in any run of a query.
func (h *harness) checkPeaks(load *timing, trials []*trial) error {
	if h.settings.MemoryLimit == "" {
		return nil
	}
	limit, err := db.ParseSize(h.settings.MemoryLimit)
	if err != nil {
		return err
	}
	check := func(name string, peak int64) {
		if peak > 2*limit {
			err = errors.Join(err, fmt.Errorf("%s: resident memory reached %d MiB, more than twice the limit", name, peak>>20))
		}
	}
	if load != nil {
		check("load", load.PeakBytes)
	}
	for _, t := range trials {
		for s, runs := range t.runs {
			if s.engine == h.cairn && len(runs) > 0 {
				check(t.name, summarize(runs[0], runs...).PeakBytes)
			}
		}
	}
	return err
}
