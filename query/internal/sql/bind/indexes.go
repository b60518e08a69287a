package bind

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// indexMethods are the names that USING may give. Whichever it does, a unique index is a key and any other a Bloom filter.
var indexMethods = []string{"art", "bloom", "btree", "hash"}

func (b *binder) createIndex(s *ast.CreateIndex) *plan.Query {
	plainCreation(s.Creation, "an index")
	if method := s.Method; method.Name != "" && !slices.Contains(indexMethods, fold(method.Name)) {
		failAs(sqlstate.FeatureNotSupported, method, "the index method %s is not supported; use one of %s", method.Name, strings.Join(indexMethods, ", "))
	}
	def := b.table(s.Table).Clone()
	if schema, _ := b.splitName(def.Name); s.Name.Schema != "" && !sameName(s.Name.Schema, schema) {
		failAs(sqlstate.InvalidSchemaName, s.Name, "an index is in the schema of its table, which is %q", schema)
	}
	index := catalog.ExpressionIndex{Name: b.sibling(def.Name, s.Name.Name), Unique: s.Unique}
	r := b.overRow(s, def, onlyVirtual)
	declare := func(e *ast.Stored) (rowExpr, string) {
		bound, text, uses := r.declare(e, indexPlace(&index))
		wantImmutable(e.Expr, bound.Expr, "an index")
		index.Uses = append(index.Uses, uses...)
		return bound, text
	}
	var columns []int
	for _, key := range s.Keys {
		e, text := declare(key)
		if len(e.mentions) == 0 {
			failAs(sqlstate.InvalidObjectDefinition, key.Expr, "a key of an index must read a column")
		}
		index.Keys = append(index.Keys, column.Field{Name: text, Type: e.Type().Storable(false)})
		if i := slices.Index(expr.Columns(r.row), e.Expr); i >= 0 && !slices.Contains(columns, i) {
			columns = append(columns, i)
		}
	}
	if s.Where != nil {
		var e rowExpr
		e, index.Where = declare(s.Where)
		cast(s.Where.Expr, e.Expr, column.Boolean)
	}
	// A Bloom filter of all rows serves wherever one of some rows would.
	if len(columns) == len(s.Keys) && (s.Where == nil || !s.Unique) {
		return changing(catalog.CreateIndex{Name: index.Name, Table: def.Name, Columns: columns, Unique: s.Unique, IfNotExists: s.IfNotExists})
	}
	if other := b.tableWithIndex(index.Name); other != nil && other.Temporary == def.Temporary {
		if !s.IfNotExists {
			failAs(sqlstate.DuplicateTable, s.Name, "index %q already exists", index.Name)
		}
		return new(plan.Query)
	}
	a := &alteration{binder: b, old: b.table(s.Table), def: def}
	if def.ExpressionIndexes = append(def.ExpressionIndexes, index); !s.Unique {
		return changing(catalog.AmendTable{Def: def})
	}
	if q := a.addUniqueIndex(s); q != nil {
		return q
	}
	return a.rewrite(func([]expr.Expr, *scope) {})
}

// indexComment returns where a table keeps the comment of an index, or nil if it has no index of that name.
func indexComment(def *catalog.TableDef, name string) *string {
	for i := range def.Keys {
		if key := &def.Keys[i]; key.Name != "" && sameName(key.Name, name) {
			return &key.Comment
		}
	}
	for i := range def.Indexes {
		if sameName(def.Indexes[i].Name, name) {
			return &def.Indexes[i].Comment
		}
	}
	for i := range def.ExpressionIndexes {
		if sameName(def.ExpressionIndexes[i].Name, name) {
			return &def.ExpressionIndexes[i].Comment
		}
	}
	return nil
}

// tableWithIndex prefers a temporary table, as the catalog does.
func (b *binder) tableWithIndex(full string) (found *catalog.TableDef) {
	for _, def := range b.tables() {
		if indexComment(def, full) != nil && (found == nil || def.Temporary) {
			found = def
		}
	}
	return found
}

// indexName returns the full name of the index that a name refers to, if there is one.
func (b *binder) indexName(name ast.ObjectName) string {
	full, _ := b.search(name, func(full string) (bool, bool) {
		def := b.tableWithIndex(full)
		return def != nil, def != nil && def.Temporary
	})
	return full
}

// conflictIndex returns the key, in the expanded definition, of the unique index that an ON CONFLICT names by its
// expressions and condition, or -1.
func (b *binder) conflictIndex(c *ast.OnConflict, def *catalog.TableDef) int {
	r, key := b.overRow(c, def, noneGenerated), len(def.Keys)-1
	bind := func(text string) expr.Expr { return r.bind(text, "ON CONFLICT").Expr }
	wanted := mapped(c.Target, func(e *ast.Stored) expr.Expr { return bind(e.Text) })
	within := func(some, all []expr.Expr) bool {
		return !slices.ContainsFunc(some, func(e expr.Expr) bool {
			return !slices.ContainsFunc(all, func(other expr.Expr) bool { return expr.Equal(e, other) })
		})
	}
	for _, index := range def.ExpressionIndexes {
		if !index.Unique {
			continue
		}
		key++
		keys := mapped(index.Keys, func(key column.Field) expr.Expr { return bind(key.Name) })
		covers := index.Where == "" || c.TargetWhere != nil && expr.Equal(bind(index.Where), bind(c.TargetWhere.Text))
		if covers && within(keys, wanted) && within(wanted, keys) {
			return key
		}
	}
	return -1
}

// conflictKeys returns the keys that ON CONFLICT watches, by their positions in the table's expanded definition.
func (b *binder) conflictKeys(c *ast.OnConflict, def *catalog.TableDef) []int {
	all := def.Expanded().Keys
	if len(all) == 0 {
		failAs(sqlstate.InvalidColumnReference, c, "%q has no PRIMARY KEY or UNIQUE constraint to conflict on", def.Name)
	}
	if c.Target == nil {
		return slices.DeleteFunc(sequence(len(all)), func(i int) bool {
			return slices.ContainsFunc(all[:i], func(earlier catalog.KeyDef) bool { return slices.Equal(earlier.Columns, all[i].Columns) })
		})
	}
	var names []ast.Ident
	for _, e := range c.Target {
		if ref, ok := e.Expr.(*ast.ColumnRef); ok && ref.Qualifier == nil {
			names = append(names, ast.Ident{Pos: ref.Pos, Name: ref.Name})
		}
	}
	i := -1
	if len(names) == len(c.Target) {
		wanted := slices.Sorted(slices.Values(targetColumns(def, names)))
		i = slices.IndexFunc(def.Keys, func(key catalog.KeyDef) bool { return slices.Equal(slices.Sorted(slices.Values(key.Columns)), wanted) })
	}
	if i >= 0 && c.TargetWhere != nil {
		unsupported(c.TargetWhere.Expr, "WHERE in a conflict target that is no partial index")
	}
	if i < 0 {
		i = b.conflictIndex(c, def)
	}
	if i < 0 {
		failAs(sqlstate.InvalidColumnReference, c.Target[0].Expr, "%q has no PRIMARY KEY or UNIQUE constraint on exactly these columns", def.Name)
	}
	return []int{i}
}
