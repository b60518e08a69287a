package simd

// EightZeros is that many of the character 0.
const EightZeros = 0x3030303030303030

// EightDigits returns the digits of n, which is below 1e8, one a byte and the first lowest.
// Each step halves all groups of digits at once, dividing by multiplication.
func EightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f
	return high | (twos-10*high)<<8
}

// Spell replaces each number, which is below 1e8, by its eight digits as characters.
func Spell(words []uint64) {
	for i := spellVector(words); i < len(words); i++ {
		words[i] = EightDigits(words[i]) | EightZeros
	}
}
