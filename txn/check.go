package txn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// Check reads every segment, dictionary and key index from the store, past the cache, and holds
// them against the statistics and the constraints. It returns a *DamageError if any is wrong.
func (db *DB) Check(ctx context.Context) error {
	tx, err := db.Begin(TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	var faults []error
	report := func(err error) {
		if err != nil {
			faults = append(faults, err)
		}
	}
	for _, use := range tx.main.dictionaries() {
		for _, g := range use.generationsToRead() {
			if err := g.Verify(); err != nil && !g.erased.Load() {
				report(fmt.Errorf("dictionary %s: %w", use.name(), err))
			}
		}
	}
	for _, t := range tx.main.tables.all() {
		resource.MeterOf(ctx).Expect(rowsIn(t.parts()))
	}
	for _, t := range tx.main.tables.all() {
		if err := tx.reader(t).check(ctx, report); err != nil {
			return err
		}
	}
	if len(faults) == 0 {
		tx.checkForeignKeys(ctx, func(_ *table, _ *catalog.ForeignKey, fault error) { report(fault) })
	}
	if err := cmp.Or(tx.usable(), ctx.Err()); err != nil || len(faults) == 0 {
		return err
	}
	return &DamageError{Faults: faults}
}

// check reads the parts in parallel. Keys are checked across parts only if each part is sound by itself.
func (r tableReader) check(ctx context.Context, report func(error)) error {
	t, parts, live := r.table, r.table.parts(), int64(0)
	faults := make([][]error, len(parts))
	err := resource.ForEach(ctx, r.db.threads, len(parts), func(_, task int) error {
		v := r.view(parts[task])
		defer resource.MeterOf(ctx).Advance(int64(v.part.rows))
		for index := range t.schema.withMembers {
			faults[task] = append(faults[task], v.checkColumn(index))
			resource.Share()
		}
		for key := range t.schema.keys {
			if errors.Join(faults[task]...) == nil {
				faults[task] = append(faults[task], v.checkKey(key))
			}
		}
		return nil
	})
	sound := true
	for i, p := range parts {
		live += int64(t.liveRows(p))
		for _, fault := range faults[i] {
			report(fault)
			sound = sound && fault == nil
		}
	}
	if live != t.live {
		report(fmt.Errorf("table %s has %d rows and counts %d", textform.QuoteName(t.name()), live, t.live))
	}
	for key := range t.schema.keys {
		if sound && err == nil {
			fault := r.checkRuns(ctx, key)
			if fault == nil {
				fault = r.checkUnique(ctx, key, parts)
			}
			report(fault)
		}
	}
	return errors.Join(err, ctx.Err())
}

// A storedView reads a column from the store, whatever the cache has.
type storedView struct{ *partView }

func (v storedView) Segment(index int) (*segment.Segment, error) { return v.readSegment(index, false) }

func (v *partView) checkColumn(index int) error {
	if _, member := catalog.SplitIndex(index); member > 0 {
		if !v.part.sealed() {
			return nil
		}
		return v.checkSegment(index)
	}
	if v.part.sealed() {
		if err := cmp.Or(v.checkSegment(index), v.checkSynopses(index)); err != nil {
			return err
		}
	}
	if v.table.schema.def.Columns[index].NotNull {
		if err := v.checkNoNulls(index); err != nil {
			return err
		}
	}
	return v.checkJSON(index)
}

// checkJSON finds the invalid text that v0.1.0 let into a column of JSON.
func (v *partView) checkJSON(index int) error {
	if !convert.HoldsJSON(v.table.schema.def.Columns[index].Type) {
		return nil
	}
	var compactor column.Compactor
	return v.eachBatch([]int{index}, func(b *column.Batch) error {
		return v.columnError(index, convert.CheckJSON(compactor.Compact(b).Columns[0]))
	})
}

// checkSegment decodes a column of a row group, and holds it against its zone map.
func (v *partView) checkSegment(index int) error {
	scanner, err := segment.NewScanner(column.ScanRequest{Columns: []int{index}, Memory: v.db.memory})
	if err != nil {
		return err
	}
	defer scanner.Close()
	if err := scanner.Start(storedView{&partView{tableReader: v.tableReader, part: v.part}}); err != nil {
		return err
	}
	meta, rows, nulls := v.Meta(index), 0, 0
	for {
		b, err := scanner.Next()
		if err != nil {
			return v.readError(err)
		}
		if b == nil {
			break
		}
		values := b.Columns[0].Flatten(new(column.Vector))
		rows, nulls = rows+b.Len, nulls+values.Nulls.Count()
		found := vectorStats(values)
		if column.Compare(found.Min, meta.Min) < 0 && !meta.Min.IsNull() || column.Compare(found.Max, meta.Max) > 0 && !found.Max.IsNull() {
			return v.columnError(index, errors.New("a value lies outside the statistics"))
		}
	}
	if rows != v.part.rows || nulls != meta.Nulls {
		return v.columnError(index, fmt.Errorf("%d rows with %d NULLs where %d with %d belong", rows, nulls, v.part.rows, meta.Nulls))
	}
	return nil
}

var errIndexMismatch = errors.New("the index of a key does not match the rows")

// checkKey holds what a row group has stored for a key against its rows.
func (v *partView) checkKey(key int) error {
	described := v.part.key(v.table.schema.keys[key])
	if described == nil {
		return nil
	}
	values, err := v.readKeys(v.table.schema.def.Keys[key].Columns, false, nil)
	if err != nil {
		return err
	}
	rebuilt := keyindex.New(values)
	if row, found := rebuilt.Duplicate(values); found {
		return v.locate(duplicateError(v.table.schema.def, key, values.Batch.Columns, row))
	}
	agrees := slices.IsSorted(values.Ordinals)
	if described.size > 0 {
		stored, err := v.readIndex(described)
		if err != nil {
			return err
		}
		agrees = slices.Equal(stored.Data, rebuilt.Data)
	}
	if !agrees || values.Range != described.Range {
		return v.locate(errIndexMismatch)
	}
	return nil
}
