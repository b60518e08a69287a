package txn

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// This file finds orphans: rows whose foreign key is in no row of the parent. It is an anti-join, which scans some
// parts of the child and looks their keys up in the parent.

// An orphanSearch is for one link. Its visit gets the ids of up to a part's worth of orphans, and calls may be concurrent.
type orphanSearch struct {
	link
	ctx   context.Context
	tx    *Tx
	visit func(ids []int64) error
}

// inParts searches the live rows of some parts of the child. Unless suspects is nil, it has the first column of all orphans.
func (s orphanSearch) inParts(parts []*part, suspects *column.Domain) error {
	if len(parts) == 0 {
		return nil
	}
	request := column.ScanRequest{Columns: append(slices.Clip(s.columns), catalog.RowID), Memory: s.tx.db.memory}
	if suspects != nil {
		request.Filters = []column.Filter{s.domainFilter(suspects)}
	}
	views, err := s.tx.reader(s.child).prune(parts, request)
	if err != nil {
		return err
	}
	rows := 0
	for i := range views {
		rows += views[i].part.rows
	}
	if suspects == nil || suspects.Values == nil {
		arena := resource.NewArena(s.tx.db.memory)
		defer arena.Free()
		if request.Filters, err = s.appendBitmapFilter(request.Filters, rows, arena); err != nil {
			return err
		}
	}
	return resource.ForEach(s.ctx, s.tx.db.threads, len(views), func(_, task int) error { return s.inPart(&views[task], request) })
}

func (s orphanSearch) inPart(v *partView, request column.ScanRequest) error {
	arena := resource.NewArena(s.tx.db.memory)
	defer arena.Free()
	var rows column.Chunk
	var compactor column.Compactor
	err := v.scanBatches(request, func(b *column.Batch) error {
		if b = compactor.Compact(b); b.Len > 0 {
			rows = append(rows, b.Clone(arena))
		}
		return nil
	})
	if err != nil || len(rows) == 0 {
		return err
	}
	from, ids := make([]int, len(s.columns)), column.NewVectorIn(arena)
	for i := range from {
		from[i] = i
	}
	ids.Concat(column.BigInt, rows.Column(len(from)))
	return s.among(joinColumns(s.child.schema, s.columns, rows, from, arena), ids.Int)
}

// inTail searches the live rows of a part from a position on.
func (s orphanSearch) inTail(p *part, start int) error {
	var ids []int64
	deleted := s.child.deleted.get(p.id).rows
	for position := start; position < p.rows; position++ {
		if !deleted.Has(position) {
			ids = append(ids, rowID(p.id, position))
		}
	}
	if len(ids) == 0 {
		return nil
	}
	values, err := s.tx.reader(s.child).fetch(ids, s.columns)
	if err != nil {
		return err
	}
	return s.among(values, func(row int) int64 { return ids[row] })
}

// among visits the orphans among some rows of the child's columns, which it may change.
func (s orphanSearch) among(values *column.Batch, idOf func(row int) int64) error {
	for i, index := range s.parentColumns() {
		values.Columns[i].Type = s.parent.schema.fields[index].Type // only the width of an integer can differ
	}
	rows, err := s.absent(values)
	if err != nil || len(rows) == 0 {
		return err
	}
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = idOf(int(row))
	}
	return s.visit(ids)
}

// absent returns the rows that have no NULL, and are not keys of the parent.
func (s orphanSearch) absent(values *column.Batch) ([]uint16, error) {
	keys, found := keyindex.KeysOf(values), bitmap.New(values.Len)
	err := s.tx.reader(s.parent).find(s.ctx, s.key, keys, nil, func(row int, _ int64) error {
		found.Set(row)
		return nil
	})
	return slices.DeleteFunc(keys.Rows, func(row uint16) bool { return found.Has(int(row)) }), err
}

// A matcher is a column.Matcher that keeps no state.
type matcher func(*column.Vector, bitmap.Mask)

func (m matcher) Match(b *column.Batch, keep bitmap.Mask) error {
	if v := b.Columns[0]; v.Form == column.Constant {
		m(v.Flatten(new(column.Vector)), keep)
	} else {
		m(v, keep)
	}
	return nil
}

// domainFilter may pass more than the domain has, which only costs lookups.
func (s orphanSearch) domainFilter(domain *column.Domain) column.Filter {
	test := matcher(func(*column.Vector, bitmap.Mask) {})
	if s.child.schema.fields[s.columns[0]].Type.Class() == column.ClassInt {
		lo, hi := domain.IntRange()
		test = func(v *column.Vector, keep bitmap.Mask) { v.KeepRange(keep, lo, hi, true) }
	}
	return column.Filter{Columns: s.columns[:1], Domain: domain, Exact: true, NewMatcher: func() (column.Matcher, error) { return test, nil }}
}

// A bitmap of the parent's keys costs a scan of them, and then spares a lookup for each of the child's rows.
const (
	// scannedKeysPerLookup is about how many keys can be put in a bitmap in the time of one lookup.
	scannedKeysPerLookup = 8
	// mostBitsPerKey keeps the bitmap smaller than the keys themselves.
	mostBitsPerKey = 64
)

