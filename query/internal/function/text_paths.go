package function

import (
	"bytes"
	"os"
	"slices"

	"github.com/clipperhouse/uax29/v2/graphemes"

	"github.com/cairn/cairn/column"
)

// pathFunctions defines the parts of file paths, and those of text that count graphemes: what a reader takes for one character.
func pathFunctions() []definition {
	text, integer := column.Varchar, column.BigInt
	return []definition{
		{"length_grapheme", "The graphemes in text: a letter with its accents is one, and so is an emoji.", "length_grapheme('e' || chr(769))", "1",
			overloads(signature(integer, perRow(func(c *call, row uint16) (int64, error) { return countGraphemes(c.texts(0).at(row)), nil }), text))},
		{"substring_grapheme", "Like substring, in graphemes.", "substring_grapheme('naïve', 3, 2)", "ïv",
			overloads(signature(text, slicing(graphemeSubstring), text, integer), signature(text, slicing(graphemeSubstring), text, integer, integer))},
		{"left_grapheme", "Like left, in graphemes.", "left_grapheme('naïve', 3)", "naï", overloads(signature(text, slicing(func(c *call, row uint16, s []byte) (int, int) {
			n := c.ints(1)[row]
			if n < 0 {
				n += countGraphemes(s)
			}
			return 0, graphemeOffset(s, n)
		}), text, integer))},
		{"right_grapheme", "Like right, in graphemes.", "right_grapheme('naïve', 3)", "ïve", overloads(signature(text, slicing(func(c *call, row uint16, s []byte) (int, int) {
			if n := c.ints(1)[row]; n < 0 {
				return graphemeOffset(s, -max(n, -int64(len(s)))), len(s)
			}
			return graphemeOffset(s, countGraphemes(s)-c.ints(1)[row]), len(s)
		}), text, integer))},
		{"parse_path", "The parts of a path. A last argument names the separator: 'forward_slash', 'backslash', 'system' or 'both_slash', the default.",
			"parse_path('/a/b.csv')", "[/, a, b.csv]", ofPath(column.List(text), listing(splitPath), false)},
		{"parse_dirname", "The first folder of a path.", "parse_dirname('a/b/c.csv')", "a", ofPath(text, slicingPath(func(path []byte, separators string) (int, int) {
			if at := bytes.IndexAny(path, separators); at >= 0 {
				return 0, max(at, 1)
			}
			return 0, 0
		}), false)},
		{"parse_dirpath", "A path without its last part.", "parse_dirpath('a/b/c.csv')", "a/b", ofPath(text, slicingPath(func(path []byte, separators string) (int, int) {
			at := lastSeparator(path, separators)
			if at == 0 && len(path) == 1 {
				return 0, 1
			}
			return 0, max(at, 0)
		}), false)},
		{"parse_filename", "The last part of a path; without its extension, if given true.", "parse_filename('a/b.csv', true)", "b", ofPath(text, slicing(fileName), true)},
	}
}

// singleBytes reports whether each byte of text is a grapheme. In ASCII only a carriage return and a line feed join.
func singleBytes(text []byte) bool {
	return characters(text) == len(text) && bytes.IndexByte(text, '\r') < 0
}

func countGraphemes(text []byte) (count int64) {
	if singleBytes(text) {
		return int64(len(text))
	}
	for clusters := graphemes.FromBytes(text); clusters.Next(); {
		count++
	}
	return count
}

// graphemeOffset returns the bytes in the first n graphemes. It stops at the ends.
func graphemeOffset(text []byte, n int64) (offset int) {
	if singleBytes(text) {
		return int(min(max(n, 0), int64(len(text))))
	}
	for clusters := graphemes.FromBytes(text); n > 0 && clusters.Next(); n-- {
		offset += len(clusters.Value())
	}
	return offset
}

func graphemeSubstring(c *call, row uint16, text []byte) (start, end int) {
	first, last := substringBounds(c, row, func() int64 { return countGraphemes(text) })
	start = graphemeOffset(text, first)
	return start, start + graphemeOffset(text[start:], last-first)
}

// ofPath resolves a function of a path, perhaps a flag, and perhaps the name of the separator. Only a NULL path gives NULL.
func ofPath(result column.Type, k kernel, takesFlag bool) resolver {
	compute, text := k.compute, column.Varchar
	k.compute = func(c *call) error {
		err := compute(c)
		c.out.Nulls = c.args[0].Nulls
		return err
	}
	signatures := []Scalar{signature(result, k, text).seesNulls(), signature(result, k, text, text).seesNulls()}
	if takesFlag {
		signatures = append(signatures, signature(result, k, text, column.Boolean).seesNulls(), signature(result, k, text, column.Boolean, text).seesNulls())
	}
	return overloads(signatures...)
}

func separatorsOf(c *call, row uint16) string {
	if last := len(c.args) - 1; last > 0 && c.args[last].Type.Kind == column.KindVarchar && !c.args[last].IsNull(int(row)) {
		switch string(c.texts(last).at(row)) {
		case "forward_slash":
			return "/"
		case "backslash":
			return `\`
		case "system":
			return string(os.PathSeparator)
		}
	}
	return `/\`
}

func lastSeparator(path []byte, separators string) int {
	for at, b := range slices.Backward(path) {
		if b == separators[0] || b == separators[len(separators)-1] {
			return at
		}
	}
	return -1
}

func slicingPath(f func(path []byte, separators string) (start, end int)) kernel {
	return slicing(func(c *call, row uint16, path []byte) (int, int) { return f(path, separatorsOf(c, row)) })
}

// splitPath gives a separator at the start as a part, for the root, and leaves out empty parts.
func splitPath(c *call, row uint16, path []byte, add func(start, end int)) error {
	separators, start := separatorsOf(c, row), 0
	for at, b := range path {
		if b != separators[0] && b != separators[len(separators)-1] {
			continue
		}
		if at == 0 || at > start {
			add(start, max(at, 1))
		}
		start = at + 1
	}
	if start < len(path) {
		add(start, len(path))
	}
	return nil
}

func fileName(c *call, row uint16, path []byte) (start, end int) {
	start = lastSeparator(path, separatorsOf(c, row)) + 1
	if len(c.args) > 1 && c.args[1].Type.Kind == column.KindBoolean && !c.args[1].IsNull(int(row)) && c.ints(1)[row] != 0 {
		if dot := bytes.LastIndexByte(path[start:], '.'); dot >= 0 {
			return start, start + dot
		}
	}
	return start, len(path)
}
