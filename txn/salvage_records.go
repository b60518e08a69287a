package txn

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/txn/internal/store"
)

// mendRecords makes the salvaged records describe a whole database again, mostly by deleting more of them.
func (s *salvager) mendRecords(to *store.Store) error {
	var changes store.Batch
	if err := cmp.Or(mendDictionaries(to, &changes), s.mendDefinitions(to), s.mendTables(to, &changes)); err != nil {
		return err
	}
	return to.Commit(&changes)
}

func (s *salvager) inGap(span store.Span) bool {
	return slices.ContainsFunc(s.source.Gaps, span.Overlaps)
}

// reachesIntoGap reports whether a part may have lost records. A header that has survived within a gap is
// newer than what was there, and so is the rest of its part.
func (s *salvager) reachesIntoGap(table, part uint64) bool {
	return slices.ContainsFunc(s.source.Gaps, func(gap store.Span) bool {
		return gap.Overlaps(store.Prefix(partPrefix(table, part))) && !gap.Has(partKey(table, part, headerRecord))
	})
}

// mendDictionaries cuts each dictionary off at its first missing entry. Row groups that use later ones then fail their check.
func mendDictionaries(to *store.Store, changes *store.Batch) error {
	lengths := map[uint64]int{}
	err := to.Each(store.Prefix([]byte{chunkRecord}), func(key, _ []byte) error {
		id, from := binary.BigEndian.Uint64(key[1:]), int(binary.BigEndian.Uint32(key[9:]))
		if to.PassID(id); from <= lengths[id] {
			lengths[id] = max(lengths[id], chunkEnd(key))
		} else {
			changes.Delete(key)
		}
		return nil
	})
	changes.DeleteSpan(store.Prefix([]byte{lengthRecord}))
	for _, id := range slices.Sorted(maps.Keys(lengths)) {
		changes.Set(recordKey(lengthRecord, id), appendNumbers(nil, lengths[id]))
	}
	return err
}

// mendTables deletes what has lost its definition or header, and the parts whose records reach into a gap:
// their deletes may have been there. It also deletes the Bloom filters and the runs of keys, which are not copied.
func (s *salvager) mendTables(to *store.Store, changes *store.Batch) error {
	var defined, undefined, intactPart uint64
	return to.Each(store.Prefix([]byte{tableRecord}), func(keyData, value []byte) error {
		key := newParser(keyData[1:])
		table, kind := key.id(), key.Byte()
		switch {
		case kind == schemaRecord:
			defined = table
			return s.mendDefinition(to, table, value, changes)
		case table != defined:
			if table != undefined {
				undefined = table
				s.lose("a table whose definition is gone, with all its rows")
				changes.DeleteSpan(store.Prefix(recordKey(tableRecord, table)))
			}
			return nil
		case kind == runRecord:
			changes.Delete(keyData)
			return nil
		case kind != partRecord:
			return nil
		}
		part, kind := key.id(), key.Byte()
		to.PassID(part)
		if kind == headerRecord && !s.reachesIntoGap(table, part) {
			intactPart = part
		}
		if part != intactPart || kind == synopsisRecord {
			changes.Delete(keyData)
		}
		return nil
	})
}

// mendDefinition restores the names of a table's shared dictionaries, and keeps its ids from being given out again.
func (s *salvager) mendDefinition(to *store.Store, table uint64, record []byte, changes *store.Batch) error {
	p := newParser(record)
	schema := p.schema(func(id uint64) *dictionary { return &dictionary{id: id} })
	if err := p.Err(); err != nil {
		return err
	}
	to.PassID(slices.Max(slices.Concat([]uint64{table}, schema.layout.ids, schema.keys)))
	for i, c := range schema.columns {
		if c.dictionary == nil {
			continue
		}
		to.PassID(c.dictionary.id)
		if name := schema.def.Columns[i].Dictionary; name != "" {
			if key := nameRecordKey(dictionaryKey(name)); s.inGap(store.Prefix(key)) {
				changes.Set(key, appendObject(nil, object{dictionary: &dictionary{id: c.dictionary.id, name: name}}))
			}
		}
	}
	if s.inGap(store.Prefix(tableKey(table, partRecord))) {
		s.lose("an unknown number of rows of table %s", textform.QuoteName(schema.def.Name))
	}
	return nil
}
