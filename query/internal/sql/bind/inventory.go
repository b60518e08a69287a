package bind

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// An inventory is everything in a catalog. The catalog's functions, SHOW CREATE and EXPORT DATABASE describe it.
type inventory struct {
	*binder
	tables      []catalog.Table
	views       []*catalog.ViewDef
	definitions []*catalog.Definition

	oids map[catalog.Reference]int64
	used map[int64]bool
	// listed has the rows of the catalog's functions that have been called, since its views call each many times.
	listed map[string][]record
}

// The catalog of SQL that holds what is stored, the one of TEMP objects, and the one of what is built in.
const (
	storedDatabase = "cairn"
	tempDatabase   = tempSchema
	systemDatabase = "system"
)

// objectDatabase is the kind under which a database gets its number.
const objectDatabase catalog.Object = "database"

func (b *binder) inventory() *inventory {
	if b.taken != nil {
		return b.taken
	}
	v := &inventory{binder: b, oids: map[catalog.Reference]int64{}, used: map[int64]bool{}, listed: map[string][]record{}}
	b.taken = v
	if b.Catalog == nil {
		return v
	}
	for _, name := range b.catalogNames() {
		if table, ok := b.Catalog.Table(name); ok {
			v.tables = append(v.tables, table)
			v.oid(catalog.ObjectTable, name)
			for _, index := range indexesOf(table.Def()) {
				v.oid(catalog.ObjectIndex, index.name)
			}
		} else if view, ok := b.Catalog.View(name); ok {
			v.views = append(v.views, view)
			v.oid(catalog.ObjectTable, name)
		}
	}
	v.definitions = b.Catalog.Definitions()
	for _, def := range v.definitions {
		v.oid(def.Kind, def.Name)
	}
	return v
}

// firstOID leaves free the numbers that PostgreSQL's clients know by heart.
const firstOID = 1 << 14

// oid returns an object's number. It is a hash of the name, so that it outlasts other changes to the catalog, and fits
// in 31 bits. Collisions go to the next free number.
func (v *inventory) oid(kind catalog.Object, name string) column.Value {
	key := catalog.Reference{Kind: kind, Name: fold(name)}
	if v.oids[key] == 0 {
		n := firstOID + int64(crc32.ChecksumIEEE([]byte(string(kind)+" "+key.Name))>>2)
		for v.used[n] {
			n++
		}
		v.oids[key], v.used[n] = n, true
	}
	return number(v.oids[key])
}

func (v *inventory) definitionsOf(kinds ...catalog.Object) []*catalog.Definition {
	return slices.DeleteFunc(slices.Clone(v.definitions), func(d *catalog.Definition) bool { return !slices.Contains(kinds, d.Kind) })
}

// viewColumns returns the columns of a view, or none if it no longer binds.
func (v *inventory) viewColumns(view *catalog.ViewDef) (columns []catalog.ColumnDef) {
	trial := v.trial()
	_ = attempt(func() {
		r := trial.view(ast.Pos(0), view)
		for i, c := range r.columns {
			columns = append(columns, catalog.ColumnDef{Name: r.names[i], Type: c.Of, Comment: view.ColumnComments[fold(r.names[i])]})
		}
	})
	return columns
}

// An index is any of the things that CREATE INDEX makes.
type index struct {
	name, where, comment string
	keys                 []string // in SQL
	unique               bool
}

func indexesOf(def *catalog.TableDef) (all []index) {
	for _, key := range def.Keys {
		if key.Name != "" {
			all = append(all, index{name: key.Name, comment: key.Comment, keys: quotedColumns(def, key.Columns), unique: true})
		}
	}
	for _, x := range def.Indexes {
		all = append(all, index{name: x.Name, comment: x.Comment, keys: quotedColumns(def, x.Columns)})
	}
	for _, x := range def.ExpressionIndexes {
		all = append(all, index{name: x.Name, where: x.Where, comment: x.Comment, keys: namesOf(x.Keys), unique: x.Unique})
	}
	return all
}

// A constraint is any rule of a table's.
type constraint struct {
	kind, name string
	// declared says that the definition has the name. The others are made up for the listing.
	declared        bool
	sql, expression string
	columns         []int
	key             *catalog.KeyDef
	foreign         *catalog.ForeignKey
}

const notNull = "NOT NULL"

// constraintsOf lists the keys, the checks, the foreign keys and then each NOT NULL.
func (v *inventory) constraintsOf(def *catalog.TableDef) (all []constraint) {
	_, table := catalog.SplitName(v.Catalog, def.Name)
	var made []string
	add := func(c constraint, suffix string) {
		c.declared = c.name != ""
		all = append(all, c)
		made = append(made, fold(strings.Join(slices.Concat([]string{table}, namesAt(def, c.columns), []string{suffix}), "_")))
	}
	for i, key := range def.Keys {
		if key.Name != "" {
			continue
		}
		kind, suffix := string(ast.Unique), "key"
		if key.Primary {
			kind, suffix = string(ast.PrimaryKey), "pkey"
		}
		add(constraint{kind: kind, name: key.Constraint, columns: key.Columns, sql: kind + listed(quotedColumns(def, key.Columns)), key: &def.Keys[i]}, suffix)
	}
	for _, c := range def.Checks {
		add(constraint{kind: string(ast.Check), name: c.Name, columns: columnsIn(def, c.Text), sql: "CHECK(" + c.Text + ")", expression: c.Text}, "check")
	}
	for i, key := range def.ForeignKeys {
		sql := "FOREIGN KEY " + listed(quotedColumns(def, key.Columns)) + " REFERENCES " + v.quoted(key.Parent) + listed(mapped(key.Referenced, ast.QuoteName))
		if key.OnDelete != catalog.NoAction {
			sql += " ON DELETE " + key.OnDelete.String()
		}
		add(constraint{kind: string(ast.ForeignKey), name: key.Name, columns: key.Columns, sql: sql, foreign: &def.ForeignKeys[i]}, "fkey")
	}
	for i, c := range def.Columns {
		if c.NotNull {
			add(constraint{kind: notNull, columns: []int{i}, sql: notNull}, "not_null")
		}
	}
	for i, name := range uniqueNames(made) {
		all[i].name = cmp.Or(all[i].name, name)
	}
	return all
}

// columnsIn returns the columns that an expression of a table names.
func columnsIn(def *catalog.TableDef, sql string) (columns []int) {
	schema := def.Schema()
	ast.Copy(&ast.Copier{Replace: func(e ast.Expr) ast.Expr {
		if ref, ok := e.(*ast.ColumnRef); ok {
			for _, name := range append(slices.Clip(ref.Qualifier), ref.Name) {
				if i := schema.Index(name); i >= 0 {
					if !slices.Contains(columns, i) {
						columns = append(columns, i)
					}
					break
				}
			}
		}
		return nil
	}}, parsed(parse.Expr(sql)))
	return columns
}

func namesAt(def *catalog.TableDef, columns []int) []string {
	return mapped(columns, func(i int) string { return def.Columns[i].Name })
}

func quotedColumns(def *catalog.TableDef, columns []int) []string {
	return mapped(namesAt(def, columns), ast.QuoteName)
}

func listed(items []string) string { return "(" + strings.Join(items, ", ") + ")" }
