package db

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/function"
	"github.com/cairn/cairn/query/function/aggregate"
	"github.com/cairn/cairn/query/sql/bind"
)

// RegisterFunc adds a scalar function, for SQL and [query.Call], until the database is closed.
//
// Its types are those of [column.TypeOf]. A NULL argument gives NULL without a call, unless the
// parameter is a pointer or a sql.Null; a nil result is NULL. An error or a panic fails the query.
// f is called concurrently, and must depend on its arguments alone: equal ones may share one call.
func RegisterFunc[A, R any](d *DB, name string, f func(A) (R, error)) error {
	var s goSignature
	a, r := parameter[A](&s), resultOf[R](&s)
	return d.addScalar(name, &s, func(out *column.Vector, args []*column.Vector, row int) error {
		x, err := a(args[0], row)
		if err != nil {
			return err
		}
		result, err := f(x)
		return r.store(out, row, result, err)
	})
}

// RegisterFunc2 is [RegisterFunc] for two arguments.
func RegisterFunc2[A, B, R any](d *DB, name string, f func(A, B) (R, error)) error {
	var s goSignature
	a, b, r := parameter[A](&s), parameter[B](&s), resultOf[R](&s)
	return d.addScalar(name, &s, func(out *column.Vector, args []*column.Vector, row int) error {
		x, errA := a(args[0], row)
		y, errB := b(args[1], row)
		if errA != nil || errB != nil {
			return cmp.Or(errA, errB)
		}
		result, err := f(x, y)
		return r.store(out, row, result, err)
	})
}

// RegisterFunc3 is [RegisterFunc] for three arguments. For more, take a struct.
func RegisterFunc3[A, B, C, R any](d *DB, name string, f func(A, B, C) (R, error)) error {
	var s goSignature
	a, b, c, r := parameter[A](&s), parameter[B](&s), parameter[C](&s), resultOf[R](&s)
	return d.addScalar(name, &s, func(out *column.Vector, args []*column.Vector, row int) error {
		x, errA := a(args[0], row)
		y, errB := b(args[1], row)
		z, errC := c(args[2], row)
		if errA != nil || errB != nil || errC != nil {
			return cmp.Or(errA, errB, errC)
		}
		result, err := f(x, y, z)
		return r.store(out, row, result, err)
	})
}

// An Aggregate folds values of type A into a state S, which starts as its zero value, and gives an R.
// Different states are worked on concurrently. Over no values the result is NULL.
type Aggregate[A, S, R any] struct {
	Add func(state *S, value A) error
	// Merge adds the values of another state, which it must neither change nor keep parts of.
	Merge func(state, later *S) error
	// Result must leave the state fit for more values.
	Result func(state *S) (R, error)
	// Ordered makes the values arrive in the order of the rows, or of the call's ORDER BY.
	Ordered bool
}

// RegisterAggregate adds an aggregate, which also serves as a window function. Types, errors and
// panics are as in [RegisterFunc]. NULLs are skipped, unless A is a pointer or a sql.Null.
func RegisterAggregate[A, S, R any](d *DB, name string, f Aggregate[A, S, R]) error {
	if f.Add == nil || f.Merge == nil || f.Result == nil {
		return fmt.Errorf("the aggregate %s needs Add, Merge and Result", name)
	}
	var s goSignature
	a, r := parameter[A](&s), resultOf[R](&s)
	name = strings.ToLower(name)
	described := aggregate.Func{Name: name, Params: s.params, Result: s.result, SeesNulls: s.seesNulls(), Ordered: f.Ordered}
	return d.functions.add(name, s.err, bind.Custom{Aggregate: aggregate.Custom(described, aggregate.Steps[S]{
		Add: func(state *S, arg *column.Vector, row int) error {
			value, err := a(arg, row)
			if err != nil {
				return err
			}
			return f.Add(state, value)
		},
		Merge: f.Merge,
		Finish: func(state *S, out *column.Vector, row int) error {
			result, err := f.Result(state)
			return r.store(out, row, result, err)
		},
	})})
}

