package store

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// The file SYNCED says how many bytes of the latest logs and MANIFESTs have been synced. Without it a log
// that has lost its end, or is gone, could not be told from one that was never written. It is text:
//
//	MANIFEST-000001 213
//	000005.log 40960
//	crc 5d41402a
//
// It is overwritten after each of those syncs, and never synced itself. So it is exact after a process is
// killed, and after a power cut it is behind or unreadable. Either way it never claims too much.
const (
	syncedFile = "SYNCED"
	// syncedBytes is one sector, which a disk writes whole. The rest is filled with line breaks.
	syncedBytes    = 512
	maxSyncedFiles = 16
	checksumLine   = "crc "
)

type syncedLength struct {
	name  string
	bytes int64
}

type syncedLengths []syncedLength

func (l syncedLengths) index(name string) int {
	return slices.IndexFunc(l, func(s syncedLength) bool { return s.name == name })
}

// of returns zero for a file that is not listed.
func (l syncedLengths) of(name string) int64 {
	if i := l.index(name); i >= 0 {
		return l[i].bytes
	}
	return 0
}

// with adds a file, and makes room by dropping the oldest that is not the newest MANIFEST.
func (l syncedLengths) with(added syncedLength) syncedLengths {
	if l = append(l, added); len(l) <= maxSyncedFiles {
		return l
	}
	if manifestFiles.has(l[0].name) && !slices.ContainsFunc(l[1:], func(s syncedLength) bool { return manifestFiles.has(s.name) }) {
		return slices.Delete(l, 1, 2)
	}
	return l[1:]
}

func (l syncedLengths) encode(dst []byte) []byte {
	for _, s := range l {
		if s.bytes > 0 {
			dst = append(strconv.AppendInt(append(append(dst, s.name...), ' '), s.bytes, 10), '\n')
		}
	}
	sum := checksum(dst)
	dst = strconv.AppendUint(append(dst, checksumLine...), uint64(sum), 16)
	for dst = append(dst, '\n'); len(dst) < syncedBytes; {
		dst = append(dst, '\n')
	}
	return dst
}

// parseSynced returns nil for a file that is not sound.
func parseSynced(data []byte) (lengths syncedLengths) {
	lines, rest, _ := bytes.Cut(data, []byte(checksumLine))
	if !bytes.HasPrefix(rest, fmt.Appendf(nil, "%x\n", checksum(lines))) {
		return nil
	}
	for line := range strings.Lines(string(lines)) {
		name, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		length, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return nil
		}
		lengths = append(lengths, syncedLength{name, length})
	}
	return lengths
}

// A syncedWriter keeps the file up to date. It is safe for concurrent use.
type syncedWriter struct {
	dir directory

	mu      sync.Mutex
	lengths syncedLengths
	file    vfs.File
	buffer  []byte
}

// note records that so many bytes of a file are durable.
func (w *syncedWriter) note(name string, length int64) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := w.lengths.index(name); i >= 0 {
		w.lengths[i].bytes = length
	} else {
		// Pebble syncs the name of a new log before its contents, but that of a MANIFEST afterwards.
		if manifestFiles.has(name) {
			if err := w.dir.sync(); err != nil {
				return err
			}
		}
		w.lengths = w.lengths.with(syncedLength{name, length})
	}
	if w.file == nil {
		if w.file, err = w.dir.fs.OpenReadWrite(w.dir.join(syncedFile), vfs.WriteCategoryUnspecified); err != nil {
			w.file = nil
			return err
		}
		w.dir.makePrivate(w.dir.join(syncedFile))
	}
	w.buffer = w.lengths.encode(w.buffer[:0])
	_, err = w.file.WriteAt(w.buffer, 0)
	return err
}

func (w *syncedWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file != nil {
		_ = w.file.Close() // no commit depends on it
		w.file = nil
	}
}

// A notedFile is a log or a MANIFEST whose syncs go to a syncedWriter. One goroutine at a time uses it.
type notedFile struct {
	vfs.File
	synced  *syncedWriter
	name    string
	written int64
}

func (f *notedFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	f.written += int64(n)
	return n, err
}

func (f *notedFile) Sync() error     { return f.noteAfter(f.File.Sync()) }
func (f *notedFile) SyncData() error { return f.noteAfter(f.File.SyncData()) }

func (f *notedFile) noteAfter(err error) error {
	if err != nil || f.written <= logHeaderBytes { // a log with only a trailer is removed unflushed at Close
		return err
	}
	return f.synced.note(f.name, f.written)
}
