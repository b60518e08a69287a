package txn

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

// An opener rebuilds the last committed state from the records, which it meets in the order of their keys.
type opener struct {
	db *DB
	state
	dictionaries  *dictionaryOpener
	sequences     map[uint64]*definition
	strayCounters []uint64

	table   *table
	parts   []*part
	deleted map[uint64]*bitmap.Set
	tail    *column.Batch // the rows so far of the last part, if it is a tail
}

// load reads the catalog and the tails. Only then does it let the store recover, and erase the dictionaries that nothing uses.
func (db *DB) load() (_ state, err error) {
	defer resource.Recover(&err)
	o := &opener{db: db, dictionaries: newDictionaryOpener(db), deleted: map[uint64]*bitmap.Set{}}
	o.sequences = map[uint64]*definition{}
	err = db.store.Each(store.Span{Start: []byte{lengthRecord}, End: []byte{tableRecord + 1}}, func(key, value []byte) error {
		if err := o.read(key, value); err != nil {
			return store.Damaged("record %q: %w", key, err)
		}
		return nil
	})
	if err != nil {
		return state{}, err
	}
	o.finishTable()
	orphans := o.dictionaries.finish()
	if err := db.store.Recover(); err != nil || db.readOnly {
		return o.state, err
	}
	var b store.Batch
	for _, id := range o.strayCounters {
		b.Delete(recordKey(counterRecord, id))
	}
	for _, id := range orphans {
		eraseGeneration(&b, id)
	}
	if len(o.strayCounters)+len(orphans) > 0 {
		_, err = db.store.Submit(&b)
	}
	return o.state, err
}

// id reads an id from a key.
func (p parser) id() uint64 {
	if id := p.Bytes(8); id != nil {
		return binary.BigEndian.Uint64(id)
	}
	return 0
}

func (o *opener) read(keyData, value []byte) error {
	key, p := newParser(keyData), newParser(value)
	switch key.Byte() {
	case lengthRecord:
		o.dictionaries.readLength(key.id(), p)
	case counterRecord:
		o.readCounter(key.id(), p)
	case nameRecord:
		if name := string(key.Rest()); strings.HasPrefix(name, definitionPrefix) {
			o.readDefinition(name, p.definition())
		} else if id := p.Uint(); id != 0 {
			o.bind(string(key.Rest()), object{dictionary: o.dictionaries.dictionary(id, p.text())})
		} else {
			o.bind(string(key.Rest()), object{view: p.view()})
		}
	case tableRecord:
		if err := o.readTable(key, p); err != nil {
			return err
		}
	}
	return p.Err()
}

// readTable relies on the order of the keys: a definition comes before its parts, and a header before its rows and deletes.
func (o *opener) readTable(key, p parser) error {
	id, kind := key.id(), key.Byte()
	if kind == schemaRecord {
		o.finishTable()
		o.table = newTable(id, p.schema(func(id uint64) *dictionary { return o.dictionaries.dictionary(id, "") }))
		return nil
	}
	if !p.Require(o.table != nil && o.table.id == id, "its table has no definition") {
		return nil
	}
	s := o.table.schema
	if kind == identityRecord {
		if index, ok := s.layout.slots[key.id()]; ok && s.columns[index].identity != nil {
			s.columns[index].identity.pass(int64(p.Uint()))
		}
		return nil
	}
	if kind == runRecord {
		o.table.runs = append(o.table.runs, p.keyRun())
		return nil
	}
	id, kind = key.id(), key.Byte()
	if kind == headerRecord {
		return o.readHeader(id, p)
	}
	if !p.Require(len(o.parts) > 0 && o.parts[len(o.parts)-1].id == id, "its part has no header") {
		return nil
	}
	if kind == synopsisRecord {
		o.parts[len(o.parts)-1].synopses.values.Store(key.id(), &storedSynopsis{group: p.Uint(), size: p.Count(math.MaxInt32)})
		return nil
	}
	if kind == deleteRecord {
		rows, err := bitmap.ParseSet(p.Rest())
		if earlier := o.deleted[id]; earlier != nil {
			rows = earlier.With(rows.AppendPositions(nil))
		}
		o.deleted[id] = rows
		return err
	}
	position := int(key.Byte())<<8 | int(key.Byte())
	if !p.Require(o.tail != nil && o.tail.Len == position, "the rows before it are missing") {
		return nil
	}
	return p.rows(o.tail, o.parts[len(o.parts)-1].layout, s)
}

func (o *opener) readHeader(id uint64, p parser) error {
	o.finishTail()
	s := o.table.schema
	next := &part{id: id, order: p.Uint(), layout: s.layout}
	if ids := p.ids(); !slices.Equal(ids, s.layout.ids) {
		next.layout = newLayout(ids)
	}
	o.parts = append(o.parts, next)
	if p.flag() {
		return p.group(next, s, o.dictionaries)
	}
	o.tail = column.NewBatch(len(s.fields))
	for i, v := range o.tail.Columns {
		v.Reset(s.fields[i].Type, 0)
	}
	return nil
}

// finishTail cuts the rows of the last part into batches.
func (o *opener) finishTail() {
	if o.tail == nil {
		return
	}
	s, last := o.table.schema, len(o.parts)-1
	header := o.parts[last]
	var present []int
	var ids []uint64
	for slot, id := range header.layout.ids {
		if index := s.layout.find(header.layout, slot); index >= 0 {
			present, ids = append(present, index), append(ids, id)
		}
	}
	// A tail whose records have another layout than the schema must not grow, so it keeps its own.
	if header.layout != s.layout {
		header.layout = newLayout(ids)
	}
	var all column.Batch
	all.Project(o.tail, present)
	var rows column.Chunk
	for start := 0; start < all.Len; start += column.BatchRows {
		rows = append(rows, new(column.Batch))
		rows[len(rows)-1].Slice(&all, start, min(start+column.BatchRows, all.Len))
	}
	o.parts[last], o.tail = newTail(header.id, header.layout, rows), nil
	o.parts[last].order = header.order
}

func (o *opener) finishTable() {
	t := o.table
	if t == nil {
		return
	}
	o.finishTail()
	t.replace(nil, o.parts)
	for _, p := range o.parts {
		t.nextOrder = max(t.nextOrder, p.order+1)
		if rows := o.deleted[p.id]; rows != nil {
			t.setDeleted(p.id, deletion{rows: rows})
		}
	}
	o.db.main.tailMemory.Charge(resource.HeapCost(t.tailBytes()))
	o.tables = o.tables.with(t.id, t)
	o.bind(nameKey(t.name()), object{table: t.id})
	o.table, o.parts = nil, nil
}
