package parse

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// create parses CREATE [OR REPLACE] [TEMP] of a table, view, index or dictionary. A view keeps its query's text, for
// the catalog.
func (p *parser) create() ast.Statement {
	c := ast.Creation{Pos: p.next()}
	c.OrReplace = p.accept("OR", "REPLACE")
	c.Temporary = p.acceptAny("TEMP", "TEMPORARY")
	unique := p.isPhrase("UNIQUE", "INDEX") && p.accept("UNIQUE")
	recursive := p.isPhrase("RECURSIVE", "VIEW") && p.accept("RECURSIVE")
	materialized := p.isPhrase("MATERIALIZED", "VIEW")
	kind := p.objectKind("CREATE")
	p.concurrently(kind)
	if c.IfNotExists = p.accept("IF", "NOT", "EXISTS"); c.IfNotExists && c.OrReplace {
		p.failAt(c.Pos, "OR REPLACE and IF NOT EXISTS cannot be used together")
	}
	c.Name = p.objectName()
	switch kind {
	case ast.TableObject:
		return p.createTable(c)
	case ast.ViewObject:
		s := &ast.CreateView{Creation: c, Columns: p.optionalNames()}
		if materialized {
			s.Materialized = p.materialized()
		}
		p.expect("AS")
		if s.Query, s.Text = stored(p, "a view", p.query); recursive {
			recur(s)
		} else if materialized {
			p.withData()
		}
		return s
	case ast.IndexObject:
		return p.createIndex(c, unique)
	case ast.MacroObject:
		return p.createMacro(c)
	case ast.SchemaObject:
		return &ast.CreateSchema{Creation: c}
	case ast.SequenceObject:
		return p.createSequence(c)
	case ast.TypeObject:
		return p.createType(c)
	default:
		return &ast.CreateDictionary{Creation: c}
	}
}

// recur makes the query of a RECURSIVE VIEW a recursive CTE of the view's name.
func recur(s *ast.CreateView) {
	name, columns := ast.Ident{Pos: s.Name.Pos, Name: s.Name.Name}, ""
	for i, c := range s.Columns {
		columns += pick(i == 0, "(", ", ") + ast.QuoteName(c.Name) + pick(i == len(s.Columns)-1, ")", "")
	}
	s.Text = "WITH RECURSIVE " + ast.QuoteName(name.Name) + columns + " AS (" + s.Text + ") FROM " + ast.QuoteName(name.Name)
	s.Query = &ast.Query{
		Pos: s.Pos, With: &ast.With{Pos: s.Pos, Recursive: true, CTEs: []*ast.CTE{{Name: name, Columns: s.Columns, Query: s.Query}}},
		Body: selectAll(s.Pos, &ast.Table{ObjectName: ast.ObjectName{Pos: name.Pos, Name: name.Name}}),
	}
}

// stored parses something whose text is kept in the catalog, where parameters would have no values.
func stored[T any](p *parser, what string, rule func() T) (node T, text string) {
	start, params := p.tok.start, p.params.count
	p.params.count = 0
	node = rule()
	if p.params.count > 0 {
		p.failAt(ast.At(start), "%s cannot have parameters", what)
	}
	p.params.count = params
	return node, p.translated(start)
}

func (p *parser) objectKind(verb string) ast.ObjectKind {
	if p.accept("MATERIALIZED", "VIEW") {
		return ast.ViewObject
	}
	switch kind := ast.ObjectKind(p.word()); kind {
	case ast.TableObject, ast.ViewObject, ast.IndexObject, ast.DictionaryObject, ast.SchemaObject, ast.SequenceObject, ast.TypeObject:
		p.next()
		return kind
	case "MACRO", "FUNCTION":
		p.next()
		return pick(verb != "CREATE" && p.accept("TABLE"), ast.TableMacroObject, ast.MacroObject)
	case "AGGREGATE", "COLLATION", "DATABASE", "DOMAIN", "EXTENSION", "POLICY", "PROCEDURE", "ROLE", "RULE",
		"SECRET", "SERVER", "STATISTICS", "TRIGGER", "USER":
		p.unsupported(verb + " " + string(kind))
	case "FOREIGN", "MATERIALIZED", "PERSISTENT", "VIRTUAL":
		p.unsupported(verb + " " + string(kind) + " " + strings.ToUpper(p.peek().text))
	}
	p.expected("TABLE, VIEW, INDEX or DICTIONARY")
	return ""
}

