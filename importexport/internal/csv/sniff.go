package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cairn/cairn/importexport/internal/spell"
)

// Detection looks at this many records, and judges a dialect by the first few fields of each.
const (
	sniffRecords = 200
	sniffFields  = 8
)

// A sampleRecord is one of the first records of a file that are not blank.
type sampleRecord struct {
	start, end int
	fields     []field
	fault      flaw
	// used is the number of fields up to the last that is not blank, and filled that of those not blank.
	used, filled int
}

// A sample is the head of a file, as one dialect reads it.
type sample struct {
	dialect
	data    []byte
	begin   int
	records []sampleRecord
	// width is the commonest number of fields, and consistency the fraction of the records that fit it.
	width       int
	consistency float64
}

// readSample splits data from a position. Unless it is complete, its last record may be cut short.
func readSample(d dialect, data []byte, at int, complete bool) *sample {
	s := &sample{dialect: d, data: data, begin: at}
	for at < len(data) && len(s.records) < sniffRecords {
		r := sampleRecord{start: at}
		r.fields, r.end, r.fault = d.record(nil, data, at)
		if at = r.end; at == len(data) && !complete && len(s.records) > 0 {
			break
		}
		for i, f := range r.fields {
			if !f.isBlank(data) {
				r.used, r.filled = i+1, r.filled+1
			}
		}
		if r.filled > 0 || slices.ContainsFunc(r.fields, func(f field) bool { return f.quoted }) {
			s.records = append(s.records, r)
		}
	}
	s.measure()
	return s
}

func (s *sample) measure() {
	counts := make(map[int]int)
	for _, r := range s.records {
		counts[len(r.fields)]++
	}
	for _, r := range s.records {
		if n := len(r.fields); counts[n] > counts[s.width] || s.width == 1 && counts[n] == counts[1] {
			s.width = n
		}
	}
	for i := range s.records {
		if s.fits(&s.records[i]) {
			s.consistency += 1 / float64(len(s.records))
		}
	}
}

// fits reports whether a record has the commonest width, but for a delimiter at the end.
func (s *sample) fits(r *sampleRecord) bool {
	return r.fault == noFlaw && r.used <= s.width && (len(r.fields) >= s.width || len(r.fields) == s.width-1 && r.used > 1 && s.endsBlank())
}

// endsBlank reports whether the records of the commonest width end with a delimiter.
func (s *sample) endsBlank() bool {
	for _, r := range s.records {
		if len(r.fields) == s.width && r.used == s.width {
			return false
		}
	}
	return true
}

func (s *sample) text(f field) []byte {
	if f.escaped {
		return s.unescape(nil, s.data[f.start:f.end])
	}
	return s.data[f.start:f.end]
}

func (s *sample) flaws() (n int) {
	for _, r := range s.records {
		if r.fault != noFlaw {
			n++
		}
	}
	return n
}

// score is greater the more the records look like a table: even, and of clean fields.
func (s *sample) score() float64 {
	if s.width <= 1 {
		return 0
	}
	var clean, fields float64
	for _, r := range s.records {
		for _, f := range r.fields[:min(len(r.fields), sniffFields)] {
			text := s.data[f.start:f.end]
			fields++
			if f.quoted || !bytes.ContainsAny(text, usualDelimiters+`"`) || spell.LooksTyped(text) {
				clean++
			} else if !bytes.ContainsAny(text, "\t;|\"") {
				clean += 0.5 // prose has commas
			}
		}
	}
	score := s.consistency + 0.3*clean/fields - 0.05/float64(s.width)
	if s.fits(&s.records[0]) {
		score += 0.1
	}
	return score
}

// sniffDialect returns the sample in the dialect that suits data best, within the settings.
func sniffDialect(name string, set *settings, data []byte, at int, complete bool) *sample {
	given := set.dialect
	if given.escape == given.quote {
		given.escape = 0
	}
	given.crlf = given.dump == postgresDump || given.dump == mysqlDump && endsLinesWithCRLF(data)
	read := func(delimiter string) *sample {
		d := given
		d.delimiter = delimiter
		return sniffQuoting(d, set, func(d dialect) *sample { return readSample(d, data, at, complete) })
	}
	if given.delimiter != "" {
		return read(given.delimiter)
	}
	best := read(delimiterOfName(name))
	if best.isCleanTable(len(set.known(best.width))) {
		return best
	}
	bestScore, first := best.score(), best
	for _, delimiter := range strings.Split(usualDelimiters, "") {
		if delimiter == first.delimiter || !bytes.Contains(data, []byte(delimiter)) {
			continue
		}
		s := read(delimiter)
		if s.isCleanTable(len(set.known(s.width))) {
			return s
		}
		if score := s.score(); score > bestScore {
			best, bestScore = s, score
		} else if bestScore == 0 && s.opensWithNames() && !best.opensWithNames() {
			best = s
		}
	}
	if best.isTable() {
		return best
	}
	if aligned := readSample(dialect{delimiter: " ", quote: given.quote, comment: given.comment, padded: true}, data, at, complete); aligned.isAligned() {
		return aligned
	}
	return read("")
}

