package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// This file has the macros of CREATE MACRO. The catalog keeps their text, and they expand as the built-in ones do.

func (b *binder) createMacro(s *ast.CreateMacro) *plan.Query {
	def, signatures := &catalog.Definition{Kind: catalog.ObjectMacro, Text: s.Text}, map[string]bool{}
	if s.Overloads[0].Query != nil {
		def.Kind = catalog.ObjectTableMacro
	}
	for _, m := range s.Overloads {
		if b.Restoring { // what it names may come later, or be gone
			break
		}
		signature := b.checkParams(m)
		if signatures[signature] {
			failAs(sqlstate.DuplicateFunction, m, "two forms of this macro take the same arguments")
		}
		signatures[signature] = true
		b.checkNames(0, func(trial *binder) { trial.tryMacro(m) })
	}
	return b.define(s.Creation, def)
}

// checkParams returns what tells one form of a macro from the others.
func (b *binder) checkParams(m *ast.Macro) (signature string) {
	for i, p := range m.Params {
		switch {
		case slices.ContainsFunc(m.Params[:i], func(other ast.MacroParam) bool { return sameName(other.Name.Name, p.Name.Name) }):
			failAs(sqlstate.DuplicateColumn, p.Name, "the parameter %q is named twice", p.Name.Name)
		case p.Default != nil:
			b.standalone(p.Default, "the default of a parameter")
		case i > 0 && m.Params[i-1].Default != nil:
			failAs(sqlstate.SyntaxError, p.Name, "the parameter %q needs a default, since the one before it has one", p.Name.Name)
		}
		if p.Type != nil {
			signature += b.typeOf(p.Type).String()
		}
		signature += ";"
	}
	return signature
}

// noCaller marks an Argument that stands in for a parameter while a macro is checked.
const noCaller = -1

func (b *binder) tryMacro(m *ast.Macro) {
	args := map[string]ast.Expr{}
	for _, p := range m.Params {
		args[fold(p.Name.Name)] = &ast.Literal{Pos: p.Name.Pos}
		if m.Query == nil {
			args[fold(p.Name.Name)] = &ast.Argument{Pos: p.Name.Pos, X: &ast.ColumnRef{Name: p.Name.Name}, Caller: noCaller}
		}
	}
	q := m.Query
	if q == nil {
		q = &ast.Query{Pos: m.Pos, Body: &ast.Select{Items: []ast.SelectItem{{Expr: m.Expr}}}}
	}
	b.query(ast.Copy(substitution(0, args, "#"), q), nil)
}

// argument binds a part of a macro's argument where the macro was called.
func (b *binder) argument(e *ast.Argument, en *env) expr.Expr {
	if e.Caller != noCaller {
		return b.expr(e.X, b.callers[e.Caller])
	}
	name := e.X.(*ast.ColumnRef).Name
	for ; en != nil; en = en.outer {
		if en.from != nil && en.from.find(e, "", name) >= 0 {
			failAs(sqlstate.AmbiguousColumn, e, "the parameter %q has the name of a column that the macro reads", name)
		}
	}
	return adaptable(column.Value{})
}

// kindNamed returns the kind of definition that DROP or COMMENT ON means.
func (b *binder) kindNamed(kind ast.ObjectKind, name ast.ObjectName) catalog.Object {
	if kind == ast.MacroObject && b.findDefinition(catalog.ObjectMacro, name) == nil && b.findDefinition(catalog.ObjectTableMacro, name) != nil {
		return catalog.ObjectTableMacro
	}
	return objects[kind]
}

// keepingFor notes that the expressions being bound are a table's own, until the result is called.
func (b *binder) keepingFor(def *catalog.TableDef) (done func()) {
	before := b.keptBy
	b.keptBy = def
	return func() { b.keptBy = before }
}

// storedMacro returns the macro that a call means, or nil. It shadows any function.
func (b *binder) storedMacro(e *ast.Call, schema string) *catalog.Definition {
	if e.BuiltIn {
		return nil
	}
	def := b.findDefinition(catalog.ObjectMacro, ast.ObjectName{Schema: schema, Name: e.Name})
	if def == nil || b.keptBy == nil || b.used != nil {
		return def
	}
	// A later macro must not change what a table's constraint or index has meant.
	switch {
	case !slices.Contains(b.keptBy.Uses(), catalog.Reference{Kind: def.Kind, Name: def.Name}) && (IsBuiltIn(fold(e.Name)) || b.custom(e) != Custom{}):
		return nil
	case def.Temporary && !b.keptBy.Temporary:
		failAs(sqlstate.InvalidTableDefinition, e, "the temporary macro %q hides one that the table needs", def.Name)
	}
	return def
}

