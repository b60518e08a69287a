package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/cairn/cairn/db"
)

// resident measures a column of strings whose segments are all in the cache. It needs no peer.
// The limit is on the segments. Without cgo the live heap also has Pebble's own cache of blocks.
type resident struct{}

// run loads each column, scans it until it is all cached, and reports the cache's size beside the growth of the live
// heap.
func (resident) run(h *harness, name string) (*report, error) {
	r := h.newFigures(name, fmt.Sprintf("memory of %d strings", rowsAt(h.scale)), "strings", "segments MB", "live heap MB")
	for _, c := range []struct {
		name, value string
		limit       float64
	}{
		{"100 different values", "'category number ' || ('0x' || left(md5(i::VARCHAR), 6))::INT % 100", 12},
		{"distinct 16-byte ids", "left(md5(i::VARCHAR), 16)", 200},
	} {
		err := h.withScratchDB(func(s scratchDB) error {
			if err := s.exec(fmt.Sprintf("CREATE TABLE t AS SELECT %s AS s FROM range(%d) r(i); CHECKPOINT", c.value, rowsAt(h.scale))); err != nil {
				return err
			}
			return s.use(func(store *db.DB) error {
				before := liveHeap()
				err := makeResident(store)
				megabytes := float64(store.Stats().CacheBytes) / 1e6
				r.Figures.add(c.name, megabytes, (liveHeap()-before)/1e6)
				r.Targets = append(r.Targets, target{Name: c.name, Value: megabytes, AtMost: c.limit, Detail: "MB"})
				return err
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return r, r.oversized()
}

// makeResident scans until a whole pass has missed the cache nowhere.
func makeResident(store *db.DB) error {
	for range 20 {
		misses := store.Stats().CacheMisses
		if _, err := queryNumber(store, "SELECT sum(strlen(s))::BIGINT FROM t"); err != nil || store.Stats().CacheMisses == misses {
			return err
		}
	}
	return errors.New("the segments do not stay in the cache")
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
