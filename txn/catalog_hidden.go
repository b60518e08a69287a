package txn

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
)

// A unique index on expressions is a key over hidden columns, which queries compute and storage treats like any others.
// They come last, as catalog.TableDef.Expanded has them. A schema's def has them, and its declared does not.

// withoutHidden returns the declared part of an expanded definition.
func withoutHidden(def *catalog.TableDef) *catalog.TableDef {
	columns, keys := def.Hidden()
	if columns == 0 {
		return def
	}
	declared := *def
	declared.Columns, declared.Keys = slices.Clip(def.Columns[:len(def.Columns)-columns]), slices.Clip(def.Keys[:len(def.Keys)-keys])
	return &declared
}

// editDeclared lets edit change a copy of a schema that lacks the hidden columns and keys. It then puts back, last
// again, those of the indexes that remain.
func (s *schema) editDeclared(edit func(*schema) error) error {
	next := s.edited()
	if len(s.declaredFields) == len(s.fields) {
		return edit(next)
	}
	columns, keys := len(s.declared.Columns), len(s.declared.Keys)
	next.def, next.columns, next.keys = s.declared.Clone(), next.columns[:columns], next.keys[:keys]
	next.layout = newLayout(s.layout.ids[:columns:columns])
	next.fields, next.declared = s.declaredFields, next.def
	if err := edit(next); err != nil {
		return err
	}
	ids := slices.Clone(next.layout.ids)
	for _, index := range s.def.ExpressionIndexes {
		if !index.Unique {
			continue
		}
		end := columns + len(index.Keys)
		if slices.ContainsFunc(next.def.ExpressionIndexes, func(kept catalog.ExpressionIndex) bool { return kept.Name == index.Name }) {
			ids, next.columns = append(ids, s.layout.ids[columns:end]...), append(next.columns, s.columns[columns:end]...)
			next.keys = append(next.keys, s.keys[keys])
		}
		columns, keys = end, keys+1
	}
	next.def, next.layout = next.def.Expanded(), s.layout
	if !slices.Equal(ids, s.layout.ids) {
		next.layout = newLayout(ids)
	}
	return nil
}

// addUniqueIndex appends the index's hidden columns and its key, and computes those for the rows that exist.
func (tx *Tx) addUniqueIndex(ctx context.Context, c catalog.AddUniqueIndex) error {
	w, before, err := tx.findTable(c.Table)
	if err != nil {
		return err
	}
	def := before.schema.declared.Clone()
	def.ExpressionIndexes = append(def.ExpressionIndexes, c.Index)
	def = def.Expanded()
	t, s := before.edited(), before.schema.edited()
	ids := slices.Clone(s.layout.ids)
	var steps []*conversion
	for i, hidden := range def.Columns[len(ids):] {
		if err := tx.appendColumn(s, hidden, column.NullOf(hidden.Type)); err != nil {
			return err
		}
		steps = append(steps, &conversion{before.schema.rowFunction(c.Keys[i]), tx.db.store.NewID()})
		ids = append(ids, steps[i].output)
	}
	t.schema, s.def, s.layout, s.keys = s, def, newLayout(ids), append(s.keys, tx.db.store.NewID())
	if err := w.setAltered(t); err != nil {
		return err
	}
	return tx.convert(ctx, w, before, steps...)
}

// amendTable takes a definition that stores its rows as the old one does.
func (tx *Tx) amendTable(t *table, def *catalog.TableDef) error {
	old := t.schema.def
	hidden, _ := def.Hidden()
	if oldHidden, _ := old.Hidden(); !def.Schema().Equal(old.Schema()) || len(def.Keys) != len(old.Keys) || hidden > oldHidden {
		return fmt.Errorf("this change needs a rewrite of table %s", textform.QuoteName(old.Name))
	}
	if len(def.Checks) > len(old.Checks) || len(def.ForeignKeys) > len(old.ForeignKeys) {
		tx.tighten(t.schema)
	}
	for _, index := range def.ExpressionIndexes {
		w, _ := tx.resolve(old.Name)
		if !slices.Contains(indexNames(old), index.Name) && w.tableWithIndex(index.Name) != nil {
			return exists(catalog.ObjectIndex, index.Name)
		}
	}
	t.schema.def = def.Clone()
	t.schema.verifiers = slices.DeleteFunc(slices.Clone(t.schema.verifiers), func(v *verifier) bool { return v.position(def) < 0 })
	return nil
}
