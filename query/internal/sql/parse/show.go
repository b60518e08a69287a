package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// show parses SHOW or DESCRIBE. The forms that only list the catalog become queries of its functions.
func (p *parser) show() ast.Body {
	isShow := p.is("SHOW")
	pos := p.next()
	listing := func(function string) ast.Body { return selectAll(pos, &ast.TableFunc{Pos: pos, Name: function}) }
	switch {
	case p.accept("ALL", "TABLES"), p.tok.kind == tokenEnd, p.is(";"), p.is(")"):
		return listing("pragma_show_tables_expanded")
	case !isShow:
	case p.accept("TABLES"):
		s := &ast.ShowTables{Pos: pos}
		if p.accept("FROM") {
			s.Schema = p.name()
		}
		return s
	case p.accept("CREATE"):
		s := &ast.ShowCreate{Pos: pos}
		if t := p.peek(); t.isLabel() {
			s.Kind = p.objectKind("SHOW CREATE")
		}
		s.Name = p.objectName()
		return s
	case p.accept("ALL"):
		return listing("duckdb_settings")
	case p.accept("DATABASES"):
		return listing("pragma_show_databases")
	case p.accept("SCHEMAS"):
		return listing("pragma_show_schemas")
	case p.accept("TRANSACTION", "ISOLATION", "LEVEL"):
		return &ast.Describe{Pos: pos, Table: &ast.Table{ObjectName: ast.ObjectName{Pos: pos, Name: "transaction_isolation"}}, Show: true}
	case p.accept("TIME", "ZONE"):
		return &ast.Describe{Pos: pos, Table: &ast.Table{ObjectName: ast.ObjectName{Pos: pos, Name: "TimeZone"}}, Show: true}
	}
	return &ast.Describe{Pos: pos, Table: p.subject(), Show: isShow}
}
