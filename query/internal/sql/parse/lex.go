package parse

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd     tokenKind = iota
	tokenInvalid           // text says why
	tokenWord              // a name or keyword without quotes
	tokenQuoted            // a name in double quotes
	tokenString
	tokenInteger
	tokenDecimal
	tokenFloat
	tokenParam // text is what follows the $ or the ?
	tokenSymbol
)

type token struct {
	kind       tokenKind
	postgres   bool // a string that spells a bytea or an array as PostgreSQL does, if it is read as one
	start, end int
	text       string // with quotes and escapes undone
	key        string // a symbol, or a reserved word in upper case; otherwise empty
}

// is reports whether t is the given symbol, or the given upper-case word in any case.
func (t *token) is(key string) bool {
	if t.key != "" {
		return t.key == key
	}
	return t.kind == tokenWord && len(t.text) == len(key) && strings.EqualFold(t.text, key)
}

// isName reports whether t can name something wherever it stands.
func (t *token) isName() bool { return t.kind == tokenQuoted || t.kind == tokenWord && t.key == "" }

// isLabel reports whether t can be a name where nothing else could stand, as after AS or a dot.
func (t *token) isLabel() bool { return t.kind == tokenQuoted || t.kind == tokenWord }

const longestReserved = len("TABLESAMPLE")

// reserved holds the words that need quotes to be names. Each maps to itself, to give tokens a key with no allocation.
var reserved = func() map[string]string {
	words := map[string]string{}
	for _, w := range strings.Fields(`ALL AND ANTI ANY ARRAY AS ASC ASOF BETWEEN BOTH CASE CAST CHECK COLLATE COLUMN
		CONSTRAINT CREATE CROSS DEFAULT DESC DESCRIBE DISTINCT DO ELSE END EXCEPT FALSE FETCH FOR FOREIGN FROM FULL GLOB
		GROUP HAVING ILIKE IN INNER INTERSECT INTO IS ISNULL JOIN LATERAL LEADING LEFT LIKE LIMIT NATURAL NOT NOTNULL NULL
		OFFSET ON ONLY OR ORDER OUTER PIVOT POSITIONAL PRIMARY QUALIFY REFERENCES RETURNING RIGHT SELECT SEMI SHOW SIMILAR
		SOME SUMMARIZE TABLE TABLESAMPLE THEN TO TRAILING TRUE TRY_CAST UNION UNIQUE UNPIVOT USING WHEN WHERE WINDOW WITH`) {
		words[w] = w
	}
	return words
}()

// scan returns the first token of src at or after offset i. It keeps no state, so looking ahead is just another call.
func scan(src string, i int) token {
	i, closed := skipSpace(src, i)
	if !closed {
		return invalid(i, len(src), "this comment is never closed")
	}
	if i == len(src) {
		return token{kind: tokenEnd, start: i, end: i}
	}
	switch c, following := src[i], byteAt(src, i+1); {
	case c|0x20 == 'e' && following == '\'':
		return scanEscaped(src, i)
	case c|0x20 == 'p' && following == '\'':
		t := scanQuoted(src, i+1, tokenString)
		t.start, t.postgres = i, true
		return t
	case isLetter(c):
		return scanWord(src, i)
	case isDigit(c) || c == '.' && isDigit(following):
		return scanNumber(src, i)
	case c == '\'':
		return scanQuoted(src, i, tokenString)
	case c == '"':
		return scanQuoted(src, i, tokenQuoted)
	case c == '?':
		end := digitsEnd(src, i+1)
		return token{kind: tokenParam, start: i, end: end, text: src[i+1 : end]}
	case c == '$':
		return scanDollar(src, i)
	}
	return scanSymbol(src, i)
}

func invalid(start, end int, why string) token {
	return token{kind: tokenInvalid, start: start, end: end, text: why}
}

