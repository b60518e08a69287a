package store

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2/batchrepr"
)

// firstSeq is the sequence number of a store's first write.
const firstSeq = 10

// A survey is what verify found in a directory.
type survey struct {
	dir    directory
	names  []string
	faults []error

	// manifestName is empty if the creation of the store has not got as far as its marker.
	manifestName string
	manifest     *manifest
	manifestTorn bool
	logs         []logSurvey // those that are not flushed, oldest first
	synced       syncedLengths
	// sound has the lengths of the MANIFEST and the logs up to their last whole record.
	sound syncedLengths
	torn  *TornLog
	// Logs after lastUsableLog follow a fault.
	lastUsableLog uint64
}

type logSurvey struct {
	number  uint64
	name    string
	batches [][]byte
	// Its commits have the sequence numbers from firstSeq up to endSeq. Both are zero if there are none.
	firstSeq, endSeq uint64
	end              int64
	closed, torn     bool
}

// verify proves that Pebble will find all that was committed, or returns a *DamageError. It writes
// nothing, and reads no sstable: their checksums are verified when they are read.
func (d directory) verify() (*survey, error) {
	names, err := d.list()
	if err != nil {
		return nil, err
	}
	s := &survey{dir: d, names: names, manifest: newManifest(), lastUsableLog: math.MaxUint64}
	steps := []func() error{s.readSynced, s.verifyManifest, s.verifySSTables, s.verifyLogs, s.verifyVersionMarker}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
		if len(s.faults) > 0 {
			return nil, &DamageError{Faults: s.faults}
		}
	}
	return s, nil
}

func (s *survey) fault(format string, args ...any) {
	s.faults = append(s.faults, fmt.Errorf(format, args...))
}

// vouched reports whether the last writer kept the SYNCED file, which v0.1.0 did not.
func (s *survey) vouched() bool { return s.synced.of(s.manifestName) > 0 }

func (s *survey) readSynced() error {
	if !slices.Contains(s.names, syncedFile) {
		return nil
	}
	data, err := s.dir.readFile(syncedFile)
	s.synced = parseSynced(data)
	return err
}

// readRecords returns the sound records of a file, and notes a fault if more should have followed.
func (s *survey) readRecords(name string, log uint64) (run recordRun, torn bool, err error) {
	file := recordFile{log: uint32(log)}
	if file.data, err = s.dir.readFile(name); err != nil {
		return run, false, err
	}
	run = file.readFrom(0)
	if synced := s.synced.of(name); int64(len(file.data)) < synced {
		s.logFault(log, "%s has %d bytes, and had %d", name, len(file.data), synced)
	} else if _, resumes := file.resumeAfter(run); resumes || int64(run.stop) < synced {
		s.logFault(log, "%s has a bad record at byte %d", name, run.stop)
	}
	s.sound = append(s.sound, syncedLength{name, int64(run.end)})
	return run, file.torn(run), nil
}

// verifyManifest reads the MANIFEST that the marker names. With no marker, the store must never have been used.
func (s *survey) verifyManifest() error {
	marker, name := newestMarker(s.names, manifestMarker)
	if marker == "" {
		if s.wasUsed() {
			s.fault("the file %s* is missing, which names the current MANIFEST", manifestMarker)
		}
		return nil
	}
	if !slices.Contains(s.names, name) {
		s.fault("%s is missing", name)
		return nil
	}
	run, torn, err := s.readRecords(name, 0)
	if err != nil || len(s.faults) > 0 {
		return err
	}
	s.manifestName, s.manifestTorn = name, torn
	if err := s.manifest.apply(run.records); err != nil {
		s.fault("%s: %w", name, err)
	} else if first, _ := manifestFiles.number(name); s.manifest.edits < min(int(first), 2) {
		// Each gets its marker after its snapshot is synced, and all but the first after one more edit.
		s.fault("%s breaks off at byte %d", name, run.end)
	}
	return nil
}

// wasUsed reports whether there are files that Pebble makes only after the first MANIFEST has its marker.
func (s *survey) wasUsed() bool {
	version, _ := newestMarker(s.names, versionMarker)
	return version != "" || slices.ContainsFunc(s.names, func(name string) bool {
		return logFiles.has(name) || sstableFiles.has(name) || optionsFiles.has(name)
	}) || slices.ContainsFunc(s.synced, func(l syncedLength) bool { return l.name != manifestFiles.name(1) })
}

