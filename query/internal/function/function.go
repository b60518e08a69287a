// Package function has the scalar functions, operators and casts, shared by SQL and the Frame API. Aggregates are in
// the package beneath.
//
// [Resolve] picks a [Scalar] for a name and the types of its arguments. An [Invoker] runs that over batches: it deals
// with constants, dictionaries and NULLs, and hands flat vectors to the function's kernel. To add a function, add a
// definition to the table of its topic, and run go generate in package query.
//
// The machinery:
//
//	function, registry, coerce  Scalar and its traits, the list of topics, overload resolution and implicit casts
//	kernel*                     what a kernel sees; adapters from Go functions; narrow-lane arithmetic; memory charges
//	invoke*                     the Invoker, and its short cuts: memoization, monotonic functions, days of timestamps
//	custom, lenient, errors     users' functions, forms that give NULL for an error, and messages
//
// The functions:
//
//	arithmetic*, math*  operators, division, bits; roots, logarithms, trigonometry, rounding, random values
//	compare*            comparisons, BETWEEN, IN over constants, greatest and least
//	cast*               casts, starting from castBetween
//	text*               strings, with LIKE, regular expressions, printf and encodings
//	time*               dates, timestamps and intervals
//	list*, struct, map  nested values, and lambdas over lists
//	json*               paths, containment and building
//	hash, other         hash, typeof and the rest
package function

import (
	"context"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// Settings are the options of a connection that change what a query means.
type Settings struct {
	// IntegerDivision makes / on integers drop the remainder.
	IntegerDivision bool
	// NullsFirstAscending and NullsFirstDescending say where ORDER BY puts NULLs unless told.
	NullsFirstAscending, NullsFirstDescending bool
	// StrictFloats makes a function on floats fail outside its domain, where it would give NaN or an infinity.
	StrictFloats bool
	// Collation, unless empty, is that of text which has none of its own.
	Collation string
	// Descending is the direction of ORDER BY unless told.
	Descending bool
	// FirstOfSubquery makes a scalar subquery of several rows give the first, where it would fail.
	FirstOfSubquery bool
	// OrderByConstants lets ORDER BY and DISTINCT ON take a constant.
	OrderByConstants bool
	// Postgres says that the connection has PostgreSQL's dialect.
	Postgres bool
	// Zone is the time zone; nil is UTC.
	Zone *time.Location
	// SearchPath has the schemas in which names are looked for before main, as SQL names with commas between them.
	SearchPath string
}

// Env is what functions know of one execution.
type Env struct {
	Settings Settings
	// Now is when the transaction began.
	Now time.Time
	// Memos is charged for memoized results, and Results for large results. Either may be nil.
	Memos   *resource.Account
	Results *Budget
	// Seed, which may be nil, is the connection's.
	Seed *Seed
	// Context, unless nil, stops a function that takes long.
	Context context.Context
	// Sequences may be nil.
	Sequences Sequences
}

// An Arg describes an argument to overload resolution.
type Arg struct {
	Type column.Type
	// Constant is the argument's value, if that is known when planning.
	Constant *column.Value
	// Untyped marks a literal or parameter whose type may give way to the one wanted:
	// a string to any type, an integer to any integer type that holds it.
	Untyped bool
	// Lambda, if set, is to be applied to this list.
	Lambda *Lambda
}

// A Scalar is one overload of a function, with its types settled. It is immutable.
type Scalar struct {
	// Name is the function's main name; an operator's is its symbol ("+", "=", "<>", "~~" for LIKE).
	Name string
	// Params are the types that the arguments must be cast to.
	Params []column.Type
	Result column.Type
	// Op lets the optimizer and scans reason about a call without knowing names.
	Op Op
	// Field, unless zero, says that the result is that field of the first argument, counting from 1.
	Field int
	// Path, unless zero, says that the result depends on the first argument, a document, only there, and is NULL if it has nothing there.
	// With GivesValue the result is what it has there.
	Path       column.JSONPath
	GivesValue bool
	// Always, if set, is the result whatever the arguments' values.
	Always *column.Value
	Traits

	implementation
}

// Traits are what may be assumed of a function. The zero value describes a pure function that
// gives NULL if an argument is NULL, and that no value makes fail.
type Traits struct {
	// Fallible functions return an error for some values, so they run only on rows that count.
	Fallible bool
	// Volatile functions, like random, may differ from row to row for equal arguments.
	Volatile bool
	// ReadsEnv marks functions, like now, that may be folded for one execution but not in a kept plan.
	ReadsEnv bool
	// SeesNulls marks functions that may give a value for a NULL argument.
	SeesNulls bool
	// Ascending functions are monotonic: they never decrease as their one varying argument grows. A filter on the
	// result can then become a range of the argument, which zone maps can use.
	Ascending bool
}

// Op names the operations that the engine reasons about.
type Op uint8

// The operations. The two sides of a comparison always have the same type.
const (
	OpOther Op = iota
	OpEqual
	OpNotEqual
	OpLess
	OpLessOrEqual
	OpGreater
	OpGreaterOrEqual
	OpNotDistinct
	OpDistinct
	OpNot
	OpIsNull
	OpIsNotNull
	OpCast
	OpTryCast
)

// In returns f, or an equivalent that is cheaper or has stronger traits in that environment.
func (f *Scalar) In(env *Env) *Scalar {
	if f.inUTC != nil && (env.Settings.Zone == nil || env.Settings.Zone.String() == "UTC") {
		return f.inUTC
	}
	return f
}

// InZone returns f, or if that reads the time zone, an equivalent that takes this one whatever the execution's.
func (f *Scalar) InZone(zone *time.Location) *Scalar {
	if !f.ReadsEnv || f.zone != nil {
		return f
	}
	if inUTC := f.In(&Env{Settings: Settings{Zone: zone}}); !inUTC.ReadsEnv {
		return inUTC
	}
	pinned := *f
	pinned.zone, pinned.inUTC, pinned.Op = zone, nil, OpOther // others would redo a cast in their own zone
	return &pinned
}

// Same reports whether two overloads compute the same from the same arguments.
func (f *Scalar) Same(other *Scalar) bool {
	return f == other || f.Name == other.Name && f.Op == other.Op && f.zone == other.zone && f.Result.Equal(other.Result) &&
		slices.EqualFunc(f.Params, other.Params, column.Type.Equal) && (f.body == nil || f.body.Same(other.body))
}

// Factor returns what a widening cast multiplies the held number by, if that is all it does.
func (f *Scalar) Factor() (column.Int128, bool) { return f.factor, f.factor != column.Int128{} }
