package compress

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/simd"
)

func generate[T any](rows int, value func(row int) T) []T {
	values := make([]T, rows)
	for row := range values {
		values[row] = value(row)
	}
	return values
}

// shapes returns, for each encoding, values of up to that many bits that suit it.
func shapes(r *rand.Rand, bits int) map[string]func(row int) int64 {
	random := func() int64 { return int64(r.Uint64()) >> (64 - bits) }
	pool, run, clock := generate(4096, func(int) int64 { return random() }), random(), random()/2
	sometimes := func(oneIn int, otherwise int64) int64 {
		if r.IntN(oneIn) == 0 {
			return random()
		}
		return otherwise
	}
	return map[string]func(int) int64{
		"bitpack":  func(int) int64 { return random() },
		"constant": func(int) int64 { return pool[0] },
		"scaled":   func(int) int64 { return random() >> 12 * 1000 },
		"patched":  func(int) int64 { return sometimes(100, r.Int64N(16)) },
		"huffman":  func(int) int64 { return int64(r.ExpFloat64() * r.ExpFloat64() * 2000) },
		"rle":      func(int) int64 { run = sometimes(30, run); return run },
		"dict":     func(int) int64 { return pool[r.IntN(500)] },
		"delta":    func(int) int64 { clock += 60 * r.Int64N(4); return clock },
		"sparse":   func(int) int64 { return sometimes(3, pool[0]) },
		"indirect": func(row int) int64 { return pool[row/BlockLen*16+r.IntN(16)] },
		"prefix": func(row int) int64 {
			if row%BlockLen < 200 {
				return pool[row/BlockLen]
			}
			return random()
		},
		"datetime":    func(int) int64 { return (r.Int64N(64)*secondsPerDay+r.Int64N(64))*1e6 + r.Int64N(64) },
		"recency":     func(row int) int64 { return int64(row/4 - r.IntN(2)*int(r.ExpFloat64()*4)) },
		"streamvbyte": func(int) int64 { return int64(r.Uint32() >> (8 * r.IntN(4))) },
	}
}

func randomMask(r *rand.Rand, rows int) bitmap.Mask {
	mask, oneIn := bitmap.New(rows), 1+r.IntN(12)
	for row := range rows {
		if r.IntN(oneIn) == 0 {
			mask.Set(row)
		}
	}
	return mask
}

// randomSelections returns a block whole, by a mask and by loose positions, and the rows that those stand for.
func randomSelections(r *rand.Rand, block, blockRows int) (blocks []BlockSelection, rows []int) {
	mask := randomMask(r, blockRows)
	masked := make([]uint16, mask.Count())
	simd.Positions(masked, mask, uint16(block*BlockLen))
	loose := generate(1+r.IntN(30), func(int) uint16 { return uint16(block*BlockLen + r.IntN(blockRows)) })
	rows = generate(blockRows, func(row int) int { return block*BlockLen + row })
	for _, position := range slices.Concat(masked, loose) {
		rows = append(rows, int(position))
	}
	return []BlockSelection{
		{Block: block, Rows: blockRows},
		{Block: block, Rows: len(masked), Positions: masked, Mask: mask},
		{Block: block, Rows: len(loose), Positions: loose},
	}, rows
}

func checkInts(t *testing.T, r *rand.Rand, values []int64, options Options) (encoding string, x *Ints) {
	t.Helper()
	data, encoding := AppendInts(nil, values, options)
	c := NewCursor(data)
	if x = ParseInts(c, len(values)); c.Err() != nil || len(c.Rest()) > 0 {
		t.Fatalf("%s: %v, with %d bytes left", encoding, c.Err(), len(c.Rest()))
	}
	for block := range blockCount(len(values)) {
		plain := values[block*BlockLen:][:blockRows(len(values), block)]
		blocks, rows := randomSelections(r, block, len(plain))
		got := make([]int64, len(rows))
		if x.ReadValues(got, blocks); !slices.Equal(got, generate(len(rows), func(i int) int64 { return values[rows[i]] })) {
			t.Fatalf("%s: block %d of %d rows reads wrongly", encoding, block, len(values))
		}
		if lo, hi := x.Bounds(block); lo != slices.Min(plain) || hi != slices.Max(plain) {
			t.Fatalf("%s: wrong bounds %d and %d", encoding, lo, hi)
		}
		for range 4 {
			a, b := plain[r.IntN(len(plain))]+r.Int64N(3)-1, plain[r.IntN(len(plain))]+r.Int64N(3)-1
			lo, hi, before := min(a, b), max(a, b), randomMask(r, len(plain))
			mask := slices.Clone(before)
			x.Keep(mask, block, lo, hi)
			for row, v := range plain {
				if lo > v || v > hi {
					before.Clear(row)
				}
			}
			if !slices.Equal(mask, before) {
				t.Fatalf("%s: block %d keeps the wrong rows for %d to %d", encoding, block, lo, hi)
			}
		}
	}
	return encoding, x
}

