package parse

import (
	"strings"

	"github.com/cairn/cairn/query/internal/sql/ast"
)

// statement parses any statement, chosen by its first word. The words of statements that DuckDB has and Cairn lacks get
// an error that names them.
func (p *parser) statement() ast.Statement {
	if p.is("WITH") || p.is("INSERT") || p.is("UPDATE") || p.is("DELETE") || p.is("MERGE") {
		return p.statementWith(p.with())
	}
	if p.startsQuery() || p.is("(") || p.is("DESC") {
		return p.query()
	}
	switch word := p.word(); word {
	case "CREATE":
		return p.create()
	case "DROP":
		return p.drop()
	case "ALTER":
		return p.alter()
	case "TRUNCATE":
		pos := p.next()
		p.accept("TABLE")
		return &ast.Truncate{Pos: pos, Table: p.objectName()}
	case "COMMENT":
		return p.comment()
	case "USE":
		return p.use()
	case "COPY":
		return p.copy()
	case "BEGIN", "START":
		return p.begin()
	case "COMMIT", "END":
		return &ast.Commit{Pos: p.transactionWord()}
	case "ROLLBACK", "ABORT":
		return p.rollback()
	case "SAVEPOINT", "RELEASE":
		return p.savepoint()
	case "LOCK":
		return p.lockTable()
	case "SET", "RESET":
		if s := p.setVariable(); s != nil {
			return s
		}
		return p.set()
	case "EXPORT":
		pos := p.next()
		p.expect("DATABASE")
		return &ast.ExportDatabase{Pos: pos, Directory: p.copyPath(), Options: p.copyOptions()}
	case "IMPORT":
		pos := p.next()
		p.expect("DATABASE")
		return &ast.ImportDatabase{Pos: pos, Directory: p.copyPath()}
	case "PRAGMA":
		return p.pragma()
	case "PREPARE":
		return p.prepare()
	case "EXECUTE":
		return p.execute()
	case "DEALLOCATE":
		return p.deallocate()
	case "ANALYZE", "ANALYSE":
		return p.analyze()
	case "CHECKPOINT", "FORCE":
		pos := p.pos()
		if p.accept("FORCE") && p.is("INSTALL") {
			p.unsupported("INSTALL")
		}
		p.expect("CHECKPOINT")
		return &ast.Checkpoint{Pos: pos}
	case "VACUUM":
		return p.vacuum()
	case "REFRESH":
		return p.refresh()
	case "OPTIMIZE":
		return p.optimize()
	case "EXPLAIN":
		return p.explain()
	case "CALL":
		pos := p.next()
		return &ast.Query{Pos: pos, Body: selectAll(pos, p.tableFunc(p.objectName()))}
	case "ATTACH", "DETACH", "GRANT", "INSTALL", "LOAD", "REVOKE":
		p.unsupported(word)
	case "CLOSE", "CLUSTER", "DECLARE", "DISCARD", "DO", "FETCH", "LISTEN", "NOTIFY", "REINDEX", "REPLACE", "UNLISTEN":
		p.unsupported("the statement " + word)
	}
	p.expected("a statement")
	return nil
}

func (p *parser) statementWith(with *ast.With) ast.Statement {
	switch {
	case p.is("INSERT"):
		return p.insert(with)
	case p.is("UPDATE"):
		return p.update(with)
	case p.is("DELETE"):
		return p.delete(with)
	case p.is("MERGE"):
		return p.merge(with)
	}
	return p.queryWith(with)
}

// insert parses INSERT [OR REPLACE|OR IGNORE] INTO table [AS alias] [BY NAME] [(columns)] rows [ON CONFLICT ...]
// [RETURNING ...].
func (p *parser) insert(with *ast.With) *ast.Insert {
	s := &ast.Insert{Pos: p.next(), With: with}
	if pos := p.pos(); p.accept("OR", "REPLACE") {
		s.OnConflict = &ast.OnConflict{Pos: pos, Action: ast.DoReplace}
	} else if p.accept("OR", "IGNORE") {
		s.OnConflict = &ast.OnConflict{Pos: pos, Action: ast.DoNothing}
	}
	p.expect("INTO")
	s.Table = &ast.Table{ObjectName: p.objectName()}
	if p.accept("AS") {
		s.Table.Alias.Name = p.name().Name
	}
	if s.ByName = p.accept("BY", "NAME"); !s.ByName {
		p.accept("BY", "POSITION")
	}
	if p.startsColumnList() {
		s.Columns = parenthesized(p, p.name)
	}
	if !p.accept("DEFAULT", "VALUES") {
		s.Rows = p.query()
	}
	if s.OnConflict == nil && p.is("ON") {
		s.OnConflict = p.onConflict()
	}
	s.Returning = p.returning()
	return s
}

