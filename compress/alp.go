package compress

import (
	"math"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// ALP stores floats that began as decimals as integers and one power of ten. We decode by dividing,
// which rounds as parsing does, so a decimal of up to 15 digits always comes back.
//
//	exponent, integers, exceptions with the bit patterns of the values that do not come back

func fromDigits(digits int64, power float64, single bool) float64 {
	if single {
		return float64(float32(float64(digits) / power))
	}
	return float64(digits) / power
}

func toDigits(v, power float64, single bool) (digits int64, ok bool) {
	scaled := math.RoundToEven(v * power)
	if math.Abs(scaled) < simd.MaxDigits {
		digits = int64(scaled)
	}
	return digits, math.Float64bits(fromDigits(digits, power, single)) == math.Float64bits(v)
}

// A fit says how well floats can be stored as integers over one power of ten.
type fit uint8

const (
	fitsBadly  fit = iota // alp_split.go would store them in less space
	fitsPartly            // a twentieth or more are exceptions
	fitsWell
)

// chooseExponent tries each power of ten on a sample, and returns the one for which the integers and the exceptions
// together take the fewest bits.
func chooseExponent(values []float64, single bool) (best int, how fit) {
	const sampleLen = 256
	step := len(values)/sampleLen | 1
	least := float64(lowBits(single))
	for exponent := 0; exponent <= simd.MaxExponent; exponent++ {
		lo, hi, seen, failed := int64(simd.MaxDigits), int64(-simd.MaxDigits), 0, 0
		for i := 0; i < len(values); i += step {
			seen++
			if digits, ok := toDigits(values[i], math.Pow10(exponent), single); ok {
				lo, hi = min(lo, digits), max(hi, digits)
			} else {
				failed++
			}
		}
		if bits := float64(width(uint64(hi-lo))) + float64(failed*(64+positionBits))/float64(seen); bits < least {
			best, how, least = exponent, fitsPartly+fit(bit(20*failed < seen)), bits
		}
		if failed == 0 {
			break
		}
	}
	return best, how
}

func appendDecimals(dst []byte, values []float64, exponent int, single bool) []byte {
	integers, power := borrow[int64](len(values)), math.Pow10(exponent)
	defer release(integers)
	var others exceptions[uint64]
	var last int64 // stands in for an exception, so that it widens no block
	for _, v := range values {
		if digits, ok := toDigits(v, power, single); ok {
			last = digits
			break
		}
	}
	for i, v := range values {
		if digits, ok := toDigits(v, power, single); ok {
			last = digits
		} else {
			others.add(i, math.Float64bits(v))
		}
		integers[i] = last
	}
	dst, _ = AppendInts(AppendCount(dst, exponent), integers, Options{})
	return others.append(dst, len(values), plan{})
}

// Decimals is the Floats that ALP stores as integers.
type Decimals struct {
	single   bool
	exponent int
	integers *Ints
	others   exceptions[uint64]
}

func parseDecimals(c *Cursor, rows int, single bool) *Decimals {
	d := &Decimals{single: single, exponent: c.Count(simd.MaxExponent), integers: ParseInts(c, rows)}
	d.others = parseExceptions[uint64](c, rows)
	c.Require(-simd.MaxDigits < d.integers.Base && d.integers.Max() < simd.MaxDigits, "a float has too many digits")
	return d
}

// Read fills dst with the values of blocks, one after another.
func (d *Decimals) Read(dst []float64, blocks []BlockSelection) {
	patterns := resource.Cast[uint64](dst)
	d.integers.offsets.readWide(patterns, blocks, simd.DigitsBias+uint64(d.integers.Base))
	simd.FromDigits(dst, d.exponent)
	if d.single {
		for i, v := range dst {
			dst[i] = float64(float32(v))
		}
	}
	for i := range blocks {
		if p := &blocks[i]; p.Positions == nil {
			d.others.patch(patterns, p.Block)
		} else {
			d.others.patchGathered(patterns, p.Block, p.Positions)
		}
		patterns = patterns[blocks[i].Rows:]
	}
}

// Digits returns the integers, which mean nothing where a float is an exception.
func (d *Decimals) Digits() *Ints { return d.integers }

// Integers returns the stream that Value maps to the floats, or nil if some float is an exception.
func (d *Decimals) Integers() *Ints {
	if len(d.others.values) > 0 {
		return nil
	}
	return d.integers
}

// Value returns the float that an integer stands for. It never falls as the integer rises.
func (d *Decimals) Value(integer int64) float64 {
	return fromDigits(integer, math.Pow10(d.exponent), d.single)
}
