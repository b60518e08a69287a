package simd

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"unsafe"
)

func TestPackedBlocks(t *testing.T) {
	forEveryLane(t, checkPacked[uint8], checkPacked[uint16], checkPacked[uint32], checkPacked[uint64])
}

// packBitByBit spells the layout out.
func packBitByBit[T Lane](offsets []T, width int) []byte {
	packed, bits := make([]byte, PackedSize(width)), laneBits[T]()
	for i, offset := range offsets {
		lane, row := i%(256/bits), i/(256/bits)
		for b := range width {
			inLane := row*width + b
			at := inLane/bits*256 + lane*bits + inLane%bits
			packed[at/8] |= byte(offset>>b&1) << (at % 8)
		}
	}
	return packed
}

func checkPacked[T Lane](t *trial) {
	t.run(laneBits[T](), 12, func(width int) {
		n := BlockLen - t.IntN(2)*t.IntN(BlockLen+1)
		base, src, offsets := edgy[T](t), lanes[T](t, n), make([]T, BlockLen)
		for i, v := range src {
			offsets[i] = (v - base) & T(lowBits(width))
		}
		packed := lanes[byte](t, PackedSize(width))
		Pack(packed, src, base, width)
		same(t, "Pack", packed, packBitByBit(offsets, width))

		dst := lanes[T](t, n)
		Unpack(dst, packed, base, width)
		same(t, "Unpack", dst, generate(n, func(i int) T { return offsets[i] + base }))

		for range 6 {
			bound := func() T { return []T{edgy[T](t), offsets[t.IntN(BlockLen)], offsets[t.IntN(n+1)%BlockLen]}[t.IntN(3)] }
			lo, hi := bound(), bound()
			t.keeps("KeepPackedRange", maskWords(n)*64,
				func(mask []uint64) { KeepPackedRange(mask, packed, width, lo, hi) },
				func(i int) bool { return lo <= offsets[i] && offsets[i] <= hi })

			positions := lanes[uint16](t, t.IntN(1+1100>>t.IntN(7)))
			picked := lanes[T](t, len(positions))
			GatherPacked(picked, packed, base, width, positions)
			same(t, "GatherPacked", picked, generate(len(picked), func(i int) T { return offsets[positions[i]%BlockLen] + base }))
		}
	})
}

func TestKeep(t *testing.T) {
	forEveryLane(t, checkKeep[uint8], checkKeep[uint16], checkKeep[uint32], checkKeep[uint64])
}

func checkKeep[T Lane](t *trial) {
	t.everyLength(func(n int) {
		a, b, lo, hi, want := lanes[T](t, n), lanes[T](t, n), edgy[T](t), edgy[T](t), t.IntN(2) == 0
		t.keeps("KeepRange", n, func(m []uint64) { KeepRange(m, a, lo, hi) }, func(i int) bool { return a[i]-lo <= hi-lo })
		t.keeps("KeepEqual", n, func(m []uint64) { KeepEqual(m, a, b, want) }, func(i int) bool { return a[i] == b[i] == want })
		t.keeps("KeepLess", n, func(m []uint64) { KeepLess(m, a, b, want) }, func(i int) bool { return a[i] < b[i] == want })
	})
}

func TestKeepInSet(t *testing.T) {
	forEveryLane(t, checkSet[uint8], checkSet[uint16], checkSet[uint32], checkSet[uint64])
}

func checkSet[T Lane](t *trial) {
	t.everyLength(func(n int) {
		set := lanes[uint64](t, t.IntN(1+1200>>t.IntN(10)))
		centre, reach := edgy[T](t), 64*len(set)+10
		values := fenced(t, generate(n, func(int) T {
			near := centre + T(t.IntN(2*reach)-reach)
			return []T{near, near, near ^ T(lowBits(32)+1), edgy[T](t)}[t.IntN(4)]
		}))
		add := []uint64{0, -uint64(centre), uint64(t.IntN(reach)) - uint64(centre), edgy[uint64](t)}[t.IntN(4)]
		t.keeps("KeepInSet", n, func(m []uint64) { KeepInSet(m, values, add, set) }, func(i int) bool {
			index := uint64(values[i]) + add
			return index < 64*uint64(len(set)) && isSet(set, int(index))
		})
	})
}

func TestArithmetic(t *testing.T) {
	forEveryLane(t, checkArithmetic[uint8], checkArithmetic[uint16], checkArithmetic[uint32], checkArithmetic[uint64])
}

