package hashjoin

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/simd"
)

var errSeveralRows = sqlstate.CardinalityViolation.New("a subquery used as an expression returned more than one row")

// A probe is one worker's stage in a join.
type probe struct {
	*hashJoin
	ctx   context.Context
	table *buildTable
	next  pipeline.Push

	keyProgram, testProgram *expr.Program
	onMatcher               column.Matcher
	encoder                 *keys.Encoder
	prober                  *keys.Prober
	rangeKeyer              *rangeKeyer

	// gathered counts, for each column of the payload, the values that this worker has taken from it.
	gathered []int

	// inPlace says that the current batch goes on as it is, since each of its rows has at most one match.
	inPlace bool

	// For the current batch: the rows with a match, those whose mark is unknown, and each one's match.
	matched, unknown bitmap.Mask
	matchOf          []uint32
	rightMatched     bitmap.Mask

	hit, keep                  bitmap.Mask
	leftRows                   []uint16
	rightRows, candidates      []uint32
	result, onBatch, testBatch column.Batch
}

func newProbe(ctx context.Context, j *hashJoin, table *buildTable, next pipeline.Push) (p *probe, err error) {
	env := j.x.Env
	p = &probe{hashJoin: j, ctx: ctx, table: table, next: pipeline.Compacting(j.x.Slicing(next)), encoder: table.codec.NewEncoder()}
	p.gathered = make([]int, len(j.payload))
	if table.index != nil {
		p.prober = table.index.NewProber()
	}
	if j.tracksRight() {
		p.rightMatched = bitmap.New(table.rows.Len)
	}
	p.keyProgram, err = expr.Compile(j.leftKeys, j.left.Columns, env)
	if err == nil && j.on != nil {
		p.onMatcher, err = expr.CompileMatcher(j.on, j.onPair.columns, env)
	}
	if err == nil && table.ranges != nil {
		p.rangeKeyer, err = j.newRangeKeyer(table.ranges.by, j.left.Columns, func(q physical.Inequality) expr.Expr { return q.Left })
	}
	if err == nil && j.test != nil {
		p.testProgram, err = expr.Compile([]expr.Expr{j.test}, j.testPair.columns, env)
	}
	return p, err
}

// push probes with a batch of left rows. Where a row can have several matches, match gives the pairs as it finds
// them. What is left for here is the output that has at most one row for each left row.
func (p *probe) push(b *column.Batch) error {
	p.matched = p.matched.Cleared(b.Len)
	if p.kind == plan.Mark {
		p.unknown = p.unknown.Cleared(b.Len)
	}
	var err error
	switch {
	case p.loopsOverRight(b):
		p.inPlace = false
		err = p.matchEachRight(b)
	case p.prober != nil || p.keyIsTest && p.isPartition:
		p.inPlace = p.kind == plan.Single || p.node.Nearest || p.prober == nil || p.table.index.Unique()
		err = p.match(b)
	default:
		p.inPlace = true
	}
	if err != nil {
		return err
	}
	switch p.kind {
	case plan.RightSemi, plan.RightAnti:
		return nil
	case plan.Semi:
		return p.next(p.leftColumns(b, p.matched))
	case plan.Anti:
		return p.next(p.leftColumns(b, p.unmatched(b)))
	case plan.Mark:
		return p.next(p.withMarks(b))
	}
	switch {
	case p.inPlace && p.padsRight():
		return p.next(p.withMatches(b, b.Live))
	case p.inPlace && p.matched.Any():
		return p.next(p.withMatches(b, p.matched))
	case p.padsRight():
		out := p.leftColumns(b, p.unmatched(b))
		p.padRight(out)
		return p.next(out)
	}
	return nil
}

func (p *probe) unmatched(b *column.Batch) bitmap.Mask {
	p.hit = b.LiveCopy(p.hit)
	p.hit.AndNot(p.matched)
	return p.hit
}

