package txn

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/segment"
)

// This file changes the type of a column. Nothing stored says how wide an integer is, so a wider type rewrites nothing:
// the parts in memory keep the old one, and what is read from them is relabelled. Any other type makes it a new column.

// widen needs no check of concurrent writers, since all their values fit.
func (s *schema) widen(index int, to column.Type) {
	c := &s.columns[index]
	c.widened, c.fill.Type = true, to
	s.layout = newLayout(s.layout.ids) // so that no tail has rows of both types
}

// meta returns the zone map in a slot of a row group, which has that column or member.
func (p *part) meta(s *schema, index, slot int) *segment.Meta {
	if i, _ := catalog.SplitIndex(index); !s.columns[i].widened {
		return &p.metas[slot]
	}
	meta := p.metas[slot]
	meta.Min.Type, meta.Max.Type = s.fields[index].Type, s.fields[index].Type
	return &meta
}

func relabelled(v *column.Vector, t column.Type) *column.Vector {
	if v.Type.Equal(t) {
		return v
	}
	alias := new(column.Vector)
	alias.Alias(v)
	alias.Type = t
	return alias
}

func (tx *Tx) replaceColumn(ctx context.Context, c catalog.ReplaceColumn) error {
	w, before, err := tx.findTable(c.Table)
	if err != nil {
		return err
	}
	step := &conversion{before.schema.rowFunction(c.Value), tx.db.store.NewID()}
	if err := w.alter(before, func(t *table) error { return tx.swapColumn(t.schema, c.Column, c.To, step.output) }); err != nil {
		return err
	}
	return tx.convert(ctx, w, before, step)
}

// convert computes the new columns of a table that has just been altered, for the rows that the transaction sees,
// and checks those. The schema keeps the steps for all other rows.
func (tx *Tx) convert(ctx context.Context, w *workspace, before *table, steps ...*conversion) error {
	if w.space.temporary {
		return fmt.Errorf("this change needs a rewrite of the temporary table %s", textform.QuoteName(before.name()))
	}
	var earlier []*conversion
	if base := w.base.tables.get(before.id); base != nil {
		earlier, _ = before.schema.conversionsSince(base.schema)
	}
	t := w.tables.get(before.id).edited()
	t.schema.conversions, t.schema.converted = slices.Concat(earlier, steps), t.schema.converted+len(steps)
	if err := (converter{tx.reader(before), t, steps}).inPlace(ctx, tx.newLoad(ctx, false), w.firstOwnOrder(t.id)); err != nil {
		return err
	}
	w.setTable(t)
	return tx.checkWhole(ctx, t, before.schema)
}

// swapColumn puts a column with another id in the place of one. The keys that it is in are new ones too.
func (tx *Tx) swapColumn(s *schema, index int, to catalog.ColumnDef, id uint64) error {
	if err := tx.appendColumn(s, to, column.NullOf(to.Type)); err != nil {
		return err
	}
	last := len(s.columns) - 1
	if to.Identity {
		s.columns[last].identity = s.columns[index].identity
	}
	s.def.Columns[index], s.columns[index] = s.def.Columns[last], s.columns[last]
	s.def.Columns, s.columns = s.def.Columns[:last], s.columns[:last]
	ids := slices.Clone(s.layout.ids)
	ids[index] = id
	s.layout = newLayout(ids)
	for key, def := range s.def.Keys {
		if slices.Contains(def.Columns, index) {
			s.keys[key] = tx.db.store.NewID()
		}
	}
	return nil
}

// inPlace converts all parts of a transaction's copy of a table. The row groups of its snapshot get revisions that change
// no row, and so conflict with no writer. Those that it has added, from an order on, are written again.
func (c converter) inPlace(ctx context.Context, l *load, firstOwn uint64) error {
	t, groups := c.to, c.to.groups.list
	shared := len(groups) - len(slices.DeleteFunc(t.partsFrom(firstOwn), (*part).extensible))
	revisions, err := c.revise(ctx, l, groups[:shared])
	if err != nil {
		return err
	}
	fresh, err := c.rewrite(ctx, l, groups[shared:])
	if err != nil {
		return err
	}
	t.tails = slices.Clone(t.tails)
	for i, p := range t.tails {
		if t.tails[i], err = c.tail(ctx, p, p.id); err != nil {
			return err
		}
	}
	revised := map[uint64]revisedPart{}
	for _, p := range revisions {
		revised[p.id] = revisedPart{p, noRows}
	}
	t.applyRevisions(revised)
	t.replace(groups[shared:], fresh)
	for _, p := range groups[shared:] {
		t.ownDeletes = t.ownDeletes.without(p.id)
	}
	return l.finish()
}
