package compress

import (
	"math/bits"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// A Relation predicts each value of a column from the other columns of its rows, so that only the errors are stored.
// It covers a difference (one term), a sum (two), equality with exceptions (one term, and errors that are mostly zero), a
// functional dependency (keys, with Repeats) and a running total (Follows and a term). Arithmetic wraps.
//
//	flags, number of terms, for each: column and sign; number of keys, each column; then
//	with Repeats:  mask of the rows that are as predicted, ints of the others
//	without:       ints of the errors of the rows that follow none, ints of the other errors
type Relation struct {
	// Terms are added up.
	Terms []Term
	// Follows adds the value of the latest row that has the same Keys. With no keys that is the row before.
	Follows bool
	Keys    []int
	// Repeats stores the value itself where the prediction is wrong, which suits values that are only names.
	Repeats bool
}

// A Term is a column, perhaps negated.
type Term struct {
	Column  int
	Negated bool
}

const maxTerms, maxKeys = 2, 2

// Columns returns those from which the relation predicts.
func (r *Relation) Columns() []int {
	columns := slices.Clone(r.Keys)
	for _, term := range r.Terms {
		columns = append(columns, term.Column)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// noRow stands for the predecessor of a row whose keys are new.
const noRow = -1

// findPredecessors sets each row's latest earlier row with the same keys. Keys are told apart by a hash alone. A
// collision only makes a worse prediction, and the same one when the values are read.
func findPredecessors(before []int32, keys ...[]int64) {
	if len(keys) == 0 {
		for row := range before {
			before[row] = int32(row - 1)
		}
		return
	}
	hashes := resource.AllocZeroed[uint64](nil, len(before))
	defer release(hashes)
	for _, key := range keys {
		for row, v := range key[:len(hashes)] {
			hashes[row] = (bits.RotateLeft64(hashes[row], 29) ^ uint64(v)) * 0x9e3779b97f4a7c15
		}
	}
	size := bits.Len(uint(2*len(before) - 1))
	latest := resource.AllocZeroed[int32](nil, 1<<size) // rows plus one
	defer release(latest)
	for row, hash := range hashes {
		at := int(hash >> ((64 - size) & 63))
		for latest[at] != 0 && hashes[latest[at]-1] != hash {
			at = (at + 1) & (len(latest) - 1)
		}
		before[row], latest[at] = latest[at]-1, int32(row+1)
	}
}

// predict returns, in buffers that the caller must release, the sum of the terms and the predecessor of each row.
func (r *Relation) predict(rows int, valuesOf func(column int) []int64) (sums []int64, before []int32) {
	sums, before = resource.AllocZeroed[int64](nil, rows), borrow[int32](rows)
	for _, term := range r.Terms {
		term.addTo(sums, sums, valuesOf(term.Column))
	}
	if !r.Follows {
		resource.Fill(before, noRow)
		return sums, before
	}
	var keys [][]int64
	for _, key := range r.Keys {
		keys = append(keys, valuesOf(key))
	}
	findPredecessors(before, keys...)
	return sums, before
}

func (t Term) addTo(dst, src, values []int64) {
	to, a, b := resource.Cast[uint64](dst), resource.Cast[uint64](src), resource.Cast[uint64](values)
	if t.Negated {
		simd.Sub(to, a, b, 0)
	} else {
		simd.Add(to, a, b, 0)
	}
}

// AppendRelated appends values, given those of the columns that the relation names.
func AppendRelated(dst []byte, values []int64, r Relation, valuesOf func(column int) []int64) []byte {
	dst = AppendCount(append(dst, byte(bit(r.Follows)|bit(r.Repeats)<<1)), len(r.Terms))
	for _, term := range r.Terms {
		dst = AppendCount(dst, term.Column<<1|bit(term.Negated))
	}
	dst = AppendCount(dst, len(r.Keys))
	for _, key := range r.Keys {
		dst = AppendCount(dst, key)
	}
	sums, before := r.predict(len(values), valuesOf)
	defer release(sums)
	defer release(before)
	right, firsts, others := bitmap.New(len(values)), borrow[int64](len(values))[:0], borrow[int64](len(values))[:0]
	defer release(firsts)
	defer release(others)
	for row, v := range values {
		predicted := sums[row]
		if before[row] != noRow {
			predicted += values[before[row]]
		}
		switch {
		case r.Repeats && v == predicted:
			right.Set(row)
		case r.Repeats:
			others = append(others, v)
		case before[row] == noRow:
			firsts = append(firsts, v-predicted)
		default:
			others = append(others, v-predicted)
		}
	}
	if r.Repeats {
		dst = appendPackedMask(dst, right, len(values))
	} else {
		dst, _ = AppendInts(dst, firsts, Options{})
	}
	dst, _ = AppendInts(dst, others, Options{})
	return dst
}

// appendPackedMask codes eight rows at a time, since a Huffman code cannot spend less than a bit on one.
func appendPackedMask(dst []byte, mask bitmap.Mask, rows int) []byte {
	return appendStream(dst, resource.Cast[uint8](mask)[:(rows+7)/8], plan{})
}

// ParseRelation reads the start of what AppendRelated wrote.
func ParseRelation(c *Cursor) (r Relation) {
	const maxColumn = 1 << 20
	flags := c.Count(3)
	r.Follows, r.Repeats = flags&1 != 0, flags&2 != 0
	for range c.Count(maxTerms) {
		term := c.Count(maxColumn << 1)
		r.Terms = append(r.Terms, Term{term >> 1, term&1 != 0})
	}
	for range c.Count(maxKeys) {
		r.Keys = append(r.Keys, c.Count(maxColumn))
	}
	return r
}

// ParseRelated reads the rest into values, which has one or more rows.
func ParseRelated(c *Cursor, values []int64, r Relation, valuesOf func(column int) []int64) {
	if !r.Follows && !r.Repeats { // all errors are in the first stream, and whole columns can be added to them
		ParseValues(c, values)
		ParseValues(c, nil)
		for _, term := range r.Terms {
			term.addTo(values, values, valuesOf(term.Column))
		}
		return
	}
	sums, before := r.predict(len(values), valuesOf)
	defer release(sums)
	defer release(before)
	right, count := bitmap.New(len(values)), 0
	if r.Repeats {
		copy(resource.Cast[uint8](right), Temporary(c, parseAll[uint8], (len(values)+7)/8))
		right.ClearRange(len(values), 64*len(right))
	}
	for _, row := range before {
		count += bit(row == noRow && !r.Repeats)
	}
	firsts, others := borrow[int64](count), borrow[int64](len(values)-count-right.Count())
	defer release(firsts)
	defer release(others)
	if !r.Repeats {
		ParseValues(c, firsts)
	}
	if ParseValues(c, others); c.err != nil {
		return
	}
	first, other := 0, 0
	for row, predicted := range sums {
		if before[row] != noRow {
			predicted += values[before[row]]
		}
		switch {
		case r.Repeats && right.Has(row):
			values[row] = predicted
		case r.Repeats:
			values[row], other = others[other], other+1
		case before[row] == noRow:
			values[row], first = predicted+firsts[first], first+1
		default:
			values[row], other = predicted+others[other], other+1
		}
	}
}
