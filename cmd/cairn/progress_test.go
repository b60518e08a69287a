package main

import (
	"testing"
	"time"
)

func TestProgressLineFitsTheTerminal(t *testing.T) {
	for _, c := range []struct {
		total int64
		spell func(int64) string
		width int
		want  string
	}{
		{4e6, size, 80, "[=====               ] 25% of 4.0 MB, 500.0 kB/s, 6s left"},
		{4e6, size, 20, "25% of 4.0 MB, 500."},
		{2e8, rowCount, 60, "0% of 200.0M rows, 500.0k rows/s, 6m38s left"},
		{1e6, rowCount, 80, "working for 2s"},
		{0, size, 80, "working for 2s"},
	} {
		g := gauge{func() (int64, int64) { return 1e6, c.total }, c.spell}
		equal(t, g.line(2*time.Second, c.width), c.want)
	}
}