func TestEveryEncodingHoldsEveryShape(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, bits := range []int{1, 7, 8, 13, 16, 29, 32, 50, 64} {
		for _, force := range append(IntEncodings(), "") {
			made := shapes(r, bits)
			for _, name := range IntEncodings() {
				if shape := made[name]; shape != nil {
					rows := []int{1, 1 + r.IntN(100), BlockLen + 1, 2 * BlockLen, 1 + r.IntN(5*BlockLen)}[r.IntN(5)]
					checkInts(t, r, generate(rows, shape), Options{Force: force})
				}
			}
			checkInts(t, r, []int64{math.MaxInt64, math.MinInt64, 0, -1, math.MinInt64}, Options{Force: force})
		}
	}
}

func TestChooserFindsTheEncodingThatSuits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, want := range IntEncodings() {
		if shape := shapes(r, 30)[want]; shape != nil {
			options := Options{}
			if want == "datetime" {
				options.UnitsPerSecond = 1e6
			}
			if got, _ := checkInts(t, r, generate(1<<16, shape), options); got != want {
				t.Errorf("chose %s for values that suit %s", got, want)
			}
		}
	}
}

func TestSlowEncodingsAreRepackedUnlessForced(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		shape, force string
		repacked     bool
	}{{"delta", "", true}, {"delta", "delta", false}, {"rle", "", false}, {"patched", "", false}} {
		_, x := checkInts(t, r, generate(1<<14, shapes(r, 30)[c.shape]), Options{Force: c.force})
		if _, repacked := x.offsets.(*stream[uint32]).decoder.(packedBlocks[uint32]); repacked != c.repacked {
			t.Errorf("%+v: repacked is %v", c, repacked)
		}
	}
}

func TestFloatsKeepEveryBit(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	odd := []float64{math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324, math.Float64frombits(0xfff0000000000001)}
	for _, c := range []struct {
		name    string
		single  bool
		maxBits int
		value   func(int) float64
	}{
		{"prices", false, 18, func(int) float64 { return float64(r.IntN(100_000)-50_000) / 100 }},
		{"single prices", true, 18, func(int) float64 { return float64(float32(float64(r.IntN(100_000)) / 100)) }},
		{"with oddities", false, 12, func(row int) float64 {
			return []float64{float64(r.IntN(1000)) / 1e7, odd[r.IntN(len(odd))]}[bit(row%100 == 0)]
		}},
		{"full precision", false, 58, func(int) float64 { return r.NormFloat64() }},
		{"single precision", true, 29, func(int) float64 { return float64(float32(r.NormFloat64())) }},
		{"few", false, 4, func(int) float64 { return odd[r.IntN(len(odd))] }},
		{"few that 32 bits lose", true, 4, func(int) float64 { return odd[r.IntN(len(odd))] }},
	} {
		for _, force := range []string{"", FloatEncoding, "rle"} {
			values := generate(5000, c.value)
			data, _ := AppendFloats(nil, values, c.single, Options{Force: force})
			if force == "" && 8*len(data) > c.maxBits*len(values) {
				t.Errorf("%s take %d bits each", c.name, 8*len(data)/len(values))
			}
			cursor := NewCursor(data)
			floats := ParseFloats(cursor, len(values))
			if cursor.Err() != nil {
				t.Fatal(cursor.Err())
			}
			for block := range blockCount(len(values)) {
				blocks, rows := randomSelections(r, block, blockRows(len(values), block))
				got := make([]float64, len(rows))
				floats.Read(got, blocks)
				for i, row := range rows {
					if math.Float64bits(got[i]) != math.Float64bits(values[row]) {
						t.Fatalf("%s: %v came back as %v", c.name, values[row], got[i])
					}
				}
			}
		}
	}
}
