package bind

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

var groupReference = regexp.MustCompile(`(?s)\\.?`)

// repeat returns an expression once for each column that its COLUMNS chooses. Each is named after
// its column, or by an alias in which \0 is the column's name and \1 a group of the pattern.
func (b *binder) repeat(e *ast.Repeated, alias string, en *env) (items []ast.SelectItem) {
	if en.from == nil {
		fail(e.Columns, "COLUMNS cannot be used in %s", en.clause.name)
	}
	star, match := e.Columns.Star, func(name string) []string { return []string{name} }
	if star == nil {
		star = &ast.Star{Pos: e.Pos}
	}
	if e.Columns.Names != nil {
		match = b.columnMatcher(e.Columns, en)
	}
	for _, it := range b.expandStar(star, en) {
		groups := match(it.name)
		if groups == nil {
			continue
		}
		groups[0] = it.name
		each := *e
		each.Current = it.source
		if it.source == nil {
			entry := en.from.entries[max(0, slices.IndexFunc(en.from.entries, func(e entry) bool { return e.value == it.value }))]
			if entry.value != it.value {
				unsupported(e, "COLUMNS of a STRUCT's fields")
			}
			ref := &ast.ColumnRef{Pos: e.Pos, Name: entry.name}
			each.Current = ref
			if entry.table != "" {
				ref.Qualifier = []string{entry.table}
			}
		}
		name := it.name
		if alias != "" {
			name = groupReference.ReplaceAllStringFunc(alias, func(reference string) string {
				n, err := strconv.Atoi(reference[1:])
				switch {
				case reference == `\\`:
					return `\`
				case err != nil:
					fail(e, `in the alias of COLUMNS, a backslash must be followed by a digit or by another backslash`)
				case n < len(groups):
					return groups[n]
				case e.Columns.Star != nil:
					fail(e, "the alias has %s, but COLUMNS has no regular expression", reference)
				}
				return ""
			})
		}
		items = append(items, ast.SelectItem{Expr: &each, Alias: name})
	}
	if items == nil {
		fail(e.Columns, "COLUMNS matches no column")
	}
	return items
}

// columnMatcher returns a function that gives the groups of a name that matches, and nil for any other.
func (b *binder) columnMatcher(c *ast.Columns, en *env) func(name string) []string {
	if test, ok := c.Names.(*ast.Lambda); ok {
		return func(name string) []string {
			one := &ast.Constant{Pos: c.Pos, Value: column.NewNested(column.List(column.Varchar), []column.Value{text(name)})}
			if len(b.constant(&ast.Call{Pos: c.Pos, Name: "list_filter", Args: []ast.Expr{one, test}}, "COLUMNS").Items()) == 0 {
				return nil
			}
			return []string{name}
		}
	}
	switch v := b.constant(c.Names, "COLUMNS"); {
	case v.IsNull():
	case v.Type.Kind == column.KindVarchar:
		pattern, err := regexp.Compile(v.Text())
		check(c.Names, err)
		return pattern.FindStringSubmatch
	case v.Type.Kind == column.KindList:
		names := mapped(v.Items(), column.Value.String)
		for _, name := range names {
			b.expr(&ast.ColumnRef{Pos: c.Pos, Name: name}, &env{from: en.from})
		}
		return func(name string) []string {
			if slices.ContainsFunc(names, func(listed string) bool { return sameName(listed, name) }) {
				return []string{name}
			}
			return nil
		}
	}
	panic(ast.Errorf(c.Pos, "COLUMNS takes *, a regular expression, a list of names or a lambda"))
}

// repeated binds one repetition or, as in WHERE, the condition that all of them hold.
func (b *binder) repeated(e *ast.Repeated, en *env) expr.Expr {
	if e.Current == nil {
		return connect(false, mapped(b.repeat(e, "", en), func(each ast.SelectItem) expr.Expr { return b.condition(each.Expr, en) }))
	}
	defer func(before ast.Expr) { b.currentColumn = before }(b.currentColumn)
	b.currentColumn = e.Current
	return b.expr(e.X, en)
}

// unpack writes out each *COLUMNS among some arguments.
func (b *binder) unpack(args []ast.Expr, en *env) []ast.Expr {
	var all []ast.Expr
	for i, arg := range args {
		unpacked, ok := arg.(*ast.Unpacked)
		if !ok {
			if all != nil {
				all = append(all, arg)
			}
			continue
		}
		if all == nil {
			all = slices.Clone(args[:i])
		}
		for _, each := range b.repeat(unpacked.X, "", en) {
			if repeated := each.Expr.(*ast.Repeated); repeated.X == repeated.Columns {
				each.Expr = repeated.Current // a plain column, which names a field of struct_pack
			}
			all = append(all, each.Expr)
		}
	}
	if all == nil {
		return args
	}
	return all
}

// positional binds #n as a column of the nearest FROM.
func (b *binder) positional(e *ast.Positional, en *env) expr.Expr {
	for level := en; level != nil; level = level.outer {
		if level.from != nil && len(level.from.entries) > 0 {
			return level.use(level.from.nth(e), e.Pos)
		}
	}
	panic(ast.ErrorAs(sqlstate.InvalidColumnReference, e.Pos, "#%d needs a FROM clause", e.N))
}

// nth returns the position of the entry that #n stands for.
func (s *scope) nth(e *ast.Positional) int {
	visible := slices.DeleteFunc(sequence(len(s.entries)), func(i int) bool { return s.entries[i].hidden })
	if e.N < 1 || e.N > len(visible) {
		failAs(sqlstate.InvalidColumnReference, e, "#%d is out of range: the columns are numbered from 1 to %d", e.N, len(visible))
	}
	return visible[e.N-1]
}