func checkArithmetic[T Lane](t *trial) {
	t.run(140, 2, func(n int) {
		a, b, k, add := lanes[T](t, n), lanes[T](t, n), edgy[T](t), edgy[T](t)
		computes(t, "Add", a, func(dst []T) { Add(dst, a, b, k) }, func(i int) T { return a[i] + b[i] + k })
		computes(t, "Sub", b, func(dst []T) { Sub(dst, a, b, k) }, func(i int) T { return a[i] - b[i] + k })
		computes(t, "Mul", a, func(dst []T) { Mul(dst, a, b, k) }, func(i int) T { return a[i]*b[i] + k })
		computes(t, "MulAdd", b, func(dst []T) { MulAdd(dst, a, k, b) }, func(i int) T { return a[i]*k + b[i] })
		computes(t, "Scale", a, func(dst []T) { Scale(dst, a, k, add) }, func(i int) T { return a[i]*k + add })
		checkConvert[uint8, T](t, n)
		checkConvert[uint16, T](t, n)
		checkConvert[uint32, T](t, n)
		checkConvert[uint64, T](t, n)
	})
}

func checkConvert[D, S Lane](t *trial, n int) {
	src, dst, add := lanes[S](t, n), lanes[D](t, n), edgy[D](t)
	want := generate(n, func(i int) D { return D(src[i]) + add })
	Convert(dst, src, add)
	same(t, "Convert", dst, want)

	shared := address(make([]uint64, n))
	copy(unsafe.Slice((*S)(shared), n), src)
	Convert(unsafe.Slice((*D)(shared), n), unsafe.Slice((*S)(shared), n), add)
	same(t, "Convert in place", unsafe.Slice((*D)(shared), n), want)
}

func TestReduceAndSelect(t *testing.T) {
	forEveryLane(t, checkReduce[uint8], checkReduce[uint16], checkReduce[uint32], checkReduce[uint64])
}

func checkReduce[T Lane](t *trial) {
	t.everyLength(func(n int) {
		values, mask := lanes[T](t, n), t.mask(n)
		var all, selected uint64
		var kept []T
		for i, v := range values {
			all += uint64(v)
			if isSet(mask, i) {
				selected, kept = selected+uint64(v), append(kept, v)
			}
		}
		same(t, "Sum", []uint64{Sum(values, nil), Sum(values, mask)}, []uint64{all, selected})
		for _, dst := range [][]T{lanes[T](t, len(kept)), values} {
			rest := slices.Clone(dst[len(kept):])
			same(t, "Compact", dst[:Compact(dst, values, mask)], kept)
			same(t, "past Compact's result", dst[len(kept):], rest)
		}

		values = fenced(t, generate(n+1, func(int) T { return T(t.Uint64()) }))
		lo, hi := MinMax(values)
		same(t, "MinMax", []T{lo, hi}, []T{slices.Min(values), slices.Max(values)})
	})
}

func TestMinMaxInt64(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			values := fenced(t, generate(n+1, func(int) int64 { return int64(t.Uint64()) }))
			lo, hi := MinMaxInt64(values)
			same(t, "MinMaxInt64", []int64{lo, hi}, []int64{slices.Min(values), slices.Max(values)})
		})
	})
}

func TestLongSumDoesNotWrap(t *testing.T) {
	values := slices.Repeat([]uint16{math.MaxUint16}, 3<<20+5)
	mask := slices.Repeat([]uint64{math.MaxUint64}, maskWords(len(values)))
	want := math.MaxUint16 * uint64(len(values))
	inEachMode(t, func(t *trial) {
		same(t, "Sum", []uint64{Sum(values, nil), Sum(values, mask)}, []uint64{want, want})
	})
}

func TestPositions(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.run(40, 40, func(words int) {
			mask, first := t.mask(words*64), edgy[uint16](t)
			var want []uint16
			for i := range words * 64 {
				if isSet(mask, i) {
					want = append(want, first+uint16(i))
				}
			}
			dst := lanes[uint16](t, len(want))
			same(t, "Positions", dst[:Positions(dst, mask, first)], want)
		})
	})
}

func (t *trial) float() float64 {
	special := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1, -1}
	return []float64{special[t.IntN(len(special))], t.NormFloat64()}[t.IntN(2)]
}

func (t *trial) floats(n int) []float64 {
	return fenced(t, generate(n, func(int) float64 { return t.float() }))
}

// floatBits makes all NaNs alike.
func floatBits(values ...float64) []uint64 {
	return generate(len(values), func(i int) uint64 { return math.Float64bits(values[i]) | -bit(math.IsNaN(values[i])) })
}

