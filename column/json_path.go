package column

import "strings"

// A JSONPath says that a reader looks at the documents of a JSON column only at and beneath some keys of nested objects.
// A source may then give it any document that has the same there, or NULL where there is nothing. The zero value is the whole document.
type JSONPath struct {
	// keys has each key after a zero byte.
	keys string
	// Numbers says that the value is cast to a number, so that codes of a NumberDictionary are welcome.
	Numbers bool
}

// Under returns the path that leads on through one more key, which has no zero byte.
func (p JSONPath) Under(key string) JSONPath { return JSONPath{p.keys + "\x00" + key, p.Numbers} }

// Then returns the path that leads on along another.
func (p JSONPath) Then(rest JSONPath) JSONPath { return JSONPath{p.keys + rest.keys, rest.Numbers} }

// Keys returns the keys, outermost first.
func (p JSONPath) Keys() []string { return strings.Split(p.keys, "\x00")[1:] }

// A NumberDictionary has texts that each hold one number. It makes its entries only when asked, since a cast can do without them.
type NumberDictionary interface {
	TransientDictionary
	// Numbers makes dst the numbers of a vector's codes, without its NULLs, in an integer type or as DOUBLE.
	// It reports false if it cannot be sure to give what casting their texts would.
	Numbers(dst, codes *Vector, t Type) bool
}

// numberTextBytes estimates the length of such an entry.
const numberTextBytes = 32
