package function

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/column"
)

// substringFunctions defines the functions whose results are parts of their argument. They share its bytes, and copy
// none.
func substringFunctions() []definition {
	text, integer := column.Varchar, column.BigInt
	return []definition{
		{"substring, substr", "The characters from a position, counted from 1, perhaps only that many. Negative numbers count backwards.",
			"substring('naïve', 3, 2)", "ïv", overloads(signature(text, slicing(substring), text, integer), stateful(text, setUpSubstring, text, integer, integer).readingStart())},
		{"left", "The first characters, or all but the last if the count is negative.", "left('naïve', 3)", "naï",
			overloads(signature(text, slicing(func(c *call, row uint16, s []byte) (int, int) { return 0, offsetOf(s, c.ints(1)[row]) }), text, integer).readingStart())},
		{"right", "The last characters, or all but the first if the count is negative.", "right('naïve', 3)", "ïve",
			overloads(signature(text, slicing(func(c *call, row uint16, s []byte) (int, int) {
				if n := c.ints(1)[row]; n != 0 {
					return offsetOf(s, -max(n, -math.MaxInt64)), len(s)
				}
				return 0, 0
			}), text, integer))},
		{"trim", "Removes spaces, or the given characters, from both ends.", "trim('xxaxx', 'x')", "a", trimming(true, true)},
		{"ltrim", "Removes spaces, or the given characters, from the start.", "ltrim('  a')", "a", trimming(true, false)},
		{"rtrim", "Removes spaces, or the given characters, from the end.", "rtrim('a.,', ',.')", "a", trimming(false, true)},
		{"split_part", "The nth part between separators, or the empty string. Negative numbers count from the end.", "split_part('a,b,c', ',', 2)", "b",
			overloads(signature(text, slicing(splitPart), text, text, integer))},
		{"string_split, str_split, string_to_array, split", "The list of the parts between separators. A NULL separator leaves the text whole.", "string_split('a,b', ',')", "[a, b]",
			overloads(signature(column.List(text), splitting(func(c *call, row uint16, s []byte, add func(start, end int)) error {
				for start, more := 0, true; more; {
					var end, next int
					end, next, more = nextPart(s, start, c.texts(1).at(row))
					add(start, end)
					start = next
				}
				return nil
			}), text, text).seesNulls())},
	}
}

// slicing makes a kernel of a function that picks a part of its first argument. No bytes are copied.
func slicing(f func(c *call, row uint16, text []byte) (start, end int)) kernel {
	return kernel{compute: func(c *call) error {
		out, in := column.Values[column.Span](c.out), c.texts(0)
		for _, i := range c.rows {
			start, end := f(c, i, in.at(i))
			out[i] = column.NewSpan(in.spans[i].Start()+start, max(end-start, 0))
		}
		c.out.Heap = in.heap
		return nil
	}}.interruptible()
}

// listing is slicing for a function that picks a list of parts.
func listing(f func(c *call, row uint16, text []byte, add func(start, end int)) error) kernel {
	return kernel{compute: func(c *call) error {
		out, parts, in := column.Values[column.Span](c.out), c.out.Children[0], c.texts(0)
		origin := 0
		add := func(start, end int) {
			parts.Resize(parts.Len + 1)
			column.Values[column.Span](parts)[parts.Len-1] = column.NewSpan(origin+start, end-start)
		}
		for _, i := range c.rows {
			first := parts.Len
			origin = in.spans[i].Start()
			if err := f(c, i, in.at(i), add); err != nil {
				return c.explain(i, err)
			}
			out[i] = column.NewSpan(first, parts.Len-first)
			if err := c.reserve(8 * parts.Len); err != nil {
				return err
			}
		}
		parts.Heap = in.heap
		return nil
	}}.interruptible()
}

// splitting is listing for a function that SeesNulls. Its second argument, if NULL, splits nowhere.
func splitting(f func(c *call, row uint16, text []byte, add func(start, end int)) error) kernel {
	return listing(func(c *call, row uint16, text []byte, add func(start, end int)) error {
		switch {
		case c.args[0].IsNull(int(row)):
			c.out.SetNull(int(row))
		case c.args[1].IsNull(int(row)):
			add(0, len(text))
		default:
			return f(c, row, text, add)
		}
		return nil
	})
}

const topBits = 0x8080808080808080

