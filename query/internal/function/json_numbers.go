package function

import (
	"strings"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/vecops"
)

// A scan of shredded JSON may give the documents of a path as codes of a column.NumberDictionary, if the path is only cast to a
// number. The functions on the way hand the codes on, and the cast takes the numbers, so that none is printed and parsed.

// keyPathOf returns the keys with which a constant path starts, and whether those are all of it.
func keyPathOf(path jsonPath) (keys column.JSONPath, whole bool) {
	for _, step := range path {
		if !step.byKey || step.byIndex || step.all || strings.Contains(step.key, "\x00") {
			return keys, false
		}
		keys = keys.Under(step.key)
	}
	return keys, true
}

// extracted is a NumberDictionary after a function has taken the values out of its documents.
type extracted struct {
	column.NumberDictionary
	id    column.DictionaryID
	plain func() column.Dictionary
}

func (e *extracted) ID() column.DictionaryID { return e.id }
func (e *extracted) Entries() *column.Vector { return e.plain().Entries() }
func (e *extracted) Ranks() []uint32         { return e.plain().Ranks() }

// passingNumbers returns the short cut of a function that gives the value at a whole path as text.
func passingNumbers(path jsonPath, write func(out *column.Vector, row int, value []byte)) func(c *call, args []*column.Vector) bool {
	var last *extracted
	return func(c *call, args []*column.Vector) bool {
		source, ok := args[0].Dict.(column.NumberDictionary)
		if !ok || args[0].Form != column.Coded {
			return false
		}
		if t := c.f.Result; last == nil || last.NumberDictionary.ID() != source.ID() {
			id := vecops.NewDictionaryID()
			last = &extracted{source, id, sync.OnceValue(func() column.Dictionary {
				documents := source.Entries()
				values := column.NewVector(t, documents.Len)
				for row := range values.Len {
					write(values, row, path.find(documents.Bytes(row)))
				}
				return vecops.NewDictionary(id, values)
			})}
		}
		c.out.Alias(args[0])
		c.out.SetDictionary(c.f.Result, last)
		return true
	}
}

// castsNumbers does a cast of such codes, and reports whether it could.
func (in *Invoker) castsNumbers(v *column.Vector) bool {
	numbers, ok := v.Dict.(*extracted)
	return ok && v.Form == column.Coded && numbers.Numbers(in.out, v, in.f.Result)
}