// startsColumnList tells names in parentheses from a query in parentheses.
func (p *parser) startsColumnList() bool {
	if !p.is("(") {
		return false
	}
	t := p.peek()
	following := scan(p.src, t.end).key
	return t.isLabel() && (following == "," || following == ")")
}

func (p *parser) onConflict() *ast.OnConflict {
	c := &ast.OnConflict{Pos: p.next()}
	p.expect("CONFLICT")
	if p.is("(") {
		c.Target = parenthesized(p, func() *ast.Stored { return p.storedExpr("a conflict target") })
		if p.accept("WHERE") {
			c.TargetWhere = p.storedExpr("a conflict target")
		}
	}
	if p.is("ON") {
		p.unsupported("ON CONFLICT ON CONSTRAINT")
	}
	p.expect("DO")
	if !p.accept("NOTHING") {
		p.expect("UPDATE")
		c.Action, c.Set, c.Where = ast.DoUpdate, p.assignments(), p.exprAfter("WHERE")
	}
	return c
}

func (p *parser) assignments() (all []ast.Assignment) {
	p.expect("SET")
	for more := true; more; more = p.accept(",") && !p.endsList() {
		columns := oneOrParenthesized(p, p.name)
		p.expect("=")
		values := []ast.Expr{p.expr()}
		if row, ok := values[0].(*ast.Call); ok && len(columns) > 1 && row.Name == "row" {
			values = row.Args
		}
		if len(values) != len(columns) {
			p.failAt(columns[0].Pos, "%d columns need a list of as many values", len(columns))
		}
		for i, column := range columns {
			all = append(all, ast.Assignment{Column: column, Value: values[i]})
		}
	}
	return all
}

func (p *parser) returning() []ast.SelectItem {
	if !p.accept("RETURNING") {
		return nil
	}
	return list(p, p.selectItem)
}

func (p *parser) target() *ast.Table {
	t := &ast.Table{ObjectName: p.objectName()}
	if p.accept("AS") || p.tok.isName() && !p.is("SET") {
		t.Alias.Name = p.name().Name
	}
	return t
}

func (p *parser) update(with *ast.With) *ast.Update {
	return &ast.Update{
		Pos: p.next(), With: with, Table: p.target(), Set: p.assignments(),
		From: p.tablesAfter("FROM"), Where: p.exprAfter("WHERE"), Returning: p.returning(),
	}
}

func (p *parser) delete(with *ast.With) *ast.Delete {
	pos := p.next()
	p.expect("FROM")
	return &ast.Delete{
		Pos: pos, With: with, Table: p.target(),
		Using: p.tablesAfter("USING"), Where: p.exprAfter("WHERE"), Returning: p.returning(),
	}
}

func (p *parser) copy() ast.Statement {
	pos := p.next()
	if p.isPhrase("FROM", "DATABASE") {
		p.unsupported("COPY FROM DATABASE")
	}
	if p.is("(") {
		return p.copyTo(pos, p.parenthesizedQuery())
	}
	table, columns := p.objectName(), p.optionalNames()
	if p.accept("FROM") {
		return &ast.CopyFrom{Pos: pos, Table: table, Columns: columns, Path: p.copyPath(), Options: p.copyOptions()}
	}
	s := selectAll(pos, &ast.Table{ObjectName: table})
	if columns != nil {
		s.Items = nil
	}
	for _, c := range columns {
		s.Items = append(s.Items, ast.SelectItem{Expr: &ast.ColumnRef{Pos: c.Pos, Name: c.Name}})
	}
	return p.copyTo(pos, &ast.Query{Pos: pos, Body: s})
}

func (p *parser) copyTo(pos ast.Pos, q *ast.Query) *ast.CopyTo {
	p.expect("TO")
	return &ast.CopyTo{Pos: pos, Query: q, Path: p.copyPath(), Options: p.copyOptions()}
}

func (p *parser) copyPath() ast.Expr {
	if p.tok.kind == tokenQuoted {
		return p.literal(ast.String)
	}
	if p.tok.kind == tokenWord {
		if p.is("STDIN") || p.is("STDOUT") {
			return &ast.ClientStream{Pos: p.next()}
		}
		if p.is("PROGRAM") {
			p.unsupported("COPY with " + p.word())
		}
		p.expected("a path in quotes")
	}
	return p.primary()
}

