package csv

import (
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/textform"
)

// settings are the options of reading. What they leave open is detected in each file.
type settings struct {
	dialect                       dialect
	hasQuote, hasEscape           bool
	header, hasHeader             bool
	skip                          int64 // negative if title rows are to be detected
	padRows, skipEmptyRows        bool
	text                          chunk.Settings
	names, partitionKeys          []string
	columns, types, target        column.Schema
	allText, whole, quotedAreNull bool
	// nulls, unless nil, are the only texts that mean NULL.
	nulls     []string
	spellings spell.Rules
	zone      *time.Location
}

func readSettings(in *format.Input) (*settings, error) {
	o := in.Options
	s := &settings{
		hasQuote: o.Has("quote"), hasEscape: o.Has("escape"), hasHeader: o.Has("header"), header: o.Bool(true, "header"),
		skip: o.Int(-1, "skip"), padRows: o.Bool(false, "null_padding"), skipEmptyRows: o.Bool(false, "skip_empty_rows"),
		names: o.Texts("names", "column_names"), nulls: o.Texts("nullstr", "null"),
		columns: o.Schema("columns"), types: o.Schema("types", "dtypes", "column_types"), target: in.Target, partitionKeys: in.PartitionKeys,
		allText: o.Bool(false, "all_varchar"), whole: o.Int(0, "sample_size") < 0 || in.Whole,
		quotedAreNull: o.Bool(false, "allow_quoted_nulls"),
		text:          chunk.ReadSettings(o), spellings: spell.ReadRules(o), zone: in.Zone,
	}
	s.dialect = dialect{delimiter: delimiterOption(o, ""), quote: byteOption(o, '"', "quote"), comment: byteOption(o, 0, "comment")}
	s.dialect.escape = byteOption(o, 0, "escape")
	checkDialect(o, s.dialect.delimiter, s.dialect.quote)
	if o.Has("skip") && s.skip < 0 {
		o.Fail("skip", "cannot be negative")
	}
	if len(s.columns) > 0 && s.columns[0].Name == "" {
		o.Fail("columns", "needs names, as in {'id': 'BIGINT'}")
	}
	s.readDump(o)
	if !o.Bool(true, "auto_detect") {
		s.detectNothing()
	}
	o.Has("new_line") // every line ending is read
	return s, o.Err()
}

// known returns the columns that the user expects in records of that many fields, if any.
func (s *settings) known(width int) column.Schema {
	if s.columns != nil {
		return s.columns
	}
	if width >= len(s.target) {
		return s.target
	}
	return slices.DeleteFunc(slices.Clone(s.target), func(f column.Field) bool {
		return slices.ContainsFunc(s.partitionKeys, func(key string) bool { return strings.EqualFold(key, f.Name) })
	})
}

func (s *settings) detectNothing() {
	if s.dialect.delimiter == "" {
		s.dialect.delimiter = ","
	}
	s.header = s.header && s.hasHeader
	s.hasQuote, s.hasEscape, s.hasHeader, s.allText, s.skip = true, true, true, true, max(s.skip, 0)
}

func delimiterOption(o *format.Options, fallback string) string {
	delimiter := o.Text(fallback, "delim", "sep", "delimiter", "separator")
	if delimiter == "" && o.Has("delim", "sep", "delimiter", "separator") {
		o.Fail("delim", "cannot be empty")
		return ","
	}
	return strings.ReplaceAll(delimiter, `\t`, "\t")
}

// delimiterOfName returns the delimiter that a file's extension suggests.
func delimiterOfName(name string) string {
	for _, suffix := range []string{"", ".gz", ".zst", ".zstd", ".bz2"} {
		if strings.HasSuffix(strings.ToLower(name), ".tsv"+suffix) {
			return "\t"
		}
	}
	return ","
}

// byteOption returns one ASCII character, or zero for the empty string.
func byteOption(o *format.Options, fallback byte, name string) byte {
	text := o.Text(string(rune(fallback)), name)
	if len(text) > 1 || strings.ContainsAny(text, "\r\n") {
		o.Fail(name, "must be one ASCII character other than a line break, not %s", textform.QuoteText(text))
	}
	if text == "" {
		return 0
	}
	return text[0]
}

func checkDialect(o *format.Options, delimiter string, quote byte) {
	if strings.ContainsAny(delimiter, "\r\n") || quote != 0 && strings.IndexByte(delimiter, quote) >= 0 {
		o.Fail("delim", "cannot hold the quote or a line break")
	}
}
