package txn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// maxColumns is the most columns, counting the fields of structs, and the most keys, that a table can have.
const maxColumns = 1<<16 - 1

const _ uint = store.MaxSlots - 2*maxColumns // a row group has a slot for each of both

// Apply changes the definitions, within a statement. The statement's writes so far take effect first.
func (tx *Tx) Apply(ctx context.Context, change catalog.Change) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.writable(); err != nil {
		return err
	}
	if err := tx.applyWrites(ctx); err != nil {
		return err
	}
	if err := tx.followRename(change); err != nil {
		return err
	}
	switch c := change.(type) {
	case catalog.Define:
		return tx.define(c)
	case catalog.AmendDefinition:
		return tx.amendDefinition(c.Def)
	case catalog.AmendTable:
		return tx.alter(c.Def.Name, func(t *table) error { return tx.amendTable(t, c.Def) })
	case catalog.CreateTable:
		return tx.createTable(c)
	case catalog.CreateView:
		return tx.createView(c)
	case catalog.CreateDictionary:
		return tx.createDictionary(c)
	case catalog.CreateIndex:
		return tx.createIndex(ctx, c)
	case catalog.Drop:
		return tx.drop(c)
	case catalog.Truncate:
		return tx.truncate(c.Table)
	case catalog.RenameTable:
		return tx.renameTable(c)
	case catalog.AddColumn:
		return tx.alter(c.Table, func(t *table) error { return tx.addColumn(t, c) })
	case catalog.DropColumn:
		return tx.alter(c.Table, func(t *table) error { return dropColumn(t.schema, c.Column) })
	case catalog.ReplaceColumn:
		return tx.replaceColumn(ctx, c)
	case catalog.SetKeys:
		return tx.setKeys(ctx, c)
	case catalog.AddUniqueIndex:
		return tx.addUniqueIndex(ctx, c)
	case catalog.AddCheck:
		return tx.addCheck(ctx, c)
	case catalog.ShowWrites:
		return nil
	case catalog.AlterColumn:
		return tx.alterChecked(ctx, c.Table, func(t *table) error { return alterColumn(t, c) })
	}
	return fmt.Errorf("unknown change %T", change)
}

func (w *workspace) redefine(key string, o object) {
	w.setName(key, o)
	w.schemaVersion = lastSchemaVersion.Add(1)
}

func (o object) kind() catalog.Object {
	switch {
	case o.view != nil:
		return catalog.ObjectView
	case o.dictionary != nil:
		return catalog.ObjectDictionary
	}
	return catalog.ObjectTable
}

func exists(kind catalog.Object, name string) error {
	_, duplicate := codesOf(kind)
	return duplicate.Errorf("%s %s already exists", kind, textform.QuoteName(name))
}

func missing(kind catalog.Object, name string) error {
	undefined, _ := codesOf(kind)
	return undefined.Errorf("%s %s does not exist", kind, textform.QuoteName(name))
}

func checkName(name string) error {
	if name == "" || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%q is not a valid name", name)
	}
	return nil
}

// makeRoom returns the workspace in which to create a table or view, or nil if there is nothing to do.
func (tx *Tx) makeRoom(kind catalog.Object, name string, temporary, replace, ifNotExists bool) (*workspace, error) {
	w := &tx.main
	if temporary {
		if w = &tx.temp; w.space == nil {
			return nil, errors.New("temporary tables and views need a connection")
		}
	}
	switch old := w.names.get(nameKey(name)); {
	case old == object{} || checkName(name) != nil:
		return w, checkName(name)
	case ifNotExists:
		return nil, nil
	case !replace || old.kind() != kind:
		return nil, exists(old.kind(), name)
	}
	return w, nil
}

// unlink removes the table that a name stands for, if it does.
func (w *workspace) unlink(key string) {
	if id := w.names.get(key).table; id != 0 {
		w.tables = w.tables.without(id)
		w.touch(id)
	}
}

// install adds a table, in place of any with its name.
func (w *workspace) install(t *table) {
	key := nameKey(t.name())
	w.unlink(key)
	w.setTable(t)
	w.redefine(key, object{table: t.id})
}

