package catalog

import "math"

// A Definition is a named thing that holds no rows, such as a schema, a sequence, a type or a macro. Each kind has
// names of its own. Storage does not read Text, so a new kind needs only a new Object. It is never changed in place.
type Definition struct {
	Kind Object
	Name string
	// Text is SQL whose meaning depends on the kind.
	Text      string
	Comment   string
	Temporary bool
	Uses      []Reference
	// Sequence is set for a sequence.
	Sequence *SequenceDef
}

// A Reference names a definition that another, or a table, needs. That one cannot then be dropped or replaced.
type Reference struct {
	Kind Object
	Name string
}

// A SequenceDef says which numbers a sequence gives. Start lies from Min to Max, and Increment is not zero.
type SequenceDef struct {
	Start, Increment, Min, Max int64
	Cycle                      bool
}

// After returns the number that follows another, unless the sequence ends there.
func (d *SequenceDef) After(last int64) (next int64, ok bool) {
	switch {
	case d.StepsLeft(last) > 0:
		return last + d.Increment, true
	case d.Increment > 0:
		return d.Min, d.Cycle
	}
	return d.Max, d.Cycle
}

// StepsLeft returns how many numbers follow one before the sequence ends or starts again, up to math.MaxInt64.
func (d *SequenceDef) StepsLeft(last int64) int64 {
	distance, step := uint64(d.Max-last), uint64(d.Increment)
	if d.Increment < 0 {
		distance, step = uint64(last-d.Min), -step
	}
	return int64(min(distance/step, math.MaxInt64))
}

// A Sequence gives numbers outside any transaction: none is taken back, and none is given twice, even after a crash.
type Sequence interface {
	// Next fills a list with the next numbers.
	Next(numbers []int64) error
	// Last returns the number that the connection took last or, if it has taken none, that anyone did.
	Last() (number int64, ok bool)
	// Set makes the sequence go on after a number if that counts as taken, and otherwise at it.
	Set(number int64, taken bool) error
	// Position returns what Set would restore.
	Position() (number int64, taken bool)
}
