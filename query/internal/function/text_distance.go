package function

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
)

// distanceFunctions defines the measures of how alike two strings are. Like levenshtein, they compare bytes.
func distanceFunctions() []definition {
	text := column.Varchar
	return []definition{
		{"levenshtein, editdist3", "The fewest bytes to insert, delete or replace to turn one string into another.", "levenshtein('kitten', 'sitting')", "3",
			overloads(stateful(column.BigInt, setUpEditDistance, text, text))},
		{"damerau_levenshtein", "Like levenshtein, but a swap of two neighbours counts as one.", "damerau_levenshtein('cairn', 'carin')", "1",
			overloads(stateful(column.BigInt, setUpSwapDistance, text, text).fallible())},
		{"hamming, mismatches", "The places at which two strings of one length differ.", "hamming('cairn', 'carin')", "2",
			overloads(signature(column.BigInt, perRow(hamming), text, text).fallible())},
		{"jaccard", "The bytes that both strings have, over those that either has.", "jaccard('abc', 'bcd')", "0.5",
			overloads(signature(column.Double, perRow(jaccard), text, text).fallible())},
		{"jaro_similarity", "Jaro's similarity, from 0 to 1. One below a third argument becomes 0.", "round(jaro_similarity('cairn', 'carin'), 3)", "0.933", jaro(false)},
		{"jaro_winkler_similarity", "The same, with more weight on a common start.", "round(jaro_winkler_similarity('cairn', 'carin'), 3)", "0.947", jaro(true)},
	}
}

// longEdit is the length beyond which a distance looks at the context as it goes, since one pair can take minutes.
const longEdit = 64

var errEmptyText = errors.New("a string is empty")

func hamming(c *call, row uint16) (count int64, _ error) {
	a, b := c.texts(0).at(row), c.texts(1).at(row)
	if len(a) != len(b) {
		return 0, errors.New("the strings differ in length")
	} else if len(a) == 0 {
		return 0, errEmptyText
	}
	const low7, high = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	for ; len(a) >= 8; a, b = a[8:], b[8:] {
		differ := binary.LittleEndian.Uint64(a) ^ binary.LittleEndian.Uint64(b)
		count += int64(bits.OnesCount64((differ&low7 + low7 | differ) & high))
	}
	for i, x := range a {
		count += (int64(x^b[i]) + 255) >> 8
	}
	return count, nil
}

func jaccard(c *call, row uint16) (float64, error) {
	a, b := c.texts(0).at(row), c.texts(1).at(row)
	if len(a) == 0 || len(b) == 0 {
		return 0, errEmptyText
	}
	var inA, inB [4]uint64
	addBytes(&inA, a)
	addBytes(&inB, b)
	both, either := 0, 0
	for i := range inA {
		both, either = both+bits.OnesCount64(inA[i]&inB[i]), either+bits.OnesCount64(inA[i]|inB[i])
	}
	return float64(both) / float64(either), nil
}

// addBytes gathers ASCII in registers, since updates of one word in memory wait for each other.
func addBytes(set *[4]uint64, text []byte) {
	var lower, letters uint64
	for _, b := range text {
		bit := uint64(1) << (b & 63)
		if b >= utf8.RuneSelf {
			set[b>>6] |= bit
			continue
		}
		upper := -uint64(b >> 6)
		lower, letters = lower|bit&^upper, letters|bit&upper
	}
	set[0], set[1] = lower, letters
}

// setUpEditDistance makes the kernel of levenshtein. It is the Wagner-Fischer algorithm, keeping one row of the table,
// as long as the shorter string.
func setUpEditDistance(*call) (kernel, error) {
	var costs []int32 // from each prefix of b to the part of a so far
	return perRow(func(c *call, row uint16) (int64, error) {
		a, b := c.texts(0).at(row), c.texts(1).at(row)
		if len(a) < len(b) {
			a, b = b, a
		}
		costs = costs[:0]
		for i := range b {
			costs = append(costs, int32(i+1))
		}
		var latest int32
		for i, x := range a {
			if len(b) > longEdit {
				if err := c.env.Stopped(); err != nil {
					return 0, err
				}
			}
			diagonal := int32(i)
			latest = diagonal + 1
			for j, y := range b {
				replaced := diagonal + min(int32(x^y), 1)
				diagonal = costs[j]
				latest = min(latest+1, min(diagonal+1, replaced))
				costs[j] = latest
			}
		}
		return int64(latest), nil
	}), nil
}