// match finds the right rows with the keys of a batch's rows, and passes the pairs to takePairs.
func (p *probe) match(b *column.Batch) error {
	keyValues, err := p.keyProgram.Eval(b)
	if err != nil {
		return err
	}
	if p.keyIsTest {
		p.unknown.Or(pipeline.NullRows(keyValues[0], &p.keep))
	}
	if p.prober == nil { // this partition is empty, but another is not
		return nil
	}
	p.hit = b.LiveCopy(p.hit)
	p.prober.Find(p.encoder.Lookup(keyValues, p.hit), b.Len, p.hit)
	if p.needsNoPairs() {
		p.matched.Or(p.hit)
		return nil
	}
	rows, ids := p.prober.Hits(p.hit)
	if p.table.index.Unique() {
		p.table.index.ToRows(ids)
		return p.takePairs(b, rows, ids)
	}
	if p.node.Nearest {
		return p.takeNearest(b, rows, ids)
	}
	return p.expand(b, rows, ids)
}

// expand pairs each row with all right rows that have its id, a batch of pairs at a time.
func (p *probe) expand(b *column.Batch, rows []uint16, ids []uint32) error {
	marksAll := (p.kind == plan.RightSemi || p.kind == plan.RightAnti) && p.on == nil
	left, right := slices.Grow(p.leftRows[:0], column.BatchRows), slices.Grow(p.rightRows[:0], column.BatchRows)
	starts, listed := p.table.index.Lists()
	if p.onlyCounts() {
		return p.countPairs(starts, ids)
	}
	inRanges := p.rangeKeyer != nil && p.rangeKeyer.compute(b, true)
	for i, row := range rows {
		start, end := int(starts[ids[i]]), int(starts[ids[i]+1])
		matches := listed[start:end]
		if inRanges {
			matches = p.table.ranges.candidates(listed, start, end, p.rangeKeyer, row, &p.candidates)
		}
		if marksAll {
			p.markRight(matches)
			continue
		}
		for len(matches) > 0 {
			n := min(len(matches), column.BatchRows-len(left))
			at := len(left)
			left, right = left[:at+n], right[:at+n]
			for i, match := range matches[:n] {
				left[at+i], right[at+i] = row, match
			}
			matches = matches[n:]
			if len(left) < column.BatchRows {
				break
			}
			if err := p.x.Check(p.ctx); err != nil {
				return err
			}
			if err := p.takePairs(b, left, right); err != nil {
				return err
			}
			left, right = left[:0], right[:0]
			if p.oneMatchIsEnough() && p.matched.Has(int(row)) {
				break
			}
		}
	}
	p.leftRows, p.rightRows = left, right
	return p.takePairs(b, left, right)
}

func (p *probe) onlyCounts() bool {
	return p.kind == plan.Inner && p.on == nil && len(p.out.columns) == 0
}

// countPairs gives as many rows of no columns as there are pairs, without listing them.
func (p *probe) countPairs(starts, ids []uint32) error {
	pairs := 0
	for _, id := range ids {
		pairs += int(starts[id+1] - starts[id])
	}
	for ; pairs > 0; pairs -= column.BatchRows {
		if err := p.x.Check(p.ctx); err != nil {
			return err
		}
		p.result.Len, p.result.Live = min(pairs, column.BatchRows), nil
		if err := p.next(&p.result); err != nil {
			return err
		}
	}
	return nil
}

// markRight marks the rows of one key, once: with many rows on both sides, the pairs would be too many.
func (p *probe) markRight(rows []uint32) {
	if !p.rightMatched.Has(int(rows[0])) {
		for _, row := range rows {
			p.rightMatched.Set(int(row))
		}
	}
}

// takePairs tests pairs whose keys are equal, notes those that match, and gives them out unless
// that is done in place. It may change both lists.
func (p *probe) takePairs(b *column.Batch, left []uint16, right []uint32) error {
	if p.onMatcher != nil && len(left) > 0 {
		p.keep = p.keep.Filled(len(left))
		if err := p.onMatcher.Match(p.pairs(&p.onBatch, p.onPair, b, left, right), p.keep); err != nil {
			return err
		}
		left, right = left[:simd.Compact(left, left, p.keep)], right[:simd.Compact(right, right, p.keep)]
	}
	if len(left) == 0 {
		return nil
	}
	if p.rightMatched != nil {
		for _, row := range right {
			p.rightMatched.Set(int(row))
		}
	}
	switch p.kind {
	case plan.RightSemi, plan.RightAnti:
		return nil
	case plan.Semi, plan.Anti, plan.Mark:
		return p.markPairs(b, left, right)
	}
	if p.inPlace {
		return p.noteMatches(b, left, right)
	}
	if p.padsRight() {
		for _, row := range left {
			p.matched.Set(int(row))
		}
	}
	return p.next(p.pairs(&p.result, p.out, b, left, right))
}

