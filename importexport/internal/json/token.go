package json

import "github.com/cairn/cairn/internal/jsonscan"

const (
	failed = jsonscan.Failed
	// maxDepth is the most arrays and objects that may enclose a value.
	maxDepth = 1000
)

// skip checks and passes a value that lies at some depth. Files may have Python's NaN and Infinity.
func skip(data []byte, at, depth int) int {
	return jsonscan.Grammar{MaxDepth: maxDepth - depth, NonFinite: true}.ValueEnd(data, at)
}

// extent finds the end of a value by its quotes and brackets alone. It fails if data ends first.
func extent(data []byte, at int) int {
	if end, complete := jsonscan.Extent(data, at); complete {
		return max(end, at+1) // a stray mark counts as a value, so that the next row begins after it
	}
	return failed
}

// plainNumber reads a number of at most 18 digits without an exponent, as digits over ten to the
// power of scale. It fails for any other, and for a minus zero.
func plainNumber(data []byte, at int) (digits int64, scale, end int) {
	negative := jsonscan.Peek(data, at) == '-'
	if negative {
		at++
	}
	for end = at; end < len(data) && data[end]-'0' <= 9; end++ {
		digits = digits*10 + int64(data[end]-'0')
	}
	if end == at || data[at] == '0' && end > at+1 {
		return 0, 0, failed
	}
	if jsonscan.Peek(data, end) == '.' {
		for end++; end < len(data) && data[end]-'0' <= 9; end++ {
			digits, scale = digits*10+int64(data[end]-'0'), scale+1
		}
		if scale == 0 {
			return 0, 0, failed
		}
	}
	if end-at > 18 || jsonscan.Peek(data, end)|0x20 == 'e' || negative && digits == 0 {
		return 0, 0, failed
	}
	if negative {
		digits = -digits
	}
	return digits, scale, end
}
