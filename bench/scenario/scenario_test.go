package main

import (
	"os"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	beVictim()
	os.Exit(m.Run())
}

func TestScenariosInSmall(t *testing.T) {
	for _, name := range []string{"requests", "billing", "backfill", "soak", "rounds", "latency", "limits", "keys", "year", "footprint", "migrate", "crowd", "unread", "served", "threads", "wide", "retention", "pages", "failures", "json", "rollup"} {
		t.Run(name, func(t *testing.T) {
			s := &setup{folder: t.TempDir(), scale: 0.002, seed: 1, busy: 1, duration: 2 * time.Second, logf: t.Logf}
			switch name {
			case "soak":
				s.scale = 0.1
			case "rounds":
				s.scale = 0.02
			case "rollup":
				s.duration = time.Second / 4
			}
			if err := scenarios[name](t.Context(), s); err != nil {
				t.Error(err)
			}
		})
	}
}
