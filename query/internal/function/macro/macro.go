// Package macro lists the built-in functions that are only compositions of others. The binder expands them.
package macro

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/query/internal/function"
)

// A Definition is one macro, in SQL.
type Definition struct {
	function.Doc
	// Params is what stands between the parentheses, such as "list, separator := ','".
	Params, Body string
	// Aggregate says that the body holds an aggregate. The example then reads aggregate.ExampleRows.
	Aggregate bool
}

// define takes a head such as "name, alias(x, y)".
func define(head, body, description, example, result string) Definition {
	names, params, _ := strings.Cut(strings.TrimSuffix(head, ")"), "(")
	return Definition{
		Doc:    function.Doc{Names: strings.Split(names, ", "), Description: description, Example: example, Result: result},
		Params: params, Body: body,
	}
}

// under puts some macros under a heading of the reference page.
func under(topic string, macros ...Definition) []Definition {
	for i := range macros {
		macros[i].Topic, macros[i].Aggregate = topic, topic == "Aggregates"
	}
	return macros
}

// Definitions returns every macro. The caller must not change them.
func Definitions() []Definition { return definitions }

// IsAggregate reports whether a lower-case name is that of a macro which holds an aggregate.
func IsAggregate(name string) bool {
	return slices.ContainsFunc(definitions, func(d Definition) bool { return d.Aggregate && slices.Contains(d.Names, name) })
}
