package txn

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
	"github.com/cairn/cairn/txn/store"
)

// A directory says which of up to 256 row groups may have a key, so that a lookup among keys in no
// order need not ask each. It is made from their indexes, lives in memory only, and belongs to no
// version: a reader ignores the members that its version lacks.
type directory struct {
	members []*groupKey
	shift   uint8    // the top bits of a hash pick a bucket
	starts  []uint32 // of each bucket's entries
	checks  []uint16 // for each entry, the last 16 kept bits of its hash
	owners  []uint8  // and its member

	left int // members that have gone; directories.mu guards it
}

const (
	mostMembers   = 256
	rowsPerBucket = 16
	// So many row groups outside directories are given one in the background, and so many at once.
	looseInBackground = 4
	looseInForeground = 16
	// directoryShare is the part of the memory limit that all directories may take.
	directoryShare = 4
)

// directoryCost is the most that a directory of so many rows is charged.
func directoryCost(rows int) int64 { return store.HeapFactor * int64(3*rows+8*rows/rowsPerBucket+8) }

func directoryCheck(hash uint64) uint16 { return uint16(checkOf(hash)) }

// newDirectory reads each index twice, to count and to place, rather than hold them all.
func (r tableReader) newDirectory(ctx context.Context, routes []route) (*directory, error) {
	bucketBits := bits.Len(uint(rowsOf(routes)-1) / rowsPerBucket)
	d := &directory{shift: uint8(64 - bucketBits), starts: make([]uint32, 1<<bucketBits+1)}
	err := r.eachIndex(ctx, routes, func(member int, index *keyIndex) {
		d.members = append(d.members, routes[member].key)
		for hash := range index.hashes {
			d.starts[hash>>d.shift]++
		}
	})
	if err != nil {
		return nil, err
	}
	accumulate(d.starts)
	d.checks, d.owners = make([]uint16, d.starts[1<<bucketBits]), make([]uint8, d.starts[1<<bucketBits])
	return d, r.eachIndex(ctx, routes, func(member int, index *keyIndex) {
		for hash := range index.hashes {
			start := &d.starts[hash>>d.shift]
			*start--
			d.checks[*start], d.owners[*start] = directoryCheck(hash), uint8(member)
		}
	})
}

func (r tableReader) eachIndex(ctx context.Context, routes []route, visit func(int, *keyIndex)) (err error) {
	for i, route := range routes {
		index := route.key.held
		if index == nil {
			index, err = r.view(route.part).readIndex(route.key)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		visit(i, index)
	}
	return nil
}

func rowsOf(routes []route) (rows int) {
	for _, route := range routes {
		rows += route.part.rows
	}
	return rows
}

// A lead is a probe, by its place in the list, and a member of a directory that may have its key.
type lead struct {
	probe  uint16
	member uint8
}

// leads appends those of some hashes. It goes in steps, so that the cache misses of each overlap.
func (d *directory) leads(dst []lead, hashes []uint64) []lead {
	var starts, ends [64]uint32
	for first := 0; first < len(hashes); first += len(starts) {
		step := hashes[first:min(first+len(starts), len(hashes))]
		for i, hash := range step {
			starts[i], ends[i] = d.starts[hash>>d.shift], d.starts[hash>>d.shift+1]
		}
		if len(d.checks) > 0 {
			simd.Prefetch(d.checks, starts[:len(step)])
		}
		for i, hash := range step {
			want := directoryCheck(hash)
			for j, check := range d.checks[starts[i]:ends[i]] {
				if check == want {
					dst = append(dst, lead{uint16(first + i), d.owners[int(starts[i])+j]})
				}
			}
		}
	}
	return dst
}

// directories is what a database knows of all its directories.
type directories struct {
	memory   *resource.Account
	building sync.Mutex
	// epoch changes whenever a row group joins or leaves one.
	epoch atomic.Uint64

	mu     sync.Mutex
	wanted map[keyOf]bool // for the merger to arrange
}

type keyOf struct{ table, key uint64 }

func (s *directories) install(d *directory, replaced []*directory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, old := range replaced {
		s.dissolve(old)
	}
	for _, member := range d.members {
		member.directory.Store(d)
	}
	s.memory.Charge(directoryCost(len(d.checks)))
	s.epoch.Add(1)
}

// dissolve may be called again. The caller holds mu.
func (s *directories) dissolve(d *directory) {
	if d.left < len(d.members) {
		d.left = len(d.members)
		for _, member := range d.members {
			member.directory.CompareAndSwap(d, nil)
		}
		s.memory.Release(directoryCost(len(d.checks)))
		s.epoch.Add(1)
	}
}

// leave takes a key that will not be read again out of its directory, which goes once half have left.
func (s *directories) leave(key *groupKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch d := key.directory.Swap(nil); {
	case d == nil:
	case 2*(d.left+1) >= len(d.members):
		s.dissolve(d)
	default:
		d.left++
	}
}

// arrange gives directories to the row groups that lack one, if there are at least so many and
// memory allows. A new directory absorbs those that are not much larger, so there are few.
func (r tableReader) arrange(ctx context.Context, key, least int) error {
	all := &r.db.directories
	all.building.Lock()
	defer all.building.Unlock()
	routes, err := r.routing(ctx, key)
	if err != nil {
		return err
	}
	loose := slices.DeleteFunc(slices.Clone(routes.loose), func(route route) bool { return !route.key.indexed() })
	older := slices.SortedFunc(slices.Values(routes.covered), func(a, b covered) int { return len(a.checks) - len(b.checks) })
	for len(loose) >= least {
		n := min(len(loose), mostMembers)
		for limit := r.db.memory.Limit(); limit > 0 && n >= least && all.memory.Used()+directoryCost(rowsOf(loose[:n])) > limit/directoryShare; {
			n--
		}
		if n < least {
			break
		}
		members := slices.Clone(loose[:n])
		var absorbed []*directory
		for ; len(older) > 0 && len(older[0].checks) <= 2*rowsOf(members) && len(members)+len(older[0].routes) <= mostMembers; older = older[1:] {
			absorbed = append(absorbed, older[0].directory)
			members = slices.DeleteFunc(append(members, older[0].routes...), func(route route) bool { return route.part == nil })
		}
		d, err := r.newDirectory(ctx, members)
		if err != nil {
			return err
		}
		all.install(d, absorbed)
		loose = loose[n:]
	}
	return nil
}

// arrangeLater asks the merger to arrange a key.
func (db *DB) arrangeLater(key keyOf) {
	all := &db.directories
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.wanted == nil {
		all.wanted = map[keyOf]bool{}
	}
	all.wanted[key] = true
	db.merger.nudge()
}

// arrangeWanted only logs its errors: a lookup that needs a damaged index reports that itself.
func (db *DB) arrangeWanted(ctx context.Context) {
	db.directories.mu.Lock()
	wanted := db.directories.wanted
	db.directories.wanted = nil
	db.directories.mu.Unlock()
	visible := db.main.acquire()
	defer db.main.release(visible)
	for w := range wanted {
		t := visible.tables.get(w.table)
		if t == nil || !slices.Contains(t.schema.keys, w.key) {
			continue
		}
		err := resource.Parallel(ctx, 1, func(ctx context.Context, _ int) error {
			return tableReader{db, t, new(pictures)}.arrange(ctx, slices.Index(t.schema.keys, w.key), looseInBackground)
		})
		if err != nil && ctx.Err() == nil {
			db.logger.Error("indexing keys in memory failed", "error", err)
		}
	}
}
