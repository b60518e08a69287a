package column

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const eightZeros = 0x3030303030303030

// eightDigits returns the digits of n, which is below 1e8, one a byte and the first lowest.
// Each step halves all groups of digits at once, dividing by multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f
	return high | (twos-10*high)<<8
}

// appendPadded appends n with at least width digits, and at least one.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if n >= 1e8 || width > 8 {
		low := eightDigits(n%1e8) | eightZeros
		return binary.LittleEndian.AppendUint64(appendPadded(dst, n/1e8, width-8), low)
	}
	if n < 1e4 && width == 4 {
		return append(dst, '0'+byte(n/1000), '0'+byte(n/100%10), '0'+byte(n/10%10), '0'+byte(n%10))
	}
	digits := eightDigits(n)
	skipped := min(bits.TrailingZeros64(digits)>>3, 8-width, 7)
	dst = slices.Grow(dst, 8)
	binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], (digits|eightZeros)>>(8*skipped&63))
	return dst[:len(dst)+8-skipped]
}

// appendPair appends a separator and two digits.
func appendPair(dst []byte, separator byte, n uint32) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}

// A textCursor reads the parts of a date, time or interval from left to right.
type textCursor struct {
	text []byte
	at   int
}

func (c *textCursor) done() bool { return c.at == len(c.text) }

// peek returns the next byte, or zero at the end.
func (c *textCursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

func (c *textCursor) accept(b byte) bool {
	if c.peek() != b {
		return false
	}
	c.at++
	return true
}

func (c *textCursor) acceptWord(word string) bool {
	if end := c.at + len(word); end <= len(c.text) && spellsWord(c.text[c.at:end], word) {
		c.at = end
		return true
	}
	return false
}

func (c *textCursor) skipSpace() {
	for isTextSpace(c.peek()) {
		c.at++
	}
}

// number reads from least to most digits.
func (c *textCursor) number(least, most int) (n int64, ok bool) {
	start := c.at
	for ; c.at-start < most && c.peek()-'0' <= 9; c.at++ {
		n = n*10 + int64(c.text[c.at]-'0')
	}
	return n, c.at-start >= least
}

// fraction reads a point and digits, if they come next, as billionths. It drops finer digits.
func (c *textCursor) fraction() int64 {
	if !c.accept('.') {
		return 0
	}
	start := c.at
	n, _ := c.number(0, 9)
	n *= smallPowers[9-(c.at-start)]
	c.number(0, len(c.text))
	return n
}
