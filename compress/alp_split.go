package compress

import "github.com/cairn/cairn/internal/resource"

// ALP's variant for floats of full precision cuts each in two. The high part, the sign and the
// exponent, has few values in most columns, and only the low part is noise.
//
//	integers of the high parts, integers of the low parts

func lowBits(single bool) int {
	if single {
		return 23
	}
	return 52
}

func appendSplit(dst []byte, patterns []int64, single bool) []byte {
	part, cut := borrow[int64](len(patterns)), lowBits(single)
	defer release(part)
	for i, pattern := range patterns {
		part[i] = int64(uint64(pattern) >> cut)
	}
	dst, _ = AppendInts(dst, part, Options{})
	for i, pattern := range patterns {
		part[i] = pattern & (1<<cut - 1)
	}
	dst, _ = AppendInts(dst, part, Options{})
	return dst
}

type splitFloats struct {
	single    bool
	high, low *Ints
}

func (f *splitFloats) Read(dst []float64, blocks []BlockSelection) {
	patterns, high, cut := resource.Cast[int64](dst), borrow[int64](len(dst)), lowBits(f.single)
	f.low.ReadValues(patterns, blocks)
	f.high.ReadValues(high, blocks)
	for i, part := range high {
		patterns[i] |= part << cut
	}
	release(high)
	if f.single {
		widenPatterns(dst)
	}
}
