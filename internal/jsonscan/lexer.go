package jsonscan

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// A Lexer takes values apart, and checks what it passes. The zero value is ready.
type Lexer struct{ unescaped []byte }

// Text reads a string, which is valid until the next call.
func (l *Lexer) Text(data []byte, at int) (text []byte, end int) {
	plain := PlainEnd(data, at+1)
	if Peek(data, plain) == '"' {
		return data[at+1 : plain], plain + 1
	}
	if end = StringEnd(data, plain); end == Failed {
		return nil, Failed
	}
	if bytes.IndexByte(data[plain:end], '\\') < 0 {
		return data[at+1 : end-1], end
	}
	l.unescaped, _ = jsontext.AppendUnquote(l.unescaped[:0], data[at:end]) // the string is valid
	return l.unescaped, end
}

// Key reads a member's name and colon, and returns where its value begins.
func (l *Lexer) Key(data []byte, at int) (name []byte, value int) {
	if Peek(data, at) != '"' {
		return nil, Failed
	}
	name, at = l.Text(data, at)
	if at == Failed {
		return nil, Failed
	}
	if at = SpaceEnd(data, at); Peek(data, at) != ':' {
		return nil, Failed
	}
	return name, SpaceEnd(data, at+1)
}

// NextItem passes the bracket that opens an array or object, or else the comma after an item. It
// returns where the next item begins or, if there is no more, where the array or object ends.
func NextItem(data []byte, at int, first bool, closer byte) (_ int, more bool) {
	if at == Failed {
		return Failed, false
	}
	if first {
		at++
	}
	switch at = SpaceEnd(data, at); {
	case Peek(data, at) == closer:
		return at + 1, false
	case first:
		return at, true
	case Peek(data, at) == ',':
		return SpaceEnd(data, at+1), true
	}
	return Failed, false
}

// Items passes an array or object, leaving each value to visit. The name is valid until l is used again.
func (l *Lexer) Items(data []byte, at int, visit func(name []byte, at int) int) int {
	closer := data[at] + toCloser
	at, more := NextItem(data, at, true, closer)
	for more {
		var name []byte
		if closer == '}' {
			if name, at = l.Key(data, at); at == Failed {
				return Failed
			}
		}
		at, more = NextItem(data, visit(name, at), false, closer)
	}
	return at
}