func byteAt(src string, i int) byte {
	if i < len(src) {
		return src[i]
	}
	return 0
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' || c >= utf8.RuneSelf }

// wideSpace returns the size of the non-ASCII space or byte order mark at i, or 0. Editors and web pages leave them.
func wideSpace(src string, i int) int {
	if src[i] < utf8.RuneSelf {
		return 0
	}
	if r, size := utf8.DecodeRuneInString(src[i:]); unicode.IsSpace(r) || r == '\uFEFF' {
		return size
	}
	return 0
}

// skipSpace skips spaces and comments. If a comment is not closed, it stops at its start.
func skipSpace(src string, i int) (end int, closed bool) {
	for i < len(src) {
		switch c := src[i]; {
		case c == ' ' || '\t' <= c && c <= '\r':
			i++
		case c == '-' && byteAt(src, i+1) == '-':
			n := strings.IndexAny(src[i:], "\r\n")
			if n < 0 {
				return len(src), true
			}
			i += n
		case c == '/' && byteAt(src, i+1) == '*':
			n := commentLength(src[i:])
			if n < 0 {
				return i, false
			}
			i += n
		default:
			n := wideSpace(src, i)
			if n == 0 {
				return i, true
			}
			i += n
		}
	}
	return i, true
}

// commentLength measures the block comment that opens s, with those nested in it. It returns -1 if there is no end.
func commentLength(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func wordEnd(src string, i int) int {
	for i < len(src) && (isDigit(src[i]) || isLetter(src[i]) && wideSpace(src, i) == 0) {
		i++
	}
	return i
}

func scanWord(src string, start int) token {
	end := wordEnd(src, start)
	for byteAt(src, end) == '$' {
		end = wordEnd(src, end+1)
	}
	t := token{kind: tokenWord, start: start, end: end, text: src[start:end]}
	if n := len(t.text); n > 1 && n <= longestReserved {
		var upper [longestReserved]byte
		for i := range n {
			if upper[i] = t.text[i]; upper[i]-'a' < 26 {
				upper[i] -= 'a' - 'A'
			}
		}
		t.key = reserved[string(upper[:n])]
	}
	return t
}

func digitsEnd(src string, i int) int {
	start := i
	for isDigit(byteAt(src, i)) || i > start && byteAt(src, i) == '_' && isDigit(byteAt(src, i+1)) {
		i++
	}
	return i
}

func scanNumber(src string, start int) token {
	kind, end := tokenInteger, digitsEnd(src, start)
	if byteAt(src, end) == '.' {
		kind, end = tokenDecimal, digitsEnd(src, end+1)
	}
	if byteAt(src, end)|0x20 == 'e' {
		exponent := end + 1
		if c := byteAt(src, exponent); c == '+' || c == '-' {
			exponent++
		}
		if isDigit(byteAt(src, exponent)) {
			kind, end = tokenFloat, digitsEnd(src, exponent)
		}
	}
	if junk := wordEnd(src, end); junk > end {
		return invalid(start, junk, "a number runs into a name; separate them with a space, or put the name in double quotes")
	}
	return token{kind: kind, start: start, end: end, text: strings.ReplaceAll(src[start:end], "_", "")}
}

// scanQuoted scans a string or a quoted name, in which a doubled quote stands for one.
func scanQuoted(src string, start int, kind tokenKind) token {
	quote, doubled := src[start], false
	for i := start + 1; ; i += 2 {
		n := strings.IndexByte(src[i:], quote)
		if n < 0 {
			return invalid(start, len(src), "this quote is never closed")
		}
		i += n
		if byteAt(src, i+1) == quote {
			doubled = true
			continue
		}
		text := src[start+1 : i]
		if doubled {
			text = strings.ReplaceAll(text, string([]byte{quote, quote}), string(quote))
		}
		if kind == tokenQuoted && text == "" {
			return invalid(start, i+1, "a name cannot be empty")
		}
		return token{kind: kind, start: start, end: i + 1, text: text}
	}
}

// scanEscaped scans E'...', in which a backslash starts an escape.
func scanEscaped(src string, start int) token {
	var text []byte
	for rest := src[start+2:]; rest != ""; {
		switch {
		case strings.HasPrefix(rest, "''"):
			text, rest = append(text, '\''), rest[2:]
		case rest[0] == '\'':
			end := len(src) - len(rest) + 1
			if !utf8.Valid(text) {
				return invalid(start, end, "the escapes of this string do not make valid UTF-8")
			}
			return token{kind: tokenString, start: start, end: end, text: string(text)}
		case rest[0] == '\\' && len(rest) > 1:
			text, rest = appendEscape(text, rest)
		default:
			text, rest = append(text, rest[0]), rest[1:]
		}
	}
	return invalid(start, len(src), "this quote is never closed")
}

// appendEscape undoes the escape that opens s. A backslash before a character with no meaning stands for that character.
func appendEscape(text []byte, s string) (_ []byte, rest string) {
	r, multibyte, rest, err := strconv.UnquoteChar(s, '\'')
	switch {
	case err != nil || s[1] == 'a':
		return append(text, s[1]), s[2:]
	case multibyte:
		return utf8.AppendRune(text, r), rest
	}
	return append(text, byte(r)), rest
}

// scanDollar scans $1, $name, or a string between two $tag$.
func scanDollar(src string, start int) token {
	end := wordEnd(src, start+1)
	if byteAt(src, end) == '$' && !isDigit(byteAt(src, start+1)) {
		tag := src[start : end+1]
		text, rest, closed := strings.Cut(src[end+1:], tag)
		if !closed {
			return invalid(start, len(src), "this quote is never closed")
		}
		return token{kind: tokenString, start: start, end: len(src) - len(rest), text: text}
	}
	if end == start+1 {
		return invalid(start, end, "a parameter needs a number or a name after its $")
	}
	return token{kind: tokenParam, start: start, end: end, text: src[start+1 : end]}
}

// longSymbols has each symbol before those that it starts with.
var longSymbols = []string{
	"<->", "<=>", "<=", ">=", "<>", "!=", "::", "||", "->>", "->", "==", ":=", "=>", "//", "**", "<<", ">>", "^@",
	"!~~*", "!~~", "!~*", "!~", "~~~", "~~*", "~~", "~*", "&&", "@>", "<@",
}

func scanSymbol(src string, start int) token {
	symbol := src[start : start+1]
	switch symbol[0] {
	case '(', ')', ',', ';', '.', '+', '%', '#', '[', ']', '{', '}':
	case '<', '>', '!', '=', ':', '|', '-', '/', '*', '^', '~', '&', '@':
		for _, long := range longSymbols {
			if long[0] == symbol[0] && strings.HasPrefix(src[start:], long) {
				symbol = long
				break
			}
		}
	case '`':
		return invalid(start, start+1, "names are quoted with double quotes, not backticks")
	default:
		return invalid(start, start+1, "unexpected character "+strconv.Quote(symbol))
	}
	return token{kind: tokenSymbol, start: start, end: start + len(symbol), text: symbol, key: symbol}
}