// characters counts the bytes that start one.
func characters(text []byte) int {
	count := len(text)
	if count < 8 {
		for _, b := range text {
			if !utf8.RuneStart(b) {
				count--
			}
		}
		return count
	}
	continuations := func(word uint64) int { return bits.OnesCount64(word &^ (word << 1) & topBits) }
	last := binary.LittleEndian.Uint64(text[count-8:])
	for ; len(text) >= 8; text = text[8:] {
		count -= continuations(binary.LittleEndian.Uint64(text))
	}
	return count - continuations(last>>(64-8*uint(len(text))))
}

// offsetOf returns the bytes in the first n characters, or before the last -n. It stops at the ends.
func offsetOf(text []byte, n int64) int {
	if n < 0 {
		at := len(text)
		for n < 0 && at > 0 {
			at--
			if utf8.RuneStart(text[at]) {
				n++
			}
		}
		return at
	}
	if n >= int64(len(text)) {
		return len(text)
	}
	at := 0
	for ; n >= 8 && at+8 <= len(text) && binary.LittleEndian.Uint64(text[at:])&topBits == 0; n -= 8 {
		at += 8
	}
	for ; at < len(text); at++ {
		if utf8.RuneStart(text[at]) {
			n--
			if n < 0 {
				break
			}
		}
	}
	return at
}

func setUpSubstring(c *call) (kernel, error) {
	from, _ := c.constant(1)
	count, ok := c.constant(2)
	if !ok || from.Int() < 1 || count.Int() < 0 {
		return slicing(substring), nil
	}
	skipped, taken := from.Int()-1, count.Int()
	return slicing(func(_ *call, _ uint16, text []byte) (start, end int) {
		if skipped > 0 {
			start = offsetOf(text, skipped)
		}
		return start, start + offsetOf(text[start:], taken)
	}), nil
}

func substring(c *call, row uint16, text []byte) (start, end int) {
	first, last := substringBounds(c, row, func() int64 { return int64(characters(text)) })
	start = offsetOf(text, first)
	return start, start + offsetOf(text[start:], last-first)
}

// substringBounds returns the characters that a position and a count ask for, from 0 and up to last.
func substringBounds(c *call, row uint16, length func() int64) (first, last int64) {
	from := c.ints(1)[row]
	if from < 0 {
		from += length()
	} else {
		from--
	}
	to := int64(math.MaxInt64)
	if len(c.args) > 2 {
		count := c.ints(2)[row]
		var fits bool
		if to, fits = addInt(from, count); !fits {
			to = count>>63 ^ math.MaxInt64
		}
	}
	return max(min(from, to), 0), max(from, to, 0)
}

func trimming(left, right bool) resolver {
	k := slicing(func(c *call, row uint16, text []byte) (start, end int) {
		unwanted := func(r rune) bool {
			if len(c.args) > 1 {
				return bytes.ContainsRune(c.texts(1).at(row), r)
			}
			return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r)
		}
		end = len(text)
		if left {
			start = end - len(bytes.TrimLeftFunc(text, unwanted))
		}
		if right {
			end = len(bytes.TrimRightFunc(text, unwanted))
		}
		return start, end
	})
	return overloads(signature(column.Varchar, k, column.Varchar), signature(column.Varchar, k, column.Varchar, column.Varchar))
}

// nextPart returns where the part from start ends, and where the next begins if there is one.
// An empty separator splits text into characters.
func nextPart(text []byte, start int, separator []byte) (end, next int, more bool) {
	if len(separator) == 0 {
		end = start + offsetOf(text[start:], 1)
		return end, end, end < len(text)
	}
	at := bytes.Index(text[start:], separator)
	if at < 0 {
		return len(text), len(text), false
	}
	return start + at, start + at + len(separator), true
}

func splitPart(c *call, row uint16, text []byte) (start, end int) {
	separator, n := c.texts(1).at(row), c.ints(2)[row]
	if n < 0 && len(separator) == 0 {
		n += int64(characters(text)) + 1
	} else if n < 0 {
		n += int64(bytes.Count(text, separator)) + 2
	}
	for more := true; more && n > 0; n-- {
		var next int
		end, next, more = nextPart(text, start, separator)
		if n == 1 {
			return start, end
		}
		start = next
	}
	return 0, 0
}
