package db

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/txn"
)

// Options configure a database for as long as it is open. The zero value gives the defaults.
type Options struct {
	// MemoryLimit is the bytes that caches, transactions and queries may hold together. The default is
	// a quarter of what the process may use: the least of the machine's memory, its cgroup's and GOMEMLIMIT.
	MemoryLimit int64
	// Threads is the most workers that one statement uses. The default is GOMAXPROCS.
	Threads int
	// MaxOpenFiles bounds the file descriptors that the database keeps open for its own files. The default is at most 512,
	// and such that all the databases of a process stay within a quarter of its limit.
	MaxOpenFiles int
	// Files is the directory beneath which SQL and frames may read and write files, and where their
	// relative paths start. By default they reach none.
	Files string
	// AnyFile lets them reach every file that the process can, with relative paths starting at the
	// working directory. Set it only if all SQL is trusted.
	AnyFile bool
	// FS has the files that SQL and frames may read, in place of those two: embedded ones, a zip or a bucket, say. They write none.
	FS fs.FS
	// Output takes what Export, or COPY under AnyFile, writes to the path "-". The default is standard output.
	Output io.Writer
	// DBTags lets a field of a row's struct that has no `cairn` tag take its column's name from a `db` tag.
	DBTags bool
	// MustExist makes Open fail with an error that is fs.ErrNotExist, rather than create a database.
	MustExist bool
	// ReadOnly opens a database that exists, and writes nothing to its directory. Any number of processes
	// can do so at once, while none has it open for writing. SQL changes only TEMP tables, and writes no files.
	ReadOnly bool
	// LockTimeout is how long a writer waits for another transaction that does not end. The default is two seconds.
	// The setting lock_timeout replaces it for one connection.
	LockTimeout time.Duration
	// Logger is told of background work and failures. By default nothing is logged.
	Logger *slog.Logger
	// SlowStatement, unless zero, has Logger warned of each statement that takes at least that long. The time for which
	// Rows wait for their reader does not count. The entry has the SQL, but not the values of its parameters.
	SlowStatement time.Duration
}

const (
	minMemoryLimit = 16 << 20
	maxThreads     = 1024
	// assumedMemory stands in for a machine that does not say how much it has.
	assumedMemory = 4 << 30
)

func (o *Options) withDefaults() (options Options, err error) {
	if o != nil {
		options = *o
	}
	if options.MemoryLimit == 0 {
		options.MemoryLimit = max(min(systemMemory(), debug.SetMemoryLimit(-1))/4, minMemoryLimit)
	}
	if options.Threads == 0 {
		options.Threads = min(runtime.GOMAXPROCS(0), maxThreads)
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	switch {
	case options.MemoryLimit < minMemoryLimit:
		err = fmt.Errorf("the memory limit is %d bytes, but must be at least %d MiB", options.MemoryLimit, minMemoryLimit>>20)
	case options.Threads < 1 || options.Threads > maxThreads:
		err = fmt.Errorf("threads is %d, but must be from 1 to %d", options.Threads, maxThreads)
	case options.LockTimeout < 0:
		err = fmt.Errorf("the lock timeout is %s, but must not be negative", options.LockTimeout)
	case options.MaxOpenFiles != 0 && options.MaxOpenFiles < txn.MinOpenFiles:
		err = fmt.Errorf("the limit on open files is %d, but must be at least %d", options.MaxOpenFiles, txn.MinOpenFiles)
	case options.SlowStatement < 0:
		err = fmt.Errorf("the threshold for slow statements is %s, but must not be negative", options.SlowStatement)
	case options.FS != nil && (options.Files != "" || options.AnyFile):
		err = errors.New("the option FS cannot be used with Files or AnyFile")
	case options.Files != "":
		options.Files, err = filepath.Abs(options.Files) // so that it stays put if the working directory moves
	}
	return options, err
}

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// ParseSize reads a number of bytes, such as 512MiB or 1.5GB, for Options.MemoryLimit.
func ParseSize(text string) (int64, error) {
	digits := strings.TrimRight(text, "bBkKmMgGtTiI ")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	bytes := number * sizeUnits[strings.ToLower(strings.TrimSpace(text[len(digits):]))]
	if err != nil || !(bytes >= 1 && bytes < math.MaxInt64) {
		return 0, fmt.Errorf("%q is not a size such as 512MiB or 2GB", text)
	}
	return int64(bytes), nil
}
