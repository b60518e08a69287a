package spell

import (
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/timefmt"
)

// A Pattern is a spelling of dates in the manner of strftime.
type Pattern = *timefmt.Format

func compilePattern(text string) (Pattern, error) {
	p, err := timefmt.Compile(text)
	if err == nil {
		p.ForFiles = true
	}
	return p, err
}

// patterns compiles formats that are known to be valid.
func patterns(texts ...string) []Pattern {
	compiled := make([]Pattern, len(texts))
	for i, text := range texts {
		compiled[i], _ = compilePattern(text)
	}
	return compiled
}

// PatternOption returns the pattern that an option gives, or nil.
func PatternOption(o *format.Options, names ...string) Pattern {
	text := o.Text("", names...)
	if text == "" {
		return nil
	}
	p, err := compilePattern(text)
	if err != nil {
		o.Fail(names[0], "is not valid: %v", err)
	}
	return p
}

// ReadPatterns reads the options that give the spelling of the dates to be read.
func ReadPatterns(o *format.Options) (given []Pattern) {
	for _, names := range [][]string{{"timestampformat", "timestamp_format"}, {"dateformat", "date_format"}} {
		if p := PatternOption(o, names...); p != nil {
			given = append(given, p)
		}
	}
	return given
}
