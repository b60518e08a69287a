package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/batchrepr"
	"github.com/cockroachdb/pebble/v2/sstable"
)

// A hole is the part of an sstable that cannot be read. An older record in it may have been replaced there.
type hole struct {
	Span
	newestSeq uint64
	cause     error
}

// A winner is the newest change of a key so far, and the number of the file that has it.
type winner struct{ seq, file uint64 }

// CopyRecords writes the newest version of each record to a new store. It reads the files twice, so that
// only the keys need to fit in memory.
func (s *Salvage) CopyRecords(ctx context.Context, to *Store) error {
	tables := maps.Clone(s.sources)
	maps.DeleteFunc(tables, func(_ uint64, table sstableInfo) bool { return !table.hasRecords() })
	winners, holes := s.findWinners(tables)
	if earlier := s.earlierState(tables, holes); earlier != nil {
		for _, number := range slices.Sorted(maps.Keys(holes)) {
			s.lose("%v: the copy is as of the last commit before that file was written, so later rows are missing and rows deleted since are back", holes[number].cause)
		}
		tables, s.logs = earlier, nil
		winners, holes = s.findWinners(tables)
	}
	for _, number := range slices.Sorted(maps.Keys(holes)) {
		h := holes[number]
		s.Gaps = append(s.Gaps, h.Span)
		s.lose("%v: the definitions, views and rows that it describes are left out", h.cause)
		maps.DeleteFunc(winners, func(key string, w winner) bool { return h.Has([]byte(key)) && w.seq <= h.newestSeq })
	}
	var batch Batch
	var err error
	s.eachChange(tables, func(file uint64, c change) {
		if w, ok := winners[string(c.key)]; !ok || w != (winner{c.seq, file}) || !c.sets() || err != nil {
			return
		}
		switch c.key[0] {
		case lastIDPrefix:
			id, _ := binary.Uvarint(c.value)
			to.PassID(id)
		case obsoletePrefix: // which is not copied
		default:
			batch.Set(c.key, c.value)
		}
		if batch.changes.Len() >= minMemTable/4 {
			err = to.Commit(&batch)
			batch.Reset()
		}
		if err == nil {
			err = ctx.Err()
		}
	})
	if err != nil {
		return err
	}
	return to.Commit(&batch)
}

func (t sstableInfo) hasRecords() bool { return bytes.Compare(t.smallest, recordKeys.End) < 0 }

// findWinners does what a compaction of all the files would: the highest sequence number of a key wins.
// Compactions into the last level set those to zero, and of two such files the later is right.
func (s *Salvage) findWinners(tables map[uint64]sstableInfo) (map[string]winner, map[uint64]hole) {
	winners := map[string]winner{}
	var removals []change
	holes := s.eachChange(tables, func(file uint64, c change) {
		if c.kind == pebble.InternalKeyKindRangeDelete {
			removals = append(removals, c)
		} else if best, ok := winners[string(c.key)]; !ok || c.seq >= best.seq {
			winners[string(c.key)] = winner{c.seq, file}
		}
	})
	keys := slices.Sorted(maps.Keys(winners))
	for _, removal := range removals {
		first, _ := slices.BinarySearch(keys, string(removal.key))
		end, _ := slices.BinarySearch(keys, string(removal.value))
		for _, key := range keys[first:end] {
			if winners[key].seq < removal.seq {
				delete(winners, key)
			}
		}
	}
	return winners, holes
}

// eachChange visits what some sstables and the logs do to records, file by file.
func (s *Salvage) eachChange(tables map[uint64]sstableInfo, visit func(file uint64, c change)) map[uint64]hole {
	holes := map[uint64]hole{}
	for _, number := range slices.Sorted(maps.Keys(tables)) {
		if h := s.readAroundDamage(number, tables[number], func(c change) { visit(number, c) }); h.cause != nil {
			holes[number] = h
		}
	}
	for _, log := range s.logs {
		for _, batch := range log.batches {
			header, _ := batchrepr.ReadHeader(batch)
			changes := batchrepr.Read(batch)
			for seq := uint64(header.SeqNum); ; seq++ {
				kind, key, value, ok, _ := changes.Next() // the batch has passed its checksum
				if !ok {
					break
				}
				visit(log.number, change{kind, seq, key, value})
			}
		}
	}
	return holes
}

// readAroundDamage reads an sstable from the front and, if that meets a bad block, from the back.
func (s *Salvage) readAroundDamage(number uint64, table sstableInfo, visit func(change)) hole {
	h := hole{Span: Span{table.smallest, after(table.largest)}, newestSeq: table.newestSeq}
	err := s.dir.withSSTable(number, func(reader *sstable.Reader) error {
		removals, err := rangeDeletes(reader)
		if err != nil {
			return err
		}
		for _, removal := range removals {
			visit(removal)
		}
		err = eachPoint(reader, recordKeys, forward, func(c change) error {
			visit(c)
			h.Start = after(c.key)
			return nil
		})
		if err != nil {
			_ = eachPoint(reader, Span{h.Start, recordKeys.End}, backward, func(c change) error { // ends at the damage too
				visit(c)
				h.End = bytes.Clone(c.key)
				return nil
			})
		}
		return err
	})
	if err != nil {
		h.cause = s.unreadable(number, err)
	}
	return h
}

// after returns the least key that is greater than another.
func after(key []byte) []byte { return append(slices.Clip(key), 0) }

// earlierState serves where an sstable is lost whole. One that a flush wrote spans nearly all keys, so
// that its hole would leave nothing. It returns the sstables of records as of the last edit at which all of
// them can still be read, or nil.
func (s *Salvage) earlierState(tables map[uint64]sstableInfo, holes map[uint64]hole) (best map[uint64]sstableInfo) {
	lostWhole := false
	for number, h := range holes {
		lostWhole = lostWhole || bytes.Equal(h.Start, tables[number].smallest) && bytes.Equal(h.End, after(tables[number].largest))
	}
	if !lostWhole {
		return nil
	}
	sound, unsound := map[uint64]sstableInfo{}, map[uint64]bool{}
	for _, edit := range s.edits {
		for _, number := range edit.deleted {
			delete(sound, number)
			delete(unsound, number)
		}
		for _, table := range edit.added {
			if _, live := tables[table.number]; live && holes[table.number].cause == nil {
				sound[table.number] = table
			} else if table.hasRecords() {
				unsound[table.number] = true
			}
		}
		if len(unsound) == 0 && len(sound) > 0 {
			best = maps.Clone(sound)
		}
	}
	return best
}
