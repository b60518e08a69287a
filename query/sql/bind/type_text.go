package bind

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/sql/parse"
)

// Type returns the type that some text names, such as DECIMAL(9,2).
func Type(text string) (t column.Type, err error) {
	name, err := parse.Type(text)
	if err != nil {
		return t, err
	}
	if fault := attempt(func() { t = typeOf(name) }); fault != nil {
		return t, fault
	}
	return t, nil
}
