package txn

import (
	"sync"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/txn/internal/store"
)

// A counter is the state of a sequence, which all versions share.
//
// The store has a position at or past the counter's, so a crash skips numbers but repeats none. The counter syncs a
// new one when it has used up those that it reserved, and a clean Close stores the exact one.
type counter struct {
	mu sync.Mutex
	position
	// stored is false until a commit has created the sequence, and always for a temporary one.
	stored bool
	// reserved counts the numbers between the counter's position and the store's, and reservation those that it last reserved.
	reserved, reservation int64
}

// A position is the last number that was taken or, if none was, the first.
type position struct {
	number int64
	taken  bool
}

// A reservation trades syncs against the numbers that a crash skips. It doubles each time, from
// leastReservation up to mostRequestsPerSync times the size of the request.
const (
	leastReservation    = 32
	mostRequestsPerSync = 256
)

func newCounter(def *catalog.SequenceDef) *counter {
	return &counter{position: position{number: def.Start}}
}

func (p position) encode() []byte { return appendFlags(appendNumbers(nil, p.number), p.taken) }

// A sequence is a catalog.Sequence, as one transaction reaches it.
type sequence struct {
	*definition
	tx *Tx
}

// Sequence returns the sequence that has a name.
func (tx *Tx) Sequence(name string) (catalog.Sequence, bool) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	_, d := tx.findDefinition(catalog.ObjectSequence, name)
	if d == nil {
		return nil, false
	}
	return sequence{d, tx}, true
}

func (s sequence) writable() error {
	switch tx := s.tx; {
	case s.Temporary:
	case tx.db.readOnly:
		return ErrOpenReadOnly
	case tx.options.ReadOnly && !tx.options.AdvancesSequences:
		return ErrReadOnly
	}
	return s.tx.usable()
}

func (s sequence) Next(numbers []int64) error {
	if err := s.writable(); err != nil || len(numbers) == 0 {
		return err
	}
	c, def := s.counter, s.Sequence
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.position
	for i := range numbers {
		if at.taken {
			next, ok := def.After(at.number)
			if !ok {
				return sqlstate.SequenceLimitExceeded.Errorf("sequence %s has reached its limit, %d", textform.QuoteName(s.Name), at.number)
			}
			at.number = next
		}
		numbers[i], at.taken = at.number, true
	}
	if count := int64(len(numbers)); count <= c.reserved {
		c.reserved -= count
	} else if c.stored {
		c.reservation = min(max(2*c.reservation, 2*count, leastReservation), mostRequestsPerSync*count)
		ahead := min(c.reservation, def.StepsLeft(at.number))
		if err := s.store(position{at.number + ahead*def.Increment, true}); err != nil {
			return err
		}
		c.reserved = ahead
	}
	c.position = at
	s.remember(at.number)
	return nil
}

func (s sequence) store(p position) error {
	var b store.Batch
	b.Set(recordKey(counterRecord, s.id), p.encode())
	return s.tx.db.store.Commit(&b)
}

func (s sequence) remember(number int64) {
	if o := s.tx.options.Owner; o != nil {
		o.lastNumbers.Store(s.id, number)
	}
}

func (s sequence) Last() (int64, bool) {
	if o := s.tx.options.Owner; o != nil {
		if number, ok := o.lastNumbers.Load(s.id); ok {
			return number.(int64), true
		}
	}
	return s.Position()
}

func (s sequence) Position() (int64, bool) {
	s.counter.mu.Lock()
	defer s.counter.mu.Unlock()
	return s.counter.number, s.counter.taken
}

func (s sequence) Set(number int64, taken bool) error {
	if err := s.writable(); err != nil {
		return err
	}
	if def := s.Sequence; number < def.Min || number > def.Max {
		return sqlstate.NumericValueOutOfRange.Errorf("%d is outside the bounds of sequence %s, %d to %d", number, textform.QuoteName(s.Name), def.Min, def.Max)
	}
	c, to := s.counter, position{number, taken}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stored {
		if err := s.store(to); err != nil {
			return err
		}
	}
	c.position, c.reserved = to, 0
	if taken {
		s.remember(number)
	}
	return nil
}

// replayCounter stores the position of a sequence that the commit creates, and deletes that of one that it drops.
func (c *commit) replayCounter(old, own *definition) {
	if c.batch == nil || old != nil && own != nil && old.id == own.id {
		return
	}
	if old != nil && old.counter != nil {
		c.batch.Delete(recordKey(counterRecord, old.id))
	}
	if own != nil && own.counter != nil { // only the committing transaction has seen it
		own.counter.stored = true
		c.batch.Set(recordKey(counterRecord, own.id), own.counter.encode())
	}
}

// releaseReservations stores the exact positions, so that a clean Close leaves no gap in the numbers.
func (db *DB) releaseReservations() error {
	var b store.Batch
	changed := false
	for _, o := range db.main.visible.Load().names.all() {
		if d := o.definition; d != nil && d.counter != nil {
			d.counter.mu.Lock()
			defer d.counter.mu.Unlock() // a late call of Next must write after this does
			if d.counter.reserved > 0 {
				b.Set(recordKey(counterRecord, d.id), d.counter.encode())
				d.counter.reserved, changed = 0, true
			}
		}
	}
	if !changed || db.store.Err() != nil {
		return nil
	}
	return db.store.Commit(&b)
}
