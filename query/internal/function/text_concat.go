package function

import (
	"github.com/cairn/cairn/column"
)

// ofTexts resolves a function of at least so many values, each cast to VARCHAR, that deals with NULLs itself.
func ofTexts(least int, setup setupFunc) resolver {
	return func(args []Arg, _ Settings) (Scalar, error) {
		if len(args) < least {
			return Scalar{}, nil
		}
		return stateful(column.Varchar, setup, repeated(column.Varchar, len(args))...).seesNulls(), nil
	}
}

// joiningTexts strings the arguments together, leaving out NULLs. The first may be a separator, without which the result is NULL.
func joiningTexts(separated bool) setupFunc {
	return func(*call) (kernel, error) {
		var parts []texts
		return kernel{compute: func(c *call) error {
			parts = parts[:0]
			for arg := range c.args {
				parts = append(parts, c.texts(arg))
			}
			for _, row := range c.rows {
				if separated && c.args[0].IsNull(int(row)) {
					c.out.SetNull(int(row))
				} else if err := c.setText(row, appendJoined(c, parts, row, separated)); err != nil {
					return c.explain(row, err)
				}
			}
			return nil
		}}, nil
	}
}

func appendJoined(c *call, parts []texts, row uint16, separated bool) []byte {
	dst, started := c.out.Heap, false
	for arg := range parts {
		if nulls := c.args[arg].Nulls; separated && arg == 0 || nulls != nil && nulls.Has(int(row)) {
			continue
		}
		if started {
			dst = parts[0].appendTo(dst, parts[0].spans[row])
		}
		dst, started = parts[arg].appendTo(dst, parts[arg].spans[row]), separated
	}
	return dst
}

// appendTo appends a string, without a branch on its length if it is short. It may write beyond the result.
func (t *texts) appendTo(dst []byte, span column.Span) []byte {
	const short = 32
	text := t.heap[span.Start():]
	if span.Len() > short || len(text) < short || cap(dst)-len(dst) < short {
		return append(dst, text[:span.Len()]...)
	}
	*(*[short]byte)(dst[len(dst) : len(dst)+short]) = [short]byte(text[:short])
	return dst[:len(dst)+span.Len()]
}

func concatenation(args []Arg, _ Settings) (Scalar, error) {
	if len(args) != 2 {
		return Scalar{}, nil
	}
	t := column.Varchar
	if common, err := CommonType(args); err == nil && common.Kind == column.KindBlob {
		t = common
	}
	return stateful(t, joiningTexts(false), t, t), nil
}
