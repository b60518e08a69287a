package txn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// A link is a foreign key, resolved in one state. A key names its parent, so it outlasts a rewrite of either table.
type link struct {
	child, parent *table
	*catalog.ForeignKey
	// key is the parent's, and columns has the child's column for each of that key's.
	key     int
	columns []int
}

// link resolves a foreign key of a table, or says why it does not hold.
func (s *state) link(child *table, foreign *catalog.ForeignKey) (link, error) {
	l := link{child: child, parent: s.tables.get(s.names.get(nameKey(foreign.Parent)).table), ForeignKey: foreign}
	if l.parent == nil {
		return l, &dependencyError{catalog.Reference{Kind: catalog.ObjectTable, Name: foreign.Parent}, l.describe()}
	}
	parent := l.parent.schema
	referenced := make([]int, len(foreign.Referenced))
	for i, name := range foreign.Referenced {
		referenced[i] = parent.fields.Index(name)
	}
	sorted := slices.Sorted(slices.Values(referenced))
	l.key = slices.IndexFunc(parent.declared.Keys, func(key catalog.KeyDef) bool {
		return slices.Equal(slices.Sorted(slices.Values(key.Columns)), sorted)
	})
	if l.key < 0 {
		return l, sqlstate.InvalidForeignKey.Errorf("%s needs a PRIMARY KEY or UNIQUE constraint on (%s) of %s",
			l.describe(), strings.Join(foreign.Referenced, ", "), textform.QuoteName(foreign.Parent))
	}
	for _, index := range l.parentColumns() {
		position := foreign.Columns[slices.Index(referenced, index)]
		from, to := child.schema.fields[position], parent.fields[index]
		if !from.Type.Equal(to.Type) && (!isPlainInteger(from.Type) || !isPlainInteger(to.Type)) {
			return l, sqlstate.DatatypeMismatch.Errorf("%s compares %s, which is %s, with %s, which is %s",
				l.describe(), textform.QuoteName(from.Name), from.Type, textform.QuoteName(to.Name), to.Type)
		}
		if foreign.OnDelete >= catalog.Cascade && setsNull(parent.def, index) {
			// Setting it to NULL changes the key, and could not be told from deleting the row.
			return l, sqlstate.FeatureNotSupported.Errorf("%s has ON DELETE %s, which is not supported on a column that ON DELETE SET NULL changes", l.describe(), foreign.OnDelete)
		}
		l.columns = append(l.columns, position)
	}
	return l, nil
}

// isPlainInteger reports whether a type's values are held, ordered and hashed as the int64s that they are.
func isPlainInteger(t column.Type) bool { return t.IsInteger() && t.Class() == column.ClassInt }

func setsNull(def *catalog.TableDef, index int) bool {
	return slices.ContainsFunc(def.ForeignKeys, func(key catalog.ForeignKey) bool {
		return key.OnDelete == catalog.SetNull && slices.Contains(key.Columns, index)
	})
}

func (l link) parentColumns() []int { return l.parent.schema.def.Keys[l.key].Columns }

func (l link) describe() string {
	return fmt.Sprintf("the foreign key %s of table %s", textform.QuoteName(l.Name), textform.QuoteName(l.child.name()))
}

// childList has the ids of the tables that have foreign keys, in the states of one schemaVersion.
type childList struct {
	schemaVersion uint64
	tables        []uint64
}

// children caches its answer in the space, so that a write does not cost more for each table in the database.
func (s *space) children(in *state) []uint64 {
	list := s.childList.Load()
	if list == nil || list.schemaVersion != in.schemaVersion {
		list = &childList{schemaVersion: in.schemaVersion}
		for id, t := range in.tables.all() {
			if len(t.schema.def.ForeignKeys) > 0 {
				list.tables = append(list.tables, id)
			}
		}
		s.childList.Store(list)
	}
	return list.tables
}

// linksBetween returns the links of a state of the space whose tables differ from those of an earlier one.
func (s *space) linksBetween(earlier, now *state) (links []link, _ error) {
	for _, id := range s.children(now) {
		child := now.tables.get(id)
		keys := child.schema.def.ForeignKeys
		for i := range keys {
			parent := now.names.get(nameKey(keys[i].Parent)).table
			if parent != 0 && earlier.tables.get(id) == child && earlier.tables.get(parent) == now.tables.get(parent) {
				continue
			}
			l, err := now.link(child, &keys[i])
			if err != nil {
				return nil, err
			}
			links = append(links, l)
		}
	}
	return links, nil
}

// in returns the two tables as another state has them, or nils if it lacks either of them or the key.
func (l link) in(other *state) (child, parent *table) {
	child, parent = other.tables.get(l.child.id), other.tables.get(l.parent.id)
	if child == nil || parent == nil {
		return nil, nil
	}
	if child.schema.rules != l.child.schema.rules {
		return nil, nil // the key may be new
	}
	return child, parent
}

// editReferences changes the foreign keys that name a parent, in all tables of the workspace.
func (w *workspace) editReferences(parent string, edit func(*catalog.ForeignKey)) error {
	refers := func(key catalog.ForeignKey) bool { return nameKey(key.Parent) == nameKey(parent) }
	for _, t := range w.tables.all() {
		if !slices.ContainsFunc(t.schema.def.ForeignKeys, refers) {
			continue
		}
		err := w.alter(t, func(t *table) error {
			for i, key := range t.schema.def.ForeignKeys {
				if refers(key) {
					edit(&t.schema.def.ForeignKeys[i])
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// followRename makes foreign keys follow the table or the column that a change is about to rename.
func (tx *Tx) followRename(change catalog.Change) error {
	switch c := change.(type) {
	case catalog.RenameTable:
		w, _ := tx.resolve(c.Table)
		return w.editReferences(c.Table, func(key *catalog.ForeignKey) { key.Parent = c.To })
	case catalog.AlterColumn:
		w, t, err := tx.findTable(c.Table)
		if err != nil || t.schema.fields[c.Column].Name == c.To.Name {
			return err
		}
		return w.editReferences(c.Table, func(key *catalog.ForeignKey) {
			key.Referenced = slices.Clone(key.Referenced)
			for i, name := range key.Referenced {
				if nameKey(name) == nameKey(t.schema.fields[c.Column].Name) {
					key.Referenced[i] = c.To.Name
				}
			}
		})
	}
	return nil
}
