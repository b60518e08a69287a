package db

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/engine"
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
		return sqlstate.InvalidParameterValue.Errorf("the aggregate %s needs Add, Merge and Result", name)
	}
	var s goSignature
	a, r := parameter[A](&s), resultOf[R](&s)
	steps := engine.AggregateSteps[S]{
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
	}
	return s.register(name, func(signature engine.Signature) error {
		return engine.AddAggregate(&d.functions, signature, f.Ordered, steps)
	})
}

// A rowFunc writes one row of out from that row of some flat vectors.
type rowFunc = func(out *column.Vector, args []*column.Vector, row int) error

func (d *DB) addScalar(name string, s *goSignature, compute rowFunc) error {
	if s.nullable != 0 {
		compute = s.skippingNulls(compute)
	}
	return s.register(name, func(signature engine.Signature) error { return d.functions.AddScalar(signature, compute) })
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

// register calls add, unless one of the Go types has no SQL type.
func (s *goSignature) register(name string, add func(engine.Signature) error) error {
	name = strings.ToLower(name)
	err := s.err
	if err == nil {
		err = add(engine.Signature{Name: name, Params: s.params, Result: s.result, SeesNulls: s.nullable != 0})
	}
	if err != nil {
		return sqlstate.InvalidParameterValue.Errorf("cannot register %q: %w", name, err)
	}
	return nil
}

// skippingNulls gives NULL where a parameter that cannot hold NULL would get one.
func (s *goSignature) skippingNulls(compute rowFunc) rowFunc {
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
	if t.Kind() == reflect.Pointer || gostruct.IsSQLNull(t) {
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
