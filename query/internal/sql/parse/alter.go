package parse

import "github.com/cairn/cairn/query/internal/sql/ast"

// moreActions parses the actions that follow the first of an ALTER, after commas.
func (p *parser) moreActions(first *ast.Alter) ast.Statement {
	all := &ast.AlterList{Pos: first.Pos, Steps: []*ast.Alter{first}}
	for p.is(",") {
		step := *all.Steps[len(all.Steps)-1]
		if _, renames := step.Action.(*ast.RenameTo); renames {
			p.failAt(p.pos(), "RENAME TO must be the last action")
		}
		p.next()
		step.Action = p.alterAction()
		all.Steps = append(all.Steps, &step)
	}
	if len(all.Steps) == 1 {
		return first
	}
	return all
}

func (p *parser) dropConstraint(pos ast.Pos) *ast.DropConstraint {
	action := &ast.DropConstraint{Pos: pos, IfExists: p.accept("IF", "EXISTS"), Name: p.name()}
	if p.is("CASCADE") {
		p.unsupported("CASCADE on a constraint")
	}
	p.accept("RESTRICT")
	return action
}

// fieldPath parses names with dots between them, up to the last name. It returns nil if there is only that one.
func (p *parser) fieldPath() (path []ast.Ident) {
	for next := p.peek(); next.is("."); next = p.peek() {
		path = append(path, p.label())
		p.next()
	}
	return path
}

// addColumn, dropColumn and renameColumn parse what follows the word COLUMN, for a column or for a field of one.
func (p *parser) addColumn(pos ast.Pos) ast.AlterAction {
	optional, path, c := p.accept("IF", "NOT", "EXISTS"), p.fieldPath(), p.columnDef()
	if path == nil {
		return &ast.AddColumn{Pos: pos, IfNotExists: optional, Column: c}
	}
	return &ast.AlterField{Pos: pos, Path: append(path, c.Name), Add: c, Optional: optional}
}

func (p *parser) dropColumn(pos ast.Pos) ast.AlterAction {
	optional, path, name := p.accept("IF", "EXISTS"), p.fieldPath(), p.name()
	cascade := !p.accept("RESTRICT") && p.accept("CASCADE")
	if path == nil {
		return &ast.DropColumn{Pos: pos, IfExists: optional, Column: name, Cascade: cascade}
	}
	return &ast.AlterField{Pos: pos, Path: append(path, name), Optional: optional}
}

func (p *parser) renameColumn(pos ast.Pos) ast.AlterAction {
	path, name := p.fieldPath(), p.name()
	p.expect("TO")
	if path == nil {
		return &ast.RenameColumn{Pos: pos, Column: name, Name: p.name()}
	}
	return &ast.AlterField{Pos: pos, Path: append(path, name), RenameTo: p.name()}
}
