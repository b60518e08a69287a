package txn

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// checkUnique fails if a live row of some parts of the table has the key of an earlier one. A part looks its keys up, unless
// many overlap: each would then ask all the others, so those are joined with the table in one sort.
func (r tableReader) checkUnique(ctx context.Context, key int, parts []*part) error {
	join, err := r.planJoin(ctx, key, parts)
	if err != nil {
		return err
	}
	if join != nil {
		if err := join.run(ctx); err != nil {
			return err
		}
	}
	return resource.ForEach(ctx, r.db.threads, len(parts), func(_, task int) error {
		p := parts[task]
		if join.isFresh(p) {
			return r.refuseKeysOf(ctx, key, p, func(other *part) bool { return !join.searched[other] })
		}
		uniqueWithin := p.rows == 1 || p.key(r.table.schema.keys[key]) != nil
		return r.refuseKeysOf(ctx, key, p, func(other *part) bool {
			return other.order > p.order && !join.isFresh(other) || other == p && uniqueWithin
		})
	})
}

// refuseKeysOf fails if another row has the key of one of a part's, outside the parts that skip names.
func (r tableReader) refuseKeysOf(ctx context.Context, key int, p *part, skip func(*part) bool) error {
	return r.findRowsOf(ctx, r.view(p), key, skip, func(values *keyindex.Keys, row int, id int64) error {
		if id == rowID(p.id, row) {
			return nil
		}
		return duplicateError(r.table.schema.def, key, values.Batch.Columns, row)
	})
}

// A keyJoin is a sort-merge join of some fresh row groups, with each other and with the parts that are not being
// checked. It works on the hashes in their indexes, and reads only the keys whose hashes collide.
type keyJoin struct {
	tableReader
	key   int
	fresh map[*part]bool

	// The other parts are met in four ways.
	members  []route // are sorted: first the fresh ones, then the loose ones with an index and those of sorted
	sorted   []covered
	probed   []*covered     // runs that are probed with the sorted entries
	tails    []*part        // look their own keys up
	searched map[*part]bool // are left to the caller

	checked map[*part]bool

	mu       sync.Mutex
	suspects [][2]int64 // ids of rows whose hashes collide
}

// Comparing suspectsAtOnce may read the keys of every row group, and 100 million rows have about so many by chance.
const suspectsAtOnce = 1 << 16

// sortsPerProbe is about how many entries of a run can be sorted in the time of one probe.
const sortsPerProbe = 2

func (j *keyJoin) isFresh(p *part) bool { return j != nil && j.fresh[p] }

// planJoin returns nil if too few of some parts overlap for a join to pay.
func (r tableReader) planJoin(ctx context.Context, key int, parts []*part) (*keyJoin, error) {
	if len(parts) < fewestCovered {
		return nil, nil
	}
	all, err := r.routing(ctx, key)
	if err != nil {
		return nil, err
	}
	all = all.withoutDeleted(r.table)
	j := &keyJoin{tableReader: r, key: key, fresh: map[*part]bool{}, searched: map[*part]bool{}, checked: map[*part]bool{}}
	for _, p := range parts {
		j.checked[p] = true
	}
	routes := slices.Clone(all.loose)
	for _, c := range all.covered {
		routes = append(routes, c.routes...)
	}
	j.members = crowded(slices.DeleteFunc(routes, func(r route) bool { return !j.checked[r.part] }), fewestCovered)
	keys := keyindex.EmptyRange()
	for _, route := range j.members {
		j.fresh[route.part], keys = true, keys.Union(route.Range)
	}
	for _, route := range all.loose {
		switch {
		case j.checked[route.part] || !route.Overlaps(keys):
		case route.key.indexed():
			j.members = append(j.members, route)
		default:
			j.searched[route.part] = true
		}
	}
	entries := entriesOf(j.members[:len(j.fresh)])
	for i, c := range all.covered {
		others := slices.DeleteFunc(slices.Clone(c.routes), func(r route) bool { return !j.isOther(r) })
		switch {
		case !c.Overlaps(keys) || len(others) == 0:
		case c.shape.Entries <= sortsPerProbe*entries && !slices.ContainsFunc(c.routes, func(r route) bool { return j.checked[r.part] }):
			j.members, j.sorted = append(j.members, others...), append(j.sorted, c)
		default:
			j.probed = append(j.probed, &all.covered[i])
		}
	}
	if len(j.members) == 0 || len(j.members) > keyindex.MaxMembers {
		return nil, nil
	}
	j.tails = slices.DeleteFunc(slices.Clone(r.table.tails), func(p *part) bool { return j.checked[p] })
	return j, nil
}

