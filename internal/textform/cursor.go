package textform

// A Cursor reads the parts of a date, time or interval from left to right.
type Cursor struct {
	text []byte
	at   int
}

// NewCursor returns a cursor at the start of text, without its surrounding spaces.
func NewCursor(text []byte) Cursor { return Cursor{text: Trim(text)} }

// Rest returns the text that has not been read.
func (c *Cursor) Rest() []byte { return c.text[c.at:] }

// Skip passes over one byte.
func (c *Cursor) Skip() { c.at++ }

func (c *Cursor) Done() bool { return c.at == len(c.text) }

// Peek returns the next byte, or zero at the end.
func (c *Cursor) Peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

func (c *Cursor) Accept(b byte) bool {
	if c.Peek() != b {
		return false
	}
	c.at++
	return true
}

func (c *Cursor) acceptWord(word string) bool {
	if end := c.at + len(word); end <= len(c.text) && IsWord(c.text[c.at:end], word) {
		c.at = end
		return true
	}
	return false
}

func (c *Cursor) SkipSpace() {
	for isSpace(c.Peek()) {
		c.at++
	}
}

// Number reads from least to most digits.
func (c *Cursor) Number(least, most int) (n int64, ok bool) {
	start := c.at
	for ; c.at-start < most && c.Peek()-'0' <= 9; c.at++ {
		n = n*10 + int64(c.text[c.at]-'0')
	}
	return n, c.at-start >= least
}

// Fraction reads a point and digits, if they come next, as billionths. It drops finer digits.
func (c *Cursor) Fraction() int64 {
	if !c.Accept('.') {
		return 0
	}
	start := c.at
	n, _ := c.Number(0, 9)
	n *= PowersOfTen[9-(c.at-start)]
	c.Number(0, len(c.text))
	return n
}
