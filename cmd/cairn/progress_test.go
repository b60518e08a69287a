package main

import (
	"testing"
	"time"
)

func TestProgressLineFitsTheTerminal(t *testing.T) {
	for _, c := range []struct {
		total int64
		width int
		want  string
	}{
		{4e6, 70, "[=====               ] 25% of 4.0 MB, 500.0 kB/s, 6s left"},
		{4e6, 20, "25% of 4.0 MB, 500."},
		{0, 70, "1.0 MB, 500.0 kB/s"},
	} {
		if got := progressLine(1e6, c.total, 2*time.Second, c.width); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
