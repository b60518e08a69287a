package function

import (
	"github.com/cairn/cairn/column"
)

func textFunctions() []definition {
	return []definition{
		{"||", "Joins two strings or two lists.", "'cai' || 'rn'", "cairn", concatenation},
		{"contains", "Whether text contains a string.", "contains('cairn', 'air')", "true", overloads(containsText())},
	}
}

var concatenating = building(func(dst []byte, c *call, row uint16) ([]byte, error) {
	for _, v := range c.args {
		if !v.IsNull(int(row)) {
			dst = append(dst, column.Values[column.Span](v)[row].In(v.Heap)...)
		}
	}
	return dst, nil
})

func concatenation(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 2 {
		return Scalar{}, nil
	}
	t := column.Varchar
	if common, _ := CommonType(args); common.Kind == column.KindBlob {
		t = common
	}
	return signature(t, concatenating, t, t), nil
}
