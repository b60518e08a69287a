package compress

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

const (
	// The first phrases are the single bytes and the bare end of a string, so that any string can be spelt.
	endOfString  = 256
	basicPhrases = endOfString + 1

	// phraseSampleBytes are learnt from. Long strings give only a part each, so that a few do not use up the sample.
	phraseSampleBytes = 384 << 10
	phraseSamplePart  = 4 << 10
	phraseRounds      = 12
	// A pair must be seen this often, since fewer may be chance.
	rarestPair = 3
)

// A vocabulary is phrases, and the bits that a use of each is expected to take. Those that cost never are not used.
type vocabulary struct {
	phrases []phrase
	costs   []float32
}

// listedBits is what a phrase takes in the stored vocabulary.
func (p *phrase) listedBits() float64 { return 8*float64(p.length) + 4 }

// learnVocabulary is byte-pair encoding that joins many pairs in each round: those that save the most bits.
func learnVocabulary(s Strings) *vocabulary {
	v := &vocabulary{phrases: make([]phrase, basicPhrases)}
	for b := range endOfString {
		v.phrases[b] = phrase{bytes: [maxPhraseBytes]byte{byte(b)}, length: 1}
	}
	v.phrases[endOfString].ends = 1
	buffer := borrow[uint16](min(len(s.Data)+s.Len(), phraseSampleBytes+phraseSamplePart+1))
	defer release(buffer)
	sample := sampleSymbols(buffer[:0], s)
	scale := float64(len(s.Data)+s.Len()) / float64(max(len(sample), 1))
	for range phraseRounds {
		pairs := v.bestPairs(sample, scale)
		if len(pairs) == 0 {
			break
		}
		sample = v.join(sample, pairs)
	}
	v.setCosts(v.count(sample), len(sample))
	return v
}

// sampleSymbols appends parts from all over the list, as basic phrases.
func sampleSymbols(sample []uint16, s Strings) []uint16 {
	total, passed := int64(len(s.Data)+s.Len()), int64(0)
	for i := range s.Len() {
		for text, more := s.At(i), true; more; {
			part := text[:min(len(text), phraseSamplePart)]
			text = text[len(part):]
			more = len(text) > 0
			if int64(len(sample))*total <= passed*phraseSampleBytes {
				for _, b := range part {
					sample = append(sample, uint16(b))
				}
				if !more {
					sample = append(sample, endOfString)
				}
			}
			passed += int64(len(part) + bit(!more))
		}
	}
	return sample
}

func (v *vocabulary) count(uses []uint16) []uint32 {
	counts := make([]uint32, len(v.phrases))
	for _, id := range uses {
		counts[id]++
	}
	return counts
}

func (v *vocabulary) setCosts(counts []uint32, total int) {
	v.costs = make([]float32, len(counts))
	for id, count := range counts {
		v.costs[id] = float32(math.Log2(float64(total+1) / max(float64(count), 0.5)))
		if count == 0 && id >= basicPhrases {
			v.costs[id] = never
		}
	}
}

// keepWorthwhile learns the costs anew from a spelling, and drops the phrases whose uses save less than listing them takes.
func (v *vocabulary) keepWorthwhile(uses []uint16) {
	const savedBits = 8 // about what spelling a rare phrase with two others adds
	counts := v.count(uses)
	for id := basicPhrases; id < len(counts); id++ {
		if savedBits*float64(counts[id]) < v.phrases[id].listedBits() {
			counts[id] = 0
		}
	}
	v.setCosts(counts, len(uses))
}

// A pair is two neighbouring phrases.
type pair struct {
	left, right uint16
	gain        float64
}

// bestPairs returns the pairs to join next, the best first. A pair gains its pointwise mutual information at each use.
func (v *vocabulary) bestPairs(sample []uint16, scale float64) (pairs []pair) {
	// A counting sort lists what follows each phrase, so that the pairs are counted in an array that stays in the cache.
	counts, ends, followers := v.count(sample), make([]uint32, len(v.phrases)), borrow[uint16](len(sample))
	defer release(followers)
	for id := 1; id < len(ends); id++ {
		ends[id] = ends[id-1] + counts[id-1]
	}
	starts := slices.Clone(ends)
	for i := 1; i < len(sample); i++ {
		followers[ends[sample[i-1]]] = sample[i]
		ends[sample[i-1]]++
	}
	together := make([]uint32, len(v.phrases))
	for left, l := range v.phrases {
		if l.ends != 0 {
			continue
		}
		after := followers[starts[left]:ends[left]]
		for _, right := range after {
			together[right]++
		}
		for _, right := range after {
			n, r := float64(together[right]), &v.phrases[right]
			together[right] = 0
			if n < rarestPair || l.length+r.length > maxPhraseBytes {
				continue
			}
			saved := math.Log2(n * float64(len(sample)) / (float64(counts[left]) * float64(counts[right])))
			if gain := (n-1)*scale*saved - l.listedBits() - r.listedBits(); gain > 0 {
				pairs = append(pairs, pair{uint16(left), right, gain})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(b.gain, a.gain), cmp.Compare(a.left, b.left), cmp.Compare(a.right, b.right))
	})
	// Pairs compete for the same bytes, so the weaker ones must prove themselves again in the next round.
	return pairs[:min(len(pairs), len(v.phrases)*2/3, maxPhrases-len(v.phrases))]
}

