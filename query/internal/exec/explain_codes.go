package exec

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// codesNote names the shared dictionaries on whose codes a join compares its keys.
func codesNote(node plan.Node, cat catalog.Catalog) string {
	join, ok := plan.Logical(node).(*plan.Join)
	if !ok || cat == nil {
		return ""
	}
	var names []string
	for _, key := range join.Keys {
		name := sharedDictionary(join.Left, key.Left, cat)
		if name != "" && strings.EqualFold(name, sharedDictionary(join.Right, key.Right, cat)) {
			names = append(names, textform.QuoteName(name))
		}
	}
	if names == nil {
		return ""
	}
	return "on codes of dictionary " + strings.Join(slices.Compact(names), ", ")
}

// sharedDictionary returns the dictionary of the table's column that e is.
// It follows the column down through the projections and group keys that have renamed it.
func sharedDictionary(root plan.Node, e expr.Expr, cat catalog.Catalog) (name string) {
	c, ok := e.(*expr.Column)
	if !ok {
		return ""
	}
	follow := func(input plan.Node, outputs []plan.Output) {
		if i := slices.IndexFunc(outputs, func(o plan.Output) bool { return o.Column.ID == c.ID }); i >= 0 && name == "" {
			name = sharedDictionary(input, outputs[i].Expr, cat)
		}
	}
	plan.Walk(root, func(node plan.Node) {
		switch n := plan.Logical(node).(type) {
		case *plan.Map:
			follow(n.Input, n.Outputs)
		case *plan.GroupBy:
			follow(n.Input, n.Keys)
		case *plan.Read:
			if i := pipeline.IndexOf(n.Out, c.ID); i >= 0 && n.Source == nil && n.Fields[i] != catalog.RowID {
				if table, ok := cat.Table(n.Name); ok && n.Fields[i] < len(table.Def().Columns) {
					name = table.Def().Columns[n.Fields[i]].Dictionary
				}
			}
		}
	})
	return name
}
