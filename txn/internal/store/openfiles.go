package store

import (
	"runtime"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// MinOpenFiles is the least allowance of file descriptors with which a store works.
const MinOpenFiles = 16

// mostOpenFiles caps the default allowance. Opening an sstable again takes tens of microseconds, so more gain little.
const mostOpenFiles = 512

// defaultFiles counts the descriptors that stores with no allowance of their own have taken.
var defaultFiles struct {
	sync.Mutex
	taken int
}

// A fileAllowance is the number of descriptors that one store keeps open at most.
type fileAllowance struct {
	files     int
	isDefault bool
}

// allowFiles by default takes half of what is left of a quarter of the process's limit, so that several stores stay within it together.
func allowFiles(files int) fileAllowance {
	if files > 0 {
		return fileAllowance{files: files}
	}
	defaultFiles.Lock()
	defer defaultFiles.Unlock()
	files = min(max((processFileLimit()/4-defaultFiles.taken)/2, MinOpenFiles), mostOpenFiles)
	defaultFiles.taken += files
	return fileAllowance{files, true}
}

func (a fileAllowance) release() {
	if a.isDefault {
		defaultFiles.Lock()
		defer defaultFiles.Unlock()
		defaultFiles.taken -= a.files
	}
}

// newFileCache leaves room for the locks, the logs and the MANIFEST, and for files that are open during one read or
// write. Pebble's own option cannot go below 64 sstables.
func (a fileAllowance) newFileCache() *pebble.FileCache {
	const otherFiles, filesPerShard = 12, 32
	sstables := (a.files - otherFiles) * 3 / 4
	return pebble.NewFileCache(min(max(sstables/filesPerShard, 1), runtime.GOMAXPROCS(0)), sstables)
}