func TestFloats(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			a, b, dst, lo, hi, keepNaN := t.floats(n), t.floats(n), t.floats(n), t.float(), t.float(), t.IntN(2) == 0
			t.keeps("KeepFloatRange", n, func(m []uint64) { KeepFloatRange(m, a, lo, hi, keepNaN) },
				func(i int) bool { return lo <= a[i] && a[i] <= hi || keepNaN && math.IsNaN(a[i]) })
			for op, kernel := range []func(dst, a, b []float64){FloatAdd, FloatSub, FloatMul, FloatDiv} {
				kernel(dst, a, b)
				want := generate(n, func(i int) float64 { return [...]float64{a[i] + b[i], a[i] - b[i], a[i] * b[i], a[i] / b[i]}[op] })
				same(t, "float "+"+-*/"[op:op+1], floatBits(dst...), floatBits(want...))
			}
		})
	})
}

func TestLog(t *testing.T) {
	scale := LogScale{0x1.715476p0, math.Log2E - 0x1.715476p0}
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			src, dst := fenced(t, generate(n, func(int) float64 { return math.Exp(t.NormFloat64() * 5) })), t.floats(n)
			Log(dst, src, scale)
			same(t, "Log", floatBits(dst...), floatBits(generate(n, func(i int) float64 { return logOf(src[i], scale) })...))
			for i, x := range src {
				if want := math.Log(x) * math.Log2E; math.Abs(dst[i]-want) > 6e-16*math.Abs(want) {
					t.Fatalf("log2(%v) = %v, want %v", x, dst[i], want)
				}
			}
		})
	})
}

func TestFloatKeys(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			src, dst := t.floats(n), fenced(t, make([]int64, n))
			FloatKeys(dst, src)
			same(t, "FloatKeys", dst, generate(n, func(i int) int64 { return FloatKey(src[i]) }))
		})
	})
}

func TestLookup(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			random := func(int) uint8 { return uint8(t.Uint64()) }
			table, src, dst := Table(generate(16, random)), fenced(t, generate(n, random)), fenced(t, make([]uint8, n))
			Lookup(dst, src, &table)
			same(t, "Lookup", dst, generate(n, func(i int) uint8 { return table[src[i]%16] }))
		})
	})
}

func TestBloom(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			values, filter := fenced(t, generate(n, func(int) uint64 { return t.Uint64() })), Bloom(fenced(t, make([]uint32, 1<<t.IntN(7))))
			filter.Add(values[:n/2])
			t.keeps("Bloom", n, func(m []uint64) { filter.Keep(m, values) }, func(i int) bool {
				word, pattern := bloomBits(values[i], filter.shift())
				return i < n/2 || filter[word]&pattern == pattern
			})
		})
	})
}

func TestBloomPassesFewStrangersWhateverTheirPattern(t *testing.T) {
	const n = 1 << 14
	for shift := range 49 {
		filter, mask := make(Bloom, n/2), slices.Repeat([]uint64{math.MaxUint64}, n/64)
		filter.Add(generate(n, func(i int) uint64 { return uint64(2*i) << shift }))
		if filter.Keep(mask, generate(n, func(i int) uint64 { return uint64(2*i+1) << shift })); Count(mask) > n/16 {
			t.Errorf("%d of %d multiples of 2^%d pass", Count(mask), n, shift)
		}
	}
}

func TestSumFloat(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			values, mask, zeroed := t.floats(n), t.mask(n), fenced(t, make([]float64, n))
			var sums [16]float64
			for i := range values {
				if isSet(mask, i) {
					values[i] = t.NormFloat64() * 1e6
					zeroed[i] = values[i]
					sums[i%16] += values[i]
				}
			}
			column := func(i int) float64 { return (sums[i] + sums[i+4]) + (sums[i+8] + sums[i+12]) }
			want := (column(0) + column(1)) + (column(2) + column(3))
			same(t, "SumFloat", floatBits(SumFloat(values, mask), SumFloat(zeroed, nil)), floatBits(want, want))
		})
	})
}

func TestIndex(t *testing.T) {
	inEachMode(t, func(t *trial) {
		t.everyLength(func(n int) {
			for range 8 {
				rarity := 2 << t.IntN(7)
				text := func(n int) []byte {
					return fenced(t, generate(n, func(int) byte { return "ab"[bit(t.IntN(rarity) == 0)] }))
				}
				haystack, needle := text(n), text(t.IntN(2<<t.IntN(7)))
				if len(needle) > 0 {
					needle[t.IntN(len(needle))] = "abc"[t.IntN(3)]
				}
				if t.IntN(2) == 0 {
					copy(haystack[t.IntN(n+1):], needle)
				}
				same(t, "Index", []int{Index(haystack, needle)}, []int{bytes.Index(haystack, needle)})
			}
		})
	})
}

