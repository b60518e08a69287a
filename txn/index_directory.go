package txn

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// A directory is a keyindex.Directory over the indexes of some row groups. It lives in memory only, and
// belongs to no version: a reader ignores the members that its version lacks.
type directory struct {
	*keyindex.Directory
	members []*groupKey
	left    int // members that have gone; directories.mu guards it
}

const (
	// A lookup that has to ask looseInBackground indexes one by one has the merger build a directory of them.
	// At looseInForeground it builds one itself, since the merger is not keeping up.
	looseInBackground = 4
	looseInForeground = 16
	// directoryShare is the divisor of the memory limit that gives the budget of all directories.
	directoryShare = 4
)

// directoryCost is the most that a directory of so many rows is charged.
func directoryCost(rows int) int64 { return resource.HeapCost(keyindex.DirectoryBytes(rows)) }

func (r tableReader) newDirectory(ctx context.Context, routes []route) (d *directory, err error) {
	d = new(directory)
	for _, route := range routes {
		d.members = append(d.members, route.key)
	}
	d.Directory, err = keyindex.NewDirectory(rowsOf(routes), func(visit func(int, *keyindex.Index)) error { return r.eachIndex(ctx, routes, visit) })
	return d, err
}

func (r tableReader) eachIndex(ctx context.Context, routes []route, visit func(int, *keyindex.Index)) (err error) {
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
	s.memory.Charge(directoryCost(d.Len()))
	s.epoch.Add(1)
}

// dissolve may be called again. The caller holds mu.
func (s *directories) dissolve(d *directory) {
	if d.left < len(d.members) {
		d.left = len(d.members)
		for _, member := range d.members {
			member.directory.CompareAndSwap(d, nil)
		}
		s.memory.Release(directoryCost(d.Len()))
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

// arrange builds directories for the row groups that have none, if there are least or more and memory allows.
// A new directory absorbs those of up to twice its size, as in a log-structured merge, so there are few.
func (r tableReader) arrange(ctx context.Context, key, least int) error {
	all := &r.db.directories
	all.building.Lock()
	defer all.building.Unlock()
	routes, err := r.routing(ctx, key)
	if err != nil {
		return err
	}
	loose := slices.DeleteFunc(slices.Clone(routes.loose), func(route route) bool { return !route.key.indexed() })
	older := slices.SortedFunc(slices.Values(routes.covered), func(a, b covered) int { return a.Len() - b.Len() })
	for len(loose) >= least {
		n := min(len(loose), keyindex.MaxMembers)
		for limit := r.db.memory.Limit(); limit > 0 && n >= least && all.memory.Used()+directoryCost(rowsOf(loose[:n])) > limit/directoryShare; {
			n--
		}
		if n < least {
			break
		}
		members := slices.Clone(loose[:n])
		var absorbed []*directory
		for ; len(older) > 0 && older[0].Len() <= 2*rowsOf(members) && len(members)+len(older[0].routes) <= keyindex.MaxMembers; older = older[1:] {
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
			return tableReader{db, t, new(dictSnapshots)}.arrange(ctx, slices.Index(t.schema.keys, w.key), looseInBackground)
		})
		if err != nil && ctx.Err() == nil {
			db.failedInBackground("indexing keys in memory", err)
		}
	}
}
