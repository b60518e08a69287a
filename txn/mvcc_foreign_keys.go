package txn

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
)

// This file enforces foreign keys. A statement checks what it has changed against the transaction's own state. A
// commit checks the transaction's changes against those that others have committed since, so a child that is inserted
// while its parent is deleted makes the second of the two commits a conflict. No row is locked.

// A linkID tells the foreign keys of a statement apart.
type linkID struct {
	child uint64
	key   *catalog.ForeignKey
}

// startOf returns a workspace's state when the running statement began.
func (tx *Tx) startOf(w *workspace) *state {
	if w == &tx.temp {
		return &tx.statement.tempAtStart
	}
	return &tx.statement.mainAtStart
}

// checkDependencies ends a statement. It fails if a definition or a row lacks what it refers to. The caller holds mu.
func (tx *Tx) checkDependencies(ctx context.Context) error {
	for _, w := range [...]*workspace{&tx.main, &tx.temp} {
		start := tx.startOf(w)
		if w.state == *start {
			continue
		}
		if w.schemaVersion != start.schemaVersion {
			if err := w.checkUses(start); err != nil {
				return err
			}
			if err := w.space.checkExpiry(&w.state); err != nil {
				return err
			}
		}
		links, err := w.space.linksBetween(start, &w.state)
		if err != nil {
			return err
		}
		for _, l := range links {
			if err := tx.checkLink(ctx, l, start); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) checkLink(ctx context.Context, l link, start *state) error {
	s := tx.refuseOrphans(ctx, l)
	child, parent := l.in(start)
	if child == nil {
		return s.inParts(l.child.parts(), nil)
	}
	if err := s.ofAdded(child); err != nil {
		return err
	}
	return s.ofDeleted(cmp.Or(tx.statement.cascaded[linkID{l.child.id, l.ForeignKey}], parent), l.parent, l.child.parts())
}

// refuseOrphans returns a search that fails with the first that it finds.
func (tx *Tx) refuseOrphans(ctx context.Context, l link) orphanSearch {
	return orphanSearch{l, ctx, tx, func(ids []int64) error {
		values, err := tx.reader(l.child).fetch(ids[:1], l.Columns)
		if err != nil {
			return err
		}
		broken := &ConstraintError{Table: l.child.name(), Constraint: ForeignKey, Name: l.Name, Detail: l.Parent}
		for i, index := range l.Columns {
			broken.Columns = append(broken.Columns, l.child.schema.fields[index].Name)
			broken.Values = append(broken.Values, values.Columns[i].Value(0))
		}
		return broken
	}}
}

// Cascade deletes the rows whose parents the statement has deleted, where their keys have ON DELETE CASCADE, and so on
// down. It stops early to return the rows of a key with ON DELETE SET NULL, and must be called again until there are none.
func (tx *Tx) Cascade(ctx context.Context) (*catalog.Orphans, error) {
	for {
		h, l, earlier, err := tx.nextToCascade(ctx)
		if h == nil || err != nil {
			return nil, err
		}
		var mu sync.Mutex
		var found [][]int64
		s := orphanSearch{l, ctx, tx, func(ids []int64) error {
			if l.OnDelete == catalog.Cascade {
				_, err := h.Delete(ctx, ids)
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			found = append(found, ids)
			return nil
		}}
		if err := s.ofDeleted(earlier, l.parent, l.child.parts()); err != nil {
			return nil, err
		}
		if found != nil {
			slices.SortFunc(found, func(a, b []int64) int { return cmp.Compare(a[0], b[0]) })
			return &catalog.Orphans{Table: h, Key: l.ForeignKey, RowIDs: found}, nil
		}
	}
}

// nextToCascade applies the statement's writes, and finds a key with an action whose parent has changed since it was
// last acted on. It returns the child, or nil, and the parent as it was then.
func (tx *Tx) nextToCascade(ctx context.Context) (child *handle, _ link, earlier *table, _ error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.writable(); err != nil {
		return nil, link{}, nil, err
	}
	for _, w := range [...]*workspace{&tx.main, &tx.temp} {
		if w.space == nil || len(w.space.children(&w.state)) == 0 {
			continue
		}
		if err := tx.applyWrites(ctx); err != nil {
			return nil, link{}, nil, err
		}
		start := tx.startOf(w)
		links, err := w.space.linksBetween(start, &w.state)
		if err != nil {
			return nil, link{}, nil, err
		}
		for _, l := range links {
			id := linkID{l.child.id, l.ForeignKey}
			earlier := cmp.Or(tx.statement.cascaded[id], start.tables.get(l.parent.id))
			if l.OnDelete < catalog.Cascade || earlier == nil || earlier == l.parent {
				continue
			}
			if tx.statement.cascaded == nil {
				tx.statement.cascaded = map[linkID]*table{}
			}
			tx.statement.cascaded[id] = l.parent
			return &handle{tx: tx, workspace: w, table: l.child}, l, earlier, nil
		}
	}
	return nil, link{}, nil, nil
}

// checkDependencies fails if the transaction's edits, which the commit has repeated, and those that others have
// committed since it began, each leave everything with what it refers to, but together do not.
func (c *commit) checkDependencies(tx *Tx, w *workspace) error {
	head := &c.space.head.state
	if c.space.head == w.base {
		return nil
	}
	if w.schemaVersion != w.base.schemaVersion && head.schemaVersion != w.base.schemaVersion {
		if err := cmp.Or(c.checkUses(head), c.checkUses(&w.state)); err != nil {
			return &ConflictError{err.needed.Name, "dropped or began to use it"}
		}
		if c.space.checkExpiry(&c.state) != nil {
			return &ConflictError{"catalog", "added a TTL or a foreign key"}
		}
	}
	links, err := c.space.linksBetween(head, &c.state)
	if err != nil {
		return &ConflictError{"catalog", "changed a foreign key or what it refers to"}
	}
	for _, l := range links {
		if err := c.checkLink(tx, w, l); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) checkLink(tx *Tx, w *workspace, l link) error {
	head := &c.space.head.state
	s := orphanSearch{l, context.Background(), tx, func([]int64) error {
		return &ConflictError{l.child.name(), "changed the other side of its foreign key " + textform.QuoteName(l.Name)}
	}}
	baseChild, baseParent := l.in(&w.base.state)
	ownChild, ownParent := l.in(&w.state)
	headChild, headParent := l.in(head)
	if baseChild == nil || ownChild == nil || headChild == nil {
		// The key or one of its tables is new. If one side made all of that and the other left both alone, it has been checked.
		if ownChild != nil && w.base.sameRows(head, l) {
			return nil
		}
		return s.inParts(l.child.parts(), nil)
	}
	if headParent.deletes != baseParent.deletes || headParent.expiries != baseParent.expiries {
		if err := s.ofAdded(headChild); err != nil {
			return err
		}
	}
	if headChild.writes == baseChild.writes {
		return nil
	}
	newer := slices.DeleteFunc(slices.Clone(l.child.parts()), func(p *part) bool { return baseChild.part(p.id) == p })
	return s.ofDeleted(baseParent, ownParent, newer)
}

// sameRows reports whether no commit has written to the tables that have a link's names, between two states.
func (s *state) sameRows(later *state, l link) bool {
	return !slices.ContainsFunc([]*table{l.child, l.parent}, func(t *table) bool {
		id := s.names.get(nameKey(t.name())).table
		for _, id := range [...]uint64{id, t.id} {
			then, now := s.tables.get(id), later.tables.get(id)
			if then != now && (then == nil || now == nil || then.writes != now.writes || then.expiries != now.expiries) {
				return true
			}
		}
		return false
	})
}

// checkForeignKeys reports each key of a state that some row breaks.
func (tx *Tx) checkForeignKeys(ctx context.Context, report func(child *table, key *catalog.ForeignKey, fault error)) {
	for _, child := range tx.main.tables.all() {
		keys := child.schema.def.ForeignKeys
		for i := range keys {
			l, err := tx.main.link(child, &keys[i])
			if err == nil {
				err = tx.refuseOrphans(ctx, l).inParts(child.parts(), nil)
			}
			if err != nil && ctx.Err() == nil {
				report(child, &keys[i], err)
			}
		}
	}
}
