package function

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/function/regex"
)

func regexpFunctions() []definition {
	text, texts, group := column.Varchar, column.List(column.Varchar), column.BigInt
	return []definition{
		{"regexp_matches", "Whether a pattern in RE2's syntax occurs in text. A last argument has options: i for any case, s for a dot that takes newlines, l for a literal.",
			"regexp_matches('cairn', 'AI', 'i')", "true", regexpFunction{result: column.Boolean, kernel: testingRegexp}.resolve},
		{"regexp_full_match", "Whether a pattern matches all of the text.", "regexp_full_match('cairn', 'c.*r')", "false",
			regexpFunction{result: column.Boolean, kernel: testingRegexp, anchored: true}.resolve},
		{"regexp_extract", "The first match, or one of its groups, or the empty string. A list of names gives a struct of the groups.", `regexp_extract('id=42', '=(\d+)', 1)`, "42",
			either(namedGroups(false), regexpFunction{result: text, extra: &group, kernel: extractingRegexp}.resolve)},
		{"regexp_extract_all", "The list of the matches, or of one group of each, or of a struct of named groups.", `regexp_extract_all('a1b22', '\d+')`, "[1, 22]",
			either(namedGroups(true), regexpFunction{result: texts, extra: &group, kernel: listingMatches}.resolve)},
		{"regexp_replace", `Replaces the first match or, with the option g, all. \1 stands for a group.`, `regexp_replace('a1b2', '(\d)', '<\1>', 'g')`, "a<1>b<2>",
			regexpFunction{result: text, extra: &text, required: true, kernel: replacingRegexp}.resolve},
		{"regexp_split_to_array, string_split_regex, str_split_regex", "The list of the parts between matches.", `regexp_split_to_array('a1b22c', '\d+')`, "[a, b, c]",
			regexpFunction{result: texts, kernel: splittingRegexp, seesNulls: true}.resolve},
	}
}

// A regexpFunction takes text, a pattern, perhaps one extra argument, and perhaps options.
type regexpFunction struct {
	result             column.Type
	extra              *column.Type
	required, anchored bool
	seesNulls          bool
	kernel             func(*patterns) kernel
}

// patterns compiles the pattern of each row, unless that of the row before was the same.
type patterns struct {
	options  string
	anchored bool
	latest   lastParsed[*regex.Pattern]
}

func (p *patterns) compile(source string) (*regex.Pattern, error) {
	flags := ""
	for _, option := range p.options {
		switch option {
		case 'i', 's':
			flags += "(?" + string(option) + ")"
		case 'c':
			flags += "(?-i)"
		case 'm', 'n', 'p':
			flags += "(?-s)"
		case 'l':
			source = regexp.QuoteMeta(source)
		case 'g':
		default:
			return nil, fmt.Errorf("there is no option %q", option)
		}
	}
	re, err := regex.Compile(flags + source)
	if err != nil || !p.anchored {
		return re, err
	}
	return regex.Compile(`\A(?:` + flags + source + `)\z`)
}

func (p *patterns) at(c *call, row uint16) (*regex.Pattern, error) {
	if p.latest.valid && c.fixed.has(1) {
		return p.latest.value, nil
	}
	return p.latest.get(c.texts(1).at(row), p.compile)
}

// resolve picks the overload by the number of arguments. A constant pattern is compiled here, so that a bad one is
// reported when planning; the call then cannot fail later, unless it has a replacement, which may name a missing group.
func (r regexpFunction) resolve(args []Arg, _ Settings) (Scalar, error) {
	params := []column.Type{column.Varchar, column.Varchar}
	if r.extra != nil && (r.required || len(args) > 2) {
		params = append(params, *r.extra)
	}
	template := patterns{anchored: r.anchored}
	if len(args) == len(params)+1 {
		options := args[len(params)].Constant
		if options == nil {
			return Scalar{}, errors.New("the options must be a constant")
		}
		params, template.options = append(params, column.Varchar), options.Text()
	}
	f := cheapest(args, []Scalar{stateful(r.result, func(*call) (kernel, error) {
		p := template
		return r.kernel(&p), nil
	}, params...).fallible()})
	if !f.found() {
		return f, nil
	}
	f.SeesNulls = r.seesNulls
	var err error
	if source, ok := args[1].known(); ok {
		_, err = template.compile(source.Text())
		f.Fallible = r.required
	}
	return f, err
}

