package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// Imported is the outcome of an Import.
type Imported struct {
	Rows int64
	FileReport
}

// Import loads files, directories or globs into a table, all or nothing. It creates the table with
// inferred types or, if it exists, appends by column name. The paths are not confined to
// Options.Files; "-" is standard input.
func (s *scope) Import(ctx context.Context, table string, paths []string, options *FileOptions) (Imported, error) {
	if len(paths) == 0 {
		return Imported{}, sqlstate.InvalidParameterValue.New("an import needs at least one path")
	}
	t, err := options.transfer(paths...)
	if err != nil {
		return Imported{}, err
	}
	t.importing = true
	rows, err := s.runOne(ctx, &statement{transfer: t, build: func(j *job, cat catalog.Catalog) (*engine.Statement, error) {
		spec, table := t.spec, j.TableName(table)
		if existing, exists := cat.Table(table); exists {
			spec.Target, spec.Load = existing.Def().Writable(), catalog.NewLoad(existing.Def(), true, options != nil && options.Upsert)
		}
		source, err := j.Input.OpenSource(j.ctx, spec)
		if err != nil {
			return nil, err
		}
		return options.load(j.ctx, cat, table, source)
	}}, discardRows)
	if err != nil {
		return Imported{}, err
	}
	return Imported{rows.changed, rows.FileReport()}, nil
}

// load creates or widens the table, within the statement, and returns the insertion of the rows.
func (o *FileOptions) load(ctx context.Context, cat catalog.Catalog, table string, source column.Source) (*engine.Statement, error) {
	if o == nil {
		o = new(FileOptions)
	}
	def := &catalog.TableDef{Name: table}
	existing, exists := cat.Table(table)
	if exists {
		def = existing.Def()
	}
	added, err := o.newColumns(def, source.Schema())
	if err != nil {
		return nil, err
	}
	var changes []catalog.Change
	for _, c := range added {
		if c.Dictionary != "" {
			changes = append(changes, catalog.CreateDictionary{Name: c.Dictionary, IfNotExists: true})
		}
		if exists && !o.AddColumns {
			return nil, sqlstate.UndefinedColumn.Errorf("table %s has no column %s; import with AddColumns (--add-columns) to add it", textform.QuoteName(table), textform.QuoteName(c.Name))
		} else if exists {
			changes = append(changes, catalog.AddColumn{Table: table, Column: c, Fill: column.NullOf(c.Type)})
		}
	}
	if !exists {
		def.Columns, changes = added, append(changes, catalog.CreateTable{Def: def})
	}
	if err := o.settleKey(def, exists); err != nil {
		return nil, err
	}
	for _, change := range changes {
		if err := cat.Apply(ctx, change); err != nil {
			return nil, err
		}
	}
	if o.Upsert {
		return engine.Insert(table, source, engine.ReplaceExisting), nil
	}
	return engine.Insert(table, source, engine.RefuseExisting), nil
}

// newColumns defines the fields that a table lacks.
func (o *FileOptions) newColumns(def *catalog.TableDef, fields column.Schema) (added []catalog.ColumnDef, err error) {
	known := def.Schema()
	for _, field := range fields {
		absentee, tellsAbsence := catalog.Absentee(field.Name)
		if known.Index(field.Name) < 0 && (!tellsAbsence || known.Index(absentee) < 0) {
			added = append(added, catalog.ColumnDef{Name: field.Name, Type: field.Type.Storable(true)})
		}
	}
	for name, dictionary := range o.Dictionaries {
		i := slices.IndexFunc(added, func(c catalog.ColumnDef) bool { return strings.EqualFold(c.Name, name) })
		switch old := known.Index(name); {
		case i >= 0:
			added[i].Dictionary = dictionary
		case old < 0:
			return nil, fmt.Errorf("a dictionary is given for %s, which is not a column", textform.QuoteName(name))
		case !strings.EqualFold(def.Columns[old].Dictionary, dictionary):
			return nil, fmt.Errorf("column %s exists, and does not use the dictionary %s; change that with ALTER TABLE", textform.QuoteName(name), textform.QuoteName(dictionary))
		}
	}
	return added, nil
}

// settleKey gives a new table its primary key, and checks that of an older one.
func (o *FileOptions) settleKey(def *catalog.TableDef, exists bool) error {
	key := catalog.KeyDef{Primary: true}
	for _, name := range o.Key {
		i := def.Schema().Index(name)
		if i < 0 || slices.Contains(key.Columns, i) {
			return fmt.Errorf("the key names %s, which is not a column or comes twice", textform.QuoteName(name))
		}
		if key.Columns = append(key.Columns, i); !exists {
			def.Columns[i].NotNull = true
		}
	}
	switch {
	case len(o.Key) == 0 && o.Upsert && len(def.Keys) == 0:
		return fmt.Errorf("an upsert needs a key, and table %s has none; for a new table, give Key (--key)", textform.QuoteName(def.Name))
	case len(o.Key) == 0:
	case !exists:
		def.Keys = []catalog.KeyDef{key}
	case len(def.Keys) == 0 || !slices.Equal(def.Keys[0].Columns, key.Columns):
		return fmt.Errorf("table %s exists, and its key is not (%s)", textform.QuoteName(def.Name), strings.Join(o.Key, ", "))
	}
	return nil
}
