package compress

import (
	"math"
	"slices"

	"github.com/cairn/cairn/internal/resource"
)

// FloatEncoding is the name that Options.Force takes for floats, besides those for integers.
const FloatEncoding = "alp"

// Floats is a parsed stream of floats. It is immutable.
type Floats interface {
	// Read fills dst with the values of blocks, one after another.
	Read(dst []float64, blocks []BlockSelection)
}

// The forms of a stream of floats. Each gives back every bit.
const (
	floatBits    = iota // the bit patterns as integers, which suits runs and few different values
	floatDecimal        // see alp.go
	floatSplit          // see alp_split.go
)

// AppendFloats appends values, which have been rounded to 32 bits if single is set, and returns
// the name of their encoding.
func AppendFloats(dst []byte, values []float64, single bool, options Options) (out []byte, encoding string) {
	patterns := resource.Cast[int64](values)
	if single {
		patterns = borrow[int64](len(values))
		defer release(patterns)
		for i, v := range values {
			short := float32(v)
			patterns[i] = int64(math.Float32bits(short))
			single = single && math.Float64bits(float64(short)) == math.Float64bits(v)
		}
		if !single { // a NaN has a payload that 32 bits would lose
			patterns = resource.Cast[int64](values)
		}
	}
	dst = append(dst, byte(bit(single)))
	forced := options.Force == FloatEncoding
	if len(values) == 0 || options.Force != "" && !forced {
		return AppendInts(append(dst, floatBits), patterns, options)
	}
	exponent, fit := chooseExponent(values, single)
	if fit == fitsWell || fit == fitsPartly && forced {
		return appendDecimals(append(dst, floatDecimal), values, exponent, single), FloatEncoding
	}
	out, encoding = appendSplit(append(dst, floatSplit), patterns, single), FloatEncoding
	if forced {
		return out, encoding
	}
	// Each rival is written after the best so far, and moved down if it is smaller.
	contest := func(both []byte, name string) {
		if len(both)-len(out) < len(out)-len(dst) {
			out, encoding = slices.Delete(both, len(dst), len(out)), name
		}
	}
	contest(AppendInts(append(out, floatBits), patterns, options))
	if fit == fitsPartly {
		contest(appendDecimals(append(out, floatDecimal), values, exponent, single), FloatEncoding)
	}
	return out, encoding
}

// ParseFloats reads that many values that AppendFloats wrote. The result may be used only if c has no fault.
func ParseFloats(c *Cursor, rows int) Floats {
	single := c.Byte() != 0
	switch c.Count(floatSplit) {
	case floatDecimal:
		return parseDecimals(c, rows, single)
	case floatSplit:
		return &splitFloats{single: single, high: ParseInts(c, rows), low: ParseInts(c, rows)}
	}
	return &patternFloats{single: single, patterns: ParseInts(c, rows)}
}

// SeekDigits moves to the integers of floats that are stored as decimals, and reports false for others.
func SeekDigits(c *Cursor) bool {
	c.Byte()
	if c.Count(floatSplit) != floatDecimal {
		return false
	}
	c.Uint()
	return true
}

type patternFloats struct {
	single   bool
	patterns *Ints
}

func (f *patternFloats) Read(dst []float64, blocks []BlockSelection) {
	f.patterns.ReadValues(resource.Cast[int64](dst), blocks)
	if f.single {
		widenPatterns(dst)
	}
}

// widenPatterns turns the bit patterns of float32s into float64s.
func widenPatterns(values []float64) {
	for i, pattern := range resource.Cast[uint64](values) {
		values[i] = float64(math.Float32frombits(uint32(pattern)))
	}
}
