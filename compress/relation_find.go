package compress

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// RelationSampleRows are the first rows of each column, in which relations are sought. They are neighbours, so that
// keys recur and running totals show.
const RelationSampleRows = 8 * BlockLen

const (
	// termRows are enough to judge a term, which needs no key to recur.
	termRows = BlockLen
	// nearColumns bounds the search in a wide table. Related columns are usually declared together.
	nearColumns = 32
)

// A RelationFinder searches greedily: it takes the best term or key, and then the best second one.
type RelationFinder struct {
	samples [][]int64 // nil for a column that takes no part
	before  [][]int32 // predecessors, with each column as the key
	// unseen is the share of all rows in which each column has a new value.
	unseen []float64

	errors, trial []int64
	pairBefore    []int32
}

// NewRelationFinder takes a sample of each column, or nil, and the share of its rows that have a new value.
func NewRelationFinder(samples [][]int64, unseen []float64) *RelationFinder {
	f := &RelationFinder{samples: samples, unseen: unseen, before: make([][]int32, len(samples))}
	for i, sample := range samples {
		if sample != nil {
			f.before[i] = make([]int32, len(sample))
			findPredecessors(f.before[i], sample)
		}
	}
	return f
}

// UnseenShare returns the share of the values that differ from all before them.
func UnseenShare(values []int64) float64 {
	before := borrow[int32](len(values))
	defer release(before)
	findPredecessors(before, values)
	return unseenShare(before)
}

func unseenShare(before []int32) float64 {
	unseen := 0
	for _, row := range before {
		unseen += bit(row == noRow)
	}
	return float64(unseen) / float64(len(before))
}

// A guess is a relation, and the bits for each value that it is estimated to leave.
type guess struct {
	Relation
	bits float64
}

func bestGuesses(guesses []guess, most int) []guess {
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(a.bits, b.bits) })
	return guesses[:min(most, len(guesses))]
}

// Find returns a few relations that may store a column in fewer than some bits for each value, the likeliest first.
// The estimates are rough, so the caller should try them.
func (f *RelationFinder) Find(target int, alone, wanted float64) (relations []Relation) {
	var others []int
	for i := max(0, target-nearColumns); i < min(len(f.samples), target+nearColumns+1); i++ {
		if i != target && f.samples[i] != nil {
			others = append(others, i)
		}
	}
	var keyed []guess
	for _, key := range others {
		keyed = append(keyed, f.judgeKeys(target, alone, f.before[key], f.unseen[key], key))
	}
	keyed = bestGuesses(keyed, 3)
	guesses := slices.Concat(keyed, f.findTerms(target, others, Relation{}), f.findTerms(target, others, Relation{Follows: true}))
	if len(keyed) > 0 && keyed[0].bits < alone {
		guesses = append(guesses, f.findSecondKey(target, alone, others, keyed[0].Keys[0])...)
		if best := keyed[0]; !best.Repeats {
			guesses = append(guesses, f.findTerms(target, others, best.Relation)...)
		}
	}
	for _, g := range bestGuesses(guesses, 5) {
		if g.bits < wanted {
			relations = append(relations, g.Relation)
		}
	}
	return relations
}

func (f *RelationFinder) findSecondKey(target int, alone float64, others []int, first int) (guesses []guess) {
	f.pairBefore = append(f.pairBefore[:0], f.before[first]...)
	for _, second := range others {
		if second == first || f.unseen[second] > 0.5 {
			continue
		}
		findPredecessors(f.pairBefore, f.samples[first], f.samples[second])
		// The pair is taken to thin out over all the rows as the first key does.
		unseen := unseenShare(f.pairBefore) * f.unseen[first] / unseenShare(f.before[first])
		guesses = append(guesses, f.judgeKeys(target, alone, f.pairBefore, min(max(unseen, f.unseen[second]), 1), first, second))
	}
	return bestGuesses(guesses, 1)
}

// findErrors sets f.errors to the steps from each row's predecessor, for the rows that have one.
func (f *RelationFinder) findErrors(values []int64, before []int32) {
	f.errors = f.errors[:0]
	for row, earlier := range before {
		if earlier != noRow {
			f.errors = append(f.errors, values[row]-values[earlier])
		}
	}
}

// judgeKeys picks between storing the steps from each row's predecessor, and storing the values that differ from it.
func (f *RelationFinder) judgeKeys(target int, alone float64, before []int32, unseen float64, keys ...int) guess {
	const tooFew = 32
	g := guess{Relation{Follows: true, Keys: keys}, never}
	if f.findErrors(f.samples[target], before); len(f.errors) < tooFew {
		return g
	}
	stepBits, zeros := errorBits(f.errors, 0)
	wrong := 1 - (1-unseen)*zeros
	repeatBits := wrong*alone + information(wrong) + information(1-wrong)
	stepBits = unseen*alone + (1-unseen)*stepBits
	g.bits, g.Repeats = min(stepBits, repeatBits), repeatBits < stepBits
	return g
}

// findTerms adds to a relation the best term, the best two, and the runner-up, whose direction may suit the others better.
func (f *RelationFinder) findTerms(target int, others []int, base Relation) []guess {
	values := f.samples[target]
	first := max(0, len(values)-termRows) // the last rows, whose keys have been seen
	errors := slices.Clone(values[first:])
	for row := first; row < len(values) && base.Follows; row++ {
		earlier := row - 1
		if len(base.Keys) > 0 {
			earlier = int(f.before[base.Keys[0]][row])
		}
		if earlier != noRow {
			errors[row-first] -= values[earlier]
		}
	}
	f.trial = append(f.trial[:0], errors...)
	extend := func(r Relation, errors []int64, most int) (guesses []guess) {
		for _, other := range others {
			for _, negated := range [...]bool{false, true} {
				Term{other, !negated}.addTo(f.trial, errors, f.samples[other][first:])
				g := guess{Relation: r}
				g.Terms = append(slices.Clip(r.Terms), Term{other, negated})
				g.bits, _ = errorBits(f.trial, middleOf(f.trial))
				guesses = append(guesses, g)
			}
		}
		return bestGuesses(guesses, most)
	}
	guesses, rest := extend(base, errors, 2), make([]int64, len(errors))
	for _, single := range slices.Clone(guesses) {
		term := single.Terms[0]
		Term{term.Column, !term.Negated}.addTo(rest, errors, f.samples[term.Column][first:])
		const worthATerm = 0.5 // bits
		if double := extend(single.Relation, rest, 1)[0]; double.bits < single.bits-worthATerm {
			guesses = append(guesses, double)
		}
	}
	return guesses
}

func middleOf(values []int64) int64 {
	var probes [7]int64
	for i := range probes {
		probes[i] = values[(2*i+1)*len(values)/(2*len(probes))]
	}
	slices.Sort(probes[:])
	return probes[len(probes)/2]
}

func information(share float64) float64 {
	if share <= 0 {
		return 0
	}
	return -share * math.Log2(share)
}

// errorBits estimates the bits for each value if its width is entropy coded and the rest is stored as it is. It also
// returns the share of the values that equal the centre.
func errorBits(values []int64, centre int64) (each, centred float64) {
	var widths [65]int
	for _, v := range values {
		v -= centre
		widths[bits.Len64(uint64(v<<1^v>>63))]++
	}
	for width, count := range widths {
		share := float64(count) / float64(len(values))
		each += information(share) + share*float64(max(width-1, 0))
	}
	return each, float64(widths[0]) / float64(len(values))
}
