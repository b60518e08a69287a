// Package jsonscan is the one scanner of JSON text. It says what is valid and where values end, for
// the JSON type, its functions and the reader of JSON files.
//
// Most functions take the position at which a token begins, and return the one after it, or Failed.
package jsonscan

// Failed is the position after text that is not valid.
const Failed = -1

// A Grammar is RFC 8259, in which names may repeat, with its open choices made.
type Grammar struct {
	// MaxDepth is the most arrays and objects that may enclose a value.
	MaxDepth int
	// NonFinite also allows the numbers NaN, Infinity and -Infinity, which Python writes.
	NonFinite bool
}

// Valid reports whether text may be a value of the type JSON.
func Valid(text []byte) bool {
	end := Grammar{MaxDepth: 10_000}.ValueEnd(text, 0)
	return end != Failed && SpaceEnd(text, end) == len(text)
}

// ValueEnd checks and passes one value, and any space before it.
func (g Grammar) ValueEnd(text []byte, at int) int {
	const stackBits = 63
	// open has a 1 above a bit for each open bracket, which is set for an object.
	open, name := uint64(1), false
	full := uint64(1) << min(g.MaxDepth, stackBits)
	for uint(at) < uint(len(text)) {
		switch b := text[at]; {
		case b == '"':
			if at = PlainEnd(text, at+1); at < len(text) && text[at] == '"' {
				at++
			} else if at = StringEnd(text, at); at == Failed {
				return Failed
			}
			if name {
				if at = SpaceEnd(text, at); at == len(text) || text[at] != ':' {
					return Failed
				}
				at, name = at+1, false
				continue
			}
		case IsSpace(b):
			at++
			continue
		case name:
			return Failed
		case b|0x20 != '{':
			at = g.ScalarEnd(text, at)
		case open < full:
			if at = SpaceEnd(text, at+1); at < len(text) && text[at] == b+toCloser {
				at++
				break
			}
			open, name = open<<1|uint64(b>>5&1), b == '{'
			continue
		case g.MaxDepth > stackBits: // a call of its own has a new stack
			at = Grammar{g.MaxDepth - stackBits, g.NonFinite}.ValueEnd(text, at)
		default:
			return Failed
		}
		// A value has ended: close brackets up to the next comma.
		for ; open > 1 && uint(at) < uint(len(text)) && text[at] != ','; at++ {
			if text[at] == ']'|byte(open&1)<<5 {
				open >>= 1
			} else if !IsSpace(text[at]) {
				return Failed
			}
		}
		if open == 1 || at == Failed {
			return at
		}
		at, name = at+1, open&1 != 0
	}
	return Failed
}

// toCloser is what a closing bracket of either kind is above the opening one.
const toCloser = '}' - '{'

// ScalarEnd checks and passes a number, true, false or null.
func (g Grammar) ScalarEnd(text []byte, at int) int {
	first := text[at]
	if first == '-' {
		at++
	}
	switch b := Peek(text, at); {
	case b == '0':
		at++
	case b <= '9':
		at = digitsEnd(text, at)
	case first == 't':
		return WordEnd(text, at, "true")
	case first == 'f':
		return WordEnd(text, at, "false")
	case first == 'n':
		return WordEnd(text, at, "null")
	case !g.NonFinite:
		return Failed
	case b == 'N':
		return WordEnd(text, at, "NaN")
	default:
		return WordEnd(text, at, "Infinity")
	}
	if Peek(text, at) == '.' {
		at = digitsEnd(text, at+1)
	}
	if Peek(text, at)|0x20 == 'e' {
		at++
		if Peek(text, at) == '+' || Peek(text, at) == '-' {
			at++
		}
		at = digitsEnd(text, at)
	}
	return at
}

// digitsEnd passes one digit or more.
func digitsEnd(text []byte, start int) int {
	at := start
	for at < len(text) && text[at]-'0' < 10 {
		at++
	}
	if at == start {
		return Failed
	}
	return at
}

// WordEnd passes that word.
func WordEnd(text []byte, at int, word string) int {
	if end := at + len(word); end <= len(text) && string(text[at:end]) == word {
		return end
	}
	return Failed
}

// Peek returns the byte at a position, or zero at the end and for Failed.
func Peek(text []byte, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

// IsSpace reports whether a byte is white space.
func IsSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\t' || b == '\r') }

// SpaceEnd passes white space, if there is any.
func SpaceEnd(text []byte, at int) int {
	for at < len(text) && IsSpace(text[at]) {
		at++
	}
	return at
}

var marks = [256]bool{'"': true, '{': true, '[': true, '}': true, ']': true, ',': true, ':': true, ' ': true, '\t': true, '\r': true, '\n': true}

// IsMark reports whether a byte can end a value or change the depth.
func IsMark(b byte) bool { return marks[b] }

// Extent finds the end of a value by its quotes and brackets alone, and checks nothing.
// If the text ends first, as it does after a last number, the result is its length and false.
func Extent(text []byte, at int) (end int, complete bool) {
	for depth := 0; at < len(text); at++ {
		if !marks[text[at]] {
			continue
		}
		switch text[at] {
		case '"':
			if at = ClosingQuote(text, at); depth == 0 && at < len(text) {
				return at + 1, true
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth <= 0 {
				return at + 1 + depth, true
			}
		default:
			if depth == 0 {
				return at, true
			}
		}
	}
	return len(text), false
}
