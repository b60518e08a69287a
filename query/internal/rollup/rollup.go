// Package rollup caches the partial aggregates of live rollups.
//
// A row group never changes, so neither do the partial states of its rows. The cache has those of single row groups, and
// merges of four, sixteen and so on. A reader takes the largest whose row groups its snapshot has, with the same deletes, and
// aggregates the rest of the rows itself. So a rollup equals its query whatever the cache holds, and nothing need be stored.
package rollup

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

const (
	// fanOut trades the states that a reader merges, up to fanOut-1 nodes of each level, against the number of levels.
	fanOut = 4
	// stallPause is how long a rollup is left alone after its states did not fit, or its query failed.
	stallPause = time.Minute
)

// A Key is all that the states depend on, beside the rows. Definitions are never changed in place.
type Key struct {
	View *catalog.ViewDef
	// Reads spells out the expressions up to the grouping, with the id, type and collation of each column that they take. It
	// leaves out the rest of the table's definition, so that a new column, constraint or TTL keeps the states.
	Reads string
	// Definitions has the texts of the macros and types that the view uses.
	Definitions string
}

// A node is the states of some row groups: a row for each group, with its keys first. It is immutable.
type node struct {
	parts  []catalog.Part
	level  int
	states *column.Batch
	bytes  int64
}

// A forest has the nodes of one rollup, highest level first. The nodes that one was merged from stay while there is room, so
// that a change of one row group costs a merge for each level.
type forest struct {
	key     Key
	nodes   []*node
	stalled time.Time
}

// A Cache serves one database. It is safe for concurrent use, but one call at a time may change it.
type Cache struct {
	memory *resource.Account
	budget int64

	mu      sync.Mutex
	forests map[*catalog.ViewDef]forest
}

// NewCache returns a cache that charges at most budget bytes to an account of its own.
func NewCache(memory *resource.Account, budget int64) *Cache {
	return &Cache{memory: memory, budget: budget, forests: map[*catalog.ViewDef]forest{}}
}

func (c *Cache) forestOf(key Key) forest {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.forests[key.View]; f.key == key {
		return f
	}
	return forest{key: key}
}

// Cover returns the states of some of a table's parts, and the other parts. A nil cache has no states.
func (c *Cache) Cover(key Key, parts []catalog.Part) (states column.Chunk, rest []catalog.Part) {
	if c == nil {
		return nil, parts
	}
	roots, rest := cover(c.forestOf(key).nodes, parts)
	return statesOf(roots), rest
}

func statesOf(nodes []*node) (states column.Chunk) {
	for _, n := range nodes {
		states = append(states, n.states)
	}
	return states
}

// positions says where each part of a snapshot is.
type positions map[catalog.Part]int

func positionsOf(parts []catalog.Part) positions {
	at := make(positions, len(parts))
	for i, p := range parts {
		at[p] = i
	}
	return at
}

// cover picks nodes that have no part in common, greedily, and returns them in the order of the rows.
func cover(nodes []*node, parts []catalog.Part) (roots []*node, rest []catalog.Part) {
	if len(nodes) == 0 {
		return nil, parts
	}
	at, taken := positionsOf(parts), make([]bool, len(parts))
	var own []int
	for _, n := range nodes {
		own = own[:0]
		for _, p := range n.parts {
			i, present := at[p]
			if !present || taken[i] {
				break
			}
			own = append(own, i)
		}
		if len(own) < len(n.parts) {
			continue
		}
		for _, i := range own {
			taken[i] = true
		}
		roots = append(roots, n)
	}
	for i, p := range parts {
		if !taken[i] {
			rest = append(rest, p)
		}
	}
	slices.SortFunc(roots, func(a, b *node) int { return cmp.Compare(at[a.parts[0]], at[b.parts[0]]) })
	return roots, rest
}

// Keep drops the states of all but some views.
func (c *Cache) Keep(views []*catalog.ViewDef) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.forests, func(view *catalog.ViewDef, f forest) bool {
		gone := !slices.Contains(views, view)
		if gone {
			c.memory.Release(bytesOf(f.nodes))
		}
		return gone
	})
}

func bytesOf(nodes []*node) (bytes int64) {
	for _, n := range nodes {
		bytes += n.bytes
	}
	return bytes
}

// An Aggregator computes states, and gives them to emit.
type Aggregator interface {
	OfRows(parts []catalog.Part, emit func(*column.Batch) error) error
	OfStates(states column.Chunk, emit func(*column.Batch) error) error
}