func (s *survey) verifySSTables() error {
	for _, number := range slices.Sorted(maps.Keys(s.manifest.live)) {
		name, size := sstableFiles.name(number), s.manifest.live[number].size
		switch info, err := s.dir.fs.Stat(s.dir.join(name)); {
		case errors.Is(err, fs.ErrNotExist):
			s.fault("%s is missing, which %s lists", name, s.manifestName)
		case err != nil:
			return err
		case info.Size() != size:
			s.fault("%s has %d bytes, and had %d", name, info.Size(), size)
		}
	}
	return nil
}

// unlisted returns the sstables in the directory of which the MANIFEST knows nothing.
func (s *survey) unlisted() []uint64 {
	return slices.DeleteFunc(sstableFiles.among(s.names), func(number uint64) bool {
		_, live := s.manifest.live[number]
		return live || s.manifest.dropped[number]
	})
}

func (s *survey) verifyLogs() error {
	err := s.readLogs()
	if err == nil && len(s.faults) == 0 && s.manifestName != "" && !s.vouched() {
		s.inferLosses()
	}
	return err
}

// logFault notes that commits are missing after the sound records of a log.
func (s *survey) logFault(log uint64, format string, args ...any) {
	s.lastUsableLog = min(s.lastUsableLog, log)
	s.fault(format, args...)
}

// readLogs reads those that are not flushed, and notes the ones that are missing or break off.
func (s *survey) readLogs() error {
	for _, synced := range s.synced {
		if number, ok := logFiles.number(synced.name); ok && number >= s.manifest.firstLog && !slices.Contains(s.names, synced.name) {
			s.logFault(number, "the log %s is missing", synced.name)
		}
	}
	for _, number := range logFiles.among(s.names) {
		if number < s.manifest.firstLog {
			continue
		}
		if n := len(s.logs); n > 0 && !s.logs[n-1].closed && len(s.faults) == 0 {
			s.logFault(s.logs[n-1].number, "%s breaks off at byte %d, and is not the newest log", s.logs[n-1].name, s.logs[n-1].end)
		}
		run, torn, err := s.readRecords(logFiles.name(number), number)
		if err != nil {
			return err
		}
		log := logSurvey{number: number, name: logFiles.name(number), batches: run.records, end: int64(run.end), closed: run.closed, torn: torn}
		log.firstSeq, log.endSeq = seqRange(run.records)
		s.logs = append(s.logs, log)
	}
	if n := len(s.logs); n > 0 && s.logs[n-1].torn {
		s.torn = &TornLog{s.logs[n-1].name, s.logs[n-1].end}
	}
	return nil
}

// seqRange returns the sequence numbers of some batches, from first up to end.
func seqRange(batches [][]byte) (first, end uint64) {
	if len(batches) == 0 {
		return 0, 0
	}
	oldest, _ := batchrepr.ReadHeader(batches[0])
	newest, _ := batchrepr.ReadHeader(batches[len(batches)-1])
	return uint64(oldest.SeqNum), uint64(newest.SeqNum) + uint64(newest.Count)
}

func (s *survey) verifyVersionMarker() error {
	hasCommits := len(s.manifest.live) > 0 || slices.ContainsFunc(s.logs, func(l logSurvey) bool { return l.endSeq > 0 })
	if marker, _ := newestMarker(s.names, versionMarker); marker == "" && hasCommits {
		s.fault("the file %s* is missing", versionMarker)
	}
	return nil
}

// needed lists the files that make up the store.
func (s *survey) needed() (names []string) {
	for _, prefix := range []string{manifestMarker, versionMarker} {
		if marker, _ := newestMarker(s.names, prefix); marker != "" {
			names = append(names, marker)
		}
	}
	if options := optionsFiles.among(s.names); len(options) > 0 {
		names = append(names, optionsFiles.name(slices.Max(options)))
	}
	for _, file := range s.sound {
		names = append(names, file.name)
	}
	for number := range s.manifest.live {
		names = append(names, sstableFiles.name(number))
	}
	return names
}
