package txn

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A groupKey says how the rows of a large part are found by one key. Without an index the key's
// first column ascends, and is searched.
type groupKey struct {
	id uint64
	keyindex.Range
	size int             // of the stored index, whose slot follows the columns'
	held *keyindex.Index // the index of a key of which the store knows nothing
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

// entries counts the rows that the route's index has.
func (r route) entries() int {
	if r.key.held != nil {
		return keyindex.EntriesIn(len(r.key.held.Data), r.part.rows)
	}
	return keyindex.EntriesIn(r.key.size, r.part.rows)
}

func entriesOf(routes []route) (entries int) {
	for _, route := range routes {
		if route.part != nil {
			entries += route.entries()
		}
	}
	return entries
}

// A routing leads from a key to the parts of a groupSet. A route is loose if no run covers it.
type routing struct {
	keyindex.Range
	loose   []route
	covered []covered
}

// covered is a run, with a route for each member. That of a member which the version lacks has no part.
type covered struct {
	*keyRun
	keyindex.Range
	routes []route
}

func (r tableReader) routing(ctx context.Context, key int) (*routing, error) {
	groups, id := r.table.groups, r.table.schema.keys[key]
	if known := groups.routings.load(id); known != nil {
		return known, nil
	}
	var routes []route
	before := keyindex.EmptyRange()
	for _, p := range groups.list {
		described, err := r.describedKey(p, key, before)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		routes, before = append(routes, route{described.Range, p, described}), before.Union(described.Range)
	}
	all := newRouting(routes, r.table.runsOf(id))
	groups.routings.values.Store(id, all)
	return all, nil
}

// newRouting hands each route to the run that has it as a member.
func newRouting(routes []route, runs []*keyRun) *routing {
	all := &routing{Range: keyindex.EmptyRange()}
	for _, run := range runs {
		all.covered = append(all.covered, covered{run, keyindex.EmptyRange(), make([]route, len(run.members))})
	}
	for _, r := range routes {
		all.Range = all.Union(r.Range)
		if r.key.size == 0 || !all.cover(r, r.part.indexSegment(r.key)) {
			all.loose = append(all.loose, r)
		}
	}
	return all
}

// withoutDeleted leaves out the row groups that have no live row in a table, which no merge has dropped yet.
func (all *routing) withoutDeleted(t *table) *routing {
	isDead := func(r route) bool { return r.part != nil && t.liveRows(r.part) == 0 }
	live := &routing{Range: all.Range, loose: slices.DeleteFunc(slices.Clone(all.loose), isDead)}
	for _, c := range all.covered {
		c.routes = slices.Clone(c.routes)
		for i, r := range c.routes {
			if isDead(r) {
				c.routes[i] = route{}
			}
		}
		live.covered = append(live.covered, c)
	}
	return live
}

func (all *routing) cover(r route, index store.SegmentID) bool {
	for i := range all.covered {
		c := &all.covered[i]
		if member, found := slices.BinarySearch(c.members, index); found {
			c.routes[member], c.Range = r, c.Union(r.Range)
			return true
		}
	}
	return false
}

// crowded returns the routes with an index that share a key with at least depth-1 others, all at once. The rest are
// told apart well enough by their ranges.
func crowded(routes []route, depth int) []route {
	routes = slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return !r.key.indexed() || r.Lo > r.Hi })
	var starts, ends []int64
	for _, r := range routes {
		starts, ends = append(starts, r.Lo), append(ends, r.Hi)
	}
	slices.Sort(starts)
	slices.Sort(ends)
	// The most ranges meet where one starts.
	var deep []int64
	ended := 0
	for i, start := range starts {
		for ends[ended] < start {
			ended++
		}
		if i+1-ended >= depth {
			deep = append(deep, start)
		}
	}
	return slices.DeleteFunc(routes, func(r route) bool {
		i, _ := slices.BinarySearch(deep, r.Lo)
		return i == len(deep) || deep[i] > r.Hi
	})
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
	if held, ok := p.heldKeys.values.LoadAndDelete(id); ok {
		db.memory.Release(held.(*groupKey).heldCost())
	}
}
