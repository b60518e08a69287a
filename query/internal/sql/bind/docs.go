package bind

import (
	"slices"

	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/function/macro"
)

// Docs describes every built-in function, aggregate and macro, topic by topic.
func Docs() []function.Doc {
	docs := append(function.Docs(), aggregate.Docs()...)
	for _, d := range macro.Definitions() {
		end := len(docs)
		for docs[end-1].Topic != d.Topic {
			end--
		}
		docs = slices.Insert(docs, end, d.Doc)
	}
	return docs
}

// IsAggregate reports whether a lower-case name is that of a built-in aggregate, or of a macro that holds one.
func IsAggregate(name string) bool { return aggregate.Exists(name) || macro.IsAggregate(name) }