// createTable parses what follows the table's name: (columns and constraints), or [(names)] AS query. ORDER BY keys
// and TTL expression may follow the parentheses, in either order.
func (p *parser) createTable(c ast.Creation) *ast.CreateTable {
	s := &ast.CreateTable{Creation: c}
	namesOnly := p.startsColumnList()
	switch {
	case namesOnly:
		s.Columns = parenthesized(p, func() *ast.ColumnDef { return &ast.ColumnDef{Name: p.name()} })
	case p.accept("("):
		for more := true; more; more = p.accept(",") && !p.is(")") {
			if p.is("LIKE") {
				p.unsupported("CREATE TABLE (LIKE ...)")
			}
			if p.startsConstraint() {
				s.Constraints = append(s.Constraints, p.constraint(false))
			} else {
				s.Columns = append(s.Columns, p.columnDef())
			}
		}
		p.expect(")")
	}
	p.accept("ON", "COMMIT", "PRESERVE", "ROWS")
	if p.accept("TTL") {
		s.TTL = p.ttl()
	}
	if p.accept("ORDER", "BY") {
		if p.is("(") {
			s.OrderBy = parenthesized(p, p.storageOrderItem)
		} else {
			s.OrderBy = list(p, p.storageOrderItem)
		}
	}
	if s.TTL == nil && p.accept("TTL") {
		s.TTL = p.ttl()
	}
	if namesOnly && !p.is("AS") {
		p.failAt(s.Columns[0].Name.Pos, "column %q needs a type", s.Columns[0].Name.Name)
	}
	if namesOnly || s.Columns == nil {
		p.expect("AS")
		s.As = p.query()
		if pos := p.pos(); p.accept("WITH", "NO", "DATA") {
			s.As = &ast.Query{Pos: pos, Body: s.As, Limit: &ast.Limit{Pos: pos, Count: &ast.Literal{Pos: pos, Kind: ast.Integer, Text: "0"}}}
		} else {
			p.accept("WITH", "DATA")
		}
	}
	return s
}

// columnDef parses a column's name and type, and then its options and constraints in any order.
func (p *parser) columnDef() *ast.ColumnDef {
	c := &ast.ColumnDef{Name: p.columnName()}
	if !p.is("AS") && !p.isPhrase("GENERATED", "ALWAYS", "AS", "(") {
		c.Type = p.typeName()
	}
	for {
		switch {
		case p.accept("NOT", "NULL"):
			c.NotNull = true
		case p.accept("NULL"):
		case p.accept("DEFAULT"):
			c.Default = p.defaultValue()
		case p.accept("GENERATED", "ALWAYS", "AS", "IDENTITY"):
			c.Identity, c.Always, c.Start = true, true, p.identityStart()
		case p.accept("GENERATED", "BY", "DEFAULT", "AS", "IDENTITY"):
			c.Identity, c.Start = true, p.identityStart()
		case p.accept("DICTIONARY"):
			c.Dictionary = p.name()
		case p.accept("ENCODING"):
			c.Encoding = p.labelOrString()
		case p.accept("GENERATED", "ALWAYS", "AS"), p.accept("AS"):
			p.generated(c)
		case c.Type != nil && p.accept("COLLATE"):
			c.Type.Collation = p.collation()
		case p.startsConstraint(), p.is("REFERENCES"):
			c.Constraints = append(c.Constraints, p.constraint(true))
		default:
			return c
		}
	}
}

// identityStart parses (START WITH n), if that comes next.
func (p *parser) identityStart() int {
	if !p.accept("(") {
		return 0
	}
	starts := p.accept("START")
	if p.accept("WITH"); starts && p.tok.kind == tokenInteger {
		if n := p.integer(); n > 0 && p.accept(")") {
			return n
		}
	}
	p.unsupported("an option of an identity other than START WITH a positive number")
	return 0
}

// columnName parses the name of a column that is defined or changed.
func (p *parser) columnName() ast.Ident {
	name := p.name()
	if p.is(".") {
		refuse(name.Pos, "this change of one field of a STRUCT column")
	}
	return name
}

func (p *parser) defaultValue() *ast.Stored {
	// Parsing above this precedence keeps a following NOT NULL for the column, and out of the default's expression.
	e, text := stored(p, "a default", func() ast.Expr { return p.exprAbove(precIs) })
	return &ast.Stored{Expr: e, Text: text}
}

func (p *parser) startsConstraint() bool {
	switch p.tok.key {
	case "CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN":
		return true
	}
	return false
}

