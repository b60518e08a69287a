package txn

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

// Parts knows a part by its revision, and its deletes by the address of their set, which never changes.
func (h *handle) Parts() []catalog.Part {
	h.noteRead()
	all := h.table.parts()
	parts := make([]catalog.Part, len(all))
	for i, p := range all {
		parts[i] = catalog.Part{ID: p.revision(), Deleted: h.table.deleted.get(p.id).rows, Sealed: p.sealed()}
	}
	return parts
}

func (h *handle) ColumnID(index int) uint64 { return h.table.schema.layout.ids[index] }

func (h *handle) Only(parts []catalog.Part) column.Source {
	wanted := make(map[uint64]bool, len(parts))
	for _, p := range parts {
		wanted[p.ID] = true
	}
	t := h.table.edited()
	t.live, t.runs = 0, nil
	keep := func(list []*part) []*part {
		list = slices.DeleteFunc(slices.Clone(list), func(p *part) bool { return !wanted[p.revision()] })
		for _, p := range list {
			t.live += int64(t.liveRows(p))
		}
		return list
	}
	t.groups, t.tails = &groupSet{list: keep(t.groups.list)}, keep(t.tails)
	return &handle{tx: h.tx, workspace: h.workspace, table: t}
}
