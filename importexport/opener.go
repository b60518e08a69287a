// Package importexport reads files as tables and writes rows to files.
//
// An [Opener] gives one statement its access to files; [Read] and [Write] serve streams.
// The formats and their options are described in docs/import-export.md.
package importexport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/sqlstate"
)

// StreamPath is the path that stands for Config.Input or Config.Output.
const StreamPath = "-"

// Config says how an Opener reads and writes. The zero value is ready.
type Config struct {
	// Zone is that of timestamps that name none. Nil is UTC.
	Zone *time.Location
	// Threads is the most goroutines that infer types. Zero is one for each processor.
	Threads int
	// Memory is charged for the buffers of inference and of exports, which shrink to suit its limit. It may be nil.
	Memory *column.MemoryAccount
	// InferWhole infers types from all rows before the first is delivered, so that no scan fails
	// with column.ErrSchemaWidened. It is for statements that cannot be undone and run again, such
	// as a query that streams its rows out, or an export to Output.
	InferWhole bool
	// Input and Output are what StreamPath means. Any Opener may use them.
	Input  io.Reader
	Output io.Writer
	// Progress is called as bytes are read or written, by one goroutine at a time.
	Progress func(Progress)
	// Guard, if set, is asked before a path is opened or changed, and refuses it with an error. The path is
	// absolute, or relative to the working directory. Patterns pass over the directories that it refuses.
	Guard func(path string, write bool) error
	// ParseType reads the name of a SQL type, for the options types and columns.
	ParseType func(name string) (column.Type, error)
}

// Progress says how far a scan or an export has come, in bytes of its files.
type Progress struct {
	// Total is zero for an export. Done starts again when a statement is retried.
	Done, Total int64
}

// A Report tells what a statement's reading decided and left out.
type Report struct {
	// Notes are sentences such as why a column was kept as text.
	Notes []string
	// Rejected counts the bad rows that were skipped on request.
	Rejected int64
}

// A RowError is a row of a text file that cannot be read. Its fields are:
//
//	File    string
//	Line    int64  // counts from one
//	Column  string // empty if the fault lies in no one column
//	Problem string // what is wrong, and which option would help
//	Record  string // the row's text
//	Cause   error  // column.ErrSchemaWidened, or nil
type RowError = format.RowError

// ErrNoFiles is wrapped in the errors of an Opener from NoFiles.
var ErrNoFiles = sqlstate.InsufficientPrivilege.New("SQL cannot reach files unless the database is opened with the files option, which names their directory")

// An Opener reads and writes the files of one statement, retries included. Making one costs next to
// nothing. It is safe for concurrent use, and must be closed when the statement has ended.
type Opener struct {
	config Config
	disk   fileSystem
	// mounted says that its files need not be the system's.
	mounted bool

	mu       sync.Mutex
	datasets []*dataset
	spools   []*spool

	progress sync.Mutex
}

// Beneath returns an Opener of the files beneath a directory, to which paths are relative.
// Neither .., nor a link, nor a pattern leads out of it.
func Beneath(directory string, config Config) *Opener {
	return &Opener{config: config, disk: confined(directory).guarded(directory, config.Guard)}
}

// Anywhere returns an Opener of any file that the process may use. Input and Output default to
// standard input and output.
func Anywhere(config Config) *Opener {
	if config.Input == nil {
		config.Input = os.Stdin
	}
	if config.Output == nil {
		config.Output = os.Stdout
	}
	return &Opener{config: config, disk: fileSystem(unconfined).guarded("", config.Guard)}
}

// NoFiles returns an Opener that refuses every file.
func NoFiles(config Config) *Opener { return &Opener{config: config, disk: forbidden} }

// SetInferWhole changes Config.InferWhole for the sources that are opened from now on.
func (o *Opener) SetInferWhole(whole bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.config.InferWhole = whole
}

// OpenSource reads files as one table, matching their columns by name.
func (o *Opener) OpenSource(ctx context.Context, spec column.FileSpec) (column.Source, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	key, whole := specKey(spec), o.config.InferWhole
	if i := slices.IndexFunc(o.datasets, func(d *dataset) bool { return d.key == key }); i >= 0 {
		known := o.datasets[i]
		if known.whole || !whole && !known.widened.Load() {
			return known, nil
		}
		o.datasets, whole = slices.Delete(o.datasets, i, i+1), true
	}
	d := &dataset{opener: o, key: key, whole: whole}
	if err := d.open(ctx, spec); err != nil {
		return nil, err
	}
	o.datasets = append(o.datasets, d)
	return d, nil
}

func specKey(spec column.FileSpec) string {
	var key strings.Builder
	fmt.Fprintf(&key, "%q %q %q %v", spec.Paths, spec.Format, spec.Target, spec.Load)
	for _, name := range slices.Sorted(maps.Keys(spec.Options)) {
		fmt.Fprintf(&key, " %q %s", name, spec.Options[name].SQL())
	}
	return key.String()
}

// Used reports whether a source was opened. A plan that reads files must not be kept.
func (o *Opener) Used() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.datasets) > 0
}

// ReadStream reports whether input was read that cannot be read again once the Opener is closed, such as a pipe.
func (o *Opener) ReadStream() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.spools) > 0
}

// Report returns the notes and counts of the statement's last attempt.
func (o *Opener) Report() Report {
	o.mu.Lock()
	defer o.mu.Unlock()
	var report Report
	for _, d := range o.datasets {
		report.Notes = append(report.Notes, d.notes.list()...)
		report.Rejected += d.rejects.count.Load()
	}
	return report
}

// Close removes the temporary copies of input that could be read only once.
func (o *Opener) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	var err error
	for _, s := range o.spools {
		err = errors.Join(err, s.remove())
	}
	o.spools = nil
	return err
}

func (o *Opener) report(progress Progress) {
	if o.config.Progress != nil {
		o.progress.Lock()
		defer o.progress.Unlock()
		o.config.Progress(progress)
	}
}
