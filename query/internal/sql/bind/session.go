package bind

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/buildinfo"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/postgres"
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
	// AdvisoryLocks returns what serves the statement's requests while it runs, and reports whether each was granted.
	AdvisoryLocks() func(context.Context, AdvisoryRequest) (bool, error)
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

func (noSession) AdvisoryLocks() func(context.Context, AdvisoryRequest) (bool, error) {
	return func(context.Context, AdvisoryRequest) (bool, error) {
		return false, errors.New("an advisory lock needs a connection")
	}
}

// session returns the connection's state. A plan that has read it serves one execution.
func (b *binder) session() Session {
	b.SingleUse = true
	if b.Session == nil {
		return noSession{}
	}
	return b.Session
}

func (b *binder) prepare(s *ast.Prepare) plan.Statement {
	b.checkNames(s.NumParams, func(trial *binder) { trial.statement(s.Statement) })
	return &plan.Prepare{Name: fold(s.Name.Name)}
}

// trial returns a binder whose work, and failure, leave no trace in b.
func (b *binder) trial() *binder {
	surroundings := *b.Context
	return &binder{Context: &surroundings, ctx: b.ctx, namer: new(expr.Namer), depth: b.depth, views: slices.Clip(b.views)}
}

// checkNames binds something with NULL for its arguments, and reports only the faults in its names. Any other may depend
// on the arguments, and is found when it runs.
func (b *binder) checkNames(params int, work func(trial *binder)) {
	trial := b.trial()
	trial.Params, trial.Values, trial.Run, trial.Files = make([]column.Type, params), nil, nil, nil
	fault := attempt(func() { work(trial) })
	if fault == nil {
		return
	}
	codes := []sqlstate.Code{
		sqlstate.UndefinedTable, sqlstate.UndefinedColumn, sqlstate.AmbiguousColumn, sqlstate.InvalidSchemaName, sqlstate.WrongObjectType,
	}
	if slices.Contains(codes, sqlstate.Of(fault, "")) || errors.Is(fault, errNoFunction) || errors.Is(fault, errNoTableFunction) {
		panic(fault)
	}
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

// fact returns the value of a function that names the connection's surroundings, or nil for any other name.
func (b *binder) fact(function string) expr.Expr {
	value := storedDatabase // there are no users, so the database stands for one
	switch function {
	case "current_database", "current_catalog", "current_user", "session_user", "current_role", "user":
	case "current_schema":
		b.SingleUse, value = true, b.shownSchema(b.currentSchema())
	case "version":
		b.SingleUse, value = true, "Cairn "+buildinfo.Version()
		if b.Settings.Postgres {
			value = "PostgreSQL " + postgres.Version + " (" + value + ")"
		}
	default:
		return nil
	}
	return &expr.Literal{Value: text(value)}
}

// currentSchemas lists the search path and, if asked, the schemas that are searched without being on it.
func (b *binder) currentSchemas(implicit bool) expr.Expr {
	b.SingleUse = true
	path := slices.DeleteFunc(b.searchPath(), func(schema string) bool { return !b.hasSchema(schema) })
	if implicit {
		path = slices.Insert(path, 0, tempSchema)
	}
	if !slices.Contains(path, catalog.MainSchema) && (implicit || len(path) == 0) {
		path = append(path, catalog.MainSchema)
	}
	return &expr.Literal{Value: texts(mapped(path, b.shownSchema))}
}
