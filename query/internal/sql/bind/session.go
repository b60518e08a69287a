package bind

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// A Session is what a statement can read of its connection.
type Session interface {
	// Variables has the values of SET VARIABLE, by name in lower case.
	Variables() map[string]column.Value
	// Settings lists the settings, sorted by name.
	Settings() []Setting
	// Prepared has the text of each prepared statement, by name in lower case.
	Prepared() map[string]string
}

// A Setting is one setting of a connection, as it stands.
type Setting struct {
	Name, Description string
	Value             column.Value
}

// noSession stands in where a statement has no connection.
type noSession struct{}

func (noSession) Variables() map[string]column.Value { return nil }
func (noSession) Settings() []Setting                { return nil }
func (noSession) Prepared() map[string]string        { return nil }

// session returns the connection's state. A plan that has read it serves one execution.
func (b *binder) session() Session {
	b.SingleUse = true
	if b.Session == nil {
		return noSession{}
	}
	return b.Session
}

// prepare looks for unknown names in a statement. Its other faults may depend on the types of its arguments, and are
// found when it runs.
func (b *binder) prepare(s *ast.Prepare) plan.Statement {
	surroundings := *b.Context
	surroundings.Params, surroundings.Values, surroundings.Run, surroundings.Files = make([]column.Type, s.NumParams), nil, nil, nil
	trial := &binder{Context: &surroundings, ctx: b.ctx, namer: new(expr.Namer)}
	if fault := attempt(func() { trial.statement(s.Statement) }); fault != nil {
		switch code := sqlstate.Of(fault, ""); {
		case code == sqlstate.UndefinedTable, code == sqlstate.UndefinedColumn, code == sqlstate.AmbiguousColumn,
			code == sqlstate.InvalidSchemaName, code == sqlstate.UndefinedFunction && s.NumParams == 0:
			panic(fault)
		}
	}
	return &plan.Prepare{Name: fold(s.Name.Name)}
}

func (b *binder) execute(s *ast.Execute) *plan.Execute {
	if len(s.Args) > 0 && s.Named != nil {
		failAs(sqlstate.SyntaxError, s.Named[0].Name, "either all arguments have names or none")
	}
	bound := &plan.Execute{Name: fold(s.Name.Name)}
	for _, arg := range s.Args {
		bound.Args = append(bound.Args, b.constant(arg, "EXECUTE"))
	}
	for _, arg := range s.Named {
		bound.Args, bound.ArgNames = append(bound.Args, b.constant(arg.Value, "EXECUTE")), append(bound.ArgNames, arg.Name.Name)
	}
	return bound
}

func (b *binder) setVariable(s *ast.SetVariable) plan.Statement {
	bound := &plan.SetVariable{Name: fold(s.Name.Name), Reset: s.Value == nil}
	if s.Value != nil {
		// Binding it alone refuses aggregates and unnest, with which the query would not give exactly one row.
		b.expr(s.Value, &env{clause: clause{name: "SET VARIABLE"}})
		bound.Value = b.runNow(&ast.Query{Pos: s.Pos, Body: &ast.Select{Items: []ast.SelectItem{{Expr: s.Value}}}}, nil)[0][0]
	}
	return bound
}

// sessionCall binds getvariable(name) or current_setting(name) as a constant, since the name decides the type.
func (b *binder) sessionCall(e *ast.Call, function string, en *env) expr.Expr {
	wantArguments(e, 1, 1)
	arg := b.expr(e.Args[0], en)
	if !isConstant(arg) {
		fail(e.Args[0], "the argument of %s must be a constant", function)
	}
	name := b.valueAs(e.Args[0], arg, column.Varchar)
	if function == "getvariable" {
		return &expr.Literal{Value: b.session().Variables()[fold(name.Text())]}
	}
	setting, ok := b.setting(name.Text())
	if !ok {
		known := mapped(b.session().Settings(), func(s Setting) string { return s.Name })
		failAs(sqlstate.UndefinedObject, e.Args[0], "there is no setting %q%s", name.Text(), suggest(name.Text(), known))
	}
	return &expr.Literal{Value: setting.Value}
}

func (b *binder) setting(name string) (Setting, bool) {
	for _, s := range b.session().Settings() {
		if sameName(s.Name, name) {
			return s, true
		}
	}
	return Setting{}, false
}

// wantTable checks the table and the columns that ANALYZE or VACUUM names, if it names any.
func (b *binder) wantTable(name ast.ObjectName, columns []ast.Ident) {
	if name.Name != "" {
		targetColumns(b.table(name), columns)
	}
}
