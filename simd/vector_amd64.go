//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// wide says that the kernels for AVX-512 can run. Asking for VBMI2 also rules out the early processors that slow down under them.
var wide = accelerated && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL &&
	cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2

// widestProduct is the size of the widest lane that the kernels multiply.
const widestProduct = 8

func packVector[T Lane](dst []byte, src []T, base T, width int) bool {
	if accelerated {
		packKernel(laneBytes[T](), &dst[0], start(src), uint64(base), width)
	}
	return accelerated
}

func gatherPackedVector[T Lane](dst []T, src []byte, base T, width int, positions []uint16) int {
	size, n := laneBytes[T](), steps(len(positions), 1)
	// Unpacking the block costs about as much as extracting this many values.
	if n >= 24*size {
		gatherManyKernel(size, start(dst), &src[0], uint64(base), width, &positions[0], n)
		return n &^ 3
	}
	if n > 0 {
		gatherFewKernel(size, start(dst), &src[0], uint64(base), width, &positions[0], n)
	}
	return n
}

// keepInSetVector runs KeepInSet on whole words of the mask, and returns the rows that it did. If the values can reach at
// most 256 bits of the set, it uses the kernel for small sets.
func keepInSetVector[T Lane](mask []uint64, values []T, add uint64, set []uint64) int {
	size, words, setBits := laneBytes[T](), steps(len(values), 64), 64*uint64(len(set))
	if words == 0 || setBits == 0 || setBits > 1<<31 {
		return 0
	}
	if size == 1 {
		window := setWindow(set, add)
		keepBytesInSetKernel(&mask[0], words, start(values), &window)
		return words * 64
	}
	// The values lo to lo+span fall inside the set.
	var lo, span uint64
	switch largest := uint64(^T(0)); {
	case size == 8:
		lo, span = -add, setBits-1
	case -add <= largest:
		lo, span = -add, min(setBits-1, largest+add)
	case add < setBits:
		lo, span = 0, min(setBits-1-add, largest)
	default:
		clear(mask[:words])
		return words * 64
	}
	if span < 256 {
		window := setWindow(set, lo+add)
		keepInSmallSetKernel(size, &mask[0], words, start(values), &window[0], lo, span, 0)
	} else {
		keepInLargeSetKernel(size, &mask[0], words, start(values), &set[0], lo, span, lo+add)
	}
	return words * 64
}

// setWindow returns the 256 bits of set from bit first on.
func setWindow(set []uint64, first uint64) (window [4]uint64) {
	for i := range window {
		window[i] = setWord(set, first/64)>>(first%64) | setWord(set, (first+64)/64)<<(64-first%64)
		first += 64
	}
	return window
}

func positionsVector(dst []uint16, mask []uint64, first uint16) (words, written int) {
	switch {
	case !accelerated || len(dst) == 0:
		return 0, 0
	case len(dst) <= 3*len(mask):
		return sparsePositionsKernel(&dst[0], len(dst), &mask[0], len(mask), uint64(first))
	}
	return densePositionsKernel(&dst[0], len(dst), &mask[0], len(mask), uint64(first))
}

func compactVector[T Lane](dst, src []T, mask []uint64) (words, written int) {
	// With few rows to a word, the twin's loop over set bits is faster.
	if !accelerated || len(mask) == 0 || len(dst) <= 2*len(mask) {
		return 0, 0
	}
	return compactKernel(laneBytes[T](), start(dst), len(dst), &mask[0], len(mask), start(src))
}

func indexVector(haystack, needle []byte) (at int, found bool) {
	last := len(needle) - 1
	if !accelerated || last < 1 || len(haystack)-last < 64 {
		return 0, false
	}
	return indexKernel(&haystack[0], (len(haystack)-last)&^63, &needle[0], last)
}

func countVector(mask []uint64) (count, done int) {
	if !accelerated || len(mask) < 8 {
		return 0, 0
	}
	return countKernel(&mask[0], len(mask)/8), len(mask) &^ 7
}

// exactWideWords bounds the words of sumFourWideKernel: 16-bit lanes take 256 additions, two for each word.
const exactWideWords = 128

// sumEachVector takes the masks in fours, if the values fill whole words.
func sumEachVector[T Lane](sums []uint64, values []T, masks [][]uint64) (done int) {
	words := steps(len(values), 64)
	if words == 0 || words > exactWords || words*64 < len(values) {
		return 0
	}
	for ; done+4 <= len(masks); done += 4 {
		m := masks[done:]
		if wide && words <= exactWideWords {
			sumFourWideKernel(laneBytes[T](), &sums[done], start(values), &m[0][0], &m[1][0], &m[2][0], &m[3][0], words)
		} else {
			sumFourKernel(laneBytes[T](), &sums[done], start(values), &m[0][0], &m[1][0], &m[2][0], &m[3][0], words)
		}
	}
	return done
}

func logVector(dst, src []float64, scale LogScale) int {
	n := steps(len(src), 8)
	if n > 0 {
		logKernel(&dst[0], &src[0], n, &forLog.toMantissa, scale.Hi, scale.Lo)
	}
	return 8 * n
}

func spellVector(words []uint64) int {
	n := steps(len(words), 4)
	if n > 0 {
		digitsKernel(&words[0], n)
	}
	return 4 * n
}

func fillVector(t *Templates, dst []byte, spans []uint64, templates []int64, strands []Strand) bool {
	if !accelerated || len(templates) == 0 || len(t.Lists) == 0 {
		return false
	}
	fillKernel(&dst[0], &spans[0], &templates[0], len(templates), &t.Starts[0], &t.Lists[0], start(t.Steps), &t.Text[0], start(strands))
	return true
}

func keepInBloomVector(mask, values []uint64, b Bloom) int {
	words := steps(len(values), 64)
	// A gather takes as long for one row as for eight.
	if words == 0 || Count(mask) < 12*words {
		return 0
	}
	keepInBloomKernel(&mask[0], words, &values[0], &b[0], uint64(b.shift()), &bloomFactors[0])
	return words
}

func floatKeysVector(dst []int64, src []float64) int {
	n := steps(len(src), 32)
	if n > 0 {
		floatKeysKernel(&dst[0], &src[0], n)
	}
	return 32 * n
}

func lookupVector(dst, src []uint8, table *Table) int {
	n := steps(len(src), 32)
	if n > 0 {
		lookupKernel(&dst[0], &src[0], n, (*[16]byte)(table))
	}
	return 32 * n
}

func dotVector(sums *[floatSums]float64, a, b []float64) int {
	n := steps(len(a), floatSums)
	if n > 0 {
		dotKernel(sums, &a[0], &b[0], n)
	}
	return n * floatSums
}

func squaredDistanceVector(sums *[floatSums]float64, a, b []float64) int {
	n := steps(len(a), floatSums)
	if n > 0 {
		squaredDistanceKernel(sums, &a[0], &b[0], n)
	}
	return n * floatSums
}

func sieveVector(mask []uint64, s *SymbolSieve, codes []byte) bool {
	if wide && len(codes) > 0 {
		sieveSymbolsKernel(&mask[0], &s.tables, uint64(s.matched), &codes[0], len(codes))
	}
	return wide
}
