package simd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// perBlock reports the speed of a kernel that handles one block's values a call.
func perBlock(b *testing.B, name string, kernel func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			kernel()
		}
		b.ReportMetric(BlockLen*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "values/ns")
	})
}

func randomLanes[T Lane](n int) []T {
	random := rand.New(rand.NewPCG(1, 2))
	return generate(n, func(int) T { return T(random.Uint64()) })
}

func BenchmarkLanes(b *testing.B) {
	b.Run("8", benchmarkLane[uint8])
	b.Run("16", benchmarkLane[uint16])
	b.Run("32", benchmarkLane[uint32])
	b.Run("64", benchmarkLane[uint64])
}

func benchmarkLane[T Lane](b *testing.B) {
	x, y, dst, wide := randomLanes[T](BlockLen), randomLanes[T](BlockLen), make([]T, BlockLen), make([]uint64, BlockLen)
	width, packed, positions := laneBits[T]()*5/8, randomLanes[byte](8*BlockLen), randomLanes[uint16](BlockLen)
	half, set, mask := randomLanes[uint64](blockWords), randomLanes[uint64](1024), make([]uint64, blockWords)
	keys := generate(BlockLen, func(i int) T { return T(positions[i]) })
	fresh := func() []uint64 { return mask[:copy(mask, half)] }

	perBlock(b, "Pack", func() { Pack(packed, x, 1, width) })
	perBlock(b, "Unpack", func() { Unpack(dst, packed, 1, width) })
	perBlock(b, "KeepPackedRange", func() { KeepPackedRange[T](fresh(), packed, width, 3, 20) })
	perBlock(b, "GatherPacked16", func() { GatherPacked(dst, packed, 1, width, positions[:16]) })
	perBlock(b, "GatherPacked256", func() { GatherPacked(dst, packed, 1, width, positions[:256]) })
	perBlock(b, "KeepRange", func() { KeepRange(fresh(), x, 3, 100) })
	perBlock(b, "KeepEqual", func() { KeepEqual(fresh(), x, y, true) })
	perBlock(b, "KeepLess", func() { KeepLess(fresh(), x, y, true) })
	perBlock(b, "KeepInSmallSet", func() { KeepInSet(fresh(), keys, 0, set[:4]) })
	perBlock(b, "KeepInLargeSet", func() { KeepInSet(fresh(), keys, 0, set) })
	ascending := generate(BlockLen, func(i int) T { return T(i) })
	perBlock(b, "KeepInLargeSetClustered", func() { KeepInSet(fresh(), ascending, 0, set) })
	perBlock(b, "Widen", func() { Convert(wide, x, 1) })
	perBlock(b, "Truncate", func() { Convert(dst, wide, 1) })
	perBlock(b, "Add", func() { Add(dst, x, y, 1) })
	perBlock(b, "Sub", func() { Sub(dst, x, y, 1) })
	perBlock(b, "Mul", func() { Mul(dst, x, y, 1) })
	perBlock(b, "Scale", func() { Scale(dst, x, 3, 1) })
	perBlock(b, "MulAdd", func() { MulAdd(dst, x, 3, y) })
	perBlock(b, "Sum", func() { Sum(x, nil) })
	perBlock(b, "SumMasked", func() { Sum(x, half) })
	var sums [4]uint64
	masks := slices.Collect(slices.Chunk(randomLanes[uint64](len(sums)*blockWords), blockWords))
	perBlock(b, "SumEachOfFour", func() { SumEach(sums[:], x, masks) })
	perBlock(b, "MinMax", func() { MinMax(x) })
	perBlock(b, "Compact", func() { Compact(dst, x, half) })
}

func BenchmarkFloats(b *testing.B) {
	x, dst := slices.Repeat([]float64{1.5, -2}, BlockLen/2), make([]float64, BlockLen)
	half, mask := randomLanes[uint64](blockWords), make([]uint64, blockWords)
	perBlock(b, "KeepRange", func() { KeepFloatRange(mask[:copy(mask, half)], x, 0, 2, false) })
	perBlock(b, "Add", func() { FloatAdd(dst, x, x) })
	perBlock(b, "Sub", func() { FloatSub(dst, x, x) })
	perBlock(b, "Mul", func() { FloatMul(dst, x, x) })
	perBlock(b, "Div", func() { FloatDiv(dst, x, x) })
	perBlock(b, "Sum", func() { SumFloat(x, nil) })
	perBlock(b, "SumMasked", func() { SumFloat(x, half) })
}

func BenchmarkSelect(b *testing.B) {
	dst, half, sparse := make([]uint16, BlockLen), randomLanes[uint64](blockWords), slices.Repeat([]uint64{1<<40 | 1}, blockWords)
	table, indexes := make([]uint64, 1<<16), generate(BlockLen, func(i int) uint32 { return uint32(i * 61) })
	text := generate(BlockLen, func(i int) byte { return 'a' + byte(i*i%23) })
	perBlock(b, "PositionsDense", func() { Positions(dst, half, 0) })
	perBlock(b, "PositionsSparse", func() { Positions(dst, sparse, 0) })
	perBlock(b, "Count", func() { Count(half) })
	perBlock(b, "Prefetch", func() { Prefetch(table, indexes) })
	perBlock(b, "Index", func() { Index(text, []byte("absent")) })
}

// BenchmarkGatherFromMemory picks a few rows of each block of a column that outgrows the caches.
func BenchmarkGatherFromMemory(b *testing.B) {
	const width = 20
	column, dst, all := bytes.Repeat([]byte{1}, 128<<20), make([]uint32, BlockLen), randomLanes[uint16](1<<16)
	for _, n := range []int{2, 6, 16, 64} {
		var at, from int
		perBlock(b, fmt.Sprint(n), func() {
			GatherPacked(dst, column[at:], 0, width, all[from:from+n])
			at, from = (at+PackedSize(width))%(len(column)-PackedSize(width)), (from+n)%(len(all)-n)
		})
	}
}