func (d *DB) addScalar(name string, s *goSignature, compute function.RowFunc) error {
	if name = strings.ToLower(name); s.seesNulls() {
		compute = s.skippingNulls(compute)
	}
	return d.functions.add(name, s.err, bind.Custom{Scalar: function.Custom(name, s.params, s.result, s.seesNulls(), compute)})
}

// customFunctions only grows, so no kept plan goes stale.
type customFunctions struct {
	mu     sync.Mutex
	byName atomic.Pointer[map[string]bind.Custom]
}

func (c *customFunctions) all() map[string]bind.Custom {
	if all := c.byName.Load(); all != nil {
		return *all
	}
	return nil
}

var functionName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func (c *customFunctions) add(name string, err error, f bind.Custom) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch _, taken := c.all()[name]; {
	case !functionName.MatchString(name):
		err = errors.New("a name is a letter, then letters, digits and underscores")
	case taken || bind.IsBuiltIn(name):
		err = errors.New("there is a function of that name")
	}
	if err != nil {
		return fmt.Errorf("cannot register %q: %w", name, err)
	}
	all := map[string]bind.Custom{name: f}
	maps.Copy(all, c.all())
	c.byName.Store(&all)
	return nil
}

// A goSignature gathers the SQL types of a Go function.
type goSignature struct {
	params   []column.Type
	nullable uint // a bit for each parameter
	result   column.Type
	err      error
}

func (s *goSignature) typeOf(t reflect.Type) column.Type {
	of, err := column.TypeOf(t)
	s.err = cmp.Or(s.err, err)
	return of
}

func (s *goSignature) seesNulls() bool { return s.nullable != 0 }

// skippingNulls gives NULL where a parameter that cannot hold NULL would get one.
func (s *goSignature) skippingNulls(compute function.RowFunc) function.RowFunc {
	return func(out *column.Vector, args []*column.Vector, row int) error {
		for i, v := range args {
			if s.nullable>>i&1 == 0 && v.IsNull(row) {
				out.SetNull(row)
				return nil
			}
		}
		return compute(out, args, row)
	}
}

// An argumentReader converts a row of a flat vector.
type argumentReader[T any] func(v *column.Vector, row int) (T, error)

// directReaders spare the commonest types the way through a Value.
var directReaders = []any{
	argumentReader[int64](func(v *column.Vector, row int) (int64, error) { return v.Int(row), nil }),
	argumentReader[float64](func(v *column.Vector, row int) (float64, error) { return v.Float(row), nil }),
	argumentReader[bool](func(v *column.Vector, row int) (bool, error) { return v.Int(row) != 0, nil }),
	argumentReader[string](func(v *column.Vector, row int) (string, error) { return string(v.Bytes(row)), nil }),
}

func parameter[T any](s *goSignature) argumentReader[T] {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer || column.IsSQLNull(t) {
		s.nullable |= 1 << len(s.params)
	}
	s.params = append(s.params, s.typeOf(t))
	for _, direct := range directReaders {
		if read, ok := direct.(argumentReader[T]); ok {
			return read
		}
	}
	return func(v *column.Vector, row int) (value T, err error) {
		err = v.Value(row).Store(&value)
		return value, err
	}
}

// A resultWriter sets a row of a flat vector.
type resultWriter[T any] func(out *column.Vector, row int, value T) error

func (write resultWriter[T]) store(out *column.Vector, row int, value T, err error) error {
	if err != nil {
		return err
	}
	return write(out, row, value)
}

func writeElement[T int64 | float64](out *column.Vector, row int, value T) error {
	column.Values[T](out)[row] = value
	return nil
}

func resultOf[T any](s *goSignature) resultWriter[T] {
	s.result = s.typeOf(reflect.TypeFor[T]())
	for _, direct := range []any{resultWriter[int64](writeElement[int64]), resultWriter[float64](writeElement[float64])} {
		if write, ok := direct.(resultWriter[T]); ok {
			return write
		}
	}
	return func(out *column.Vector, row int, value T) error {
		converted, err := column.ValueOf(value)
		if err == nil {
			out.SetValue(row, converted)
		}
		return err
	}
}
