package bind

import (
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// expandItems names the columns of a select list, with each * written out.
func (b *binder) expandItems(list []ast.SelectItem, en *env) []item {
	items := make([]item, 0, len(list))
	for _, s := range list {
		if repeated, ok := s.Expr.(*ast.Repeated); ok && repeated.Current == nil {
			for _, each := range b.repeat(repeated, s.Alias, en) {
				it := itemOf(each)
				it.aliased = s.Alias != ""
				items = append(items, it)
			}
			continue
		}
		star, ok := s.Expr.(*ast.Star)
		switch {
		case !ok:
			items = append(items, itemOf(s))
		default:
			all := b.expandStar(star, en)
			if s.Alias != "" && len(all) != 1 {
				fail(star, "* can have an alias only if it is one column")
			} else if s.Alias != "" {
				all[0].name, all[0].aliased = s.Alias, true
			}
			items = append(items, all...)
		}
	}
	return items
}

func itemOf(s ast.SelectItem) item {
	if s.Expr == nil {
		panic(ast.Errorf(0, "an expression is missing"))
	}
	it := item{pos: s.Expr.Position(), name: s.Alias, aliased: s.Alias != "", source: s.Expr}
	if !it.aliased {
		it.name = ast.DefaultName(s.Expr)
	}
	return it
}

// bindItem gives an item its value. A plain column is named as its table spells it.
func (b *binder) bindItem(it *item, en *env) {
	if it.source == nil {
		return
	}
	it.value = b.expr(it.source, en)
	if position, ok := it.source.(*ast.Positional); ok && !it.aliased && len(en.from.entries) > 0 {
		it.name = en.from.entries[en.from.nth(position)].name
	}
	if ref, ok := it.source.(*ast.ColumnRef); ok && !it.aliased {
		en.from.each(tableOf(ref), ref.Name, func(i int) { it.name = en.from.entries[i].name })
	}
	if ref, ok := it.source.(*ast.ColumnRef); ok && ref.Qualifier == nil {
		en.from.each("", ref.Name, func(i int) { it.table = en.from.entries[i].table })
	}
}

// expandStar returns the items that a * stands for, after REPLACE, RENAME, EXCLUDE and a Frame's assignments. Excluded
// items are blanked and removed last, so that positions stay valid meanwhile.
func (b *binder) expandStar(star *ast.Star, en *env) []item {
	columns := b.starColumns(star, en)
	items := make([]item, len(columns.entries))
	for i, e := range columns.entries {
		items[i] = item{pos: star.Pos, name: e.name, table: e.table, value: e.value}
	}
	edit := func(ref *ast.ColumnRef, change func(*item)) {
		found := false
		columns.each(tableOf(ref), ref.Name, func(i int) {
			if len(ref.Qualifier) < 2 || sameName(columns.entries[i].schema, ref.Qualifier[0]) {
				found = true
				change(&items[i])
			}
		})
		// The columns of USING are one, which has no table if it comes from both sides.
		if !found && star.Table == "" && len(ref.Qualifier) == 1 && en.from.find(ref, tableOf(ref), ref.Name) >= 0 {
			found = slices.Contains(star.Exclude, ref)
			columns.each("", ref.Name, func(i int) {
				if columns.entries[i].table == "" {
					found = true
					change(&items[i])
				}
			})
		}
		if !found {
			panic(unknownColumn(ref, &env{from: columns}))
		}
	}
	for _, r := range star.Replace {
		edit(&ast.ColumnRef{Pos: star.Pos, Name: r.Alias}, func(it *item) { *it = itemOf(r) })
	}
	for _, r := range star.Rename {
		edit(r.From, func(it *item) { it.name, it.aliased = r.To, true })
	}
	for _, ref := range star.Exclude {
		edit(ref, func(it *item) { *it = item{} })
	}
	for _, s := range star.Assign {
		it := itemOf(s)
		if i := columns.find(star, "", it.name); i >= 0 {
			items[i] = it
		} else {
			items = append(items, it)
		}
	}
	return slices.DeleteFunc(items, func(it item) bool { return it.source == nil && it.value == nil })
}

// starColumns returns what a * stands for before EXCLUDE and the like: all columns, a table's, or a STRUCT's fields.
func (b *binder) starColumns(star *ast.Star, en *env) *scope {
	columns := &scope{entries: make([]entry, 0, len(en.from.entries))}
	for _, e := range en.from.entries {
		if star.Table == "" && !e.hidden || star.Table != "" && sameName(e.table, star.Table) {
			e.hidden = false
			columns.entries = append(columns.entries, e)
		}
	}
	if len(columns.entries) > 0 {
		return columns
	}
	if star.Table == "" {
		if star.Assign == nil {
			fail(star, "* needs a FROM clause")
		}
		return columns
	}
	i := en.from.find(star, "", star.Table)
	if i < 0 || en.from.entries[i].value.Type().Kind != column.KindStruct {
		panic(unknownColumn(&ast.ColumnRef{Pos: star.Pos, Qualifier: []string{star.Table}, Name: "*"}, en))
	}
	record := en.from.entries[i].value
	for _, f := range record.Type().Children() {
		columns.entries = append(columns.entries, entry{name: f.Name, value: b.field(star, record, f.Name)})
	}
	return columns
}
