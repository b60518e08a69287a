package txn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// A handle is a catalog.Table: one version of a table, and the transaction that its writes go to.
type handle struct {
	tx        *Tx
	workspace *workspace
	table     *table
}

func (h *handle) Def() *catalog.TableDef { return h.table.schema.declared }
func (h *handle) Schema() column.Schema  { return h.table.schema.declaredFields }
func (h *handle) EstimateRows() int64    { return h.table.live }

func (h *handle) Stats(index int) column.Stats {
	if index == catalog.RowID {
		return column.Stats{NoNulls: true, Distinct: h.table.live}
	}
	h.noteRead()
	return h.table.columnStats(index)
}

func (h *handle) noteRead() {
	if tx := h.tx; tx.options.Serializable && h.workspace == &tx.main {
		tx.mu.Lock()
		defer tx.mu.Unlock()
		tx.read = tx.read.with(h.table.id, true)
	}
}

func (h *handle) read() (tableReader, error) {
	h.noteRead()
	return h.tx.reader(h.table), h.tx.usable()
}

func (h *handle) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	r, err := h.read()
	if err != nil {
		return nil, err
	}
	if key, values := fixedKey(h.table.schema, request.Filters); values != nil && !request.NoKeyLookup {
		if request.Counters != nil {
			request.Counters.KeysLookedUp.Add(int64(values.Len))
		}
		return r.scanKeys(ctx, key, values, request)
	}
	return r.scan(ctx, request)
}

func (h *handle) Fetch(_ context.Context, rowIDs []int64, columns []int) (*column.Batch, error) {
	r, err := h.read()
	if err != nil {
		return nil, err
	}
	return r.fetch(rowIDs, columns)
}

func (h *handle) CompareRows(a, b int64) int {
	return cmp.Or(byOrder(h.table.part(partOf(a)), h.table.part(partOf(b))), cmp.Compare(a, b))
}

func (h *handle) Lookup(ctx context.Context, key int, values *column.Batch, rowIDs []int64) error {
	r, err := h.read()
	if err != nil {
		return err
	}
	for i := range rowIDs[:values.Len] {
		rowIDs[i] = -1
	}
	keys := keyindex.KeysOf(values)
	defer h.noteAbsent(keys, rowIDs)
	return r.find(ctx, key, keys, nil, func(row int, id int64) error {
		rowIDs[row] = id
		return nil
	})
}

func (h *handle) Append(context.Context) (column.Sink, error) {
	tx := h.tx
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.writableThrough(h); err != nil {
		return nil, err
	}
	return &sink{handle: h}, nil
}

// Delete notes the rows for the end of the statement. Ids of one part tend to come together, so its state is kept between them.
func (h *handle) Delete(_ context.Context, rowIDs []int64) (removed int, _ error) {
	h.tx.mu.Lock()
	defer h.tx.mu.Unlock()
	writes, err := h.tx.writesTo(h)
	if err != nil {
		return 0, err
	}
	var p *part
	var deleted deletion
	var set *positionSet
	for _, id := range rowIDs {
		if p == nil || p.id != partOf(id) {
			p, deleted, set = h.table.part(partOf(id)), h.table.deleted.get(partOf(id)), writes.deletes[partOf(id)]
		}
		if p == nil || int(uint16(id)) >= p.rows {
			return removed, h.table.noRow(id)
		}
		if deleted.rows.Has(int(uint16(id))) {
			continue
		}
		if set == nil {
			set = writes.deletesOf(p.id)
		}
		if set.add(uint16(id)) {
			removed++
		}
	}
	return removed, nil
}

func (h *handle) DeleteCovered(filters []column.Filter) (rest column.Source, removed int64, _ error) {
	h.noteRead()
	h.tx.mu.Lock()
	defer h.tx.mu.Unlock()
	writes, err := h.tx.writesTo(h)
	if err != nil {
		return nil, 0, err
	}
	left := h.table
	if _, keys := fixedKey(left.schema, filters); keys != nil {
		return h, 0, nil // a lookup is quicker than a look at every row group
	}
	for _, p := range h.table.groups.list {
		if !p.sealed() || writes.deletes[p.id] != nil || h.table.liveRows(p) == 0 || !p.passesWhole(h.table.schema, filters) {
			continue
		}
		if left == h.table {
			left = h.table.edited()
		}
		writes.deletesOf(p.id).whole, removed = true, removed+int64(h.table.liveRows(p))
		left.deleteWhole(p.id)
	}
	return &handle{tx: h.tx, workspace: h.workspace, table: left}, removed, nil
}

// passesWhole reports whether statistics show that all rows of a row group pass some filters.
func (p *part) passesWhole(s *schema, filters []column.Filter) bool {
	return !slices.ContainsFunc(filters, func(f column.Filter) bool {
		if !f.Exact || f.Columns[0] == catalog.RowID {
			return true
		}
		slot := p.slot(s, f.Columns[0])
		return slot < 0 || f.Domain.Overlap(p.meta(s, f.Columns[0], slot).Stats()) != column.OverlapAll
	})
}

func (t *table) noRow(id int64) error {
	return fmt.Errorf("table %s has no row with id %d", textform.QuoteName(t.name()), id)
}

func (h *handle) NextIdentity(index, n int) (int64, error) {
	s := h.table.schema
	if s.columns[index].identity == nil {
		return 0, fmt.Errorf("%s is not an identity column", textform.QuoteName(s.fields[index].Name))
	}
	return s.columns[index].identity.reserve(s.def.Columns[index], n)
}
