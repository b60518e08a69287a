package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	// maxShapeBytes bounds the documents whose shape is kept, and missesPerShape is how often a new one is taken.
	maxShapeBytes  = 4096
	missesPerShape = 32
)

// A Checker validates many documents, on one goroutine. Those of a column often differ only in their strings
// and numbers, and a valid document stays valid if these are exchanged. So it keeps the shape of one, and for others of
// that shape compares the text between the values. The zero value is ready.
type Checker struct {
	shape []shapePart
	// tail follows the last value.
	tail   string
	misses int
}

// A shapePart is fixed text, and then a scalar or the inside of a string.
type shapePart struct {
	fixed  string
	quoted bool
}

// Valid answers as the function of that name does.
func (c *Checker) Valid(text []byte) bool {
	if c.fits(text) {
		c.misses = max(c.misses-1, 0)
		return true
	}
	valid := Valid(text)
	c.misses++
	if c.misses >= missesPerShape && valid && len(text) <= maxShapeBytes {
		c.learn(text)
	}
	return valid
}

func (c *Checker) learn(doc []byte) {
	c.shape, c.misses = c.shape[:0], 0
	text, done := string(doc), 0
	for at := 0; at < len(doc); {
		switch b := doc[at]; {
		case b == '"':
			end := StringEnd(doc, at+1)
			if !bytes.HasPrefix(doc[SpaceEnd(doc, end):], []byte{':'}) {
				c.shape, done = append(c.shape, shapePart{text[done : at+1], true}), end-1
			}
			at = end
		case b == '-' || b-'0' < 10 || b-'a' < 26:
			c.shape = append(c.shape, shapePart{fixed: text[done:at]})
			at = Grammar{}.ScalarEnd(doc, at)
			done = at
		default:
			at++
		}
	}
	c.tail = text[done:]
}

// fits reports whether text has the remembered shape: the same fixed text, with a valid scalar or string in each gap. If
// so, it is valid JSON.
func (c *Checker) fits(text []byte) bool {
	if len(c.shape) == 0 || len(text) < 8 {
		return false
	}
	at := 0
	for _, part := range c.shape {
		start := at + len(part.fixed)
		if start >= len(text) || string(text[at:start]) != part.fixed {
			return false
		}
		// Short strings and whole numbers end within one word, which is tested without a branch on their length.
		from := min(start, len(text)-8)
		word := binary.LittleEndian.Uint64(text[from:]) >> (8 * (start - from) & 63)
		if part.quoted {
			length := bits.TrailingZeros64(stops(word)) >> 3
			at = start + length
			if byte(word>>(8*length)) != '"' {
				at = StringEnd(text, at) - 1
			}
		} else {
			digits := word ^ '0'*everyByte
			length := bits.TrailingZeros64((digits|(digits+0x76*everyByte))&(0x80*everyByte)) >> 3
			next := byte(word >> (8 * length))
			at = start + length
			if byte(digits)-1 >= 9 || next != ',' && next|0x20 != '}' {
				at = Grammar{}.ScalarEnd(text, start)
			}
		}
		if at < 0 {
			return false
		}
	}
	return string(text[at:]) == c.tail
}
