package aggregate

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/query/internal/function"
)

var definitions = slices.Concat(counts, sums, folds, extremes, picks, moments, shapes, quantiles, frequencies, collections, sketches)

// ExampleRows is the table, in SQL, over which the examples are computed.
const ExampleRows = "(VALUES (1, 'a'), (2, 'b'), (2, 'c'), (7, 'd')) AS t(x, s)"

// Docs describes every aggregate.
func Docs() (docs []function.Doc) {
	for _, d := range definitions {
		docs = append(docs, function.Doc{
			Topic: "Aggregates", Names: strings.Split(d.names, ", "), Description: d.description, Example: d.example, Result: d.result,
		})
	}
	return docs
}