func (p *probe) markPairs(b *column.Batch, left []uint16, right []uint32) error {
	if p.testProgram == nil {
		for _, row := range left {
			p.matched.Set(int(row))
		}
		return nil
	}
	results, err := p.testProgram.Eval(p.pairs(&p.testBatch, p.testPair, b, left, right))
	if err != nil {
		return err
	}
	for pair := range pipeline.NullRows(results[0], &p.keep).Rows() {
		p.unknown.Set(int(left[pair]))
	}
	p.keep = p.keep.Filled(len(left))
	function.KeepTruth(results[0], p.keep, true)
	for pair := range p.keep.Rows() {
		p.matched.Set(int(left[pair]))
	}
	return nil
}

// noteMatches sets matched and matchOf.
func (p *probe) noteMatches(b *column.Batch, left []uint16, right []uint32) error {
	unique := p.table.index.Unique()
	if unique && len(left) == b.Len {
		p.matched, p.matchOf = p.matched.Filled(b.Len), append(p.matchOf[:0], right...)
		return nil
	}
	if !p.matched.Any() {
		p.matchOf = append(p.matchOf[:0], make([]uint32, b.Len)...)
	}
	if unique && p.onMatcher == nil {
		p.matched.Or(p.hit)
	} else {
		for _, row := range left {
			if p.matched.Has(int(row)) {
				return errSeveralRows
			}
			p.matched.Set(int(row))
		}
	}
	for i, row := range left {
		p.matchOf[row] = right[i]
	}
	return nil
}

// pairs gathers some columns of pairs into out.
func (p *probe) pairs(out *column.Batch, wanted pairColumns, b *column.Batch, left []uint16, right []uint32) *column.Batch {
	out.SetWidth(len(wanted.columns))
	out.Len, out.Live = len(left), nil
	for i, position := range wanted.left {
		column.Gather(out.Columns[i], b.Columns[position], left)
	}
	for i, position := range wanted.right {
		column.Gather(out.Columns[len(wanted.left)+i], p.payload(position, len(right)), right)
	}
	return out
}

// leftColumns starts a result from the left columns as they are.
func (p *probe) leftColumns(b *column.Batch, live bitmap.Mask) *column.Batch {
	out, width := &p.result, len(p.out.columns)
	if p.kind == plan.Mark {
		width++
	}
	out.SetWidth(width)
	out.Len, out.Live = b.Len, live
	for i, position := range p.out.left {
		out.Columns[i].Alias(b.Columns[position])
	}
	return out
}

func (p *probe) padRight(out *column.Batch) {
	for i := len(p.out.left); i < len(out.Columns); i++ {
		out.Columns[i].ResetConstant(column.NullOf(p.out.columns[i].Of), out.Len)
	}
}

// withMatches adds to each live row the columns of its match, or NULLs.
func (p *probe) withMatches(b *column.Batch, live bitmap.Mask) *column.Batch {
	out := p.leftColumns(b, live)
	if !p.matched.Any() {
		p.padRight(out)
		return out
	}
	var padded bitmap.Mask
	if p.padsRight() && p.matched.Count() < b.Rows() {
		padded = p.unmatched(b)
	}
	for i, position := range p.out.right {
		v, payload := out.Columns[len(p.out.left)+i], p.table.rows.Columns[position]
		if payload.Len == 1 && padded == nil {
			v.Broadcast(payload, 0, b.Len)
			continue
		}
		column.Gather(v, p.payload(position, b.Rows()), p.matchOf)
		if padded != nil {
			v.OwnNulls().Or(padded)
		}
	}
	return out
}

// withMarks adds the mark to the left columns: true for a match, and else NULL if a comparison was unknown, or false.
func (p *probe) withMarks(b *column.Batch) *column.Batch {
	out := p.leftColumns(b, b.Live)
	marks := out.Columns[len(out.Columns)-1]
	marks.ResetNarrow(column.Boolean, b.Len, column.Lane8, 0, 1)
	values := column.Values[uint8](marks)
	for row := range values {
		values[row] = uint8(p.matched.Bit(row))
	}
	if p.keyIsTest && p.table.hasNullKey {
		p.unknown = p.unknown.Filled(b.Len)
	}
	p.unknown.AndNot(p.matched)
	if p.unknown.Any() {
		marks.Nulls = p.unknown
	}
	return out
}
