package compress

import (
	"cmp"
	"slices"
)

// The phrases encoding spells strings with a vocabulary of thousands of phrases, which byte-pair encoding learns from
// them (phrases_learn.go). A phrase may end its string, so no lengths are stored. The phrases are numbered by falling
// frequency, so that the huffman encoding spends few bits on the common ones.
//
//	bytes of all strings, number of phrases, stream of their shapes, their bytes, number of uses, stream of uses
//
// A shape is twice the length, plus one if the phrase ends a string. Decoding is one move of fixed size for each use.

const (
	maxPhraseBytes = 16
	maxPhrases     = 1 << 14
)

type phrase struct {
	bytes  [maxPhraseBytes]byte
	length uint8
	ends   uint8 // zero or one
}

func appendPhrases(dst []byte, s Strings) []byte {
	v := learnVocabulary(s)
	uses := v.spell(s, borrow[uint16](len(s.Data) + s.Len())[:0])
	defer release(uses)
	// Many phrases were only steps to longer ones, or are too rare to pay for their place in the list.
	v.keepWorthwhile(uses)
	uses = v.spell(s, uses[:0])

	counts, ranked := v.count(uses), []uint16(nil)
	for id, count := range counts {
		if count > 0 {
			ranked = append(ranked, uint16(id))
		}
	}
	slices.SortStableFunc(ranked, func(a, b uint16) int { return cmp.Compare(counts[b], counts[a]) })
	rankOf, shapes, text := make([]uint16, len(counts)), make([]uint8, len(ranked)), []byte(nil)
	for rank, id := range ranked {
		p := &v.phrases[id]
		rankOf[id], shapes[rank], text = uint16(rank), 2*p.length+p.ends, append(text, p.bytes[:p.length]...)
	}
	for i, id := range uses {
		uses[i] = rankOf[id]
	}
	dst = appendStream(AppendCount(AppendCount(dst, len(s.Data)), len(ranked)), shapes, plan{})
	return appendStream(AppendCount(append(dst, text...), len(uses)), uses, plan{Options: Options{Force: "huffman"}, ranks: true})
}

func parseVocabulary(c *Cursor) []phrase {
	shapes := Temporary(c, parseAll[uint8], c.Count(maxPhrases))
	phrases := make([]phrase, len(shapes))
	for i, shape := range shapes {
		c.Require(shape > 0 && shape/2 <= maxPhraseBytes, "a phrase is malformed")
		phrases[i].length, phrases[i].ends = shape/2, shape%2
		copy(phrases[i].bytes[:], c.Bytes(int(shape/2)))
	}
	return phrases
}

func parsePhrases(c *Cursor, count int) Strings {
	total := c.Count(maxStringBytes)
	phrases := parseVocabulary(c)
	used := c.Count(total + count)
	if !c.Require(total <= used*maxPhraseBytes, "its phrases are too few") || !c.Allot(used) {
		return Strings{}
	}
	uses := Passing(c, func() *stream[uint16] { return parseStream[uint16](c, used) })
	data, starts := c.Take(total+maxPhraseBytes), takeStarts(c, count)
	buffer, at, row := borrow[uint16](BlockLen), 0, 0
	defer release(buffer)
	for block := 0; block < blockCount(used) && c.err == nil; block++ {
		ids := buffer[:blockRows(used, block)]
		uses.Decode(ids, block)
		at, row = expand(data, starts[1:], at, row, phrases, ids)
		c.Require(at >= 0, "a phrase is out of place")
	}
	if !c.Require(at == total && row == count && int(starts[count]) == total, "its phrases do not add up") {
		return Strings{}
	}
	return Strings{data[:total], starts}
}

// expand writes phrases from a place in data on, and notes where each string ends. It returns the next place and the
// next string, or -1 if a phrase is unknown or has no room.
func expand(data []byte, ends []uint32, at, row int, phrases []phrase, ids []uint16) (nextAt, nextRow int) {
	for _, id := range ids {
		if int(id) >= len(phrases) || at+maxPhraseBytes > len(data) || row >= len(ends) {
			return -1, -1
		}
		p := &phrases[id]
		*(*[maxPhraseBytes]byte)(data[at:]) = p.bytes
		at += int(p.length)
		ends[row] = uint32(at)
		row += int(p.ends)
	}
	return at, row
}
