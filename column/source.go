package column

import (
	"context"
	"sync/atomic"
)

// A Source is rows that can be scanned: a table, files, or data in memory.
type Source interface {
	Schema() Schema
	// EstimateRows is a cheap guess, for planning.
	EstimateRows() int64
	// Stats describes a column from what is known without reading it.
	Stats(column int) Stats
	Scan(ctx context.Context, request ScanRequest) (Scan, error)
}

// Need says what the reader of a scan depends on.
type Need uint8

const (
	// NeedRows is the rows in order.
	NeedRows Need = iota
	// NeedValues is the rows in any order. Many equal ones are best delivered as Constant vectors.
	NeedValues
	// NeedBounds is only the number of rows and, for each column, its number of NULLs and its least
	// and greatest value. Any rows that agree in those will do, such as ones made up from statistics.
	NeedBounds
)

// A ScanRequest says what a scan is to deliver.
type ScanRequest struct {
	// Columns indexes the schema. There may be none, when only the number of rows matters. A database's
	// tables also take indexes that stand for the row id or a field of a struct, here and in Filters.
	Columns []int
	// Need allows a source to deliver less than the rows as they are. It may be ignored.
	Need Need
	// TextNeeds, by index as in Columns, does the same for strings.
	TextNeeds map[int]TextNeed
	// Paths is nil, or has for each of Columns what is read of its documents. It may be ignored.
	Paths []JSONPath
	// Filters must all be applied, exactly, in any order. A Sieve does that to decoded batches.
	Filters []Filter
	// NoKeyLookup has a table read its row groups even if the filters leave only a few values of a key.
	NoKeyLookup bool
	// Memory is charged for the scan's buffers. It may be nil.
	Memory *MemoryAccount
	// Counters is told what the scan did not have to read. It may be nil.
	Counters *ScanCounters
}

// ScanCounters counts what a scan did, for EXPLAIN ANALYZE.
type ScanCounters struct {
	// Seen counts the row groups whose zone maps were tested, and Skipped those that were ruled out.
	Seen, Skipped atomic.Int64
	// FromStatistics counts the row groups for which NeedBounds let it make rows up, and MadeUpRows those rows.
	FromStatistics, MadeUpRows atomic.Int64
	// KeysLookedUp counts the keys that a table looked up in place of a scan.
	KeysLookedUp atomic.Int64
}

// Count notes one row group. Nil counts ignore it.
func (c *ScanCounters) Count(skipped bool) {
	if c == nil {
		return
	}
	c.Seen.Add(1)
	if skipped {
		c.Skipped.Add(1)
	}
}

// A Scan is one pass over a source, cut into morsels that readers take in turn. The morsels in the
// order of their numbers are the source's rows in order.
type Scan interface {
	// Parallelism is the most readers that could be kept busy; at least one.
	Parallelism() int
	// NewReader returns a reader for one goroutine. Concurrent calls are allowed.
	NewReader() (Reader, error)
	// Close ends the scan, finished or not, and frees its readers. None is in use by then.
	Close() error
}

// A Reader delivers morsels of a scan.
type Reader interface {
	// NextMorsel claims the next morsel. Across all readers the numbers count up from zero without
	// gaps; a morsel may turn out to be empty.
	NextMorsel() (number int, ok bool, err error)
	// Next returns the next batch of the morsel, or nil at its end. A batch has at most BatchRows
	// rows, may have a Live mask, and is valid until the reader's next call.
	Next() (*Batch, error)
}

// A Sink takes the rows of one statement: a table being loaded, or a file being written.
// The engine cuts the rows into chunks, so a sink needs no buffering of its own.
type Sink interface {
	// ChunkRows is the size of chunk that the sink wants. A chunk is smaller if it is the last,
	// or if its rows are so wide that it passes ChunkBytes.
	ChunkRows() int
	// Write takes the chunk with that number; the numbers count up from zero without gaps and give
	// the order of the rows. Calls are concurrent, and may wait for those with lower numbers.
	// The rows have the sink's types, and are valid only during the call.
	Write(ctx context.Context, number int, rows Chunk) error
	// Finish follows the last Write and makes the result whole.
	Finish(ctx context.Context) error
	// Abort discards everything. It is called instead of Finish, or after Finish has failed.
	Abort()
}

// ChunkBytes is the size past which a chunk is cut short.
const ChunkBytes = 64 << 20