func (p *parser) copyOptions() (options []ast.Option) {
	p.accept("WITH")
	if p.is("(") {
		return parenthesized(p, p.copyOption)
	}
	// The old form has no parentheses or commas: CSV HEADER DELIMITER ';'.
	for p.tok.kind == tokenWord {
		if p.is("CSV") {
			options = append(options, ast.Option{Name: ast.Ident{Pos: p.pos(), Name: "format"}, Value: p.literal(ast.String)})
			continue
		}
		option := ast.Option{Name: p.take()}
		p.accept("AS")
		if p.tok.kind == tokenString {
			option.Value = p.literal(ast.String)
		}
		options = append(options, option)
	}
	return options
}

func (p *parser) copyOption() ast.Option {
	option := ast.Option{Name: p.label()}
	p.accept("=")
	if p.is("(") { // a list of columns, as in PARTITION_BY (year, city)
		if strings.EqualFold(option.Name.Name, "order_by") {
			refuse(option.Name.Pos, "the option ORDER_BY, as opposed to an ORDER BY in the query,")
		}
		option.Value = call(p.pos(), "list_value", parenthesized(p, p.settingValue)...)
	} else if !p.is(",") && !p.is(")") {
		option.Value = p.settingValue()
	}
	return option
}

// settingValue parses an expression in which a lone word stands for a string.
func (p *parser) settingValue() ast.Expr {
	if p.tok.isLabel() && !p.is("TRUE") && !p.is("FALSE") && !p.is("NULL") {
		if t := p.peek(); t.kind == tokenEnd || t.key == "," || t.key == ")" || t.key == ";" {
			return p.literal(ast.String)
		}
	}
	return p.expr()
}

// transactionWord skips the word that opens a statement about the transaction, and the noise after it.
func (p *parser) transactionWord() ast.Pos {
	pos := p.next()
	p.acceptAny("TRANSACTION", "WORK")
	return pos
}

func (p *parser) begin() *ast.Begin {
	s := &ast.Begin{Pos: p.transactionWord()}
	for {
		switch {
		case p.accept("READ", "ONLY"):
			s.ReadOnly = true
		case p.accept("ISOLATION", "LEVEL"):
			// Snapshot isolation is at least as strong as every other level.
			s.Serializable = p.accept("SERIALIZABLE")
			if !s.Serializable && !p.accept("SNAPSHOT") && !p.accept("REPEATABLE", "READ") &&
				!p.accept("READ", "COMMITTED") && !p.accept("READ", "UNCOMMITTED") {
				p.expected("an isolation level")
			}
		case p.acceptAny("IMMEDIATE", "EXCLUSIVE"):
			s.Immediate = true
		case !p.accept("READ", "WRITE") && !p.acceptAny(",", "DEFERRED", "TRANSACTION"):
			return s
		}
	}
}

func (p *parser) set() *ast.Set {
	reset := p.is("RESET")
	s := &ast.Set{Pos: p.next()}
	if t := p.peek(); t.isName() && (p.is("GLOBAL") || p.is("LOCAL")) {
		p.unsupported("SET " + p.word())
	}
	p.accept("SESSION")
	if pos := p.pos(); p.accept("TIME", "ZONE") {
		s.Name = ast.Ident{Pos: pos, Name: "TimeZone"}
	} else if s.Name = p.name(); !reset && !p.accept("TO") {
		p.expect("=")
	}
	switch {
	case reset || p.accept("DEFAULT"):
	case strings.EqualFold(s.Name.Name, "search_path"):
		s.Value = p.searchPath()
	default:
		s.Value = p.settingValue()
	}
	return s
}

func (p *parser) vacuum() *ast.Vacuum {
	s := &ast.Vacuum{Pos: p.next(), Erase: p.accept("(", "ERASE", ")")}
	p.accept("FULL")
	p.accept("ANALYZE")
	if p.tok.isName() {
		s.Table, s.Columns = p.objectName(), p.optionalNames()
	}
	return s
}

func (p *parser) optimize() *ast.Optimize {
	s := &ast.Optimize{Pos: p.next()}
	p.accept("TABLE")
	s.Table = p.objectName()
	if p.accept("USING") {
		s.Method, s.Columns = p.labelOrString(), p.optionalNames()
	}
	return s
}

func (p *parser) explain() *ast.Explain {
	s := &ast.Explain{Pos: p.next()}
	s.Analyze = p.acceptAny("ANALYZE", "ANALYSE") || p.accept("(", "ANALYZE", ")")
	if t := p.peek(); p.is("VERBOSE") || p.is("(") && (t.is("FORMAT") || t.is("ANALYZE") || t.is("VERBOSE") || t.is("COSTS")) {
		p.unsupported("an option of EXPLAIN other than ANALYZE")
	}
	if p.is("EXPLAIN") || p.is("PREPARE") {
		p.expected("a statement to explain")
	}
	s.Statement = p.statement()
	return s
}
