package engine

import (
	"errors"
	"maps"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

// BuiltIns returns the names of each built-in function and aggregate, with its main name first.
func BuiltIns() (names [][]string) {
	for _, doc := range bind.Docs() {
		names = append(names, doc.Names)
	}
	return names
}

// IsAggregate reports whether a name is that of a built-in aggregate.
func IsAggregate(name string) bool { return bind.IsAggregate(name) }

// Functions are those that a program has added. The set only grows, so its size tells whether a cached plan is stale.
// The zero value is empty, and it is safe for concurrent use.
type Functions struct {
	mu     sync.Mutex
	byName atomic.Pointer[map[string]bind.Custom]
}

// A Signature describes an added function.
type Signature struct {
	Name   string
	Params []column.Type
	Result column.Type
	// SeesNulls has it called for rows with a NULL argument too.
	SeesNulls bool
}

// AddScalar adds a function that computes one row of out from that row of some flat vectors.
func (f *Functions) AddScalar(s Signature, compute func(out *column.Vector, args []*column.Vector, row int) error) error {
	return f.add(s.Name, bind.Custom{Scalar: function.Custom(s.Name, s.Params, s.Result, s.SeesNulls, compute)})
}

// AggregateSteps are those of an aggregate of one argument, whose state starts as the zero S.
type AggregateSteps[S any] struct {
	Add    func(state *S, arg *column.Vector, row int) error
	Merge  func(state, later *S) error
	Finish func(state *S, out *column.Vector, row int) error
}

// AddAggregate adds an aggregate. If ordered is set, its values arrive in the order of the rows.
func AddAggregate[S any](to *Functions, s Signature, ordered bool, steps AggregateSteps[S]) error {
	described := aggregate.Func{Name: s.Name, Params: s.Params, Result: s.Result, SeesNulls: s.SeesNulls, Ordered: ordered}
	return to.add(s.Name, bind.Custom{Aggregate: aggregate.Custom(described, aggregate.Steps[S](steps))})
}

func (f *Functions) all() map[string]bind.Custom {
	if all := f.byName.Load(); all != nil {
		return *all
	}
	return nil
}

var functionName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func (f *Functions) add(name string, custom bind.Custom) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch _, taken := f.all()[name]; {
	case !functionName.MatchString(name):
		return errors.New("a name is a letter, then letters, digits and underscores")
	case taken || bind.IsReserved(name):
		return errors.New("there is a function of that name")
	}
	all := map[string]bind.Custom{name: custom}
	maps.Copy(all, f.all())
	f.byName.Store(&all)
	return nil
}

// CollationName returns the usual spelling of a collation, or an error if there is no such one.
func CollationName(name string) (string, error) {
	t, err := function.CollatedType(name)
	return t.Collation(), err
}
