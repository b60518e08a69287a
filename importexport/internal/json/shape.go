package json

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/spell"
	"github.com/cairn/cairn/internal/jsonscan"
	"github.com/cairn/cairn/internal/textform"
)

const (
	// An object with more keys than maxFields, or deeper than maxTypeDepth, stays JSON.
	maxFields    = 200
	maxTypeDepth = 32
	maxColumns   = 10_000
)

// A sighting is something that at least one value has shown. Several make a set.
type sighting uint16

const (
	sawBoolean sighting = 1 << iota
	sawNumber
	sawString
	sawArray
	sawObject

	sawFraction
	sawNegative
	pastDouble // more digits than a DOUBLE gives back
	pastBigInt
	pastUBigInt
	pastHugeInt

	sawText     // a string that is no date
	sawManyKeys // or too many levels
	sawClash    // keys of one object that differ only in letter case

	sawKinds = sawBoolean | sawNumber | sawString | sawArray | sawObject
)

// A shape is what the values at one path say about their type. Shapes can be merged in any order.
type shape struct {
	seen    sighting
	moments spell.Trait
	element *shape
	fields  []*field
	byKey   map[string]*field
	// objects counts the objects, and visits has the last in which each key was seen, in lower case.
	objects int64
	visits  map[string]*visit
}

type visit struct {
	object int64
	field  *field
}

type field struct {
	shape
	key string
	// first orders the fields by where they first occur.
	first int64
	visit *visit
	next  *field // that followed it last
}

// field returns the field with a key, making it unless there are that many.
func (s *shape) field(key []byte, position int64, most int) *field {
	if f := s.byKey[string(key)]; f != nil {
		return f
	}
	if len(s.fields) == most {
		s.seen |= sawManyKeys
		return nil
	}
	if s.byKey == nil {
		s.byKey, s.visits = map[string]*field{}, map[string]*visit{}
	}
	f := &field{key: string(key), first: position}
	folded := strings.ToLower(f.key)
	f.visit = cmp.Or(s.visits[folded], new(visit))
	s.visits[folded], s.byKey[f.key], s.fields = f.visit, f, append(s.fields, f)
	return f
}

func (s *shape) merge(other *shape, most int) {
	s.seen, s.moments = s.seen|other.seen, s.moments|other.moments
	if other.element != nil {
		s.element = cmp.Or(s.element, new(shape))
		s.element.merge(other.element, maxFields)
	}
	for _, theirs := range other.fields {
		if f := s.field([]byte(theirs.key), theirs.first, most); f != nil {
			f.first = min(f.first, theirs.first)
			f.merge(&theirs.shape, maxFields)
		}
	}
}

// A surveyor adds values to shapes.
type surveyor struct {
	jsonscan.Lexer
	dates *spell.Rules
	// origin is the position of the chunk among all files.
	origin int64
}

// value adds what the value at an offset shows of its type to s, and returns where the value ends.
func (v *surveyor) value(s *shape, data []byte, at, depth int) int {
	switch c := jsonscan.Peek(data, at); {
	case c == '"':
		text, end := v.Text(data, at)
		s.seen |= sawString
		if s.seen&sawText == 0 {
			m, ok := inferredMoment(v.dates, text)
			s.moments |= spell.MomentTraits(m)
			if !ok {
				s.seen |= sawText
			}
		}
		return end
	case c == 't' || c == 'f':
		s.seen |= sawBoolean
	case c == 'n' || c == 0:
	case (c == '{' || c == '[') && (depth == maxTypeDepth || s.seen&sawManyKeys != 0):
		s.seen |= sawManyKeys
	case c == '{':
		return v.object(s, data, at, depth, maxFields)
	case c == '[':
		s.seen |= sawArray
		if s.element == nil {
			s.element = new(shape)
		}
		return v.Items(data, at, func(_ []byte, at int) int { return v.value(s.element, data, at, depth+1) })
	default:
		end := skip(data, at, depth)
		if end != failed {
			s.seen |= numberSightings(data[at:end])
		}
		return end
	}
	return skip(data, at, depth)
}

func (v *surveyor) object(s *shape, data []byte, at, depth, most int) int {
	s.seen |= sawObject
	s.objects++
	var previous *field
	return v.Items(data, at, func(key []byte, at int) int {
		var f *field
		if previous != nil {
			f = previous.next
		}
		if f == nil || f.key != string(key) {
			if f = s.field(key, v.origin+int64(at), most); f == nil {
				return skip(data, at, depth)
			}
			if previous != nil {
				previous.next = f
			}
		}
		if f.visit.object == s.objects && f.visit.field != f {
			s.seen |= sawClash
		}
		*f.visit, previous = visit{s.objects, f}, f
		return v.value(&f.shape, data, at, depth+1)
	})
}

// inferredMoment reads the spellings that make a string a date: ISO 8601, and those that options give.
func inferredMoment(dates *spell.Rules, text []byte) (column.Moment, bool) {
	if days, ok := textform.ParseISODate(text); ok && dates.Patterns == nil {
		return column.Moment{Days: days}, true
	}
	if m, ok := dates.Moment(text, spell.AsPatterned); ok {
		return m, true
	}
	return spell.ISOMoment(text)
}

// numberSightings notes whether a number is negative or has a fraction, and which types cannot hold it.
func numberSightings(text []byte) sighting {
	const safeLength = 15
	seen, unsigned := sawNumber, text
	if text[0] == '-' {
		seen, unsigned = seen|sawNegative, text[1:]
	}
	if spell.CountDigits(unsigned) < len(unsigned) {
		seen |= sawFraction
	} else if len(unsigned) <= safeLength {
		return seen
	}
	if traits, ok := spell.NumberTraits(text); !ok || traits&spell.ExceedsDouble != 0 {
		seen |= pastDouble
	}
	if seen&sawFraction != 0 || len(unsigned) <= column.MaxIntPrecision {
		return seen
	}
	n, ok := column.ParseDecimal(text, 0)
	switch _, small := n.Int64(); {
	case !ok:
		seen |= pastBigInt | pastUBigInt | pastHugeInt
	case !small && n.Hi != 0:
		seen |= pastBigInt | pastUBigInt
	case !small:
		seen |= pastBigInt
	}
	return seen
}

func (seen sighting) numberType() column.Type {
	switch {
	case seen&pastHugeInt != 0, seen&sawFraction != 0 && seen&pastDouble != 0:
		return column.JSON
	case seen&sawFraction != 0:
		return column.Double
	case seen&pastBigInt == 0:
		return column.BigInt
	case seen&(pastUBigInt|sawNegative) == 0:
		return column.UBigInt
	}
	return column.HugeInt
}

// A group is the fields that make one column or member: those whose keys differ only in letter
// case, unless some object has two such keys.
type group struct {
	shape
	keys []string
}

func (s *shape) groups() (groups []*group) {
	fields := slices.SortedFunc(slices.Values(s.fields), func(a, b *field) int { return cmp.Compare(a.first, b.first) })
	byName := map[*visit]*group{}
	for _, f := range fields {
		g := byName[f.visit]
		if g == nil || s.seen&sawClash != 0 {
			g = new(group)
			byName[f.visit], groups = g, append(groups, g)
		}
		g.keys = append(g.keys, f.key)
		g.merge(&f.shape, maxFields)
	}
	return groups
}