var errNoRoom = errors.New("its partial aggregates need more than their share of the memory limit")

// Update makes the cache cover the row groups among the parts of the newest snapshot. It stops when it has passed a
// deadline, unless that is zero, and then reports that there is more to do. After an error it leaves the rollup alone for a while.
func (c *Cache) Update(key Key, parts []catalog.Part, with Aggregator, deadline time.Time) (more bool, err error) {
	f := c.forestOf(key)
	at := positionsOf(parts)
	u := &update{with: with, nodes: slices.DeleteFunc(slices.Clone(f.nodes), func(n *node) bool {
		return slices.ContainsFunc(n.parts, func(p catalog.Part) bool { _, present := at[p]; return !present })
	})}
	c.mu.Lock()
	u.room = c.budget - c.memory.Used() + bytesOf(c.forests[key.View].nodes) - bytesOf(u.nodes)
	c.mu.Unlock()
	u.roots, u.rest = cover(u.nodes, parts)
	u.rest = slices.DeleteFunc(slices.Clone(u.rest), func(p catalog.Part) bool { return !p.Sealed })
	for more = time.Since(f.stalled) > stallPause; more && err == nil; {
		if more, err = u.step(); !deadline.IsZero() && time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		f.stalled, more = time.Now(), false
	}
	slices.SortStableFunc(u.nodes, func(a, b *node) int { return b.level - a.level })
	f.nodes = u.nodes
	c.mu.Lock()
	defer c.mu.Unlock()
	c.memory.Charge(bytesOf(f.nodes) - bytesOf(c.forests[key.View].nodes))
	c.forests[key.View] = f
	return more, err
}

// An update is a forest in the making.
type update struct {
	with         Aggregator
	nodes, roots []*node
	rest         []catalog.Part
	room         int64
}

// step merges the first roots of a level that has enough, or else aggregates one more row group. It reports whether it did either.
func (u *update) step() (bool, error) {
	byLevel := map[int][]*node{}
	for _, root := range u.roots {
		byLevel[root.level] = append(byLevel[root.level], root)
		children := byLevel[root.level]
		if len(children) < fanOut {
			continue
		}
		merged := &node{level: root.level + 1}
		for _, child := range children {
			merged.parts = append(merged.parts, child.parts...)
		}
		return true, u.add(merged, children, func(emit func(*column.Batch) error) error { return u.with.OfStates(statesOf(children), emit) })
	}
	if len(u.rest) == 0 {
		return false, nil
	}
	leaf := &node{parts: []catalog.Part{u.rest[0]}}
	u.rest = u.rest[1:]
	return true, u.add(leaf, nil, func(emit func(*column.Batch) error) error { return u.with.OfRows(leaf.parts, emit) })
}

// partBytes is what a node takes for each part, and nodeBytes for each vector.
const partBytes, nodeBytes = 24, 256

// add computes the states of a node, which takes the place of its children among the roots.
func (u *update) add(n *node, children []*node, compute func(emit func(*column.Batch) error) error) error {
	var rows column.Batch
	err := compute(func(b *column.Batch) error {
		bytes := partBytes * len(n.parts)
		for i, v := range b.Columns {
			if rows.Len == 0 {
				rows.Columns = append(rows.Columns[:i], column.NewVector(v.Type, 0))
			}
			rows.Columns[i].Append(v) // which decodes, so that the node holds no dictionary
			bytes += nodeBytes + rows.Columns[i].Footprint()
		}
		rows.Len, n.bytes = rows.Len+b.Len, resource.HeapCost(bytes)
		return u.makeRoom(n.bytes, children)
	})
	if err != nil {
		return err
	}
	n.states, u.room = &rows, u.room-n.bytes
	u.nodes = append(u.nodes, n)
	u.roots = append(slices.DeleteFunc(u.roots, func(root *node) bool { return slices.Contains(children, root) }), n)
	return nil
}

// makeRoom drops nodes that others cover, the lowest first, until so many bytes fit. Those that are being merged count as gone.
func (u *update) makeRoom(bytes int64, merging []*node) error {
	if bytes -= bytesOf(merging); bytes <= u.room {
		return nil
	}
	slices.SortStableFunc(u.nodes, func(a, b *node) int { return a.level - b.level })
	u.nodes = slices.DeleteFunc(u.nodes, func(n *node) bool {
		drop := bytes > u.room && !slices.Contains(u.roots, n)
		if drop {
			u.room += n.bytes
		}
		return drop
	})
	if bytes > u.room {
		return errNoRoom
	}
	return nil
}
