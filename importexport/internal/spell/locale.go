package spell

import "github.com/cairn/cairn/column"

// A Locale is what a table as a whole says about its decimal separator. A column cannot always tell by itself:
// 1.200 is a fraction or a whole number, and 3,7 a fraction or a list.
type Locale struct {
	// Points says how strongly the files suggest that a point stands between thousands.
	Points Suspicion
	// TrustsCommas says that the files look like those of a country that writes 3,7 for a fraction.
	TrustsCommas bool
	// CommaDelimited says that commas part the fields, so that they are likely to part lists too.
	CommaDelimited bool
	// certain has AsPlain or AsComma if some column shows that separator beyond doubt.
	certain Set
}

// A Suspicion is a degree of Locale.Points.
type Suspicion uint8

// The degrees.
const (
	NotSuspected Suspicion = iota
	// SuspectedInIntegers refuses 2.000 only where it would become the integer 2.
	SuspectedInIntegers
	// Suspected still reads a declared column whose values are spelled as an export would spell them.
	Suspected
	StronglySuspected
)

// Learn adds the evidence of a column. A declared one holds numbers, if any, and no lists.
func (s *Rules) Learn(l *Locale, e Evidence, declared bool) {
	switch fits := AnyNumber &^ e.RuledOut; {
	case fits == AsComma && e.Traits&hasComma != 0:
		if declared || !s.mayBeLists(e, *l) {
			l.certain |= AsComma
		}
	case fits != 0 && fits&AsComma == 0 && e.Traits&hasPoint != 0:
		l.certain |= AsPlain
	}
}

// mayBeLists reports whether values with commas could as well be pairs of ids, such as 3,7 and 12,40.
func (s *Rules) mayBeLists(e Evidence, l Locale) bool {
	shown := e.Traits&unlikeList != 0 || e.Traits&belowOne != 0 && !l.CommaDelimited
	return !shown && !l.TrustsCommas && l.certain&AsComma == 0 && s.Excluded&AsPlain == 0
}

// PointsIn returns how suspect a number such as 1.200 is in a column of a type, which is Null if it is inferred.
func (l Locale) PointsIn(t column.Type) Suspicion {
	switch {
	case l.certain&AsComma != 0:
		return StronglySuspected
	case l.certain == AsPlain, l.Points == SuspectedInIntegers && !t.IsInteger():
		return NotSuspected
	}
	return l.Points
}

// ConcludeIn is Conclude for a column of a table, whose type is Null unless it was declared.
// Beside 0.75, 1,200 is a whole number; beside 0,75, so may 1.200 be.
func (s *Rules) ConcludeIn(l Locale, e Evidence, declared column.Type) Reading {
	r, fits, points := s.Conclude(e), AnyNumber&^e.RuledOut, l.PointsIn(declared)
	switch {
	case l.certain == AsPlain && fits == AsGrouped|AsComma:
		e.RuledOut |= AsComma
		r = s.Conclude(e)
		r.Open = true
	case points != NotSuspected && (fits == AnyNumber && e.Traits&hasPoint != 0 || fits == AsComma && r.Open):
		r = Reading{Kind: column.KindVarchar, Open: true, Doubt: "a point or space may stand between thousands; set decimal_separator"}
	case declared.Kind == column.KindNull && fits == AsComma && e.Traits&hasComma != 0 && s.mayBeLists(e, l):
		r = Reading{Kind: column.KindVarchar, Open: true, Doubt: "a comma may part a list; set decimal_separator if it stands before decimals"}
	}
	return r
}
