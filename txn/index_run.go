package txn

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A keyRun is a stored hash index of one key over many row groups, in which a lookup reads one page. It is derived from
// their own indexes, which never change, so it is right for any version: a reader ignores the members that its
// version lacks, and asks the row groups that no run covers one by one. index_indexer.go makes and merges runs.
type keyRun struct {
	key     uint64
	shape   keyindex.Shape
	members []store.SegmentID // the indexes that it was made of, ascending
	slices  []uint64          // the group of segments that has the pages of each
	damaged atomic.Bool       // the indexer is to drop it
	cached  []atomic.Pointer[cachedPage]
}

func (run *keyRun) setShape(shape keyindex.Shape) {
	run.shape, run.cached = shape, make([]atomic.Pointer[cachedPage], shape.Pages())
}

// id names the run. Nothing older than its slices can refer to it.
func (run *keyRun) id() uint64 { return run.slices[0] }

func (run *keyRun) pageID(number int) store.SegmentID {
	return store.Segment(run.slices[number/run.shape.PagesPerSlice()], number%run.shape.PagesPerSlice())
}

func (t *table) runsOf(key uint64) []*keyRun {
	return slices.DeleteFunc(slices.Clone(t.runs), func(run *keyRun) bool { return run.key != key })
}

func runKey(table uint64, run *keyRun) []byte {
	return binary.BigEndian.AppendUint64(tableKey(table, runRecord), run.id())
}

func appendRun(dst []byte, run *keyRun) []byte {
	dst = appendNumbers(appendNumbers(dst, run.key), run.shape.Entries, len(run.members))
	for _, member := range run.members {
		dst = appendNumbers(dst, uint64(member))
	}
	return appendList(dst, run.slices)
}

func (p parser) keyRun() *keyRun {
	run, entries := &keyRun{key: p.Uint()}, p.Count(keyindex.MaxEntries)
	for _, member := range p.ids() {
		run.members = append(run.members, store.SegmentID(member))
	}
	run.slices = p.ids()
	if p.Require(len(run.members) > 0 && len(run.members) <= keyindex.MaxMembers && slices.IsSorted(run.members), "a run has the wrong members") {
		if shape := keyindex.ShapeOf(entries, len(run.members)); p.Require(len(run.slices) == shape.Slices(), "a run has the wrong number of slices") {
			run.setShape(shape)
		}
	}
	return run
}

// readPage goes past the cache. It uses the memory of buffer if that is enough.
func (r tableReader) readPage(run *keyRun, number int, buffer []byte) ([]byte, error) {
	data, err := r.db.store.AppendPage(buffer[:0], run.pageID(number))
	if err == nil {
		if err = run.shape.CheckPage(data); err != nil {
			err = store.Damaged("%w", err)
		}
	}
	return data, r.runError(run, err)
}

// runError names the run. If that is damaged, it has the indexer replace it.
func (r tableReader) runError(run *keyRun, err error) error {
	if err == nil {
		return nil
	}
	if _, damaged := errors.AsType[*DamageError](err); damaged && !run.damaged.Swap(true) {
		r.db.indexer.consider([]uint64{r.table.id})
	}
	return fmt.Errorf("table %s, key index %d: %w", textform.QuoteName(r.table.name()), run.id(), err)
}

// matchPage looks for some probes that have one page, through the cache.
func (r tableReader) matchPage(dst []keyindex.Match, run *keyRun, number int, probes []keyindex.Probe) (_ []keyindex.Match, err error) {
	data := r.db.pages.get(run, number)
	if data == nil {
		buffer := resource.Alloc[byte](r.db.memory, keyindex.UsualPageBytes)
		defer resource.Free(r.db.memory, buffer)
		if data, err = r.readPage(run, number, buffer); err != nil {
			return nil, err
		}
		r.db.pages.offer(run, number, data)
	}
	page := run.shape.Page(number, data)
	return page.AppendMatches(dst, probes), nil
}