func (tx *Tx) createTable(c catalog.CreateTable) error {
	w, err := tx.makeRoom(catalog.ObjectTable, c.Def.Name, c.Def.Temporary, c.Replace, c.IfNotExists)
	if w == nil || err != nil {
		return err
	}
	t, err := tx.newTable(c.Def)
	if err != nil {
		return err
	}
	for _, name := range indexNames(c.Def) {
		if other := w.tableWithIndex(name); other != nil && nameKey(other.name()) != nameKey(t.name()) {
			return exists(catalog.ObjectIndex, name)
		}
	}
	if old := w.tables.get(w.names.get(nameKey(t.name())).table); old != nil && c.KeepIdentities {
		t.schema.keepIdentities(old.schema)
	}
	w.install(t)
	return nil
}

// newTable returns an empty table that has no name in any workspace yet.
func (tx *Tx) newTable(def *catalog.TableDef) (*table, error) {
	def = def.Expanded()
	s := (&schema{def: def}).edited()
	s.def.Columns = nil
	for _, key := range def.Keys {
		s.keys = append(s.keys, tx.db.store.NewID())
		if len(key.Columns) == 0 {
			return nil, fmt.Errorf("a key of %s has no column", textform.QuoteName(def.Name))
		}
	}
	var ids []uint64
	for i, c := range def.Columns {
		c.NotNull = c.NotNull || inPrimaryKey(def, i)
		if err := tx.appendColumn(s, c, column.NullOf(c.Type)); err != nil {
			return nil, err
		}
		ids = append(ids, tx.db.store.NewID())
	}
	s.layout = newLayout(ids)
	return newTable(tx.db.store.NewID(), s), s.complete()
}

func inPrimaryKey(def *catalog.TableDef, index int) bool {
	return slices.ContainsFunc(def.Keys, func(key catalog.KeyDef) bool { return key.Primary && slices.Contains(key.Columns, index) })
}

// complete validates a new or edited schema, and derives its fields.
func (s *schema) complete() error {
	def := s.def
	if len(def.Columns) == 0 {
		return sqlstate.InvalidTableDefinition.Errorf("table %s must have a column", textform.QuoteName(def.Name))
	}
	if max(len(def.Columns), len(def.Keys)) > maxColumns {
		return sqlstate.ProgramLimitExceeded.Errorf("table %s passes the limit of %d columns or keys", textform.QuoteName(def.Name), maxColumns)
	}
	seen := make(map[string]bool, len(def.Columns))
	for _, c := range withoutHidden(def).Columns {
		if seen[nameKey(c.Name)] {
			return sqlstate.DuplicateColumn.Errorf("table %s already has a column named %s", textform.QuoteName(def.Name), textform.QuoteName(c.Name))
		}
		seen[nameKey(c.Name)] = true
		if c.Encoding != "" {
			if err := segment.CheckEncoding(c.Encoding, c.Type); err != nil {
				return fmt.Errorf("column %s: %w", textform.QuoteName(c.Name), err)
			}
		}
	}
	if s.derive(); s.segmentCount() > maxColumns {
		return sqlstate.ProgramLimitExceeded.Errorf("with the fields of its structs, table %s passes the limit of %d columns", textform.QuoteName(def.Name), maxColumns)
	}
	return nil
}

// appendColumn leaves the layout to the caller.
func (tx *Tx) appendColumn(s *schema, def catalog.ColumnDef, fill column.Value) error {
	c, isText := tableColumn{fill: fill}, def.Type.Class() == column.ClassBytes
	if def.Identity {
		if !def.Type.IsInteger() {
			return fmt.Errorf("identity column %s must be an integer, not %s", textform.QuoteName(def.Name), def.Type)
		}
		c.identity = new(identity)
		c.identity.pass(def.IdentityStart - 1)
		def.IdentityStart = 0
	}
	switch {
	case def.Dictionary != "" && !isText:
		return fmt.Errorf("column %s is %s, and only strings can use a dictionary", textform.QuoteName(def.Name), def.Type)
	case def.Dictionary != "":
		if c.dictionary = tx.main.names.get(dictionaryKey(def.Dictionary)).dictionary; c.dictionary == nil {
			return missing(catalog.ObjectDictionary, def.Dictionary)
		}
	case isText && !s.def.Temporary:
		c.dictionary = tx.newDictionary("")
	}
	if s.def.Temporary {
		c.dictionary = nil // nothing would free its entries
	}
	s.def.Columns, s.columns = append(s.def.Columns, def), append(s.columns, c)
	return nil
}

