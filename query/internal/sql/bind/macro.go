package bind

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function/macro"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// A scalarMacro is an expression with parameters. A call of it is bound as a copy of the body, with the syntax of each
// argument in the places of its parameter. So the result has the types of its arguments, and costs nothing to call.
type scalarMacro struct {
	params macroParams
	body   ast.Expr
}

// macroParams has each parameter's name and, if it has one, its default.
type macroParams []ast.Option

// builtInMacros parses each built-in macro on its first use.
var builtInMacros = sync.OnceValue(func() map[string]func() *scalarMacro {
	all := map[string]func() *scalarMacro{}
	for _, d := range macro.Definitions() {
		parsed := sync.OnceValue(func() *scalarMacro { return parseBuiltInMacro(d) })
		for _, name := range d.Names {
			all[name] = parsed
		}
	}
	return all
})

func parseBuiltInMacro(d macro.Definition) *scalarMacro {
	head, err := parse.Expr("f(" + d.Params + ")")
	if err != nil {
		panic(err)
	}
	body, err := parse.Expr(d.Body)
	if err != nil {
		panic(err)
	}
	m, call := new(scalarMacro), head.(*ast.Call)
	for _, arg := range call.Args {
		m.params = append(m.params, ast.Option{Name: ast.Ident{Name: arg.(*ast.ColumnRef).Name}})
	}
	m.params = append(m.params, call.Named...)
	marking := new(ast.Copier)
	marking.Replace = func(e ast.Expr) ast.Expr {
		e = marking.Parts(e)
		if call, ok := e.(*ast.Call); ok {
			call.BuiltIn = true
		}
		return e
	}
	m.body = ast.Copy(marking, body)
	return m
}

// builtInMacro returns the built-in macro that a call means, or nil.
func (b *binder) builtInMacro(e *ast.Call) *scalarMacro {
	if parsed := builtInMacros()[fold(e.Name)]; parsed != nil && b.custom(e) == (Custom{}) {
		return parsed()
	}
	return nil
}

// macroCall binds a call of a macro.
func (b *binder) macroCall(e *ast.Call, m *scalarMacro, en *env) (bound expr.Expr) {
	if e.Star {
		fail(e, "%s does not take *", e.Name)
	}
	args, err := m.params.match(e.Args, e.Named)
	if err != "" {
		fail(e, "%s(%s) %s", e.Name, m.params, err)
	}
	body := m.body
	if e.Over != nil || e.Distinct || e.Filter != nil || e.OrderBy != nil || e.IgnoreNulls {
		body = b.withClauses(e, body, args)
	}
	b.inMacro(func() { bound = b.expr(substituted(b, e, body, args), en) })
	return bound
}

// inMacro runs work that binds the body of a macro. Macros within macros can expand exponentially, so they count as
// bound again.
func (b *binder) inMacro(work func()) {
	b.macroDepth++
	if b.macroDepth > 1 {
		b.rebind(work)
	} else {
		work()
	}
	b.macroDepth--
}

// match returns the argument of each parameter, by its folded name, or else says what is wrong with the arguments.
func (params macroParams) match(positional []ast.Expr, named []ast.Option) (args map[string]ast.Expr, fault string) {
	if len(positional) > len(params) {
		return nil, "is given " + counted(len(positional), "argument")
	}
	args = make(map[string]ast.Expr, len(params))
	for i, arg := range positional {
		args[fold(params[i].Name.Name)] = arg
	}
	for _, arg := range named {
		name := fold(arg.Name.Name)
		switch {
		case !slices.ContainsFunc(params, func(p ast.Option) bool { return sameName(p.Name.Name, name) }):
			return nil, "has no parameter " + arg.Name.Name
		case args[name] != nil:
			return nil, "is given " + arg.Name.Name + " twice"
		}
		args[name] = arg.Value
	}
	for _, p := range params {
		switch name := fold(p.Name.Name); {
		case args[name] != nil:
		case p.Value == nil:
			return nil, "is given no " + p.Name.Name
		default:
			args[name] = p.Value
		}
	}
	return args, ""
}