func (j *keyJoin) isOther(r route) bool { return r.part != nil && !j.checked[r.part] }

func (j *keyJoin) run(ctx context.Context) error {
	err := j.newKeySort(j.members, j.sorted, j.db.threads, j.db.limits.mergeBytes).eachSlice(ctx, func(slice *keyindex.Slice) error {
		err := slice.Collisions(func(a, b keyindex.Entry) error {
			if min(a.Member(), b.Member()) >= len(j.fresh) {
				return nil
			}
			return j.suspect(ctx, j.rowOf(a), j.rowOf(b))
		})
		if err != nil || len(j.probed) == 0 {
			return err
		}
		return j.probeRuns(ctx, slice)
	})
	if err == nil {
		err = j.compare(ctx)
	}
	for i := 0; i < len(j.tails) && err == nil; i++ {
		err = j.refuseKeysOf(ctx, j.key, j.tails[i], func(other *part) bool { return !j.fresh[other] })
	}
	return err
}

func (j *keyJoin) rowOf(e keyindex.Entry) int64 {
	return rowID(j.members[e.Member()].part.id, e.Position())
}

func (j *keyJoin) probeRuns(ctx context.Context, slice *keyindex.Slice) (err error) {
	const probesAtOnce = 1 << 16
	buffer := resource.Alloc[keyindex.Probe](j.db.memory, min(len(slice.Entries), probesAtOnce))
	defer resource.Free(j.db.memory, buffer)
	var matches []keyindex.Match
	for first := 0; first < len(slice.Entries); first += len(buffer) {
		probes := buffer[:min(len(buffer), len(slice.Entries)-first)]
		slice.Probes(probes, first)
		for _, c := range j.probed {
			if matches, err = j.appendMatches(ctx, matches[:0], c, probes); err != nil {
				return err
			}
			for _, m := range matches {
				if e, route := slice.Entries[first+m.Probe()], c.routes[m.Member()]; e.Member() < len(j.fresh) && j.isOther(route) {
					if err := j.suspect(ctx, j.rowOf(e), rowID(route.part.id, m.Position())); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (j *keyJoin) isDeleted(id int64) bool {
	return j.table.deleted.get(partOf(id)).rows.Has(int(uint16(id)))
}

// suspect notes two rows that may have the same key.
func (j *keyJoin) suspect(ctx context.Context, a, b int64) error {
	if j.isDeleted(a) || j.isDeleted(b) {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.suspects = append(j.suspects, [2]int64{a, b}); len(j.suspects) < suspectsAtOnce {
		return nil
	}
	return j.compare(ctx)
}

// compare fails if two suspects have the same key. So that the keys of each row group are read once, and not held, it first
// hashes them in the order of the rows, and fetches a pair only if all 64 bits agree.
func (j *keyJoin) compare(ctx context.Context) error {
	suspects, columns := j.suspects, j.table.schema.def.Keys[j.key].Columns
	j.suspects = nil
	var ids []int64
	for _, pair := range suspects {
		ids = append(ids, pair[:]...)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	hashes := make([]uint64, 0, len(ids))
	for len(hashes) < len(ids) {
		rows, err := j.fetchRun(ids[len(hashes):min(len(hashes)+column.BatchRows, len(ids))], columns)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		keys := keyindex.KeysOf(rows)
		if len(keys.Rows) != rows.Len {
			return j.view(j.table.part(partOf(ids[len(hashes)]))).locate(errIndexMismatch)
		}
		hashes = append(hashes, keys.Hashes()...)
	}
	for _, pair := range suspects {
		a, _ := slices.BinarySearch(ids, pair[0])
		b, _ := slices.BinarySearch(ids, pair[1])
		if hashes[a] != hashes[b] {
			continue
		}
		rows, err := j.fetch(pair[:], columns)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if keyindex.Equal(rows, 0, rows, 1) {
			return duplicateError(j.table.schema.def, j.key, rows.Columns, 0)
		}
	}
	return nil
}
