package jsonscan

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Member finds the first member with a name in text that was valid JSON. It starts at an object's bracket, or at a comma between
// its members. It returns the text from that member's value on, or nil.
func Member(text []byte, name string) []byte {
	for len(text) > 0 {
		if text = skipSpace(text[1:]); len(text) == 0 || text[0] != '"' {
			return nil
		}
		// Most keys end where their plain text does.
		end := PlainEnd(text, 1) + 1
		var found bool
		if end <= len(text) && text[end-1] == '"' {
			found = string(text[1:end-1]) == name
		} else {
			end = min(ClosingQuote(text, 0)+1, len(text))
			found = Spells(text[:end], name)
		}
		if text = AfterColon(text[end:]); found {
			return text
		}
		length, _ := Extent(text, 0)
		if text = skipSpace(text[length:]); len(text) == 0 || text[0] != ',' {
			return nil
		}
	}
	return nil
}

func skipSpace(text []byte) []byte { return text[SpaceEnd(text, 0):] }

// AfterColon passes a colon, and the space around it.
func AfterColon(text []byte) []byte {
	if text = skipSpace(text); len(text) > 0 {
		text = text[1:]
	}
	return skipSpace(text)
}

// Spells reports whether a quoted string stands for a name.
func Spells(quoted []byte, name string) bool {
	if bytes.IndexByte(quoted, '\\') >= 0 {
		unquoted, _ := jsontext.AppendUnquote(nil, quoted) // what is invalid becomes U+FFFD
		return string(unquoted) == name
	}
	return len(quoted) == len(name)+2 && string(quoted[1:len(quoted)-1]) == name
}
