package db

import (
	"context"
	"time"

	"github.com/cairn/cairn/txn"
)

// Stats are measures of an open database.
type Stats struct {
	// MemoryBytes is all that counts against MemoryLimit. QueryBytes is the running statements' part, and ResultBytes
	// that of the rows that open Rows have in hand.
	MemoryLimit, MemoryBytes, QueryBytes, ResultBytes int64
	// SpillFiles and SpillBytes count what statements have written to temporary files since Open.
	SpillFiles, SpillBytes int64
	// WaitingStatements are waiting for admission now. AdmissionWaits counts the waits that have ended since Open, and
	// AdmissionWaitTime is their sum.
	WaitingStatements, AdmissionWaits int64
	AdmissionWaitTime                 time.Duration
	// OldestSnapshot is the age of the oldest transaction or statement, or zero. Disk space that it can see is not reclaimed.
	OldestSnapshot time.Duration
	StorageStats
}

// StorageStats are those of the cache, the disk, the tails and, since Open, commits and merges.
//
//	CacheBytes  int64
//	CacheHits   int64
//	CacheMisses int64
//	DiskBytes   int64
//	RowGroups   int64
//	TailRows    int64
//	TailBytes   int64
//	Commits     int64
//	Conflicts   int64
//	Merges      int64
//	BackgroundFailures int64
type StorageStats = txn.Stats

// Stats returns the current measures. After Close those of storage are zero.
func (d *DB) Stats() Stats {
	gate := d.gate.Stats()
	stats := Stats{
		MemoryLimit: d.options.MemoryLimit, MemoryBytes: d.memory.Used(), QueryBytes: gate.QueryBytes, ResultBytes: gate.ResultBytes,
		WaitingStatements: gate.Waiting, AdmissionWaits: gate.Waits, AdmissionWaitTime: gate.Waited,
	}
	stats.SpillFiles, stats.SpillBytes = d.spill.Totals()
	_ = d.do(context.Background(), func(context.Context) error {
		stats.StorageStats, stats.OldestSnapshot = d.store.Stats(), d.store.OldestSnapshot()
		return nil
	})
	return stats
}