func testingRegexp(p *patterns) kernel {
	return kernel{test: func(c *call, keep bitmap.Mask) error {
		in := c.texts(0)
		for _, i := range c.rows {
			re, err := p.at(c, i)
			if err != nil {
				return c.explain(i, err)
			}
			keepIf(keep, i, re.OccursIn(in.at(i)))
		}
		return nil
	}}.interruptible()
}

func tookNoPart(group int64, match []int) bool {
	return group < 0 || group >= int64(len(match)/2) || match[2*group] < 0
}

// groupOf returns the part of a match that the third argument asks for, which is empty if there is none.
func groupOf(c *call, row uint16, match []int) (start, end int) {
	var group int64
	if len(c.args) > 2 {
		group = c.ints(2)[row]
	}
	if tookNoPart(group, match) {
		return 0, 0
	}
	return match[2*group], match[2*group+1]
}

func extractingRegexp(p *patterns) kernel {
	return kernel{compute: func(c *call) error {
		out, in := column.Values[column.Span](c.out), c.texts(0)
		for _, i := range c.rows {
			re, err := p.at(c, i)
			if err != nil {
				return c.explain(i, err)
			}
			start, end := groupOf(c, i, re.Find(in.at(i), false))
			out[i] = column.NewSpan(in.spans[i].Start()+start, end-start)
		}
		c.out.Heap = in.heap
		return nil
	}}.interruptible()
}

func listingMatches(p *patterns) kernel {
	return listing(func(c *call, row uint16, text []byte, add func(start, end int)) error {
		re, err := p.at(c, row)
		if err != nil {
			return err
		}
		for match := range slices.Chunk(re.Find(text, true), re.Width()) {
			add(groupOf(c, row, match))
			if parts := c.out.Children[0]; len(c.args) > 2 && tookNoPart(c.ints(2)[row], match) {
				parts.SetNull(parts.Len - 1)
			}
		}
		return nil
	})
}

func splittingRegexp(p *patterns) kernel {
	return splitting(func(c *call, row uint16, text []byte, add func(start, end int)) error {
		re, err := p.at(c, row)
		if err != nil {
			return err
		}
		start := 0
		for match := range slices.Chunk(re.Find(text, true), re.Width()) {
			if match[0] < match[1] || 0 < match[0] && match[0] < len(text) {
				add(start, match[0])
				start = match[1]
			}
		}
		add(start, len(text))
		return nil
	})
}

func replacingRegexp(p *patterns) kernel {
	global := strings.Contains(p.options, "g")
	return building(func(dst []byte, c *call, row uint16) ([]byte, error) {
		re, err := p.at(c, row)
		if err != nil {
			return dst, err
		}
		text, done, limit := c.texts(0).at(row), 0, len(dst)+column.MaxValueBytes
		for match := range slices.Chunk(re.Find(text, global), re.Width()) {
			if dst, err = appendRewrite(append(dst, text[done:match[0]]...), c.texts(2).at(row), text, match); err != nil || len(dst) > limit {
				return dst, err
			}
			if done, err = match[1], c.reserve(len(dst)); err != nil {
				return dst, err
			}
		}
		return append(dst, text[done:]...), nil
	})
}

// appendRewrite appends a replacement, with the groups of a match in place of \0 to \9.
func appendRewrite(dst, rewrite, text []byte, match []int) ([]byte, error) {
	for {
		at := slices.Index(rewrite, '\\')
		if at < 0 {
			return append(dst, rewrite...), nil
		}
		dst, rewrite = append(dst, rewrite[:at]...), rewrite[at+1:]
		switch {
		case len(rewrite) > 0 && rewrite[0] == '\\':
			dst = append(dst, '\\')
		case len(rewrite) == 0 || int(rewrite[0]-'0') >= min(len(match)/2, 10):
			return dst, errors.New("a backslash of the replacement names no group")
		default:
			if group := match[2*(rewrite[0]-'0'):]; group[0] >= 0 {
				dst = append(dst, text[group[0]:group[1]]...)
			}
		}
		rewrite = rewrite[1:]
	}
}
