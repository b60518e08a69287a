package function

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/cairn/cairn/column"
)

// A collation is a way to compare text: by its bytes once some differences are taken out, or by the rules of a locale.
// Nothing beneath the binder knows of it. The binder compares, sorts and groups keys, which CollationKey makes.
type collation struct {
	noCase, noAccent, composed bool
	locale                     string
}

// parseCollation reads names with points between, such as de.nocase.
func parseCollation(text string) (c collation, _ error) {
	for name := range strings.SplitSeq(strings.ToLower(text), ".") {
		switch name {
		case "nocase":
			c.noCase = true
		case "noaccent":
			c.noAccent = true
		case "nfc":
			c.composed = true
		case "binary", "c", "posix":
		default:
			tag, err := language.Parse(name)
			base, _ := tag.Base()
			if err != nil || len(name) > len("abc_def") || !slices.ContainsFunc(collate.Supported(), func(known language.Tag) bool { return known.String() == base.String() }) {
				return c, fmt.Errorf("there is no collation %q; there are NOCASE, NOACCENT, NFC, BINARY, and locales such as de and fr_CA", name)
			}
			if c.locale != "" {
				return c, errors.New("a collation has at most one locale")
			}
			c.locale = strings.ReplaceAll(name, "-", "_")
		}
	}
	return c, nil
}

func (c collation) String() string {
	var names []string
	for i, name := range []string{c.locale, "noaccent", "nocase", "nfc"} {
		if [...]bool{c.locale != "", c.noAccent, c.noCase, c.composed}[i] {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, "."), "binary")
}

// CollatedType returns the VARCHAR with a collation as the user has spelled it.
func CollatedType(name string) (column.Type, error) {
	c, err := parseCollation(name)
	if err != nil {
		return column.Varchar, err
	}
	return column.Collated(c.String()), nil
}

var collating = configured(1, "collation", "binary", func(name string) ([]Scalar, error) {
	t, err := CollatedType(name)
	return []Scalar{signature(t, relabel, column.Varchar, column.Varchar)}, err
})

// passCollation gives text that is made of collated text the same collation.
func passCollation(f *Scalar, args []Arg) {
	if f.Result.Kind != column.KindVarchar || f.Result.IsCollated() || f.Name == "collate" || f.Name == "typeof" {
		return
	}
	if at := slices.IndexFunc(args, func(arg Arg) bool { return arg.Type.IsCollated() }); at >= 0 {
		f.Result = args[at].Type
	}
}

// CollationKey returns the function whose results compare, by their bytes, as its arguments do in a collated type. The
// keys are VARCHARs, in which parts can be searched for, unless there is a locale and searched is false.
func CollationKey(t column.Type, searched bool) (*Scalar, error) {
	c, err := parseCollation(t.Collation())
	if err != nil {
		return nil, err
	}
	result := column.Varchar
	if searched {
		c.locale = ""
	} else if c.locale != "" {
		result = column.Blob
	}
	f := stateful(result, func(*call) (kernel, error) { return mapping(c.keyMaker()), nil }, column.Varchar)
	f.Name = "collate_" + strings.ReplaceAll(c.String(), ".", "_")
	return &f, nil
}

// keyMaker returns a function that appends the key of some text, for one goroutine.
func (c collation) keyMaker() func(dst, text []byte) []byte {
	steps := []func(dst, text []byte) []byte{func(dst, text []byte) []byte { return append(dst, text...) }}
	for i, step := range []func(dst, text []byte) []byte{beyondASCII(appendComposed), beyondASCII(appendUnaccented), appendLower} {
		if [...]bool{c.composed, c.noAccent, c.noCase}[i] {
			steps = append(steps, step)
		}
	}
	if c.locale != "" {
		collator, buffer := collate.New(language.Make(c.locale)), new(collate.Buffer)
		steps = append(steps, func(dst, text []byte) []byte {
			buffer.Reset()
			return append(dst, collator.Key(buffer, text)...)
		})
	}
	var turns [2][]byte
	return func(dst, text []byte) []byte {
		for i := 1; i < len(steps)-1; i++ {
			turns[i%2] = steps[i](turns[i%2][:0], text)
			text = turns[i%2]
		}
		return steps[len(steps)-1](dst, text)
	}
}
