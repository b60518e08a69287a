package store

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

// Logs and the MANIFEST are record files. We read them ourselves, because Pebble takes a bad record
// for the end of the file and drops whatever follows.
//
// A file is blocks of 32 KiB, and a record is one or more chunks, none of which crosses a block.
// The end of a block that has no room for a header is zeros. A chunk is
//
//	checksum (4)  length (2)  type (1)  [log number (4)  [synced offset (8)]]  payload
//
// Types 1 to 4 have the short header, and are the MANIFEST's. Types 5 to 8 add the log number, which tells
// a log from the older one whose file it reuses, and types 9 to 12 add the offset. In each four they mean
// a whole record, or its first, a middle or its last chunk. A closed log ends with a trailer: an empty
// chunk of type 5 that has no checksum, and the log number plus one.
const (
	recordBlockBytes = 32 << 10
	typeOffset       = 6
	shortHeaderBytes = 7
	logHeaderBytes   = 11
	longHeaderBytes  = 19
)

// The places of a chunk in its record.
const (
	wholeChunk = iota
	firstChunk
	middleChunk
	lastChunk
)

// trailerStart is a trailer, less its log number.
var trailerStart = []byte{0, 0, 0, 0, 0, 0, 5}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum is the masked CRC-32C that Pebble puts on chunks and on the blocks of sstables.
func checksum(data []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(data, castagnoli), -15) + 0xa282ead8
}

// A recordFile is the contents of a log, or of a MANIFEST if log is zero.
type recordFile struct {
	data []byte
	log  uint32
}

// A recordRun is the consecutive sound records from some offset on.
type recordRun struct {
	records [][]byte
	// end follows the last whole record. stop follows all that is sound: also padding, a trailer, and
	// the first chunks of a record that breaks off.
	end, stop int
	// closed says that a trailer follows the records, and cut that part of another record does.
	closed, cut bool
}

func (f recordFile) restOfBlock(at int) []byte {
	return f.data[at:min(len(f.data), at-at%recordBlockBytes+recordBlockBytes)]
}

// chunkAt returns a size of zero unless a sound chunk of this file begins at an offset.
func (f recordFile) chunkAt(at int) (payload []byte, place, size int) {
	block := f.restOfBlock(at)
	if len(block) < shortHeaderBytes || block[typeOffset]-1 >= 12 {
		return nil, 0, 0
	}
	kind := int(block[typeOffset] - 1)
	header := [...]int{shortHeaderBytes, logHeaderBytes, longHeaderBytes}[kind/4]
	size = header + int(binary.LittleEndian.Uint16(block[4:]))
	if size > len(block) || (f.log == 0) != (header == shortHeaderBytes) || f.log != 0 && !f.hasLogNumber(at, f.log) ||
		checksum(block[typeOffset:size]) != binary.LittleEndian.Uint32(block) {
		return nil, 0, 0
	}
	return block[header:size], kind % 4, size
}

func (f recordFile) hasLogNumber(at int, number uint32) bool {
	return at+logHeaderBytes <= len(f.data) && binary.LittleEndian.Uint32(f.data[at+shortHeaderBytes:]) == number
}

func (f recordFile) trailerAt(at int) bool {
	return f.log != 0 && f.hasLogNumber(at, f.log+1) && bytes.HasPrefix(f.data[at:], trailerStart)
}

func (f recordFile) paddingAt(at int) bool {
	return recordBlockBytes-at%recordBlockBytes < longHeaderBytes && allZero(f.restOfBlock(at))
}

func allZero(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

// readFrom joins chunks into records, up to the first chunk that is unsound or out of place.
func (f recordFile) readFrom(at int) recordRun {
	run := recordRun{end: at, stop: at}
	var record []byte
	for run.stop < len(f.data) {
		payload, place, size := f.chunkAt(run.stop)
		switch {
		case size == 0 && !run.cut && f.trailerAt(run.stop):
			run.stop, run.closed = run.stop+logHeaderBytes, true
			return run
		case size == 0 && f.paddingAt(run.stop):
			run.stop += len(f.restOfBlock(run.stop))
			continue
		case size == 0 || run.cut != (place >= middleChunk):
			return run
		case run.cut:
			record = append(record, payload...)
		default:
			record = slices.Clip(payload)
		}
		run.stop += size
		if run.cut = place == firstChunk || place == middleChunk; !run.cut {
			run.records, run.end = append(run.records, record), run.stop
		}
	}
	return run
}

// resumeAfter returns where the next record or the trailer begins after a run has broken off. Each record
// is synced before the next is written, so a crash leaves nothing to be found, and only damage does.
func (f recordFile) resumeAfter(run recordRun) (at int, found bool) {
	if run.closed {
		return 0, false
	}
	for at = run.stop; at+shortHeaderBytes <= len(f.data); at++ {
		if kind := f.data[at+typeOffset] - 1; kind < 12 && kind%4 <= firstChunk {
			if _, _, size := f.chunkAt(at); size > 0 || f.trailerAt(at) {
				return at, true
			}
		}
	}
	return 0, false
}

// torn reports whether a run is followed by the remains of another record, rather than by nothing, by
// zeros, or by the older log whose file this one reuses.
func (f recordFile) torn(run recordRun) bool {
	rest := f.data[run.stop:]
	if run.closed || !run.cut && allZero(rest) {
		return false
	}
	reused := f.log != 0 && bytes.Contains(rest, trailerStart)
	return run.cut || !reused || f.hasLogNumber(run.stop, f.log)
}
