package bind

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// This file turns definitions back into the statements that make them.

// quoted returns the full name of an object as SQL.
func (v *inventory) quoted(fullName string) string {
	schema, name := catalog.SplitName(v.Catalog, fullName)
	if schema == catalog.MainSchema {
		return ast.QuoteName(name)
	}
	return ast.QuoteName(schema) + "." + ast.QuoteName(name)
}

func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

func (v *inventory) creation(kind catalog.Object, fullName string, temporary bool) string {
	return "CREATE " + when(temporary, "TEMP ") + keywordOf(kind) + " " + v.quoted(fullName)
}

func keywordOf(kind catalog.Object) string {
	if kind == catalog.ObjectTableMacro {
		return "MACRO"
	}
	return strings.ToUpper(string(kind))
}

// typeSQL differs from Type.String in a plain DECIMAL, which must stay one that refuses to round.
func typeSQL(t column.Type) string {
	switch {
	case isAnyNumeric(t):
		return ast.AnyNumeric
	case t.ScaleOrigin == column.ScaleUnnamed:
		return "DECIMAL"
	case t.Kind == column.KindList:
		return typeSQL(t.Element()) + strings.TrimPrefix(t.String(), t.Element().String())
	case t.Kind == column.KindMap:
		return "MAP" + listed(mapped(t.Element().Children(), func(f column.Field) string { return typeSQL(f.Type) }))
	case t.Kind == column.KindStruct:
		return "STRUCT" + listed(mapped(t.Children(), func(f column.Field) string { return ast.QuoteName(f.Name) + " " + typeSQL(f.Type) }))
	}
	return t.String()
}

// identityOf returns the words after GENERATED, if the column is an identity.
func identityOf(c *catalog.ColumnDef) string {
	if c.Always {
		return "ALWAYS"
	}
	return when(c.Identity, "BY DEFAULT")
}

func (v *inventory) columnSQL(c catalog.ColumnDef) string {
	return ast.QuoteName(c.Name) + " " + typeSQL(c.Type) +
		when(c.Type.IsCollated(), " COLLATE "+ast.QuoteName(c.Type.Collation())) +
		when(c.Identity, " GENERATED "+identityOf(&c)+" AS IDENTITY") +
		when(c.IdentityStart > 1, fmt.Sprintf(" (START WITH %d)", c.IdentityStart)) +
		when(c.Generated != "", " GENERATED ALWAYS AS ("+c.Generated+")"+when(!c.Virtual, " STORED")) +
		when(c.Default != "", " DEFAULT "+c.Default) +
		when(c.NotNull && !c.Identity, " NOT NULL") +
		when(c.Dictionary != "", " DICTIONARY "+ast.QuoteName(c.Dictionary)) +
		when(c.Encoding != "", " ENCODING "+ast.QuoteName(c.Encoding))
}

func (c constraint) clause() string {
	return when(c.declared, "CONSTRAINT "+ast.QuoteName(c.name)+" ") + c.sql
}

// tableSQL leaves out the foreign keys that omit, unless it is nil, picks.
func (v *inventory) tableSQL(def *catalog.TableDef, omit func(constraint) bool) string {
	parts := mapped(def.Columns, v.columnSQL)
	for _, c := range v.constraintsOf(def) {
		if c.kind != notNull && (c.foreign == nil || omit == nil || !omit(c)) {
			parts = append(parts, c.clause())
		}
	}
	order := mapped(def.OrderBy, func(key catalog.SortColumn) string {
		return ast.QuoteName(def.Columns[key.Column].Name) + when(key.Descending, " DESC")
	})
	return v.creation(catalog.ObjectTable, def.Name, def.Temporary) + listed(parts) + when(order != nil, " ORDER BY "+listed(order)) +
		when(def.TTL.Text != "", " TTL "+def.TTL.Text) + ";"
}

func (v *inventory) indexSQL(def *catalog.TableDef, x index) string {
	_, name := catalog.SplitName(v.Catalog, x.name) // an index is in the schema of its table
	return "CREATE " + when(x.unique, "UNIQUE ") + "INDEX " + ast.QuoteName(name) + " ON " + v.quoted(def.Name) + listed(x.keys) +
		when(x.where != "", " WHERE "+x.where) + ";"
}

func (v *inventory) viewSQL(view *catalog.ViewDef) string {
	kind, options := catalog.ObjectView, ""
	if view.Materialized != nil {
		kind, options = "materialized view", materializedSQL(view.Materialized)
	}
	return v.creation(kind, view.Name, view.Temporary) +
		when(view.Columns != nil, " "+listed(mapped(view.Columns, ast.QuoteName))) + options + " AS " + view.Query + ";"
}

func (v *inventory) definitionSQL(def *catalog.Definition) string {
	sql := v.creation(def.Kind, def.Name, def.Temporary)
	switch s := def.Sequence; {
	case s != nil:
		sql += fmt.Sprintf(" INCREMENT BY %d MINVALUE %d MAXVALUE %d START %d %sCYCLE", s.Increment, s.Min, s.Max, s.Start, when(!s.Cycle, "NO "))
	case def.Kind == catalog.ObjectType:
		sql += " AS " + def.Text
	default:
		sql += def.Text
	}
	return sql + ";"
}

// A script is statements, each with its semicolon.
type script []string

func (s *script) comment(kind, name, comment string) {
	if comment != "" {
		*s = append(*s, "COMMENT ON "+kind+" "+name+" IS "+ast.QuoteString(comment)+";")
	}
}

func (s script) String() string { return strings.Join(s, "\n") }

// tableScript makes a table with its indexes and comments.
func (v *inventory) tableScript(def *catalog.TableDef, omit func(constraint) bool) script {
	s, name := script{v.tableSQL(def, omit)}, v.quoted(def.Name)
	s.comment("TABLE", name, def.Comment)
	for _, c := range def.Columns {
		s.comment("COLUMN", name+"."+ast.QuoteName(c.Name), c.Comment)
	}
	for _, x := range indexesOf(def) {
		s = append(s, v.indexScript(def, x)...)
	}
	return s
}

func (v *inventory) indexScript(def *catalog.TableDef, x index) script {
	s := script{v.indexSQL(def, x)}
	s.comment("INDEX", v.quoted(x.name), x.comment)
	return s
}

func (v *inventory) viewScript(view *catalog.ViewDef) script {
	s, name := script{v.viewSQL(view)}, v.quoted(view.Name)
	s.comment("VIEW", name, view.Comment)
	if len(view.ColumnComments) > 0 {
		for _, c := range v.viewColumns(view) {
			s.comment("COLUMN", name+"."+ast.QuoteName(c.Name), c.Comment)
		}
	}
	return s
}

func (v *inventory) definitionScript(def *catalog.Definition) script {
	s := script{v.definitionSQL(def)}
	s.comment(keywordOf(def.Kind)+when(def.Kind == catalog.ObjectTableMacro, " TABLE"), v.quoted(def.Name), def.Comment)
	return s
}
