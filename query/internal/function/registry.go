package function

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/column"
)

// topics lists every function, under the headings of the reference page.
var topics = []struct {
	name        string
	definitions func() []definition
}{
	{"Arithmetic", arithmeticOperators},
	{"Comparison", comparisons},
	{"Mathematics", mathFunctions},
	{"Rounding", roundingFunctions},
	{"Text", textFunctions},
	{"Parts of text", substringFunctions},
	{"Forms of text", textFormFunctions},
	{"Graphemes and paths", pathFunctions},
	{"Distances between strings", distanceFunctions},
	{"Numbers as text", numberTextFunctions},
	{"Patterns", patternFunctions},
	{"Regular expressions", regexpFunctions},
	{"Formatting", formatFunctions},
	{"Parts of dates", datePartFunctions},
	{"Units of time", timeUnitFunctions},
	{"Making dates and intervals", timeConstructors},
	{"Dates as text", timeFormatFunctions},
	{"JSON", jsonFunctions},
	{"Lists", listFunctions},
	{"Arrays and vectors", arrayFunctions},
	{"Lists with a lambda", lambdaFunctions},
	{"Structs and maps", recordFunctions},
	{"Other", otherFunctions},
}

// A definition is one function with all its overloads.
type definition struct {
	// names has the main name, then its aliases, with commas between.
	names       string
	description string
	// example is a SQL expression, and result its value as text.
	example, result string
	resolve         resolver
}

// A resolver picks the overload for some arguments. It returns the zero Scalar if there is none.
type resolver func(args []Arg, settings Settings) (Scalar, error)

func (f *Scalar) found() bool {
	return f.compute != nil || f.direct != nil || f.setup != nil || f.isPredicate()
}

type entry struct {
	name    string
	resolve resolver
}

var byName = sync.OnceValue(func() map[string]entry {
	index := make(map[string]entry)
	for _, topic := range topics {
		for _, d := range topic.definitions() {
			names := strings.Split(d.names, ", ")
			for _, name := range names {
				index[name] = entry{names[0], d.resolve}
			}
		}
	}
	return index
})

// Exists reports whether there is a function or operator with that lower-case name.
func Exists(name string) bool { return byName()[name].resolve != nil }

// Names lists the functions and operators, with their aliases.
func Names() []string { return slices.Sorted(maps.Keys(byName())) }

// A Doc describes a function for the reference page.
type Doc struct {
	Topic string
	// Names has the main name, then its aliases.
	Names       []string
	Description string
	// Example is a SQL expression, and Result its value as text.
	Example, Result string
}

// Docs describes every function, topic by topic.
func Docs() (docs []Doc) {
	for _, topic := range topics {
		for _, d := range topic.definitions() {
			docs = append(docs, Doc{topic.name, strings.Split(d.names, ", "), d.description, d.example, d.result})
		}
	}
	return docs
}

// Resolve picks the overload of a function, given its lower-case name, or of an operator.
func Resolve(name string, args []Arg, settings Settings) (*Scalar, error) {
	e := byName()[name]
	if e.resolve == nil {
		return nil, fmt.Errorf("there is no function %s", name)
	}
	f, err := e.resolve(args, settings)
	if err == nil && f.Result.ArrayLength() > 0 && e.name != "array_value" {
		f, err = e.resolve(asLists(args), settings)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !f.found() {
		return nil, errArguments(name, args)
	}
	if f.Name = e.name; settings.StrictFloats {
		f = strictly(f)
	}
	passCollation(&f, args)
	if f.inUTC != nil {
		utc := *f.inUTC
		utc.Name, utc.Params, utc.Result, utc.infinity, f.inUTC = f.Name, f.Params, f.Result, f.infinity, &utc
	}
	return &f, nil
}

// overloads resolves to the signature whose implicit casts cost least, or the first of several.
func overloads(signatures ...Scalar) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) { return cheapest(args, signatures), nil }
}

func cheapest(args []Arg, signatures []Scalar) (best Scalar) {
	least := impossible
	for i := range signatures {
		f := &signatures[i]
		if len(f.Params) != len(args) {
			continue
		}
		cost := 0
		for a, arg := range args {
			cost += implicitCost(arg, f.Params[a])
		}
		if cost < least {
			best, least = *f, cost
		}
	}
	return best
}

// configured resolves to the overloads that build makes from an argument that must be constant text.
// If that is NULL, so is the result, and ifNull stands in.
func configured(arg int, what, ifNull string, build func(text string) ([]Scalar, error)) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) <= arg || implicitCost(args[arg], column.Varchar) == impossible {
			return Scalar{}, nil
		}
		if args[arg].Constant == nil {
			return Scalar{}, fmt.Errorf("the %s must be a constant", what)
		}
		text := ifNull
		if v, ok := args[arg].known(); ok {
			text = v.Text()
		}
		signatures, err := build(text)
		return cheapest(args, signatures), err
	}
}

// either resolves with the first resolver that has an overload.
func either(resolvers ...resolver) resolver {
	return func(args []Arg, settings Settings) (f Scalar, err error) {
		for _, resolve := range resolvers {
			if f, err = resolve(args, settings); err != nil || f.found() {
				break
			}
		}
		return f, err
	}
}
