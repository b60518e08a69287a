package txn

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// This file changes the definition of a table without rewriting its rows.

func (tx *Tx) alter(name string, edit func(*table) error) error {
	w, t, err := tx.findTable(name)
	if err != nil {
		return err
	}
	return w.alter(t, edit)
}

// alter calls edit with a copy of a table whose schema it may change.
func (w *workspace) alter(t *table, edit func(*table) error) error {
	t = t.edited()
	err := t.schema.editDeclared(func(s *schema) error {
		t.schema = s
		return edit(t)
	})
	if err != nil {
		return err
	}
	return w.setAltered(t)
}

// setAltered stores a copy of a table whose schema has been edited.
func (w *workspace) setAltered(t *table) error {
	if err := t.schema.complete(); err != nil {
		return err
	}
	w.setTable(t)
	w.schemaVersion = lastSchemaVersion.Add(1)
	return nil
}

// tighten makes concurrent writers conflict. It is for a new rule that their rows cannot be checked against at a commit.
func (tx *Tx) tighten(s *schema) { s.rules = tx.db.store.NewID() }

func (tx *Tx) addColumn(t *table, c catalog.AddColumn) error {
	s, fill := t.schema, c.Fill
	if fill.IsNull() {
		fill = column.NullOf(c.Column.Type)
	}
	if !fill.Type.Equal(c.Column.Type) {
		return fmt.Errorf("column %s is %s, and its first value is %s", textform.QuoteName(c.Column.Name), c.Column.Type, fill.Type)
	}
	if err := tx.appendColumn(s, c.Column, fill); err != nil {
		return err
	}
	s.layout = newLayout(append(slices.Clip(s.layout.ids), tx.db.store.NewID()))
	switch {
	case c.Column.Identity && t.live > 0:
		return fmt.Errorf("identity column %s cannot be added to a table that has rows", textform.QuoteName(c.Column.Name))
	case c.Column.NotNull && fill.IsNull() && t.live > 0:
		return notNullError(s.def, len(s.columns)-1)
	case c.Column.Identity || c.Column.NotNull && fill.IsNull():
		tx.tighten(s)
	}
	return nil
}

// dropColumn renumbers the columns of keys, indexes and the sort order, and refuses one that they use.
func dropColumn(s *schema, index int) error {
	def, used := s.def, ""
	shift := func(user string, columns ...int) []int {
		columns = slices.Clone(columns)
		for i, c := range columns {
			if c == index {
				used = user
			} else if c > index {
				columns[i]--
			}
		}
		return columns
	}
	for i, key := range def.Keys {
		def.Keys[i].Columns = shift("a key", key.Columns...)
	}
	for i, other := range def.Indexes {
		def.Indexes[i].Columns = shift("index "+textform.QuoteName(other.Name), other.Columns...)
	}
	for i, key := range def.ForeignKeys {
		def.ForeignKeys[i].Columns = shift("a foreign key", key.Columns...)
	}
	for i, order := range def.OrderBy {
		def.OrderBy[i].Column = shift("the table's order", order.Column)[0]
	}
	if used != "" {
		return sqlstate.DependentObjectsStillExist.Errorf("column %s cannot be dropped: %s depends on it", textform.QuoteName(def.Columns[index].Name), used)
	}
	def.Columns, s.columns = slices.Delete(def.Columns, index, index+1), slices.Delete(s.columns, index, index+1)
	s.layout = newLayout(slices.Delete(slices.Clone(s.layout.ids), index, index+1))
	return nil
}

func alterColumn(t *table, c catalog.AlterColumn) error {
	def := t.schema.def
	old, name := def.Columns[c.Column], textform.QuoteName(def.Columns[c.Column].Name)
	switch {
	case !catalog.Widens(old.Type, c.To.Type) || nameKey(old.Dictionary) != nameKey(c.To.Dictionary) || old.Identity != c.To.Identity:
		return fmt.Errorf("changing the type, dictionary or identity of column %s needs a rewrite of the table", name)
	case !c.To.NotNull && inPrimaryKey(def, c.Column):
		return fmt.Errorf("column %s is in the primary key, and must stay NOT NULL", name)
	}
	if !old.Type.Equal(c.To.Type) {
		t.schema.widen(c.Column, c.To.Type)
	}
	def.Columns[c.Column] = c.To
	return nil
}

func (v *partView) checkNoNulls(index int) error {
	if v.part.sealed() && v.Meta(index).Nulls == 0 {
		return nil
	}
	var compactor column.Compactor
	return v.eachBatch([]int{index}, func(b *column.Batch) error {
		if b = compactor.Compact(b); b.Len > 0 && b.Columns[0].Nulls.Any() {
			return notNullError(v.table.schema.def, index)
		}
		return nil
	})
}

func (w *workspace) tableWithIndex(name string) *table {
	for _, t := range w.tables.all() {
		if slices.ContainsFunc(indexNames(t.schema.def), func(other string) bool { return nameKey(other) == nameKey(name) }) {
			return t
		}
	}
	return nil
}

// createIndex leaves a skipping index to the merger. A unique one is a key, which the rows are checked against now.
func (tx *Tx) createIndex(ctx context.Context, c catalog.CreateIndex) error {
	w, _, err := tx.findTable(c.Table)
	if err != nil {
		return err
	}
	if err := checkName(c.Name); err != nil {
		return err
	}
	if w.tableWithIndex(c.Name) != nil {
		if c.IfNotExists {
			return nil
		}
		return exists(catalog.ObjectIndex, c.Name)
	}
	return tx.alterChecked(ctx, c.Table, func(t *table) error {
		s, columns := t.schema, slices.Clone(c.Columns)
		if !c.Unique {
			s.def.Indexes = append(s.def.Indexes, catalog.IndexDef{Name: c.Name, Kind: c.Kind, Columns: columns})
			return nil
		}
		s.def.Keys, s.keys = append(s.def.Keys, catalog.KeyDef{Name: c.Name, Columns: columns}), append(s.keys, tx.db.store.NewID())
		return nil
	})
}

func (tx *Tx) dropIndex(c catalog.Drop) error {
	for _, w := range [...]*workspace{&tx.temp, &tx.main} {
		t := w.tableWithIndex(c.Name)
		if t == nil {
			continue
		}
		return w.alter(t, func(t *table) error {
			s := t.schema
			s.def.Indexes = slices.DeleteFunc(s.def.Indexes, func(index catalog.IndexDef) bool { return nameKey(index.Name) == nameKey(c.Name) })
			s.def.ExpressionIndexes = slices.DeleteFunc(s.def.ExpressionIndexes, func(index catalog.ExpressionIndex) bool { return nameKey(index.Name) == nameKey(c.Name) })
			if i := slices.IndexFunc(s.def.Keys, func(key catalog.KeyDef) bool { return nameKey(key.Name) == nameKey(c.Name) }); i >= 0 {
				s.def.Keys, s.keys = slices.Delete(s.def.Keys, i, i+1), slices.Delete(s.keys, i, i+1)
			}
			return nil
		})
	}
	if c.IfExists {
		return nil
	}
	return missing(catalog.ObjectIndex, c.Name)
}