// isCleanTable reports whether every record has that many fields, and no other delimiter outside quotes.
func (s *sample) isCleanTable(width int) bool {
	if len(s.records) == 0 { // only rows of NULLs
		return width > 0 && !bytes.ContainsAny(s.data[s.begin:], strings.ReplaceAll(usualDelimiters, s.delimiter, ""))
	}
	return width > 0 && !slices.ContainsFunc(s.records, func(r sampleRecord) bool {
		return r.fault != noFlaw || len(r.fields) != width || slices.ContainsFunc(r.fields, func(f field) bool {
			return !f.quoted && bytes.ContainsAny(s.data[f.start:f.end], usualDelimiters)
		})
	})
}

// opensWithNames reports whether the first record is several names, which prose split at a comma is not.
func (s *sample) opensWithNames() bool {
	return len(s.records) > 0 && s.records[0].filled > 1 && s.records[0].fault == noFlaw
}

// isTable tells several columns from one whose values hold the delimiter, such as 1,25.
func (s *sample) isTable() bool {
	if len(s.records) == 0 || len(s.records[0].fields) > 1 {
		return true
	}
	if s.width <= 1 || s.consistency < 0.5 {
		return false
	}
	if start := s.tableStart(); start > 0 {
		return s.width > 2 || !s.padded || s.namesTypedColumns(start)
	}
	// A title above rows without a header is better refused than read as one column.
	return s.width > 2
}

// isAligned reports whether spaces part columns of numbers, and not the words of one column.
func (s *sample) isAligned() bool {
	numeric := 0
	for _, r := range s.records {
		if n := r.used; n >= 3 && s.fits(&r) && isNumber(s.text(r.fields[n-1])) && isNumber(s.text(r.fields[n-2])) {
			numeric++
		}
	}
	return 3*numeric >= 2*len(s.records) && numeric > 1 && (s.fits(&s.records[0]) || isNumber(s.text(s.records[0].fields[0])))
}

func isNumber(text []byte) bool {
	traits, ok := spell.NumberTraits(text)
	return ok && traits&spell.HasLeadingZero == 0
}

// sniffQuoting tries the rarer ways to quote and pad, and keeps one only on clear evidence.
func sniffQuoting(d dialect, set *settings, read func(dialect) *sample) *sample {
	best := read(d)
	if best.isPadded() && set.dialect.delimiter == "" {
		d.padded = true
		best = read(d)
	}
	if !set.hasEscape && best.flaws() > 0 {
		escaping := d
		escaping.escape = '\\'
		if s := read(escaping); s.flaws() == 0 {
			best = s
		}
	}
	if !set.hasQuote && !best.usesQuotes() && bytes.IndexByte(best.data, '\'') >= 0 {
		d.quote = '\''
		if s := read(d); s.flaws() == 0 && s.consistency >= best.consistency && s.quotesAColumn(s.consistency > best.consistency) {
			best = s
		}
	}
	return best
}

// isPadded reports whether a space follows every delimiter in the first two full records.
func (s *sample) isPadded() bool {
	seen := 0
	for _, r := range s.records {
		if seen == 2 || r.used < 2 {
			continue
		}
		seen++
		for i, f := range r.fields[1:r.used] {
			if inQuotes := bytes.HasPrefix(spell.TrimSpaces(s.text(r.fields[i])), []byte{'"'}) && !r.fields[i].quoted; inQuotes {
				break
			} else if f.quoted || f.start < f.end && s.data[f.start] != ' ' {
				return false
			}
		}
	}
	return seen > 0
}

func (s *sample) usesQuotes() bool {
	for _, r := range s.records {
		for _, f := range r.fields {
			if f.quoted {
				return true
			}
		}
	}
	return false
}

// quotesAColumn reports whether all values of a column are quoted or, if that is enough, any is.
// None may span lines, as the text between two stray apostrophes would.
func (s *sample) quotesAColumn(anyIsEnough bool) bool {
	quoted := make([]int, s.width)
	for _, r := range s.records {
		for i, f := range r.fields[:min(len(r.fields), s.width)] {
			if f.quoted && bytes.ContainsAny(s.data[f.start:f.end], "\r\n") {
				return false
			} else if f.quoted {
				quoted[i]++
			}
		}
	}
	for _, n := range quoted {
		if n > 0 && anyIsEnough || n >= max(2, len(s.records)-1) {
			return true
		}
	}
	return false
}
