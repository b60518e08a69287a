package store

import (
	"cmp"

	"github.com/cockroachdb/pebble/v2"
)

// EachFromLast finds the last record of a span whose key is below a bound and is accepted by begins. It visits
// the values of that record and those after it, until visit returns false. They are valid during the call.
func (s *Store) EachFromLast(span Span, below []byte, begins func(key []byte) bool, visit func(value []byte) (more bool, _ error)) error {
	return s.iterate(span, func(records *pebble.Iterator) error {
		ok := records.SeekLT(below)
		for ok && !begins(records.Key()) {
			ok = records.Prev()
		}
		for ; ok; ok = records.Next() {
			value, err := records.ValueAndErr()
			if err != nil {
				return err
			}
			if more, err := visit(value); !more || err != nil {
				return err
			}
		}
		return nil
	})
}

// iterate lends an iterator over a span, and returns its error too.
func (s *Store) iterate(span Span, use func(*pebble.Iterator) error) error {
	return s.use(func() (err error) {
		defer func() { err = s.dir.asDamage(err) }()
		records, err := s.db.NewIter(&pebble.IterOptions{LowerBound: span.Start, UpperBound: span.End})
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, records.Close()) }()
		return use(records)
	})
}
