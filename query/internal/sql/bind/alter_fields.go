package bind

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// alterField adds, drops or renames a field as a change of the column's type, whose USING builds each value anew.
func (a *alteration) alterField(action *ast.AlterField) *plan.Query {
	i := a.position(action.Path[0])
	c := &a.def.Columns[i]
	oldType := c.Type
	rebuilt := a.rebuild(action, &ast.ColumnRef{Pos: action.Pos, Name: c.Name}, oldType, 1)
	if rebuilt == nil {
		return new(plan.Query)
	}
	retype := &ast.SetType{Pos: action.Pos, Column: action.Path[0], Using: rebuilt}
	a.refuseRetyping(retype, i)
	if c.Default != "" {
		old := a.defaultOf(action, a.old, &a.old.Columns[i])
		if _, err := a.evaluate(old); err != nil || expr.Volatile(old) {
			unsupported(action, "changing a field of a column whose default is not a constant")
		}
		spelled := &ast.Cast{Pos: action.Pos, X: parsed(parse.Expr(c.Default)), To: oldType}
		c.Default, c.Uses = a.constant(a.rebuild(action, spelled, oldType, 1), "a default").SQL(), nil
	}
	r, _ := a.readTable(a.old)
	inUsing := func(old *scope) expr.Expr {
		return a.expr(rebuilt, &env{from: old, clause: clause{name: "USING", noSubqueries: true}})
	}
	c.Type = inUsing(scopeOf(r, a.old.Name)).Type()
	return a.rewriteColumn(action, i, func(_ expr.Expr, old *scope) expr.Expr { return inUsing(old) })
}

// rebuild returns an expression for a value of some type with the field changed, or nil if there is nothing to do. The
// path goes on at depth. It passes through a list by the name "element", and through a map by "key" or "value".
func (a *alteration) rebuild(action *ast.AlterField, value ast.Expr, t column.Type, depth int) ast.Expr {
	step, last := action.Path[depth], depth == len(action.Path)-1
	call := func(name string, args ...ast.Expr) ast.Expr { return &ast.Call{Pos: step.Pos, Name: name, Args: args} }
	each := func(list ast.Expr, element column.Type) ast.Expr {
		name := "element " + strconv.Itoa(depth)
		body := a.rebuild(action, &ast.ColumnRef{Pos: step.Pos, Name: name}, element, depth+1)
		if body == nil {
			return nil
		}
		return call("list_transform", list, &ast.Lambda{Pos: step.Pos, Params: []string{name}, Body: body})
	}
	side := slices.Index([]string{"key", "value"}, fold(step.Name))
	switch {
	case t.Kind == column.KindStruct:
		return a.rebuildStruct(action, value, t, depth)
	case t.Kind == column.KindList && !last && sameName(step.Name, "element"):
		return each(value, t.Element())
	case t.Kind == column.KindMap && !last && side >= 0:
		sides := []ast.Expr{call("map_keys", value), call("map_values", value)}
		if sides[side] = each(sides[side], t.Element().Children()[side].Type); sides[side] == nil {
			return nil
		}
		return call("map", sides...)
	}
	failAs(sqlstate.DatatypeMismatch, step, "%q is %s, not a STRUCT with a field %q", action.Path[depth-1].Name, t, step.Name)
	return nil
}

func (a *alteration) rebuildStruct(action *ast.AlterField, value ast.Expr, t column.Type, depth int) ast.Expr {
	step, last := action.Path[depth], depth == len(action.Path)-1
	fields := mapped(t.Children(), func(f column.Field) ast.Option {
		return ast.Option{Name: ast.Ident{Pos: step.Pos, Name: f.Name}, Value: &ast.Field{Pos: step.Pos, X: value, Name: f.Name}}
	})
	i, adds := t.Children().Index(step.Name), last && action.Add != nil
	switch other := t.Children().Index(action.RenameTo.Name); {
	case action.Optional && (adds && i >= 0 || action.Add == nil && i < 0):
		return nil
	case adds && i >= 0:
		failAs(sqlstate.DuplicateColumn, step, "the field %q already exists", step.Name)
	case adds:
		fields = append(fields, ast.Option{Name: step, Value: newField(action.Add)})
	case i < 0:
		failAs(sqlstate.UndefinedColumn, step, "the field %q does not exist in %s", step.Name, t)
	case !last:
		if fields[i].Value = a.rebuild(action, fields[i].Value, t.Children()[i].Type, depth+1); fields[i].Value == nil {
			return nil
		}
	case action.RenameTo.Name != "" && other >= 0 && other != i:
		failAs(sqlstate.DuplicateColumn, action.RenameTo, "the field %q already exists", action.RenameTo.Name)
	case action.RenameTo.Name != "":
		fields[i].Name = action.RenameTo
	case len(fields) == 1:
		failAs(sqlstate.InvalidTableDefinition, step, "%q is the last field of its struct, and cannot be dropped", step.Name)
	default:
		fields = slices.Delete(fields, i, i+1)
	}
	packed := &ast.Call{Pos: step.Pos, Name: "struct_pack", Named: fields}
	return &ast.Case{Pos: step.Pos, Whens: []ast.When{{If: &ast.Unary{Pos: step.Pos, Op: ast.IsNotNull, X: value}, Then: packed}}}
}

// newField returns the value of an added field in the rows that exist.
func newField(def *ast.ColumnDef) ast.Expr {
	if !reflect.DeepEqual(def, &ast.ColumnDef{Name: def.Name, Type: def.Type, Default: def.Default}) {
		unsupported(def.Name, "a constraint or an option on a field")
	}
	var value ast.Expr = &ast.Literal{Pos: def.Name.Pos, Kind: ast.Null}
	if def.Default != nil {
		value = def.Default.Expr
	}
	return &ast.Cast{Pos: def.Name.Pos, X: value, Type: def.Type}
}
