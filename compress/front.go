package compress

import "github.com/cairn/cairn/simd"

// Front coding suits sorted strings, and neighbours such as the paths under one folder.
//
//	ints of the bytes that each string shares with the start of the one before, strings of what follows those

// minShared is the shortest start that is left out. A shorter one is often chance, and costs more to note than to repeat.
const minShared = 2

func sharedBytes(a, b []byte) int {
	n := simd.CommonPrefix(a, b)
	return n * bit(n >= minShared)
}

// SharedBytes returns how many bytes front coding would leave out.
func (s Strings) SharedBytes() (total int) {
	for i := 1; i < s.Len(); i++ {
		total += sharedBytes(s.At(i-1), s.At(i))
	}
	return total
}

func appendFrontCoded(dst []byte, s Strings, restForm StringForm, options Options) []byte {
	shared, rest := borrow[int64](s.Len()), Strings{borrow[byte](len(s.Data))[:0], borrow[uint32](len(s.Starts))}
	defer release(shared)
	defer release(rest.Data)
	defer release(rest.Starts)
	var before []byte
	rest.Starts[0] = 0
	for i := range shared {
		n := sharedBytes(before, s.At(i))
		before, rest.Data = s.At(i), append(rest.Data, s.At(i)[n:]...)
		shared[i], rest.Starts[i+1] = int64(n), uint32(len(rest.Data))
	}
	dst, _ = AppendInts(dst, shared, options)
	return AppendStrings(dst, rest, restForm, options)
}

func parseFrontCoded(c *Cursor, count int, restForm StringForm) Strings {
	// The running sums of what is shared give both each amount and the size of the result.
	shared := Passing(c, func() []uint32 { return ParseStarts(c, count, maxStringBytes) })
	rest := Passing(c, func() Strings { return ParseStrings(c, count, restForm) })
	if c.err != nil || !c.Require(int(shared[count])+len(rest.Data) <= maxStringBytes, "the lengths add up to too much") {
		return Strings{}
	}
	for i, length := 0, uint32(0); i < count; i++ {
		n := shared[i+1] - shared[i]
		if !c.Require(n <= length, "a string shares more than the one before it has") {
			return Strings{}
		}
		length = n + rest.Starts[i+1] - rest.Starts[i]
	}
	s := Strings{c.Take(int(shared[count]) + len(rest.Data)), takeStarts(c, count)}
	for i, before, at := 0, 0, 0; i < count && c.err == nil; i++ {
		start := at
		at += copy(s.Data[at:], s.Data[before:][:shared[i+1]-shared[i]])
		at += copy(s.Data[at:], rest.At(i))
		before, s.Starts[i+1] = start, uint32(at)
	}
	return s
}