// setUpSwapDistance makes the kernel of damerau_levenshtein. It is the algorithm of Lowrance and Wagner, which needs
// the whole table, since a swap may have any number of edits between its two bytes.
func setUpSwapDistance(*call) (kernel, error) {
	var table []int32
	var lastInA [256]int32 // the latest row of the table for each byte
	return perRow(func(c *call, row uint16) (int64, error) {
		a, b := c.texts(0).at(row), c.texts(1).at(row)
		width := len(b) + 1
		cells := (len(a) + 1) * width
		if cells > column.MaxValueBytes {
			return 0, errors.New("the strings are too long")
		} else if err := c.reserve(4 * cells); err != nil {
			return 0, err
		}
		table = slices.Grow(table[:0], cells)[:cells]
		for j := range width {
			table[j] = int32(j)
		}
		defer func() {
			for _, x := range a {
				lastInA[x] = 0
			}
		}()
		for i, x := range a {
			if len(b) > longEdit {
				if err := c.env.Stopped(); err != nil {
					return 0, err
				}
			}
			above, current, lastInB := table[i*width:][:width], table[(i+1)*width:][:width], 0
			current[0] = int32(i + 1)
			for j, y := range b {
				cost := min(above[j]+min(int32(x^y), 1), above[j+1]+1, current[j]+1)
				if k := int(lastInA[y]); k > 0 && lastInB > 0 {
					cost = min(cost, table[(k-1)*width+lastInB-1]+int32(i-k+j-lastInB+1))
				}
				if current[j+1] = cost; x == y {
					lastInB = j + 1
				}
			}
			lastInA[x] = int32(i + 1)
		}
		return int64(table[cells-1]), nil
	}), nil
}

func jaro(winkler bool) resolver {
	setup := func(*call) (kernel, error) {
		var m jaroMatcher
		return perRow(func(c *call, row uint16) (float64, error) {
			a, b := c.texts(0).at(row), c.texts(1).at(row)
			similarity, err := m.similarity(c.env, a, b)
			if winkler && similarity > 0.7 {
				prefix := 0
				for prefix < min(len(a), len(b), 4) && a[prefix] == b[prefix] {
					prefix++
				}
				similarity += float64(prefix) * 0.1 * (1 - similarity)
			}
			if len(c.args) > 2 && similarity < c.floats(2)[row] {
				return 0, err
			}
			return similarity, err
		}), nil
	}
	text := column.Varchar
	return overloads(stateful(column.Double, setup, text, text), stateful(column.Double, setup, text, text, column.Double))
}

// A jaroMatcher pairs each byte of one string with the first equal and unpaired byte of the other that is within reach.
type jaroMatcher struct {
	// places has, for a string of up to 64 bytes, a bit for each place of each byte.
	places [256]uint64
	taken  []bool
	paired []byte
}

func (m *jaroMatcher) similarity(env *Env, a, b []byte) (_ float64, err error) {
	reach, crossed := max(max(len(a), len(b))/2-1, 0), 0
	m.paired = m.paired[:0]
	if len(a) <= 64 && len(b) <= 64 {
		crossed = m.pairShort(a, b, reach)
	} else {
		crossed, err = m.pairLong(env, a, b, reach)
	}
	if len(m.paired) == 0 {
		return 0, err
	}
	pairs := float64(len(m.paired))
	return (pairs/float64(len(a)) + pairs/float64(len(b)) + (pairs-float64(crossed/2))/pairs) / 3, err
}

// pairShort and pairLong leave the paired bytes of b in m.paired, and count those that a has in another order.
func (m *jaroMatcher) pairShort(a, b []byte, reach int) (crossed int) {
	for i, x := range a {
		m.places[x] |= 1 << i
	}
	var taken uint64
	for j, y := range b {
		window := (1<<(j+reach+1) - 1) &^ (uint64(1)<<max(j-reach, 0) - 1)
		if free := m.places[y] & window &^ taken; free != 0 {
			taken, m.paired = taken|free&-free, append(m.paired, y)
		}
	}
	for _, y := range m.paired {
		crossed += (int(a[bits.TrailingZeros64(taken)]^y) + 255) >> 8
		taken &= taken - 1
	}
	for _, x := range a {
		m.places[x] = 0
	}
	return crossed
}

func (m *jaroMatcher) pairLong(env *Env, a, b []byte, reach int) (crossed int, _ error) {
	m.taken = append(m.taken[:0], make([]bool, len(a))...)
	for j, y := range b {
		if err := env.Stopped(); err != nil {
			return 0, err
		}
		for i := max(j-reach, 0); i < min(j+reach+1, len(a)); i++ {
			if a[i] == y && !m.taken[i] {
				m.taken[i], m.paired = true, append(m.paired, y)
				break
			}
		}
	}
	rest := m.paired
	for i, taken := range m.taken {
		if taken {
			crossed, rest = crossed+(int(a[i]^rest[0])+255)>>8, rest[1:]
		}
	}
	return crossed, nil
}
