package hashjoin

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
)

// This file is the nested loop join with the right side as its outer loop. Each right row is held against a whole left
// batch as constants, so no pairs are listed and no left column is copied.

// leftRowsPerPass is how many rows a batch needs for each right row, if those could be searched instead. A band join of full batches with 2 right rows then took
// a tenth of the time of listing pairs, and with 16 a fifth to a third.
const leftRowsPerPass = 128

// Otherwise listing pairs wins only for short batches, and against many right rows where one match is enough. There it
// stops at each row's first match, while the loop must go on until every row has one.
const leastRowsToLoop, mostPassesForOneMatch = 256, 1024

// loopsOverRight reports whether matchEachRight suits a batch.
func (p *probe) loopsOverRight(b *column.Batch) bool {
	passes := p.table.rows.Len
	switch {
	case len(p.leftKeys) > 0 || p.kind == plan.Single || p.node.Nearest || p.onlyCounts() || passes == 0 || b.Rows() < leastRowsToLoop:
		return false
	case p.table.ranges != nil:
		return b.Rows() >= leftRowsPerPass*passes
	}
	return !p.oneMatchIsEnough() || passes <= mostPassesForOneMatch
}

// matchEachRight is match for a join without keys.
func (p *probe) matchEachRight(b *column.Batch) error {
	for right := range p.table.rows.Len {
		if err := p.x.Check(p.ctx); err != nil {
			return err
		}
		p.keep = b.LiveCopy(p.keep)
		if p.oneMatchIsEnough() {
			p.keep.AndNot(p.matched)
		}
		if !p.keep.Any() {
			break
		}
		if p.onMatcher != nil {
			if err := p.onMatcher.Match(p.beside(&p.onBatch, p.onPair, b, right), p.keep); err != nil {
				return err
			}
		}
		if !p.keep.Any() {
			continue
		}
		if err := p.takeRight(b, right); err != nil {
			return err
		}
	}
	return nil
}

// takeRight is takePairs for a right row and the left rows in p.keep, which have passed the condition.
func (p *probe) takeRight(b *column.Batch, right int) error {
	if p.rightMatched != nil {
		p.rightMatched.Set(right)
	}
	if p.testProgram != nil {
		p.beside(&p.testBatch, p.testPair, b, right).Live = p.keep
		results, err := p.testProgram.Eval(&p.testBatch)
		if err != nil {
			return err
		}
		if nulls := pipeline.NullRows(results[0], &p.hit); nulls != nil {
			for w, word := range p.keep {
				p.unknown[w] |= word & nulls[w]
			}
		}
		function.KeepTruth(results[0], p.keep, true)
	}
	p.matched.Or(p.keep)
	if p.oneMatchIsEnough() || p.kind == plan.RightSemi || p.kind == plan.RightAnti {
		return nil
	}
	p.beside(&p.result, p.out, b, right).Live = p.keep
	return p.next(&p.result)
}

// beside makes out some columns of all of a batch's rows, each paired with one right row.
func (p *probe) beside(out *column.Batch, wanted pairColumns, b *column.Batch, right int) *column.Batch {
	out.SetWidth(len(wanted.columns))
	out.Len, out.Live = b.Len, nil
	for i, position := range wanted.left {
		out.Columns[i].Alias(b.Columns[position])
	}
	for i, position := range wanted.right {
		out.Columns[len(wanted.left)+i].Broadcast(p.table.rows.Columns[position], right, b.Len)
	}
	return out
}
