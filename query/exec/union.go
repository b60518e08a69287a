package exec

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/exec/keys"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/plan"
)

// compileAs compiles a node whose columns match out by position, for those of out that are in use.
func (x *execution) compileAs(node plan.Node, out []*expr.Column) (*operator, error) {
	var exprs []expr.Expr
	for i, c := range node.Columns() {
		if x.inUse(out[i]) {
			exprs = append(exprs, c)
		}
	}
	op, err := x.compileAlone(node, exprs...)
	if err != nil {
		return nil, err
	}
	return x.project(op, x.used(out), exprs), nil
}

func (x *execution) compileUnion(n *plan.Union) (*operator, error) {
	op, parts := &operator{columns: x.used(n.Out)}, make([]*operator, len(n.Parts))
	for i, node := range n.Parts {
		part, err := x.compileAs(node, n.Out)
		if err != nil {
			return nil, err
		}
		parts[i], op.rows = part, op.rows+part.rows
	}
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		for _, part := range parts {
			if err := part.run(ctx, filters, to); err != nil {
				return err
			}
		}
		return nil
	}
	return op, nil
}

// sharedRows is what the References to a label read.
type sharedRows struct {
	estimate int64
	rows     *collection
}

func (x *execution) share(label *plan.Label, estimate int64) *sharedRows {
	if x.shared == nil {
		x.shared = make(map[*plan.Label]*sharedRows)
	}
	x.shared[label] = &sharedRows{estimate: estimate}
	return x.shared[label]
}

func (x *execution) compileReference(n *plan.Reference) *operator {
	shared := x.shared[n.Label]
	op := (&scanner{x: x, out: n.Out, fields: n.Fields}).operator(nil, func(ctx context.Context, request column.ScanRequest, to *outlet) error {
		return x.scanCollection(ctx, shared.rows, request, to)
	})
	op.rows = shared.estimate
	return op
}

func (x *execution) compileWith(n *plan.With) (*operator, error) {
	producer, err := x.compileExactly(n.Shared)
	if err != nil {
		return nil, err
	}
	shared := x.share(n.Label, producer.rows)
	input, err := x.compile(n.Input)
	if err != nil {
		return nil, err
	}
	op := *input
	op.run = func(ctx context.Context, filters []sideFilter, to *outlet) error {
		rows, err := x.collect(ctx, producer, nil)
		if err != nil {
			return err
		}
		defer rows.free()
		shared.rows = rows
		return input.run(ctx, filters, to)
	}
	return &op, nil
}

// maxRecursionRounds stops a recursive query that would never end.
const maxRecursionRounds = 10_000_000

func (x *execution) compileRecursive(n *plan.Recursive) (*operator, error) {
	anchor, err := x.compileExactly(n.Anchor)
	if err != nil {
		return nil, err
	}
	shared := x.share(n.Label, anchor.rows)
	step, err := x.compileExactly(n.Step)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, _ []sideFilter, to *outlet) error {
		round := anchor
		collect := func(ctx context.Context, op *operator) (*collection, error) { return x.collect(ctx, op, nil) }
		if n.Distinct {
			given := x.newHistory(n.Out)
			defer given.free()
			collect = given.collectNew
		}
		previous := &collection{spill: new(spill)}
		defer func() { previous.free() }()
		limit := cmp.Or(x.MaxRounds, maxRecursionRounds)
		for range limit + 1 { // the last finds nothing new
			rows, err := collect(ctx, round)
			if err != nil {
				return err
			}
			previous.free()
			if previous = rows; len(rows.items) == 0 {
				return nil
			}
			if err := x.replay(rows).run(ctx, nil, to); err != nil {
				return err
			}
			shared.rows, round = rows, step
		}
		return fmt.Errorf("the recursion of %s has not ended within the limit of %d rounds", n.Label.Name, limit)
	}
	return &operator{columns: n.Out, rows: anchor.rows, run: run}, nil
}

// A keySet numbers the keys that one goroutine has met.
type keySet struct {
	*keys.Table
	codec   *keys.Codec
	encoder *keys.Encoder
	width   int
}

func (x *execution) newKeySet(types []column.Type) *keySet { return newKeySet(x.memory, types) }

func newKeySet(memory *resource.Account, types []column.Type) *keySet {
	codec := keys.NewCodec(memory, types, 1)
	return &keySet{keys.NewTable(memory, codec.Numbers()), codec, codec.NewEncoder(), len(types)}
}

func (s *keySet) free() {
	s.Free()
	s.codec.Free()
}

// keepNew adds the keys in b's first columns, and makes out a view of the rows that brought a new one.
func (s *keySet) keepNew(out, b *column.Batch) *column.Batch {
	out.Len, out.Columns, out.Live = b.Len, b.Columns, b.LiveCopy(out.Live)
	s.InsertNew(s.encoder.Encode(b.Columns[:s.width], nil), b.Len, out.Live)
	return out
}

// unseen returns an operator that keeps the rows whose first columns are a key that is new to seen.
func (x *execution) unseen(input *operator, seen *keySet) *operator {
	return x.serially(input, input.columns, func(_ context.Context, next push) push {
		out, next := new(column.Batch), thinned(next)
		return func(b *column.Batch) error { return next(seen.keepNew(out, b)) }
	})
}