// constraint parses a constraint of a table or, if onColumn, of one column, which then lists no columns.
func (p *parser) constraint(onColumn bool) *ast.Constraint {
	c := &ast.Constraint{Pos: p.pos()}
	if p.accept("CONSTRAINT") {
		c.Name = p.name().Name
	}
	switch {
	case p.accept("PRIMARY", "KEY"):
		c.Kind = ast.PrimaryKey
	case p.accept("UNIQUE"):
		c.Kind = ast.Unique
	case p.accept("CHECK"):
		c.Kind, c.Check = ast.Check, p.storedInParentheses("a CHECK constraint")
		return c
	case onColumn && p.is("REFERENCES"):
		c.Kind, c.References = ast.ForeignKey, p.references()
	case !onColumn && p.accept("FOREIGN", "KEY"):
		c.Kind, c.Columns, c.References = ast.ForeignKey, parenthesized(p, p.name), p.references()
		return c
	default:
		p.expected("PRIMARY KEY, UNIQUE, CHECK or a foreign key")
	}
	if !onColumn {
		c.Columns = parenthesized(p, p.name)
	}
	return c
}

func (p *parser) drop() *ast.Drop {
	s := &ast.Drop{Pos: p.next(), Kind: p.objectKind("DROP")}
	p.concurrently(s.Kind)
	s.IfExists, s.Name = p.accept("IF", "EXISTS"), p.objectName()
	if p.is(",") {
		p.unsupported("dropping several objects in one statement")
	}
	if s.Cascade = p.accept("CASCADE"); !s.Cascade {
		p.accept("RESTRICT")
	}
	return s
}

func (p *parser) alter() ast.Statement {
	return p.moreActions(&ast.Alter{
		Pos: p.next(), Kind: p.objectKind("ALTER"), IfExists: p.accept("IF", "EXISTS"),
		Name: p.objectName(), Action: p.alterAction(),
	})
}

// alterAction parses the RENAME, ADD, DROP or ALTER that follows ALTER TABLE name. The word COLUMN is optional.
func (p *parser) alterAction() ast.AlterAction {
	pos := p.pos()
	switch {
	case p.accept("RENAME", "TO"):
		return &ast.RenameTo{Pos: pos, Name: p.name().Name}
	case p.accept("RENAME"):
		p.accept("COLUMN")
		return p.renameColumn(pos)
	case p.accept("ADD"):
		if p.startsConstraint() {
			return &ast.AddConstraint{Pos: pos, Constraint: p.constraint(false)}
		}
		p.accept("COLUMN")
		return p.addColumn(pos)
	case p.accept("DROP", "CONSTRAINT"):
		return p.dropConstraint(pos)
	case p.accept("SET", "ORDER", "BY"), p.accept("SET", "SORTED", "BY"):
		return &ast.SetOrder{Pos: pos, Keys: parenthesized(p, p.orderItem)}
	case p.accept("DROP", "ORDER", "BY"), p.accept("RESET", "SORTED", "BY"):
		return &ast.SetOrder{Pos: pos}
	case p.accept("SET", "TTL"):
		return &ast.SetTTL{Pos: pos, TTL: p.ttl()}
	case p.accept("DROP", "TTL"):
		return &ast.SetTTL{Pos: pos}
	case p.accept("DROP"):
		p.accept("COLUMN")
		return p.dropColumn(pos)
	case p.accept("ALTER"):
		p.accept("COLUMN")
		return p.alterColumn(pos, p.columnName())
	}
	p.expected("ADD, DROP, ALTER, RENAME, SET ORDER BY or SET TTL")
	return nil
}

// alterColumn parses what follows ALTER COLUMN name: a new type, or the SET or DROP of one property.
func (p *parser) alterColumn(pos ast.Pos, column ast.Ident) ast.AlterAction {
	if p.accept("TYPE") || p.accept("SET", "DATA", "TYPE") || p.accept("SET", "TYPE") {
		return &ast.SetType{Pos: pos, Column: column, Type: p.typeName(), Using: p.exprAfter("USING")}
	}
	set := p.is("SET")
	if !p.acceptAny("SET", "DROP") {
		p.expected("TYPE, SET or DROP")
	}
	switch {
	case p.accept("NOT", "NULL"):
		return &ast.SetNotNull{Pos: pos, Column: column, NotNull: set}
	case p.accept("DEFAULT"):
		action := &ast.SetDefault{Pos: pos, Column: column}
		if set {
			action.Default = p.defaultValue()
		}
		return action
	case p.accept("DICTIONARY"):
		action := &ast.SetDictionary{Pos: pos, Column: column, Drop: !set}
		if set && p.tok.isName() {
			action.Name = p.take()
		}
		return action
	case p.accept("ENCODING"):
		action := &ast.SetEncoding{Pos: pos, Column: column}
		if set {
			action.Name = p.labelOrString()
		}
		return action
	}
	p.expected("DEFAULT, NOT NULL, DICTIONARY or ENCODING")
	return nil
}
