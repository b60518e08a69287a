package txn

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/store"
)

// A state is the definitions and the rows of a space at one moment. Copying it is cheap.
type state struct {
	names         tree[string, object]
	tables        tree[uint64, *table]
	schemaVersion uint64
}

// An object is what a name stands for: one of the four, or nothing.
type object struct {
	table      uint64
	view       *catalog.ViewDef
	dictionary *dictionary
	definition *definition
}

func nameKey(name string) string { return strings.ToLower(name) }

// dictionaryKey keeps dictionaries apart from tables and views, whose names have no NUL.
func dictionaryKey(name string) string { return "\x00" + nameKey(name) }

func (s *state) bind(key string, o object) {
	if o == (object{}) {
		s.names = s.names.without(key)
	} else {
		s.names = s.names.with(key, o)
	}
}

var lastSchemaVersion atomic.Uint64

// A version is a state that was committed.
type version struct {
	state
	seq uint64
	pin *pin
}

// A pin counts the users of a version. It is apart from the version, so that a space can watch it
// without keeping the version in memory. Once at zero it stays there.
type pin struct {
	seq uint64
	// lastID is the greatest id that the version can refer to.
	lastID uint64
	users  atomic.Int64
}

// A space is a chain of versions: of the database, or of one connection's temporary tables.
type space struct {
	temporary bool
	visible   atomic.Pointer[version]
	// tailMemory is charged for the tails of the head.
	tailMemory *resource.Account
	childList  atomic.Pointer[childList]

	// mu orders commits. head is the newest version, and is durable once receipt is.
	mu      sync.Mutex
	head    *version
	receipt *store.Receipt
	batch   store.Batch
	sealing map[uint64]bool // tails that are being merged, and must not grow
	moves   moves

	pinsMu     sync.Mutex
	pins       []*pin // ascending
	garbage    []garbage
	hasGarbage atomic.Bool
	unpinned   func() // called when garbage may have become free
}

func (s *space) start(first state, lastID uint64, unpinned func()) {
	first.schemaVersion = lastSchemaVersion.Add(1)
	s.head, s.unpinned = &version{state: first, pin: &pin{lastID: lastID}}, unpinned
	s.head.pin.users.Store(1)
	s.pins = []*pin{s.head.pin}
	s.visible.Store(s.head)
}

// acquire pins the visible version.
func (s *space) acquire() *version {
	for {
		v := s.visible.Load()
		if users := v.pin.users.Load(); users > 0 && v.pin.users.CompareAndSwap(users, users+1) {
			return v
		}
	}
}

func (s *space) release(v *version) {
	if v.pin.users.Add(-1) == 0 && s.hasGarbage.Load() {
		s.unpinned()
	}
}

// advance makes next the head. The caller holds mu.
func (s *space) advance(next state, lastID uint64, removed []garbage) *version {
	seq := s.head.seq + 1
	s.head = &version{state: next, seq: seq, pin: &pin{seq: seq, lastID: lastID}}
	if len(removed) > 0 {
		s.pinsMu.Lock()
		defer s.pinsMu.Unlock()
		for _, g := range removed {
			g.seq = seq
			s.garbage = append(s.garbage, g)
		}
		s.hasGarbage.Store(true)
	}
	return s.head
}

// publish shows a durable version to new transactions, unless they see a later one already.
func (s *space) publish(v *version) {
	s.pinsMu.Lock()
	old := s.visible.Load()
	if old.seq >= v.seq {
		s.pinsMu.Unlock()
		return
	}
	if len(s.pins) == cap(s.pins) {
		s.dropIdlePins()
		s.pins = slices.Grow(s.pins, len(s.pins))
	}
	v.pin.users.Store(1)
	s.pins = append(s.pins, v.pin)
	s.visible.Store(v)
	s.pinsMu.Unlock()
	s.release(old)
}

func (s *space) dropIdlePins() {
	s.pins = slices.DeleteFunc(s.pins, func(p *pin) bool { return p.users.Load() == 0 })
}

// settle returns when all commits so far are visible.
func (s *space) settle() error {
	s.mu.Lock()
	head, receipt := s.head, s.receipt
	s.mu.Unlock()
	if receipt != nil {
		if err := receipt.Wait(); err != nil {
			return err
		}
	}
	s.publish(head)
	return nil
}