// appendBitmapFilter adds a filter that drops the rows which have a parent, if the key is one dense integer and that pays.
func (s orphanSearch) appendBitmapFilter(filters []column.Filter, rows int, arena *resource.Arena) ([]column.Filter, error) {
	index, keys := s.parentColumns()[0], s.parent.live
	if len(s.columns) > 1 || s.parent.schema.fields[index].Type.Class() != column.ClassInt || rows < column.BatchRows || keys > scannedKeysPerLookup*int64(rows) {
		return filters, nil
	}
	stats := s.parent.columnStats(index)
	if stats.Min.IsNull() || stats.Max.IsNull() {
		return filters, nil
	}
	first, spread := stats.Min.Int(), uint64(stats.Max.Int()-stats.Min.Int())
	if spread/mostBitsPerKey > uint64(keys) || int64(spread/8) > s.tx.db.memory.Spare()/4 {
		return filters, nil
	}
	present := bitmap.Mask(resource.TakeZeroed[uint64](arena, bitmap.Words(int(spread)+1)))
	var compactor column.Compactor
	for _, p := range s.parent.parts() {
		err := s.tx.reader(s.parent).view(p).eachBatch([]int{index}, func(b *column.Batch) error {
			b = compactor.Compact(b)
			for row := range b.Len {
				if v := b.Columns[0]; !v.IsNull(row) {
					present.Set(int(v.Int(row) - first))
				}
			}
			return s.ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return append(filters, column.Filter{Columns: s.columns, NewMatcher: func() (column.Matcher, error) {
		var found bitmap.Mask
		return matcher(func(v *column.Vector, keep bitmap.Mask) {
			found = append(found[:0], keep...)
			v.KeepInSet(found, first, present)
			keep.AndNot(found)
		}), nil
	}}), nil
}

// mostSuspects is the longest list of values that a scan is given. Beyond that it gets only their range.
const mostSuspects = 512

// ofDeleted searches some parts of the child for the orphans of the rows that a transaction deleted between two of its
// versions of the parent. Keys that the parent still has, as after an update, need no search.
func (s orphanSearch) ofDeleted(earlier, later *table, parts []*part) error {
	t := s.child.schema.fields[s.columns[0]].Type
	var suspects suspectList
	for id, deleted := range later.ownDeletes.all() {
		before := earlier.ownDeletes.get(id)
		if deleted.Count() == before.Count() || later.part(id) == nil || len(parts) == 0 {
			continue
		}
		var ids []int64
		for _, position := range deleted.AppendPositions(nil) {
			if !before.Has(int(position)) {
				ids = append(ids, rowID(id, int(position)))
			}
		}
		values, err := s.tx.reader(later).fetch(ids, s.parentColumnsIn(later))
		if err != nil {
			return err
		}
		gone, err := s.absent(values)
		if err != nil {
			return err
		}
		for _, row := range gone {
			suspects.add(values.Columns[0].Value(int(row)), t)
		}
	}
	switch {
	case suspects.Min.IsNull():
		return nil
	case t.IsNested():
		return s.inParts(parts, nil)
	}
	return s.inParts(parts, suspects.domain())
}

// parentColumnsIn returns the columns of the key in another version of the parent, which may have gained or lost others.
func (l link) parentColumnsIn(version *table) []int {
	columns := slices.Clone(l.parentColumns())
	for i, index := range columns {
		columns[i] = version.schema.layout.find(l.parent.schema.layout, index)
	}
	return columns
}

type suspectList struct{ column.Domain }

// add takes a value of the parent's column as one of the child's, of type t, unless that cannot hold it.
func (l *suspectList) add(v column.Value, t column.Type) {
	if lo, hi := t.Range(); isPlainInteger(t) && (v.Wide().Compare(lo) < 0 || v.Wide().Compare(hi) > 0) {
		return
	}
	v.Type = t
	if l.Min.IsNull() || column.Compare(v, l.Min) < 0 {
		l.Min = v
	}
	if l.Max.IsNull() || column.Compare(v, l.Max) > 0 {
		l.Max = v
	}
	if len(l.Values) <= mostSuspects {
		l.Values = append(l.Values, v)
	}
}

func (l *suspectList) domain() *column.Domain {
	if len(l.Values) > mostSuspects {
		return &column.Domain{Min: l.Min, Max: l.Max}
	}
	slices.SortFunc(l.Values, column.Compare)
	l.Values = slices.CompactFunc(l.Values, func(a, b column.Value) bool { return column.Compare(a, b) == 0 })
	return &l.Domain
}

// ofAdded searches the rows that were appended to an earlier version of the child, with no merge since.
func (s orphanSearch) ofAdded(earlier *table) error {
	var large []*part
	later := s.child
	added := later.partsFrom(earlier.nextOrder)
	if open := earlier.openTail(); open != nil {
		// A change of a column's type gives a tail another id.
		if i := slices.IndexFunc(later.tails, func(p *part) bool { return p.order == open.order }); i >= 0 {
			if err := s.inTail(later.tails[i], open.rows); err != nil {
				return err
			}
		}
	}
	for _, p := range added {
		if !p.extensible() || p.rows >= column.BatchRows {
			large = append(large, p)
		} else if err := s.inTail(p, 0); err != nil {
			return err
		}
	}
	return s.inParts(large, nil)
}
