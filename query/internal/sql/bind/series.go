package bind

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/sql/ast"
)

// series binds range, which stops short of its end, or generate_series, which includes it.
func (b *binder) series(f *ast.TableFunc, name string, args []expr.Expr) column.Source {
	if len(args) > 3 {
		fail(f, "%s takes an end, or a start, an end and a step", name)
	}
	s := &seriesSource{name: name}
	numbers := []int64{0, 0, 1}
	given := numbers
	if len(args) == 1 {
		given = numbers[1:]
	}
	for i, arg := range args {
		if t := arg.Type(); !t.IsInteger() && !adapts(t) {
			failAs(sqlstate.DatatypeMismatch, f.Args[i], "%s takes integers, or two timestamps and an interval, and not %s", name, t)
		}
		v := b.valueAs(f.Args[i], arg, column.BigInt)
		given[i] = v.Int()
		if v.IsNull() {
			return s
		}
	}
	start, end, step := numbers[0], numbers[1], numbers[2]
	if step == 0 {
		failAs(sqlstate.InvalidParameterValue, f.Args[2], "the step of %s cannot be zero", name)
	}
	if step > 0 && start > end || step < 0 && start < end || start == end && name == "range" {
		return s
	}
	// Unsigned, the distance is right even where it passes the range of int64.
	distance, stride := uint64(end-start), uint64(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	if name == "range" {
		distance--
	}
	if distance/stride >= math.MaxInt64/2 {
		fail(f, "%s has too many rows", name)
	}
	s.start, s.step, s.rows = start, step, int64(distance/stride)+1
	return s
}

// maxTimeSeries is the most rows in a series of timestamps, which is computed while binding.
const maxTimeSeries = 1 << 22

// timeSeries is series for timestamps. Each is a step after the one before, since months and days vary in length.
func (b *binder) timeSeries(f *ast.TableFunc, name string, args []expr.Expr) column.Source {
	t := column.Timestamp
	if args[0].Type().Kind == column.KindTimestampTZ || args[1].Type().Kind == column.KindTimestampTZ {
		t = column.TimestampTZ
	}
	at, end := b.valueAs(f.Args[0], args[0], t), b.valueAs(f.Args[1], args[1], t)
	step := b.valueAs(f.Args[2], args[2], column.Interval)
	schema := column.Schema{{Name: name, Type: t}}
	if at.IsNull() || end.IsNull() || step.IsNull() {
		return column.NewMemorySource(schema, nil)
	}
	for i, bound := range []column.Value{at, end} {
		if t.InfinitySign(bound.Int()) != 0 {
			fail(f.Args[i], "the bounds of %s must be finite", name)
		}
	}
	direction := step.Interval().Length().Compare(column.Int128{})
	if direction == 0 {
		failAs(sqlstate.InvalidParameterValue, f.Args[2], "the step of %s cannot be zero", name)
	}
	add, err := function.Resolve("+", []function.Arg{{Type: t}, {Type: column.Interval}}, b.Settings)
	check(f, err)
	var times []int64
	stride, even := step.Interval().Length().Int64()
	even = even && step.Interval().Months == 0 && (step.Interval().Days == 0 || t.Kind == column.KindTimestamp)
	env := &function.Env{Settings: b.Settings}
	for now, last := at.Int(), end.Int(); cmp.Compare(now, last) == -direction || now == last && name != "range"; {
		if times = append(times, now); len(times) > maxTimeSeries {
			fail(f, "this series of timestamps has more than %d rows", maxTimeSeries)
		}
		if even && cmp.Compare(now+stride, now) == direction {
			now += stride
			continue
		}
		check(f, b.ctx.Err())
		at, err = add.Apply([]column.Value{column.NewInt(t, now), step}, env)
		check(f, err)
		if cmp.Compare(at.Int(), now) != direction {
			failAs(sqlstate.InvalidParameterValue, f.Args[2], "the step of %s turns back at %s, since its parts differ in sign", name, at)
		}
		now = at.Int()
	}
	v := new(column.Vector)
	column.Wrap(v, t, times)
	return column.NewMemorySource(schema, column.Chunk{{Len: len(times), Columns: []*column.Vector{v}}})
}

// A seriesSource is evenly spaced BIGINTs, made as they are read.
type seriesSource struct {
	name              string
	start, step, rows int64
}

const seriesMorselRows = 32 * column.BatchRows

func (s *seriesSource) Schema() column.Schema {
	return column.Schema{{Name: s.name, Type: column.BigInt}}
}
func (s *seriesSource) EstimateRows() int64 { return s.rows }

func (s *seriesSource) Stats(int) column.Stats {
	last := s.start + max(s.rows-1, 0)*s.step
	return column.Stats{
		Min: column.NewInt(column.BigInt, min(s.start, last)), Max: column.NewInt(column.BigInt, max(s.start, last)),
		NoNulls: true, Distinct: s.rows,
	}
}

func (s *seriesSource) Scan(_ context.Context, request column.ScanRequest) (column.Scan, error) {
	return &seriesScan{seriesSource: s, request: request}, nil
}

type seriesScan struct {
	*seriesSource
	request column.ScanRequest
	claimed atomic.Int64
}

func (s *seriesScan) Parallelism() int { return int(min(s.rows/seriesMorselRows+1, math.MaxInt32)) }
func (s *seriesScan) Close() error     { return nil }

func (s *seriesScan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	return &seriesReader{scan: s, sieve: sieve, batch: column.NewBatch(len(sieve.Columns))}, nil
}

type seriesReader struct {
	scan     *seriesScan
	sieve    *column.Sieve
	batch    *column.Batch
	row, end int64
}

func (r *seriesReader) NextMorsel() (number int, ok bool, err error) {
	n := r.scan.claimed.Add(1) - 1
	r.row, r.end = n*seriesMorselRows, min((n+1)*seriesMorselRows, r.scan.rows)
	return int(n), r.row < r.end, nil
}

func (r *seriesReader) Next() (*column.Batch, error) {
	if r.row >= r.end {
		return nil, nil
	}
	r.batch.Len = int(min(r.end-r.row, column.BatchRows))
	for _, v := range r.batch.Columns {
		v.Reset(column.BigInt, r.batch.Len)
		values, step := column.Values[int64](v), r.scan.step
		for i, n := 0, r.scan.start+r.row*step; i < len(values); i, n = i+1, n+step {
			values[i] = n
		}
	}
	r.row += int64(r.batch.Len)
	return r.sieve.Apply(r.batch)
}

// repeatRow binds repeat_row(values..., num_rows := n).
func (b *binder) repeatRow(f *ast.TableFunc, outer *env) relation {
	if len(f.Args) == 0 || len(f.Named) != 1 || !sameName(f.Named[0].Name.Name, "num_rows") {
		failAs(sqlstate.UndefinedFunction, f, "repeat_row takes some values, and then num_rows := count")
	}
	count := b.count(f.Named[0].Value, "num_rows", outer)
	rows := b.readSource(f, "range", b.series(f, "range", []expr.Expr{count}))
	values := b.exprs(f.Args, &env{outer: outer, clause: clause{name: "the argument of a table function"}})
	r := relation{names: mapped(sequence(len(values)), func(i int) string { return "column" + strconv.Itoa(i) })}
	r.columns = b.newColumns(len(values), func(i int) (string, column.Type) { return r.names[i], values[i].Type() })
	r.node = mapTo(rows.node, values, r.columns)
	return r
}
