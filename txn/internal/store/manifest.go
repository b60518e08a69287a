package store

import (
	"encoding/binary"
	"fmt"
)

// A manifest is what the edits of a MANIFEST add up to. Pebble's own parser is internal to it.
type manifest struct {
	live map[uint64]sstableInfo
	// dropped has the sstables that an edit has replaced, whose files may be gone.
	dropped map[uint64]bool
	// droppedUnlisted says that one of those was added by an edit that is lost.
	droppedUnlisted bool
	// Logs below firstLog have been flushed to sstables. flushedAt was the newest sequence number by then.
	firstLog, flushedAt uint64
	// nextFile is above the number of every file that existed at the last edit.
	nextFile uint64
	// ingested has the sequence numbers that ingests took, and that are therefore in no log.
	ingested map[uint64]bool

	edits, flushes     int
	firstFlushWasEmpty bool
	ingestedSinceFlush bool
}

type sstableInfo struct {
	size              int64
	smallest, largest []byte
	number, newestSeq uint64
}

func newManifest() *manifest {
	return &manifest{live: map[uint64]sstableInfo{}, dropped: map[uint64]bool{}, ingested: map[uint64]bool{}}
}

// An edit is fields, each a tag and its value. These are the tags that Pebble writes under our options.
const (
	tagComparer      = 1
	tagFirstLog      = 2
	tagNextFile      = 3
	tagLastSeq       = 4
	tagDeletedTable  = 6
	tagNewTable      = 100
	tagNewTableExtra = 103 // followed by tagged byte strings, up to tagExtraEnd
	tagExtraEnd      = 1
	// keyTrailerBytes of sequence number and kind follow each key.
	keyTrailerBytes = 8
)

type manifestEdit struct {
	// snapshot is set for the first edit of a MANIFEST, which lists what the one before left.
	snapshot                    bool
	firstLog, nextFile, lastSeq uint64
	deleted                     []uint64
	added                       []sstableInfo
}

// parseEdit refuses a tag that it does not know, since a field's length follows from its tag.
func parseEdit(record []byte) (manifestEdit, error) {
	edit, r := manifestEdit{}, editReader{data: record}
	for len(r.data) > 0 {
		switch tag := r.number(); tag {
		case tagComparer:
			r.bytes()
			edit.snapshot = true
		case tagFirstLog:
			edit.firstLog = r.number()
		case tagNextFile:
			edit.nextFile = r.number()
		case tagLastSeq:
			edit.lastSeq = r.number()
		case tagDeletedTable:
			r.number() // the level
			edit.deleted = append(edit.deleted, r.number())
		case tagNewTable, tagNewTableExtra:
			r.number() // the level
			table := sstableInfo{number: r.number(), size: int64(r.number()), smallest: r.key(), largest: r.key()}
			r.number() // its oldest sequence number
			table.newestSeq = r.number()
			edit.added = append(edit.added, table)
			for tag == tagNewTableExtra && r.number() != tagExtraEnd && !r.short {
				r.bytes()
			}
		default:
			return edit, fmt.Errorf("an edit has the unknown tag %d", tag)
		}
	}
	if r.short {
		return edit, fmt.Errorf("an edit of %d bytes ends too soon", len(record))
	}
	return edit, nil
}

// An editReader returns zeros once it has run short.
type editReader struct {
	data  []byte
	short bool
}

func (r *editReader) number() uint64 {
	number, n := binary.Uvarint(r.data)
	if n <= 0 {
		r.data, r.short = nil, true
		return 0
	}
	r.data = r.data[n:]
	return number
}

func (r *editReader) bytes() (data []byte) {
	if n := r.number(); n > uint64(len(r.data)) {
		r.data, r.short = nil, true
	} else {
		data, r.data = r.data[:n:n], r.data[n:]
	}
	return data
}

func (r *editReader) key() []byte {
	key := r.bytes()
	return key[:max(len(key)-keyTrailerBytes, 0)]
}

func (m *manifest) apply(records [][]byte) error {
	for _, record := range records {
		edit, err := parseEdit(record)
		if err != nil {
			return err
		}
		m.applyEdit(edit)
	}
	return nil
}

// applyEdit tells the kinds of edit apart by their fields: only a flush moves the first log, and only an ingest adds without deleting.
func (m *manifest) applyEdit(edit manifestEdit) {
	m.edits++
	m.nextFile = max(m.nextFile, edit.nextFile)
	for _, number := range edit.deleted {
		if _, listed := m.live[number]; !listed {
			m.droppedUnlisted = true
		}
		delete(m.live, number)
		m.dropped[number] = true
	}
	for _, table := range edit.added {
		m.live[table.number] = table
		delete(m.dropped, table.number) // it has only moved to another level
	}
	switch {
	case edit.snapshot:
		m.firstLog = edit.firstLog
	case edit.firstLog != 0:
		if m.flushes++; m.flushes == 1 {
			m.firstFlushWasEmpty = len(edit.added) == 0
		}
		m.firstLog, m.flushedAt, m.ingestedSinceFlush = edit.firstLog, edit.lastSeq, false
	case len(edit.deleted) == 0:
		for _, table := range edit.added {
			m.ingested[table.newestSeq], m.ingestedSinceFlush = true, true
		}
	}
}

// lacksCommits reports whether the sequence numbers from first up to end, which no log has, must have
// gone to commits. A commit takes two or more, and an ingest that failed or was cut short takes one.
func (m *manifest) lacksCommits(first, end uint64) bool {
	unexplained := 0
	for seq := first; seq < end && unexplained < 2; seq++ {
		if !m.ingested[seq] {
			unexplained++
		}
	}
	return unexplained == 2
}
