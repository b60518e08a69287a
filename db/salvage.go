package db

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn"
)

// A SalvageReport has the rows of each table that Salvage has copied, and a sentence for each thing that it has not.
//
//	Rows map[string]int64
//	Lost []string
type SalvageReport = txn.SalvageReport

// Salvage copies what is provably intact of a damaged database into a new one, in a directory that is missing or
// empty. It never writes to its source, which no writer may have open. Of the options, MemoryLimit, Threads and Logger apply.
func Salvage(ctx context.Context, from, to string, options *Options) (SalvageReport, error) {
	settled, err := options.withDefaults()
	if err != nil {
		return SalvageReport{}, err
	}
	report, err := txn.Salvage(ctx, from, to, txn.Options{Memory: resource.NewAccount(settled.MemoryLimit), Threads: settled.Threads, Logger: settled.Logger})
	if err != nil {
		return SalvageReport{}, fmt.Errorf("salvaging %s: %w", from, err)
	}
	return report, nil
}

// A TornLog says where the newest log broke off.
//
//	File   string
//	Offset int64
type TornLog = txn.TornLog

// TornLog returns nil unless Open found the newest log cut short, as a crash during a commit leaves it.
// Damage to the last commits can look the same, and then those are lost. The Logger is told too.
func (d *DB) TornLog() *TornLog { return d.store.TornLog() }
