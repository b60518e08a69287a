package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// materialized parses the options of a materialized view, in any order.
func (p *parser) materialized() *ast.Materialized {
	m := new(ast.Materialized)
	for {
		switch {
		case p.accept("TIME", "ZONE"):
			m.Zone = p.labelOrString()
		case p.accept("KEEP", "EXPIRED"):
			m.KeepsExpired = true
		case p.accept("REFRESH", "MANUAL"):
			m.Refreshed, m.Every = true, nil
		case p.accept("REFRESH", "EVERY"):
			m.Refreshed = true
			m.Every, _ = stored(p, "REFRESH EVERY", p.expr)
		case p.accept("REFRESH"):
			p.expected("MANUAL or EVERY")
		default:
			return m
		}
	}
}

// withData parses what PostgreSQL allows after the query of a materialized view, and after REFRESH.
func (p *parser) withData() {
	if p.isPhrase("WITH", "NO", "DATA") {
		p.unsupported("WITH NO DATA on a materialized view")
	}
	p.accept("WITH", "DATA")
}

func (p *parser) refresh() *ast.Refresh {
	s := &ast.Refresh{Pos: p.next()}
	p.expect("MATERIALIZED")
	p.expect("VIEW")
	if next := p.peek(); next.isName() {
		p.accept("CONCURRENTLY") // readers never wait
	}
	s.View = p.objectName()
	p.withData()
	return s
}

func (p *parser) ttl() *ast.Stored {
	e, text := stored(p, "a TTL", p.expr)
	return &ast.Stored{Expr: e, Text: text}
}
