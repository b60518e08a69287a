// Package dict keeps append-only dictionaries from strings to dense codes. It is not for users.
//
// A Dict is the writer's side: it encodes vectors, decides whether it is still
// worth using, and hands its entries to the store in chunks. Readers see it
// through immutable snapshots, which take no lock to read or look up entries.
// Those need all entries in memory. Gather and Search read only the pages that they need.
package dict

import (
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
)

// DefaultMaxBytes is the cap of a dictionary whose options name none.
const DefaultMaxBytes = 64 << 20

// EntryOverhead is what an entry counts for, in bytes, beyond its length.
const EntryOverhead = spanBytes

// largestCap keeps codes and index slots well within 32 bits.
const largestCap = 4 << 30

// Options describe a dictionary. The zero value is an empty one that lives in memory only.
type Options struct {
	// Account is charged for whatever the dictionary has in memory.
	Account *resource.Account
	// MaxBytes caps the entries, each of which counts as its length plus EntryOverhead. At most 4 GiB.
	MaxBytes int64
	// Stored is the number of entries that the store already holds.
	Stored int
	// Store has those entries. Without one nothing is evicted.
	Store Store
	// Pages caches what Gather reads. It may be nil.
	Pages *PageCache
	// Threads is how many goroutines may decode pages when all entries are loaded.
	Threads int
}

// A Store has the chunks of one dictionary, which may overlap. A chunk is valid until read returns.
type Store interface {
	// ReadFrom reads a chunk that has a code, and then all that begin later, ordered by first code.
	// It reads nothing if no chunk has the code, and stops when read returns false or an error.
	ReadFrom(code int, read func(chunk []byte) (more bool, _ error)) error
}

// A Dict maps strings to codes, in order of arrival. It is safe for concurrent use.
type Dict struct {
	id      atomic.Uint64
	options Options

	stored   atomic.Int64
	resident atomic.Pointer[resident] // nil before the first use and after Evict
	mu       sync.Mutex               // serialises loading, evicting, indexing and adding

	// While the entries are not in memory they take at least leastBytes, or exactly that if measured. mu guards both.
	leastBytes int64
	measured   bool

	pages []*cachedPage // ordered by first code, and none within another; the cache's mutex guards it

	lastSample atomic.Pointer[[]uint64] // hashes of the rare values that Pays sampled last
}

// New returns a dictionary, without loading anything.
func New(options Options) *Dict {
	if options.MaxBytes <= 0 {
		options.MaxBytes = DefaultMaxBytes
	}
	options.MaxBytes = min(options.MaxBytes, largestCap)
	d := &Dict{options: options, leastBytes: spanBytes * int64(options.Stored)}
	d.id.Store(uint64(vecops.NewDictionaryID()))
	d.stored.Store(int64(options.Stored))
	return d
}

// ID returns the id of new snapshots. Only DropUnstored changes it.
func (d *Dict) ID() column.DictionaryID { return column.DictionaryID(d.id.Load()) }

// Len returns the number of entries, which is above every code given out so far.
func (d *Dict) Len() int {
	if r := d.resident.Load(); r != nil {
		return len(r.table.Load().spans)
	}
	return d.Stored()
}

// Stored returns the number of entries that the store has.
func (d *Dict) Stored() int { return int(d.stored.Load()) }

// MarkStored records that the store holds the first length entries. It never lowers the mark.
func (d *Dict) MarkStored(length int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stored.Store(max(d.stored.Load(), int64(length)))
}

// Bytes returns the size of the entries, as MaxBytes counts it. It may read them once, but does not keep them.
func (d *Dict) Bytes() (int64, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.resident.Load(); r != nil {
		return r.table.Load().bytes(), nil
	}
	if d.measured {
		return d.leastBytes, nil
	}
	bytes, err := d.BytesOutside(nil, d.Stored())
	if err == nil {
		d.leastBytes, d.measured = bytes, true
	}
	return bytes, err
}

// BytesOutside is Bytes for those of the first length entries whose codes a mask lacks.
func (d *Dict) BytesOutside(codes bitmap.Mask, length int) (bytes int64, _ error) {
	count := func(code int, entry []byte) {
		if codes == nil || !codes.Has(code) {
			bytes += spanBytes + int64(len(entry))
		}
	}
	if r := d.resident.Load(); r != nil {
		t := r.table.Load()
		for code := range length {
			count(code, t.entry(uint32(code)))
		}
		return bytes, nil
	}
	err := d.eachPage(0, length, func(p *page, first, end int) error {
		for code := first; code < end; code++ {
			count(code, p.entry(code))
		}
		return nil
	})
	return bytes, err
}

// Resident reports whether all entries are in memory.
func (d *Dict) Resident() bool { return d.resident.Load() != nil }

// Footprint returns the bytes now charged to the account, apart from cached pages.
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
	if d.options.Store == nil || d.Stored() < d.Len() {
		return false
	}
	r := d.resident.Swap(nil)
	if r != nil {
		r.meter.close()
		d.leastBytes, d.measured = r.table.Load().bytes(), true
	}
	return r != nil
}

// DropUnstored frees the entries that the store lacks. No one may be encoding, or be about to store them.
// Their codes will be given out again, so the dictionary takes a new ID. Snapshots stay valid.
func (d *Dict) DropUnstored() {
	d.mu.Lock()
	defer d.mu.Unlock()
	stored := d.Stored()
	if d.Len() <= stored {
		return
	}
	old := d.resident.Load()
	old.meter.close()
	d.id.Store(uint64(vecops.NewDictionaryID()))
	d.install(old.table.Load().prefix(stored))
}

// Close releases the account's charge for a dictionary that is being dropped. Snapshots stay valid.
func (d *Dict) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.options.Account = nil
	d.options.Pages.forget(d)
	if r := d.resident.Load(); r != nil {
		r.meter.close()
	}
}

// resident is all that Evict drops.
type resident struct {
	owner  *Dict
	id     column.DictionaryID
	meter  meter
	table  atomic.Pointer[table]
	recent atomic.Pointer[snapshot]

	scanned      scannedCodes
	ranks        rankCache
	translations translationCache // codes of other dictionaries in this one
}

// install makes a table the dictionary's entries in memory. The caller holds mu.
func (d *Dict) install(t *table) *resident {
	r := &resident{owner: d, id: d.ID(), meter: meter{account: d.options.Account}}
	r.publish(t)
	d.resident.Store(r)
	return r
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
