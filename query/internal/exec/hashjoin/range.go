package hashjoin

import (
	"context"
	"slices"
	stdsort "sort"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/sort"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
)

// inequalities returns up to two, by which rows with equal keys can be told apart without pairing them.
func (j *hashJoin) inequalities() []physical.Inequality {
	if !j.node.Ranges {
		return nil
	}
	return physical.Inequalities(j.on, j.payload)
}

// A rangeIndex orders the rows of each key by one inequality, so that those which can pass it are a
// prefix. For a second one it has the running minimum, which rules out a prefix of that, and the
// minimum of each block. It works on rough keys, flipped so that the right one must not be greater;
// the join's condition still tests every pair that it lets through.
type rangeIndex struct {
	arena *resource.Arena
	by    []physical.Inequality
	// These are parallel to the index's list of rows.
	first, second, running []int64
	blocks                 []int64
}

const (
	rangeBlockRows   = 64
	rangeBytesPerRow = 40 + sort.BytesPerRow
	// minRangeRowsPerKey is the mean number of rows with one key from which searching them pays.
	minRangeRowsPerKey = 8
)

// newRangeIndex reorders the rows of a table's index. It returns nil if that would not help.
func (j *hashJoin) newRangeIndex(ctx context.Context, t *buildTable) (*rangeIndex, error) {
	starts, rows := t.index.Lists()
	by := j.inequalities()
	if len(by) == 0 || len(starts) == 0 || len(rows) < minRangeRowsPerKey*t.index.Keys() && !j.node.Nearest {
		return nil, nil
	}
	r := &rangeIndex{arena: resource.NewArena(j.x.Memory), by: by}
	values, err := r.rightKeys(j, t.rows, rows)
	if values == nil {
		r.arena.Free()
		return nil, err
	}
	ids := resource.Take[uint32](r.arena, len(rows))
	for id, end := range starts[1:] {
		resource.Fill(ids[starts[id]:end], uint32(id))
	}
	var idVector, firstVector column.Vector
	column.WrapNarrow(&idVector, column.BigInt, ids, 0, uint64(len(starts)))
	column.Wrap(&firstVector, column.BigInt, values[0])
	sorter := sort.NewSorter(j.x.Memory, []sort.Key{{Values: &idVector}, {Values: &firstVector}}, len(rows))
	defer sorter.Free()
	sorted, err := sorter.Sort(ctx, j.x.WorkersFor(len(rows)))
	if err != nil {
		r.arena.Free()
		return nil, err
	}
	copy(rows, pipeline.Permuted(r.arena, rows, sorted))
	r.first = pipeline.Permuted(r.arena, values[0], sorted)
	if len(by) > 1 {
		r.second, r.running = pipeline.Permuted(r.arena, values[1], sorted), values[1]
		r.findMinimums(ids)
	}
	return r, nil
}

func (r *rangeIndex) findMinimums(ids []uint32) {
	for i, key := range r.second {
		r.running[i] = key
		if i > 0 && ids[i] == ids[i-1] {
			r.running[i] = min(key, r.running[i-1])
		}
	}
	r.blocks = resource.Take[int64](r.arena, len(ids)/rangeBlockRows+1)[:0]
	for block := range slices.Chunk(r.second, rangeBlockRows) {
		r.blocks = append(r.blocks, slices.Min(block))
	}
}

// rightKeys returns the keys of some rows for each inequality, or nil if computing one fails.
func (r *rangeIndex) rightKeys(j *hashJoin, all *spill.Relation, rows []uint32) ([][]int64, error) {
	keyer, err := j.newRangeKeyer(r.by, j.payload, func(q physical.Inequality) expr.Expr { return q.Right })
	if err != nil {
		return nil, err
	}
	values, batch := make([][]int64, len(r.by)), new(column.Batch)
	for i := range values {
		values[i] = resource.Take[int64](r.arena, len(rows))[:0]
	}
	for some := range slices.Chunk(rows, column.BatchRows) {
		if !keyer.compute(pipeline.GatherRows(batch, all.Columns[:len(j.payload)], some), false) {
			return nil, nil
		}
		for i := range values {
			values[i] = append(values[i], keyer.keys[i]...)
		}
	}
	return values, nil
}

// A rangeKeyer computes one side's keys for each inequality.
type rangeKeyer struct {
	by      []physical.Inequality
	program *expr.Program
	orders  [2]vecops.RoughOrder
	keys    [2][]int64
}

func (j *hashJoin) newRangeKeyer(by []physical.Inequality, layout []*expr.Column, side func(physical.Inequality) expr.Expr) (*rangeKeyer, error) {
	exprs := make([]expr.Expr, len(by))
	for i, q := range by {
		exprs[i] = side(q)
	}
	program, err := expr.Compile(exprs, layout, j.x.Env)
	return &rangeKeyer{by: by, program: program}, err
}

// compute reports false if an expression fails. That may be on a row which the join's condition
// would never see, so the error is left for the condition to find.
func (k *rangeKeyer) compute(b *column.Batch, nullsFirst bool) bool {
	values, err := k.program.Eval(b)
	if err != nil {
		return false
	}
	for i, v := range values {
		k.keys[i] = k.orders[i].Keys(v, k.by[i].Descending, nullsFirst)
	}
	return true
}

// candidates returns those of the listed rows from start up to end that a left row may match.
func (r *rangeIndex) candidates(rows []uint32, start, end int, left *rangeKeyer, row uint16, scratch *[]uint32) []uint32 {
	limit := left.keys[0][row]
	end = start + stdsort.Search(end-start, func(i int) bool { return r.first[start+i] > limit })
	if r.second == nil {
		return rows[start:end]
	}
	limit, kept := left.keys[1][row], (*scratch)[:0]
	for at := end - 1; at >= start && r.running[at] <= limit; at-- {
		if r.blocks[at/rangeBlockRows] > limit {
			at -= at % rangeBlockRows
		} else if r.second[at] <= limit {
			kept = append(kept, rows[at])
		}
	}
	*scratch = kept
	return kept
}
