package textform

import "bytes"

func AppendQuotedItem(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for _, c := range text {
		if c == '\'' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
}

// CutItem cuts text at the first separator outside quotes and brackets. It fails if these are left open.
func CutItem(text []byte, separator byte) (item, rest []byte, found, ok bool) {
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			depth--
			if depth < 0 {
				return nil, nil, false, false
			}
		case c == separator && depth == 0:
			return Trim(text[:i]), text[i+1:], true, true
		}
	}
	return Trim(text), nil, false, quote == 0 && depth == 0
}

// EachItem passes on the items between a pair of brackets, until one is refused.
func EachItem(text []byte, brackets string, take func(item []byte) bool) bool {
	if text = Trim(text); len(text) < 2 || text[0] != brackets[0] || text[len(text)-1] != brackets[1] {
		return false
	}
	text = Trim(text[1 : len(text)-1])
	for more := len(text) > 0; more; {
		item, rest, found, ok := CutItem(text, ',')
		if !ok || !take(item) {
			return false
		}
		text, more = rest, found && (brackets != "()" || len(rest) > 0) // (a,) is a row of one value
	}
	return true
}

func UnquoteItem(text []byte) []byte {
	if len(text) < 2 || text[0] != '\'' && text[0] != '"' || text[len(text)-1] != text[0] {
		return text
	}
	text = text[1 : len(text)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		plain = append(plain, text[i])
	}
	return plain
}