func (params macroParams) String() string {
	return strings.Join(mapped(params, func(p ast.Option) string {
		if p.Value == nil {
			return p.Name.Name
		}
		return p.Name.Name + " := " + ast.Format(p.Value)
	}), ", ")
}

// substituted returns a copy of a macro's body, an expression or a query, with arguments for its parameters. Its own
// nodes take the position of the call, since errors quote the caller's text.
func substituted[T ast.Node](b *binder, call ast.Node, body T, args map[string]ast.Expr) T {
	return ast.Copy(substitution(call.Position(), args, "#"+strconv.Itoa(b.macroDepth)), body)
}

// substitution returns the copier that replaces names by arguments. It adds a suffix to the parameters of lambdas,
// which would otherwise capture an argument's column of the same name.
func substitution(at ast.Pos, args map[string]ast.Expr, suffix string) *ast.Copier {
	return &ast.Copier{Pos: at, Replace: func(e ast.Expr) ast.Expr {
		switch e := e.(type) {
		case *ast.ColumnRef:
			path := append(slices.Clip(e.Qualifier), e.Name)
			arg := args[fold(path[0])]
			for i := 1; arg != nil && i < len(path); i++ {
				arg = &ast.Field{Pos: cmp.Or(at, e.Pos), X: arg, Name: path[i]}
			}
			return arg
		case *ast.Lambda:
			inner, renamed := maps.Clone(args), &ast.Lambda{Pos: at}
			for _, name := range e.Params {
				inner[fold(name)] = &ast.ColumnRef{Pos: at, Name: name + suffix}
				renamed.Params = append(renamed.Params, name+suffix)
			}
			renamed.Body = ast.Copy(substitution(at, inner, suffix), e.Body)
			return renamed
		}
		return nil
	}}
}

// withClauses gives a call's OVER, DISTINCT, FILTER and ORDER BY to the aggregates in a macro's body. Their expressions
// are the caller's, so they join the arguments, under names that no parameter has.
func (b *binder) withClauses(e *ast.Call, body ast.Expr, args map[string]ast.Expr) ast.Expr {
	clauses := ast.Copy(&ast.Copier{Replace: func(part ast.Expr) ast.Expr {
		name := "#" + strconv.Itoa(len(args))
		args[name] = part
		return &ast.ColumnRef{Name: name}
	}}, ast.Call{Over: e.Over, Filter: e.Filter, OrderBy: e.OrderBy})
	aggregates, adding := 0, new(ast.Copier)
	adding.Replace = func(part ast.Expr) ast.Expr {
		switch part := part.(type) {
		case *ast.Subquery, *ast.Exists:
			return part
		case *ast.Call:
			if part.Over != nil || !b.aggregates(part) {
				return nil
			}
			aggregates++
			call := *part
			call.Over, call.Distinct, call.IgnoreNulls = clauses.Over, call.Distinct || e.Distinct, call.IgnoreNulls || e.IgnoreNulls
			call.OrderBy = slices.Concat(call.OrderBy, clauses.OrderBy)
			if call.Filter == nil {
				call.Filter = clauses.Filter
			} else if clauses.Filter != nil {
				call.Filter = &ast.Logic{Op: ast.And, Args: []ast.Expr{call.Filter, clauses.Filter}}
			}
			return &call
		}
		return nil
	}
	body = ast.Copy(adding, body)
	switch {
	case aggregates == 0:
		fail(e, "%s is not an aggregate, so it takes no OVER, DISTINCT, FILTER or ORDER BY", e.Name)
	case aggregates > 1 && e.Distinct: // each would drop other rows
		unsupported(e, "DISTINCT in a macro of several aggregates")
	}
	return body
}
