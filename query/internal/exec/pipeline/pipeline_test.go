package pipeline_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/invariants"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

func counting(rows int) *exectest.Table {
	return exectest.NewTable(rows, func(i int) exectest.Row { return exectest.Row{int64(i)} })
}

func TestOrderSurvivesALateFirstMorsel(t *testing.T) {
	const morsels = 9
	x, lastPushed := exectest.Parallel.NewExecution(t), make(chan struct{})
	// Worker zero alone consumes, so the rows of the others must wait for the first morsel in the sequencer.
	run := func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
		return x.FeedTasks(ctx, to, morsels, func(int) pipeline.Task {
			return func(_ context.Context, morsel int, next pipeline.Push) error {
				switch morsel {
				case 0:
					select {
					case <-lastPushed:
					case <-time.After(time.Second): // on one core, no other worker gets a turn
					}
				case morsels - 1:
					defer close(lastPushed)
				}
				v := column.VectorOf(column.BigInt, column.NewInt(column.BigInt, int64(morsel)))
				return next(&column.Batch{Len: 1, Columns: []*column.Vector{v}})
			}
		})
	}
	exectest.Equal(t, exectest.Rows(t, x, &pipeline.Operator{Run: run}), counting(morsels).Rows)
}

func TestFilterAndProjectionKeepTheOrder(t *testing.T) {
	x, table := exectest.Parallel.NewExecution(t), counting(3*pipeline.MorselRows+5)
	n := table.Out[0]
	multiples := x.Filter(table.Operator(x), exectest.Call(t, "=", exectest.Call(t, "%", n, exectest.Int(7)), exectest.Int(0)), table.Out)
	got := exectest.Rows(t, x, x.Compute(multiples, []expr.Expr{exectest.Call(t, "+", n, exectest.Int(1)), n}))
	want := exectest.NewTable((len(table.Rows)+6)/7, func(i int) exectest.Row { return exectest.Row{int64(7*i + 1), int64(7 * i)} })
	exectest.Equal(t, got, want.Rows)
}

func TestFirstErrorStopsAllWorkers(t *testing.T) {
	x, enough, calls := exectest.Parallel.NewExecution(t), errors.New("enough"), 0
	defer x.Memory.Close() // batches that were waiting their turn
	err := x.InOrder(t.Context(), counting(4*pipeline.MorselRows).Operator(x), nil, func(*column.Batch) error {
		calls++
		return enough
	})
	if !errors.Is(err, enough) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestCancellingStopsWithinABatch(t *testing.T) {
	x, calls := exectest.Serial.NewExecution(t), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := x.InOrder(ctx, counting(pipeline.MorselRows).Operator(x), nil, func(*column.Batch) error {
		calls++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

// chunkSink notes the first value and the size of each chunk.
type chunkSink struct {
	column.Sink
	mu       sync.Mutex
	chunks   []exectest.Row
	finished bool
}

func (s *chunkSink) ChunkRows() int               { return 30_000 }
func (s *chunkSink) Finish(context.Context) error { s.finished = true; return nil }

func (s *chunkSink) Write(_ context.Context, number int, rows column.Chunk) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chunks = append(s.chunks, exectest.Row{int64(number), rows[0].Columns[0].Int(0), int64(rows.Rows())})
	return nil
}

func TestDrainCutsFullNumberedChunks(t *testing.T) {
	x, sink := exectest.Parallel.NewExecution(t), new(chunkSink)
	if err := x.Drain(t.Context(), counting(100_000).Operator(x), sink); err != nil || !sink.finished || x.Changed.Load() != 100_000 {
		t.Fatalf("error %v, finished %t, %d rows", err, sink.finished, x.Changed.Load())
	}
	exectest.EqualInAnyOrder(t, sink.chunks, []exectest.Row{{0, 0, 30_000}, {1, 30_000, 30_000}, {2, 60_000, 30_000}, {3, 90_000, 10_000}})
}

func TestInvariantsCatchAFaultyOperator(t *testing.T) {
	if !invariants.Enabled {
		t.Skip("needs -race or -tags invariants")
	}
	beyondSpread := new(column.Vector)
	column.WrapNarrow(beyondSpread, column.BigInt, []uint8{9}, 0, 8)
	for want, v := range map[string]*column.Vector{"above the spread": beyondSpread, "declared BIGINT": column.NewVector(column.Double, 1)} {
		x, table := exectest.Serial.NewExecution(t), counting(1)
		x.CompileNode = func(plan.Node) (*pipeline.Operator, error) {
			return &pipeline.Operator{Columns: table.Out, Run: func(ctx context.Context, _ []pipeline.RuntimeFilter, to *pipeline.Sink) error {
				return x.FeedSerially(ctx, to, func(_ context.Context, next pipeline.Push) error {
					return next(&column.Batch{Len: 1, Columns: []*column.Vector{v}})
				})
			}}, nil
		}
		op, err := x.Compile(table)
		if err == nil {
			err = x.InOrder(t.Context(), op, nil, func(*column.Batch) error { return nil })
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