func TestShortSlicesPanic(t *testing.T) {
	roomy := make([]uint32, 2*BlockLen)
	full, short, ones := roomy[:128], roomy[:127], []uint64{math.MaxUint64, math.MaxUint64}
	floats, packed := make([]float64, 128), make([]byte, 8192)
	for name, call := range map[string]func(){
		"Pack":            func() { Pack(packed[:127], full, 0, 1) },
		"Unpack":          func() { Unpack(roomy, packed[:127], 0, 1) },
		"width":           func() { Unpack(roomy, packed, 0, 33) },
		"negative width":  func() { Unpack(roomy, packed, 0, -1) },
		"KeepPackedRange": func() { KeepPackedRange[uint32](ones, packed[:127], 1, 0, 0) },
		"GatherPacked":    func() { GatherPacked(short, packed, 0, 1, make([]uint16, 128)) },
		"KeepRange":       func() { KeepRange(ones[:1], full, 0, 1) },
		"KeepEqual":       func() { KeepEqual(ones, full, short, true) },
		"KeepInSet":       func() { KeepInSet(ones[:1], full, 0, ones) },
		"Convert":         func() { Convert(short, full, 0) },
		"Add":             func() { Add(full, full, short, 0) },
		"FloatMul":        func() { FloatMul(floats[:127], floats, floats) },
		"SumEach":         func() { SumEach(make([]uint64, 4), full, [][]uint64{ones, ones, ones, ones[:1]}) },
		"Sum":             func() { Sum(full, ones[:1]) },
		"Positions":       func() { Positions(make([]uint16, 127), ones, 0) },
		"Compact":         func() { Compact(short, full, ones) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func TestKernelsDoNotAllocate(t *testing.T) {
	inEachMode(t, func(t *trial) {
		allocations := testing.AllocsPerRun(1, func() {
			var values [BlockLen]uint16
			var packed [BlockLen]byte
			mask := [blockWords]uint64{7}
			Pack(packed[:], values[:9], 0, 5)
			Unpack(values[:], packed[:], 0, 5)
			KeepPackedRange[uint16](mask[:3], packed[:], 5, 0, 9)
			KeepInSet(mask[:], values[:], Sum(values[:], mask[:]), []uint64{1})
			Compact(values[:], values[:], mask[:])
			Prefetch(values[:], []uint32{0, math.MaxUint32})
		})
		same(t, "allocations", []float64{allocations}, []float64{0})
	})
}

func TestKeepInSetOfClusteredValues(t *testing.T) {
	forEveryLane(t, checkClustered[uint8], checkClustered[uint16], checkClustered[uint32], checkClustered[uint64])
}

// checkClustered has values that ascend slowly across either end of the set, with a few strays.
func checkClustered[T Lane](t *trial) {
	t.run(400, 1, func(int) {
		set := lanes[uint64](t, 1+t.IntN(20))
		v, stride := edgy[T](t), 2+t.IntN(8)
		add := uint64(t.IntN(64*len(set)+200)-200) - uint64(v)
		values := fenced(t, generate(512, func(int) T {
			v += T(t.IntN(stride))
			return v + T(bit(t.IntN(200) == 0))*edgy[T](t)
		}))
		t.keeps("KeepInSet", len(values), func(mask []uint64) { KeepInSet(mask, values, add, set) }, func(i int) bool {
			index := uint64(values[i]) + add
			return index < 64*uint64(len(set)) && isSet(set, int(index))
		})
	})
}

func TestSumEach(t *testing.T) {
	forEveryLane(t, checkSumEach[uint8], checkSumEach[uint16], checkSumEach[uint32], checkSumEach[uint64])
}

func checkSumEach[T Lane](t *trial) {
	for _, rows := range []int{8 << 10, 8<<10 + 64} { // about where narrow partial sums would overflow
		sums, all := make([]uint64, 4), slices.Repeat([]uint64{^uint64(0)}, rows/64)
		SumEach(sums, slices.Repeat([]T{^T(0)}, rows), [][]uint64{all, all, all, all})
		same(t, "SumEach of the largest", sums, slices.Repeat([]uint64{uint64(rows) * uint64(^T(0))}, 4))
	}
	t.run(9, 20, func(count int) {
		values := lanes[T](t, 32*t.IntN(65))
		masks := generate(count, func(int) []uint64 { return t.mask(len(values)) })
		got := lanes[uint64](t, count)
		SumEach(got, values, masks)
		same(t, "SumEach", got, generate(count, func(k int) (sum uint64) {
			for i, v := range values {
				sum += uint64(v) * bit(isSet(masks[k], i))
			}
			return sum
		}))
	})
}
