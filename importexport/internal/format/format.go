// Package format is the contract between package importexport, which finds, opens and replaces
// files, and the packages that each know one file format.
package format

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A Format reads and writes one kind of file.
type Format struct {
	// Name and Extensions, which have no dot, are in lower case.
	Name       string
	Extensions []string
	// Text says that a file may be compressed as a whole. The option named compression is then
	// not the format's: File.Stream and Output.Writer heed it.
	Text bool
	// Keyed says that values are always known by name, so that no load matches them by position.
	Keyed bool
	// Open returns one source for each file, in order. They hold nothing open between scans. The
	// caller joins them by column name, and widens numbers and dates whose types differ.
	// Calls of NextMorsel on several files' readers take turns, so heavy work belongs in Next.
	Open func(ctx context.Context, in *Input) ([]column.Source, error)
	// Create returns a sink that has written all its bytes when Finish returns.
	Create func(ctx context.Context, out *Output) (column.Sink, error)
	// Describe has the table functions that tell about files of this format, by their names in SQL.
	Describe map[string]Describer
}

// Input is the files of one table, and how to read them.
type Input struct {
	Files []*File
	// Options are read first, and then Options.Err is checked.
	Options *Options
	// Target and Load are those of column.FileSpec.
	Target column.Schema
	Load   *column.Load
	// PartitionKeys are the columns that the files' directories name, and that the files may therefore lack.
	PartitionKeys []string
	Zone          *time.Location
	// Threads is the most goroutines that Open may keep busy.
	Threads int
	// Memory is charged for the buffers of Open. It may be nil.
	Memory *resource.Account
	// Whole asks that types be inferred from all rows. Without it a format may use a sample, and
	// fail a scan with column.ErrSchemaWidened; the files are then opened again with Whole set.
	Whole bool
	// Note adds a sentence to the import's report, once. It is safe for concurrent use.
	Note func(text string)
	// Reject, unless nil, takes the bad rows that would otherwise fail a scan, which leaves them out.
	// It is safe for concurrent use. Only Text formats get it.
	Reject func(bad *RowError) error
}

// TargetsOf returns the position in Target of each of the files' columns, or -1.
func (in *Input) TargetsOf(names []string) []int {
	targets := make([]int, len(names))
	for i, name := range names {
		targets[i] = in.Target.Index(name)
	}
	if in.Load != nil && !in.Load.ByName && len(names) <= len(in.Target) && slices.Contains(targets, -1) {
		for i := range targets {
			targets[i] = i
		}
	}
	return targets
}

// Output is a file being written.
type Output struct {
	Name string
	// Writer has no buffer, and serves one goroutine at a time. The caller closes it.
	Writer io.Writer
	Schema column.Schema
	// Options are read first, and then Options.Err is checked.
	Options *Options
	Zone    *time.Location
	// Key is that of column.FileSpec.
	Key []int
	// Partitioned says that the file is one of several, which must all store a column in the same way.
	Partitioned bool
	// Memory is charged for the sink's buffers. It may be nil.
	Memory *resource.Account
}

// BufferSize returns the usual size of a buffer, or less if that many of them would pass the memory limit.
func BufferSize(memory *resource.Account, usual, parts int) int {
	const least = 64 << 10
	if limit := memory.Limit(); limit > 0 {
		return int(min(int64(usual), max(limit/int64(parts), least)))
	}
	return usual
}

// Parquet is completed by package parquet when that is imported. The other formats are variables of their own
// packages, but that one is public, and so cannot export a Format.
var Parquet = &Format{Name: "parquet", Extensions: []string{"parquet", "parq", "pq"}}
