// Package dict keeps append-only dictionaries from strings to dense codes. It is not for users.
//
// A Dict is the writer's side: it encodes vectors, decides whether it is still
// worth using, and hands its entries to the store in chunks. Readers see it
// through immutable snapshots, which take no lock to read or look up entries.
package dict

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
)

// DefaultMaxBytes is the cap of a dictionary whose options name none.
const DefaultMaxBytes = 64 << 20

// largestCap keeps codes and index slots well within 32 bits.
const largestCap = 4 << 30

// Options describe a dictionary. The zero value is an empty one that lives in memory only.
type Options struct {
	// Account is charged for whatever the dictionary has in memory.
	Account *resource.Account
	// MaxBytes caps the entries, each of which counts as its length plus 8. At most 4 GiB.
	MaxBytes int64
	// Stored is the number of entries that the store already holds.
	Stored int
	// Load passes every stored chunk to add, ordered by first code. Chunks may overlap, and
	// are not kept. It is called at first use and after Evict, and must not call the Dict.
	Load func(add func(chunk []byte) error) error
}

// A Dict maps strings to codes, in order of arrival. It is safe for concurrent use.
type Dict struct {
	id      column.DictionaryID
	options Options

	stored   atomic.Int64
	resident atomic.Pointer[resident] // nil before the first use and after Evict
	mu       sync.Mutex               // serialises loading, evicting, indexing and adding

	lastSample atomic.Pointer[[]uint64] // hashes of the rare values that Pays sampled last
}

// New returns a dictionary, without loading anything.
func New(options Options) *Dict {
	if options.MaxBytes <= 0 {
		options.MaxBytes = DefaultMaxBytes
	}
	options.MaxBytes = min(options.MaxBytes, largestCap)
	d := &Dict{id: vecops.NewDictionaryID(), options: options}
	d.stored.Store(int64(options.Stored))
	return d
}

// ID returns the id that all snapshots share. Eviction does not change it.
func (d *Dict) ID() column.DictionaryID { return d.id }

// Len returns the number of entries, which is above every code given out so far.
func (d *Dict) Len() int {
	if r := d.resident.Load(); r != nil {
		return len(r.table.Load().spans)
	}
	return d.Stored()
}

// Stored returns the number of entries that Load can bring back.
func (d *Dict) Stored() int { return int(d.stored.Load()) }

// MarkStored records that the store holds the first length entries. It never lowers the mark.
func (d *Dict) MarkStored(length int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stored.Store(max(d.stored.Load(), int64(length)))
}

// Bytes returns the size of the entries, as MaxBytes counts it.
func (d *Dict) Bytes() (int64, error) {
	r, err := d.load()
	if err != nil {
		return 0, err
	}
	return r.table.Load().bytes(), nil
}

// Footprint returns the bytes now charged to the account.
func (d *Dict) Footprint() int64 {
	if r := d.resident.Load(); r != nil {
		return r.meter.total()
	}
	return 0
}

// Evict drops the entries from memory, and reports whether it did: all must be stored.
// Snapshots stay valid, but what they keep alive is no longer charged.
func (d *Dict) Evict() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.options.Load == nil || d.Stored() < d.Len() {
		return false
	}
	r := d.resident.Swap(nil)
	if r != nil {
		r.meter.close()
	}
	return r != nil
}

// Close releases the account's charge for a dictionary that is being dropped. Snapshots stay valid.
func (d *Dict) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.options.Account = nil
	if r := d.resident.Load(); r != nil {
		r.meter.close()
	}
}

// resident is all that Evict drops.
type resident struct {
	owner  *Dict
	meter  meter
	table  atomic.Pointer[table]
	recent atomic.Pointer[snapshot]

	ranks        rankCache
	translations translationCache // codes of other dictionaries in this one
}

func (d *Dict) load() (*resident, error) {
	if r := d.resident.Load(); r != nil {
		return r, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.loadLocked()
}

func (d *Dict) loadLocked() (*resident, error) {
	if r := d.resident.Load(); r != nil {
		return r, nil
	}
	t := new(table)
	if d.Len() > 0 && d.options.Load != nil {
		if err := d.options.Load((&tableLoader{table: t, expected: d.Len()}).addChunk); err != nil {
			return nil, fmt.Errorf("load dictionary: %w", err)
		}
	}
	if len(t.spans) != d.Len() {
		return nil, fmt.Errorf("%w: the store has %d entries, not %d", ErrDamaged, len(t.spans), d.Len())
	}
	r := &resident{owner: d, meter: meter{account: d.options.Account}}
	r.publish(t)
	d.resident.Store(r)
	return r, nil
}

// publish replaces the table. The caller holds the owner's lock.
func (r *resident) publish(t *table) {
	r.meter.set(entryMemory, t.footprint())
	r.table.Store(t)
}

// indexed returns the newest table, after building its hash index if this is the first need of one.
func (r *resident) indexed() *table {
	if t := r.table.Load(); t.slots != nil {
		return t
	}
	r.owner.mu.Lock()
	defer r.owner.mu.Unlock()
	return r.indexedLocked()
}

func (r *resident) indexedLocked() *table {
	if t := *r.table.Load(); t.slots == nil {
		t.buildIndex()
		r.publish(&t)
	}
	return r.table.Load()
}
