package txn

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// A groupKey says how the rows of a large part are found by one key. Without an index the key's
// first column ascends, and is searched.
type groupKey struct {
	id uint64
	keyindex.Range
	size      int             // of the stored index, whose slot follows the columns'
	held      *keyindex.Index // the index of a key of which the store knows nothing
	directory atomic.Pointer[directory]
}

func (k *groupKey) indexed() bool { return k.size > 0 || k.held != nil }

// key returns a key under which the part's rows are unique, or nil if it is a tail or older than the key.
func (p *part) key(id uint64) *groupKey {
	for _, key := range p.keys {
		if key.id == id {
			return key
		}
	}
	return nil
}

// A route is what a lookup needs of a large part, packed for a quick pass over all.
type route struct {
	keyindex.Range
	part *part
	key  *groupKey
}

// A routing leads from a key to the parts of a groupSet. A route is loose if no directory covers it.
type routing struct {
	keyindex.Range
	epoch   uint64
	loose   []route
	covered []covered
	asked   atomic.Bool // the merger has been told of the loose ones
}

// covered is a directory, with a route for each member that the version has.
type covered struct {
	*directory
	routes []route
}

func (r tableReader) routing(ctx context.Context, key int) (*routing, error) {
	groups, id, epoch := r.table.groups, r.table.schema.keys[key], r.db.directories.epoch.Load()
	if known := groups.routings.load(id); known != nil && known.epoch == epoch {
		return known, nil
	}
	all := &routing{Range: keyindex.EmptyRange(), epoch: epoch}
	for _, p := range groups.list {
		described, err := r.describedKey(p, key, all.Range)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		all.add(route{described.Range, p, described})
	}
	groups.routings.values.Store(id, all)
	return all, nil
}

func (all *routing) add(r route) {
	all.Lo, all.Hi = min(all.Lo, r.Lo), max(all.Hi, r.Hi)
	d := r.key.directory.Load()
	if d == nil {
		all.loose = append(all.loose, r)
		return
	}
	i := slices.IndexFunc(all.covered, func(c covered) bool { return c.directory == d })
	if i < 0 {
		i, all.covered = len(all.covered), append(all.covered, covered{d, make([]route, len(d.members))})
	}
	all.covered[i].routes[slices.Index(d.members, r.key)] = r
}

// describedKey returns a key of a large part. If the store has none, because the part is temporary
// or older than the key, it keeps one in memory, which needs an index if it overlaps those before.
func (r tableReader) describedKey(p *part, key int, before keyindex.Range) (*groupKey, error) {
	s := r.table.schema
	if described := p.key(s.keys[key]); described != nil {
		return described, nil
	}
	if described := p.heldKeys.load(s.keys[key]); described != nil {
		return described, nil
	}
	arena := resource.NewArena(r.db.memory)
	defer arena.Free()
	values, err := r.view(p).readKeys(s.def.Keys[key].Columns, false, arena)
	if err != nil {
		return nil, err
	}
	described := &groupKey{id: s.keys[key], Range: values.Range}
	if !p.sealed() || before.Overlaps(values.Range) || len(values.Rows) < p.rows || !slices.IsSorted(values.Ordinals) || values.LongestRun() > 1 {
		described.held = keyindex.New(values)
	}
	kept, raced := p.heldKeys.values.LoadOrStore(described.id, described)
	if !raced {
		r.db.memory.Charge(described.heldCost())
	}
	return kept.(*groupKey), nil
}

func (k *groupKey) heldCost() int64 {
	if k.held == nil {
		return 0
	}
	return resource.HeapCost(len(k.held.Data))
}

// forgetKey frees the memory of a key by which a part will not be read again.
func (db *DB) forgetKey(p *part, id uint64) {
	if described := p.key(id); described != nil {
		db.directories.leave(described)
	} else if held, ok := p.heldKeys.values.LoadAndDelete(id); ok {
		db.directories.leave(held.(*groupKey))
		db.memory.Release(held.(*groupKey).heldCost())
	}
}
