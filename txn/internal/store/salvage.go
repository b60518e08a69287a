package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Salvage reads what it can of a damaged store, and writes nothing to it. Pebble never sees the files.
//
// Segments are written once, so any sstable that has one has the right bytes. Records change, so they are
// taken only as of a commit before which none is missing, less the Gaps.
type Salvage struct {
	// Lost says in words what could not be read, and what follows from that.
	Lost []string
	// Gaps are the spans in which records are missing. CopyRecords finds them.
	Gaps []Span

	survey
	lock *directoryLock
	// edits is the whole MANIFEST, or nil if it is damaged.
	edits   []manifestEdit
	sources map[uint64]sstableInfo
}

// OpenSalvage locks a directory against writers, and finds out which of its files count.
func OpenSalvage(path string, host FS) (_ *Salvage, err error) {
	dir := directory{cmp.Or(host, vfs.Default), path}
	s := &Salvage{survey: survey{dir: dir, manifest: newManifest(), lastUsableLog: math.MaxUint64}}
	if s.names, err = dir.fs.List(path); err != nil {
		return nil, err
	}
	if !slices.Contains(s.names, formatFile) && !s.wasUsed() {
		return nil, fmt.Errorf("%s is %w", path, ErrNotDatabase)
	}
	if _, err := dir.readFormat(); err != nil && !errors.Is(err, ErrNotDatabase) && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; if the file %s is what is damaged, salvage a copy that lacks it", err, formatFile)
	}
	if s.lock, err = dir.lock(true); err != nil {
		return nil, err
	}
	if s.names, err = dir.list(); err == nil {
		err = cmp.Or(s.readSynced(), s.readManifest())
	}
	if err == nil {
		s.chooseSSTables()
		err = s.chooseLogs()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close releases the directory.
func (s *Salvage) Close() error { return s.lock.Close() }

func (s *Salvage) lose(format string, args ...any) {
	s.Lost = append(s.Lost, fmt.Sprintf(format, args...))
}

// readManifest applies every edit that is sound, also those after a bad one.
func (s *Salvage) readManifest() (err error) {
	_, s.manifestName = newestMarker(s.names, manifestMarker)
	if numbers := manifestFiles.among(s.names); s.manifestName == "" && len(numbers) > 0 {
		s.manifestName = manifestFiles.name(slices.Max(numbers))
	}
	var file recordFile
	if slices.Contains(s.names, s.manifestName) {
		if file.data, err = s.dir.readFile(s.manifestName); err != nil {
			return err
		}
	}
	whole := true
	for at, more := 0, true; more; {
		run := file.readFrom(at)
		for _, record := range run.records {
			edit, err := parseEdit(record)
			if whole = whole && err == nil; err == nil {
				s.manifest.applyEdit(edit)
				s.edits = append(s.edits, edit)
			}
		}
		at, more = file.resumeAfter(run)
		whole = whole && !more && int64(run.stop) >= s.synced.of(s.manifestName)
	}
	// With nothing to vouch for its length, it may have lost the edits that list the other sstables.
	if !whole || len(s.edits) == 0 || !s.vouched() && len(s.unlisted()) > 0 {
		s.edits = nil
		s.lose("the MANIFEST is incomplete, so the sstables were taken as found; one that is missing could go unnoticed")
	}
	return nil
}

func (s *Salvage) chooseSSTables() {
	s.sources = maps.Clone(s.manifest.live)
	if s.edits != nil || len(s.unlisted()) == 0 && !s.manifest.droppedUnlisted {
		return
	}
	// A lost edit has added files, and so will have replaced those that are gone.
	maps.DeleteFunc(s.sources, func(number uint64, _ sstableInfo) bool { return !slices.Contains(s.names, sstableFiles.name(number)) })
	for _, number := range s.unlisted() {
		if s.dir.withSSTable(number, func(*sstable.Reader) error { return nil }) != nil {
			s.lose("%s cannot be read; a crash may have left it unfinished", sstableFiles.name(number))
			continue
		}
		table := sstableInfo{smallest: allKeys.Start, largest: allKeys.End, newestSeq: math.MaxUint64}
		first, firstErr := s.dir.edgeKey(number, forward)
		last, lastErr := s.dir.edgeKey(number, backward)
		if firstErr == nil && lastErr == nil && segmentKeys.Has(first) {
			table.smallest, table.largest = first, last
		}
		s.sources[number] = table
	}
}

// chooseLogs keeps the logs up to the first damage in them. A later commit may rest on one that is lost.
func (s *Salvage) chooseLogs() error {
	if s.edits == nil {
		// Flushed logs may still be on disk, and must not be replayed without those that came after them.
		for _, synced := range s.synced {
			if number, ok := logFiles.number(synced.name); ok && !slices.Contains(s.names, synced.name) {
				s.manifest.firstLog = max(s.manifest.firstLog, number+1)
			}
		}
	}
	if err := s.readLogs(); err != nil {
		return err
	}
	switch {
	case len(s.faults) > 0 || s.vouched():
	case s.edits != nil:
		s.inferLosses()
	case s.synced == nil && len(s.sources) > 0:
		s.dropLogsBeforeGap()
	}
	for _, fault := range s.faults {
		s.lose("%v: the commits from there on are left out, so their rows are missing and rows that they deleted are back", fault)
	}
	if s.torn != nil && len(s.faults) == 0 {
		s.lose("%v", s.torn)
	}
	s.logs = slices.DeleteFunc(s.logs, func(l logSurvey) bool { return l.number > s.lastUsableLog })
	return nil
}

// dropLogsBeforeGap takes a log that is gone for one that was flushed, as those before it then were.
func (s *Salvage) dropLogsBeforeGap() {
	first, next := 0, uint64(0)
	for i, log := range s.logs {
		if log.endSeq > 0 {
			if next > 0 && s.manifest.lacksCommits(next, log.firstSeq) {
				first = i
			}
			next = log.endSeq
		}
	}
	s.logs = s.logs[first:]
}

// ReadSegment fills data, which has the segment's size.
func (s *Salvage) ReadSegment(data []byte, id SegmentID) error {
	span, filled, failure := Span{id.key(), (id + 1).key()}, 0, errors.New("no sstable has the segment")
	// A compaction may have cut a segment between two files, which are then numbered in that order.
	for _, number := range slices.Sorted(maps.Keys(s.sources)) {
		table := s.sources[number]
		if bytes.Compare(table.largest, span.Start) < 0 || bytes.Compare(table.smallest, span.End) >= 0 {
			continue
		}
		err := s.dir.withSSTable(number, func(reader *sstable.Reader) error {
			return eachPoint(reader, span, forward, func(c change) error {
				if c.sets() && bytes.Equal(c.key, id.fragmentKey(filled)) && len(c.value) == min(fragmentBytes, len(data)-filled) {
					if filled += copy(data[filled:], c.value); filled == len(data) {
						return errEnough
					}
				}
				return nil
			})
		})
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			failure = s.unreadable(number, err)
		}
	}
	return failure
}