func (tx *Tx) newDictionary(name string) *dictionary {
	d := &dictionary{db: tx.db, id: tx.db.store.NewID(), name: name}
	d.addGeneration(d.id, 0)
	tx.made.dictionaries = append(tx.made.dictionaries, d)
	return d
}

func (tx *Tx) createView(c catalog.CreateView) error {
	w, err := tx.makeRoom(catalog.ObjectView, c.Def.Name, c.Def.Temporary, c.Replace, c.IfNotExists)
	if w != nil && err == nil {
		w.redefine(nameKey(c.Def.Name), object{view: c.Def})
	}
	return err
}

func (tx *Tx) createDictionary(c catalog.CreateDictionary) error {
	switch key := dictionaryKey(c.Name); {
	case checkName(c.Name) != nil:
		return checkName(c.Name)
	case tx.main.names.get(key).dictionary == nil:
		tx.main.redefine(key, object{dictionary: tx.newDictionary(c.Name)})
	case !c.IfNotExists:
		return exists(catalog.ObjectDictionary, c.Name)
	}
	return nil
}

// drop unbinds a name. What it stood for is freed by the commit, once no snapshot has it.
func (tx *Tx) drop(c catalog.Drop) error {
	key := nameKey(c.Name)
	w, o := tx.resolve(c.Name)
	switch c.Object {
	case catalog.ObjectTable, catalog.ObjectView:
	case catalog.ObjectIndex:
		return tx.dropIndex(c)
	case catalog.ObjectDictionary:
		key = dictionaryKey(c.Name)
		w, o = &tx.main, tx.main.names.get(key)
	default:
		return tx.dropDefinition(c)
	}
	switch {
	case o == object{} && c.IfExists:
		return nil
	case o == object{}:
		return missing(c.Object, c.Name)
	case o.kind() != c.Object:
		return sqlstate.WrongObjectType.Errorf("%s is a %s, not a %s", textform.QuoteName(c.Name), o.kind(), c.Object)
	case o.dictionary != nil:
		for _, t := range w.tables.all() {
			if t.schema.uses(o.dictionary) {
				return sqlstate.DependentObjectsStillExist.Errorf("dictionary %s is in use by table %s", textform.QuoteName(c.Name), textform.QuoteName(t.name()))
			}
		}
	}
	w.unlink(key)
	w.redefine(key, object{})
	return nil
}

func (tx *Tx) findTable(name string) (*workspace, *table, error) {
	w, o := tx.resolve(name)
	if o.table == 0 {
		return nil, nil, missing(catalog.ObjectTable, name)
	}
	return w, w.tables.get(o.table), nil
}

func (tx *Tx) truncate(name string) error {
	w, old, err := tx.findTable(name)
	if err != nil {
		return err
	}
	t, err := tx.newTable(old.schema.declared)
	if err == nil {
		t.schema.keepIdentities(old.schema)
		w.install(t)
	}
	return err
}

// keepIdentities makes the identity columns of a new schema count on from their namesakes in another.
func (s *schema) keepIdentities(old *schema) {
	for i, field := range s.fields {
		if j := old.fields.Index(field.Name); s.columns[i].identity != nil && j >= 0 && old.columns[j].identity != nil {
			s.columns[i].identity = old.columns[j].identity
		}
	}
}

func (tx *Tx) renameTable(c catalog.RenameTable) error {
	w, t, err := tx.findTable(c.Table)
	if err != nil {
		return err
	}
	if other := w.names.get(nameKey(c.To)); other != (object{}) && other.table != t.id {
		return exists(other.kind(), c.To)
	}
	return w.alter(t, func(t *table) error {
		if err := checkName(c.To); err != nil {
			return err
		}
		w.setName(nameKey(c.Table), object{})
		w.setName(nameKey(c.To), object{table: t.id})
		t.schema.def.Name = c.To
		return nil
	})
}
