package column

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// Int128 is a signed 128-bit integer.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128From widens an int64.
func Int128From(v int64) Int128 { return Int128{Lo: uint64(v), Hi: v >> 63} }

// Int128FromBig converts v, and reports whether it fits.
func Int128FromBig(v *big.Int) (Int128, bool) {
	hi := new(big.Int).Rsh(v, 64)
	lo := new(big.Int).And(v, new(big.Int).SetUint64(math.MaxUint64))
	return Int128{Lo: lo.Uint64(), Hi: hi.Int64()}, hi.IsInt64()
}

// Int128FromUUID flips the top bit, so that the numbers sort as the bytes do.
func Int128FromUUID(id [16]byte) Int128 {
	return Int128{Lo: binary.BigEndian.Uint64(id[8:]), Hi: int64(binary.BigEndian.Uint64(id[:8])) ^ math.MinInt64}
}

// UUID undoes Int128FromUUID.
func (a Int128) UUID() (id [16]byte) {
	binary.BigEndian.PutUint64(id[:8], uint64(a.Hi^math.MinInt64))
	binary.BigEndian.PutUint64(id[8:], a.Lo)
	return id
}

// Int64 narrows a, and reports whether it fits.
func (a Int128) Int64() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Big converts a.
func (a Int128) Big() *big.Int {
	v := big.NewInt(a.Hi)
	return v.Lsh(v, 64).Add(v, new(big.Int).SetUint64(a.Lo))
}

// Float64 returns the nearest float64.
func (a Int128) Float64() float64 {
	if small, ok := a.Int64(); ok {
		return float64(small)
	}
	return a.ScaledFloat(0, 64)
}

func (a Int128) String() string { return a.Big().String() }

// Compare returns -1, 0 or 1.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Add returns a+b, and whether that fits.
func (a Int128) Add(b Int128) (Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return Int128{lo, hi}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Sub returns a-b, and whether that fits.
func (a Int128) Sub(b Int128) (Int128, bool) {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi := a.Hi - b.Hi - int64(borrow)
	return Int128{lo, hi}, (a.Hi^b.Hi)&(a.Hi^hi) >= 0
}

// Neg returns -a. The smallest value, which has no opposite, stays as it is.
func (a Int128) Neg() Int128 {
	negated, _ := Int128{}.Sub(a)
	return negated
}

// Mul returns a*b, and whether that fits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	aHi, aLo := a.magnitude()
	bHi, bLo := b.magnitude()
	if aHi != 0 {
		aHi, aLo, bHi, bLo = bHi, bLo, aHi, aLo
	}
	hi, lo := bits.Mul64(aLo, bLo)
	over, cross := bits.Mul64(aLo, bHi)
	hi, carry := bits.Add64(hi, cross, 0)
	product, fits := withSign(hi, lo, a.Hi^b.Hi < 0)
	return product, fits && aHi|over|carry == 0
}

// QuoRem divides by b, which is not zero, and rounds towards zero as Go does.
func (a Int128) QuoRem(b Int128) (quotient, remainder Int128) {
	aHi, aLo := a.magnitude()
	bHi, bLo := b.magnitude()
	if bHi != 0 {
		q, r := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
		quotient, _ = Int128FromBig(q)
		remainder, _ = Int128FromBig(r)
		return quotient, remainder
	}
	lo, rest := bits.Div64(aHi%bLo, aLo, bLo)
	quotient, _ = withSign(aHi/bLo, lo, a.Hi^b.Hi < 0)
	remainder, _ = withSign(0, rest, a.Hi < 0)
	return quotient, remainder
}

func (a Int128) magnitude() (hi, lo uint64) {
	if a.Hi < 0 {
		a = a.Neg()
	}
	return uint64(a.Hi), a.Lo
}

func withSign(hi, lo uint64, negative bool) (Int128, bool) {
	v := Int128{Lo: lo, Hi: int64(hi)}
	if !negative {
		return v, v.Hi >= 0
	}
	return v.Neg(), v.Hi >= 0 || v == Int128{Hi: math.MinInt64}
}

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Int128From(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Int128From(10))
	}
	return powers
}()

// Pow10 returns ten to a power from 0 to MaxPrecision.
func Pow10(exponent int) Int128 { return powersOfTen[exponent] }
