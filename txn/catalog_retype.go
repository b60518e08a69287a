package txn

import (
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

// replaceColumn puts a column that is NULL in all rows in the place of another. Its statement goes on to fill it.
func (tx *Tx) replaceColumn(t *table, c catalog.ReplaceColumn) error {
	s := t.schema
	if !s.def.Revisable(c.Column) {
		return fmt.Errorf("column %s cannot be replaced without a rewrite of the table", textform.QuoteName(s.def.Columns[c.Column].Name))
	}
	if err := tx.appendColumn(s, c.To, column.NullOf(c.To.Type)); err != nil {
		return err
	}
	last := len(s.columns) - 1
	if c.To.Identity {
		s.columns[last].identity = s.columns[c.Column].identity
	}
	s.def.Columns[c.Column], s.columns[c.Column] = s.def.Columns[last], s.columns[last]
	s.def.Columns, s.columns = s.def.Columns[:last], s.columns[:last]
	ids := slices.Clone(s.layout.ids)
	ids[c.Column] = tx.db.store.NewID()
	s.layout = newLayout(ids)
	tx.tighten(s)
	return nil
}