// eachPage visits some pages of a run, past the cache. An error of visit says that the page is malformed.
func (r tableReader) eachPage(ctx context.Context, run *keyRun, first, end int, visit func(keyindex.Page) error) error {
	buffer := resource.Alloc[byte](r.db.memory, keyindex.UsualPageBytes)
	defer resource.Free(r.db.memory, buffer)
	for number := first; number < end && ctx.Err() == nil; number++ {
		data, err := r.readPage(run, number, buffer)
		if err != nil {
			return err
		}
		if err := visit(run.shape.Page(number, data)); err != nil {
			return r.runError(run, store.Damaged("%w", err))
		}
	}
	return ctx.Err()
}

// appendMatches looks for probes in a run. It reads a page once for all neighbouring probes that need it.
func (r tableReader) appendMatches(ctx context.Context, dst []keyindex.Match, c *covered, probes []keyindex.Probe) (_ []keyindex.Match, err error) {
	first := len(dst)
	for len(probes) > 0 {
		number, n := c.shape.NextPage(probes)
		if dst, err = r.matchPage(dst, c.keyRun, number, probes[:n]); err != nil {
			return nil, err
		}
		if probes = probes[n:]; len(probes) > 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	for _, m := range dst[first:] {
		if m.Member() >= len(c.routes) || c.routes[m.Member()].part != nil && m.Position() >= c.routes[m.Member()].part.rows {
			return nil, r.runError(c.keyRun, store.Damaged("a page names a row that does not exist"))
		}
	}
	return dst, nil
}

// checkRuns holds the runs of a key against the indexes of their members.
func (r tableReader) checkRuns(ctx context.Context, key int) error {
	for _, c := range r.table.storedRouting(r.table.schema.keys[key]).covered {
		digests := make([]uint64, len(c.members))
		if err := r.eachPage(ctx, c.keyRun, 0, c.shape.Pages(), func(p keyindex.Page) error { return p.AddDigests(digests) }); err != nil {
			return err
		}
		err := resource.ForEach(ctx, r.db.threads, len(c.routes), func(_, member int) error {
			route := c.routes[member]
			if route.part == nil {
				return nil
			}
			index, err := r.view(route.part).readIndex(route.key)
			if err == nil && index.Digest() != digests[member] {
				return r.runError(c.keyRun, store.Damaged("it does not match the rows"))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// storedRouting is the routing of the row groups that have a stored index. Making it reads nothing.
func (t *table) storedRouting(key uint64) *routing {
	var routes []route
	for _, p := range t.groups.list {
		if described := p.key(key); described != nil && described.size > 0 && slices.Contains(t.schema.keys, key) {
			routes = append(routes, route{described.Range, p, described})
		}
	}
	return newRouting(routes, t.runsOf(key))
}

// replaceRuns swaps some runs of a table for a new one, or for none if that is nil.
func (c *commit) replaceRuns(table uint64, old []*keyRun, added *keyRun) {
	head := c.tables.get(table)
	if head == nil {
		if added != nil {
			c.discardRun(added)
		}
		return
	}
	t := head.edited()
	t.groups = &groupSet{list: t.groups.list}
	t.runs = slices.DeleteFunc(slices.Clone(t.runs), func(run *keyRun) bool { return slices.Contains(old, run) })
	for _, run := range old {
		c.batch.Delete(runKey(table, run))
		c.discardRun(run)
	}
	if added != nil {
		t.runs = append(t.runs, added)
		c.batch.Set(runKey(table, added), appendRun(nil, added))
	}
	c.setTable(t)
}

// discardRun frees a run once no version has it. Its record is the caller's to delete.
func (c *commit) discardRun(run *keyRun) {
	db := c.db
	for _, obsolete := range store.WholeGroups(run.slices) {
		c.discardSegments(run.id(), obsolete)
	}
	c.retire(run.id(), func() { db.pages.forget(run) })
}