func (s *Salvage) unreadable(number uint64, cause error) error {
	if errors.Is(cause, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing", sstableFiles.name(number))
	}
	return fmt.Errorf("%s: %w", sstableFiles.name(number), cause)
}

// A Restorer gives a store segments under the ids that they had in another.
type Restorer struct {
	store *Store
	file  *tableFile
}

// NewRestorer returns one that has written nothing.
func (s *Store) NewRestorer() *Restorer { return &Restorer{store: s} }

// Add writes a segment, whose id must be above those before it. It can be read after Finish.
func (r *Restorer) Add(id SegmentID, data []byte) (err error) {
	if r.file == nil {
		if r.file, err = r.store.newTableFile(false); err != nil {
			return err
		}
	}
	if err := r.file.add(id, data); err != nil || r.file.bytes < fileBytes {
		return err
	}
	return r.Finish()
}

// Finish makes the segments so far readable.
func (r *Restorer) Finish() error {
	file := r.file
	if r.file = nil; file == nil {
		return nil
	}
	return r.store.ingest(file)
}

// Build has fill make a database, and moves it to a path that is missing or empty. Until the last step
// that path holds no database, and after an error it is empty.
func Build(path string, host FS, fill func(path string) error) (err error) {
	target := directory{cmp.Or(host, vfs.Default), path}
	if err := target.checkVacant(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	draft := directory{target.fs, target.join("unfinished")}
	defer func() {
		if names, _ := target.list(); err != nil {
			for _, name := range names {
				_ = target.fs.RemoveAll(target.join(name)) // the first error is the cause
			}
		}
	}()
	if err := fill(draft.path); err != nil {
		return err
	}
	names, err := draft.list()
	for _, name := range names {
		if name != formatFile && err == nil {
			err = target.fs.Rename(draft.join(name), target.join(name))
		}
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(target.fs.RemoveAll(draft.path), target.sync()); err != nil {
		return err
	}
	return target.writeFormat(currentFormat)
}
