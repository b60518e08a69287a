package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// rollback parses ROLLBACK [TO [SAVEPOINT] name].
func (p *parser) rollback() ast.Statement {
	pos := p.transactionWord()
	if !p.accept("TO") {
		return &ast.Rollback{Pos: pos}
	}
	return &ast.Savepoint{Pos: pos, Verb: ast.RollbackToSavepoint, Name: p.savepointName()}
}

// savepoint parses SAVEPOINT name, or RELEASE [SAVEPOINT] name.
func (p *parser) savepoint() *ast.Savepoint {
	if p.is("RELEASE") {
		return &ast.Savepoint{Pos: p.next(), Verb: ast.ReleaseSavepoint, Name: p.savepointName()}
	}
	return &ast.Savepoint{Pos: p.next(), Name: p.name()}
}

func (p *parser) savepointName() ast.Ident {
	if next := p.peek(); next.isLabel() {
		p.accept("SAVEPOINT")
	}
	return p.name()
}

// lockTable parses LOCK [TABLE] names [IN mode MODE] [NOWAIT]. Cairn has one mode, which stands in for all of PostgreSQL's.
func (p *parser) lockTable() *ast.LockTable {
	s := &ast.LockTable{Lock: ast.Lock{Pos: p.next()}}
	p.accept("TABLE")
	s.Tables = list(p, p.objectName)
	if p.accept("IN") {
		p.acceptAny("ACCESS", "ROW")
		shared := p.accept("SHARE")
		if !p.accept("EXCLUSIVE") && !p.accept("UPDATE", "EXCLUSIVE") && !p.accept("ROW", "EXCLUSIVE") && !shared {
			p.expected("a lock mode")
		}
		p.expect("MODE")
	}
	s.NoWait = p.accept("NOWAIT")
	return s
}

// lockingClause parses FOR UPDATE [OF names] [NOWAIT]. The weaker forms, and the names, get a lock that covers them.
func (p *parser) lockingClause() *ast.Lock {
	lock := &ast.Lock{Pos: p.next()}
	if !p.acceptAny("UPDATE", "SHARE") && !p.accept("NO", "KEY", "UPDATE") && !p.accept("KEY", "SHARE") {
		p.expected("UPDATE or SHARE")
	}
	if p.accept("OF") {
		list(p, p.objectName)
	}
	if p.is("SKIP") {
		p.unsupported("SKIP LOCKED")
	}
	lock.NoWait = p.accept("NOWAIT")
	return lock
}