// join makes a phrase of each pair, and puts those into the sample. Of two pairs that overlap, the better wins.
func (v *vocabulary) join(sample []uint16, pairs []pair) []uint16 {
	ids := newEdges(len(pairs))
	for _, p := range pairs {
		joined, right := v.phrases[p.left], &v.phrases[p.right]
		copy(joined.bytes[joined.length:], right.bytes[:right.length])
		joined.length, joined.ends = joined.length+right.length, right.ends
		ids.set(uint32(p.left)<<16|uint32(p.right), uint32(len(v.phrases)))
		v.phrases = append(v.phrases, joined)
	}
	idAt := func(i int) uint32 {
		if i+1 >= len(sample) {
			return 0
		}
		return ids.get(uint32(sample[i])<<16 | uint32(sample[i+1]))
	}
	out := sample[:0]
	for i, id := 0, idAt(0); i < len(sample); {
		if next := idAt(i + 1); id == 0 || next != 0 && next < id {
			out, i, id = append(out, sample[i]), i+1, next
		} else {
			out, i, id = append(out, uint16(id)), i+2, idAt(i+2)
		}
	}
	return out
}

// edges is a hash table with linear probing. No value is zero.
type edges struct {
	slots []struct{ key, value uint32 }
	shift uint
}

func newEdges(most int) edges {
	size := bits.Len(uint(4*most + 1))
	return edges{make([]struct{ key, value uint32 }, 1<<size), uint(32 - size)}
}

func (e edges) find(key uint32) uint32 {
	at := key * 0x9e3779b1 >> (e.shift & 31)
	for e.slots[at].key != key && e.slots[at].value != 0 {
		at = (at + 1) & uint32(len(e.slots)-1)
	}
	return at
}

func (e edges) get(key uint32) uint32 { return e.slots[e.find(key)].value }

func (e edges) set(key, value uint32) {
	slot := &e.slots[e.find(key)]
	slot.key, slot.value = key, value
}

// A phraseTrie finds the phrases with which a text begins. Node b+1 stands for the basic phrase b.
type phraseTrie struct {
	children edges // by node<<9 | basic phrase
	nodes    []trieNode
}

// A trieNode has the phrase that ends there. If there is none, it costs never.
type trieNode struct {
	cost float32
	id   uint16
	leaf bool
}

func (v *vocabulary) trie() phraseTrie {
	most := 0
	for id, p := range v.phrases {
		most += int(p.length) * bit(v.costs[id] < never)
	}
	t := phraseTrie{newEdges(most), make([]trieNode, 1+basicPhrases)}
	for id, p := range v.phrases {
		if id < basicPhrases {
			t.nodes[id+1] = trieNode{v.costs[id], uint16(id), true}
			continue
		}
		if v.costs[id] == never {
			continue
		}
		node := uint32(p.bytes[0]) + 1
		for _, b := range p.bytes[1:p.length] {
			node = t.child(node, uint32(b))
		}
		if p.ends != 0 {
			node = t.child(node, endOfString)
		}
		if n := &t.nodes[node]; v.costs[id] < n.cost { // two ways of joining can give the same phrase
			n.cost, n.id = v.costs[id], uint16(id)
		}
	}
	return t
}

// child adds the node if there is none.
func (t *phraseTrie) child(node, symbol uint32) uint32 {
	if t.children.get(node<<9|symbol) == 0 {
		t.children.set(node<<9|symbol, uint32(len(t.nodes)))
		t.nodes[node].leaf, t.nodes = false, append(t.nodes, trieNode{cost: never, leaf: true})
	}
	return t.children.get(node<<9 | symbol)
}

// spell appends the cheapest phrases for each string: a shortest path, found from the end backwards.
func (v *vocabulary) spell(s Strings, uses []uint16) []uint16 {
	t := v.trie()
	symbols, first, rest := make([]uint16, 0, phraseSamplePart+1), make([]uint16, phraseSamplePart+1), make([]float32, phraseSamplePart+2)
	for i := range s.Len() {
		for text, more := s.At(i), true; more; {
			symbols = symbols[:min(len(text), phraseSamplePart)]
			for at := range symbols {
				symbols[at] = uint16(text[at])
			}
			text = text[len(symbols):]
			if more = len(text) > 0; !more {
				symbols = append(symbols, endOfString)
			}
			t.findPaths(symbols, first, rest)
			for at := 0; at < len(symbols); {
				p := &v.phrases[first[at]]
				uses, at = append(uses, first[at]), at+int(p.length+p.ends)
			}
		}
	}
	return uses
}

// findPaths sets, for each place, the first phrase of the cheapest spelling from there on, and the bits of that spelling.
func (t *phraseTrie) findPaths(symbols, first []uint16, rest []float32) {
	rest[len(symbols)] = 0
	for at := len(symbols) - 1; at >= 0; at-- {
		node := uint32(symbols[at]) + 1
		best, least := symbols[at], t.nodes[node].cost+rest[at+1]
		for end := at + 1; end < len(symbols) && !t.nodes[node].leaf; end++ {
			if node = t.children.get(node<<9 | uint32(symbols[end])); node == 0 {
				break
			}
			if n := t.nodes[node]; n.cost+rest[end+1] < least {
				best, least = n.id, n.cost+rest[end+1]
			}
		}
		first[at], rest[at] = best, least
	}
}
