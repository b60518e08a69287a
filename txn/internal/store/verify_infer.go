package store

import (
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// This file verifies a store that has no SYNCED file to go by: v0.1.0 wrote it, or a power cut took the
// file. It looks for states that no crash can leave. Most damage shows, and the rest is reported as a TornLog.

// inferLosses follows the sequence numbers from the last flush through the logs: a gap is a log that is gone.
func (s *survey) inferLosses() {
	m := s.manifest
	if !slices.ContainsFunc(s.names, logFiles.has) {
		s.verifyClosed()
		return
	}
	next := uint64(0) // unknown while the oldest log that is not flushed is there
	if !slices.Contains(s.names, logFiles.name(m.firstLog)) {
		next = max(m.flushedAt+1, firstSeq)
	}
	for _, log := range s.logs {
		if log.endSeq == 0 {
			continue
		}
		if next > 0 && s.hasWholeHistory() && (m.flushes > 0 || m.firstLog == 0) && m.lacksCommits(next, log.firstSeq) {
			s.logFault(log.number-1, "a log before %s is missing, or the end of %s", log.name, s.manifestName)
		}
		next = log.endSeq
	}
	newest := logSurvey{name: logFiles.name(m.firstLog)}
	if len(s.logs) > 0 {
		newest = s.logs[len(s.logs)-1]
	}
	if !newest.closed || newest.endSeq > 0 {
		s.torn = &TornLog{newest.name, newest.end}
	}
}

// verifyClosed holds a store with no log to what Close leaves: a whole MANIFEST that ends with a flush,
// or with the compactions that follow one.
func (s *survey) verifyClosed() {
	m := s.manifest
	if version, _ := newestMarker(s.names, versionMarker); version == "" && m.edits == 1 {
		return // its creation was cut short before the first log
	}
	unlisted := slices.ContainsFunc(s.unlisted(), func(number uint64) bool { return number > m.firstLog })
	if s.manifestTorn {
		s.fault("%s has a bad record at byte %d", s.manifestName, s.sound.of(s.manifestName))
	} else if m.ingestedSinceFlush || unlisted || s.hasWholeHistory() && (m.flushes == 0 || s.flushedOnlyOnOpening()) {
		s.fault("the newest log (*.log) is missing, or the end of %s", s.manifestName)
	}
}

// hasWholeHistory reports whether the MANIFEST began when the store was last opened for writing, and so has all the
// flushes and ingests since. One that took over from a full one is numbered far above the OPTIONS file of that time.
func (s *survey) hasWholeHistory() bool {
	const filesMadeOnOpening = 16
	number, _ := manifestFiles.number(s.manifestName)
	return number <= slices.Max(append(optionsFiles.among(s.names), 0))+filesMadeOnOpening
}

// flushedOnlyOnOpening reports whether the one flush in the MANIFEST is that with which a writer begins.
// The OPTIONS file is written just after a flush of replayed logs, and just before one of nothing.
func (s *survey) flushedOnlyOnOpening() bool {
	number, _ := manifestFiles.number(s.manifestName)
	options := optionsFiles.among(s.names)
	if s.manifest.flushes != 1 || number == 1 || len(options) == 0 {
		return false
	}
	return number < slices.Max(options) || s.manifest.firstFlushWasEmpty
}

// verifyIngests looks for an ingest that the MANIFEST has lost: an sstable that is newer than its last
// edit, and whose segments a commit has kept although Pebble does not have them.
func (s *Store) verifyIngests(found *survey) error {
	for _, number := range sstableFiles.among(found.names) {
		if found.vouched() || number < found.manifest.nextFile {
			continue
		}
		key, err := s.dir.edgeKey(number, forward)
		if err != nil || !segmentKeys.Has(key) {
			continue // a flush or a compaction was still writing it
		}
		obsolete, err := s.listObsolete()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(obsolete, func(d Obsolete) bool { return d.span().Has(key) }) {
			continue
		}
		_, closer, err := s.db.Get(key)
		if errors.Is(err, pebble.ErrNotFound) {
			return Damaged("%s has lost its end, which lists %s", found.manifestName, sstableFiles.name(number))
		} else if err != nil {
			return s.dir.asDamage(err)
		}
		_ = closer.Close()
	}
	return nil
}
