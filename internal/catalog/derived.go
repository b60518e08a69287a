package catalog

import (
	"time"

	"github.com/cairn/cairn/bitmap"
)

// A TTL says when the rows of a table expire. The zero value is never.
type TTL struct {
	// Text is a SQL expression over the row that gives a date or a timestamp.
	Text string
	Uses []Reference
}

// Materialized says how a materialized view is kept. Unless it is Refreshed it is a live rollup.
type Materialized struct {
	// Zone names the time zone that its query runs in.
	Zone string
	// KeepsExpired makes a rollup store the partial aggregates of the rows that expire.
	KeepsExpired bool
	// Refreshed views store their rows. They are computed again by REFRESH, and Every so often unless that is zero.
	Refreshed bool
	Every     time.Duration
}

// StorageSuffix follows the name of a view in that of the table which stores its rows. Names leaves such a table out.
const StorageSuffix = " (stored)"

// Storage returns the name of the view's table, or "" if it has none. A nil view has none.
func (v *ViewDef) Storage() string {
	if v == nil || v.Materialized == nil || !v.Materialized.KeepsExpired && !v.Materialized.Refreshed {
		return ""
	}
	return v.Name + StorageSuffix
}

// IsRollup reports whether the view is a live rollup.
func (v *ViewDef) IsRollup() bool { return v.Materialized != nil && !v.Materialized.Refreshed }

// A Part is some rows that are stored together. Parts that are equal and Sealed have the same live rows, with the same
// values in columns of one ColumnID and type, whichever snapshots they come from.
type Part struct {
	ID      uint64
	Deleted *bitmap.Set
	Sealed  bool
}