func (b *binder) storedMacroCall(e *ast.Call, def *catalog.Definition, en *env) expr.Expr {
	b.noteUse(def)
	return b.scalarMacroCall(e, parsed(parse.Macro(def.Text)), en)
}

func (b *binder) scalarMacroCall(e *ast.Call, overloads []*ast.Macro, en *env) (bound expr.Expr) {
	m := b.overloadFor(e, e.Name, overloads, e.Args, e.Named, en)
	call, body := *e, typedBody(m, m.Expr)
	if !hasSubquery(body) {
		return b.macroCall(e, &scalarMacro{paramsOf(m), body}, en)
	}
	b.calledFrom(en, &call.Args, &call.Named, func() { bound = b.macroCall(&call, &scalarMacro{paramsOf(m), body}, en) })
	return bound
}

func (b *binder) tableMacroCall(f *ast.TableFunc, overloads []*ast.Macro, outer *env) (r relation) {
	en := &env{outer: outer, clause: clause{name: "the argument of a table function"}}
	m, call := b.overloadFor(f, f.Name, overloads, f.Args, f.Named, en), *f
	b.calledFrom(en, &call.Args, &call.Named, func() {
		args, _ := paramsOf(m).match(call.Args, call.Named)
		b.inMacro(func() { r = renamed(b.query(substituted(b, f, typedBody(m, m.Query), args), outer), f.Name, nil) })
	})
	return r
}

// calledFrom runs work that binds the body of a macro. It first ties to the caller what its arguments name there, which
// the tables of the body would otherwise capture. Other names are left for those tables.
func (b *binder) calledFrom(en *env, args *[]ast.Expr, named *[]ast.Option, work func()) {
	tying := &ast.Copier{Replace: func(e ast.Expr) ast.Expr {
		switch e := e.(type) {
		case *ast.Argument, *ast.Lambda, *ast.Columns:
			return e
		case *ast.ColumnRef:
			if !en.offers(e) {
				return e
			}
		case *ast.Subquery, *ast.Exists, *ast.Quantified:
		default:
			return nil
		}
		return &ast.Argument{Pos: e.Position(), X: e, Caller: len(b.callers)}
	}}
	*args, *named = ast.Copy(tying, *args), ast.Copy(tying, *named)
	b.callers = append(b.callers, en)
	work()
	b.callers = b.callers[:len(b.callers)-1]
}

func hasSubquery(e ast.Expr) (found bool) {
	ast.Copy(&ast.Copier{Replace: func(e ast.Expr) ast.Expr {
		switch e.(type) {
		case *ast.Subquery, *ast.Exists, *ast.Quantified:
			found = true
			return e
		}
		return nil
	}}, e)
	return found
}

func paramsOf(m *ast.Macro) macroParams {
	return mapped(m.Params, func(p ast.MacroParam) ast.Option { return ast.Option{Name: p.Name, Value: p.Default} })
}

// typedBody casts each use of a parameter that has a type.
func typedBody[T ast.Node](m *ast.Macro, body T) T {
	casts := map[string]ast.Expr{}
	for _, p := range m.Params {
		if p.Type != nil {
			casts[fold(p.Name.Name)] = &ast.Cast{X: &ast.ColumnRef{Name: p.Name.Name}, Type: p.Type}
		}
	}
	if len(casts) == 0 {
		return body
	}
	return ast.Copy(substitution(0, casts, ""), body)
}

// overloadFor returns the form of a macro whose typed parameters suit the arguments best. One of the very type counts for
// more than one of no type, and that for more than one that needs a cast.
func (b *binder) overloadFor(at ast.Node, name string, overloads []*ast.Macro, positional []ast.Expr, named []ast.Option, en *env) (best *ast.Macro) {
	least, fault := math.MaxInt, ""
	for _, m := range overloads {
		args, why := paramsOf(m).match(positional, named)
		cost := 0
		for _, p := range m.Params {
			if why != "" || p.Type == nil {
				cost++
				continue
			}
			var arg expr.Expr
			b.rebind(func() { arg = b.expr(args[fold(p.Name.Name)], en) })
			if t := b.typeOf(p.Type); function.Accepts(name, []column.Type{t}, []function.Arg{expr.ArgOf(arg)}) != nil {
				why = fmt.Sprintf("takes %s for %s, and not %s", t, p.Name.Name, arg.Type())
			} else if !t.Equal(arg.Type()) {
				cost += 2
			}
		}
		if why != "" {
			fault += fmt.Sprintf("%s%s(%s) %s", when(fault != "", "; "), name, paramsOf(m), why)
		} else if cost < least {
			best, least = m, cost
		}
	}
	if best == nil {
		failAs(sqlstate.UndefinedFunction, at, "%s", fault)
	}
	return best
}
