package txn

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// This file has what storage knows of TTLs and materialized views. Both need expressions, so package db does their work.

// Upkeep lists the committed definitions that ask for work in the background.
type Upkeep struct {
	// Expiring names the tables that have a TTL.
	Expiring     []string
	Materialized []*catalog.ViewDef

	schemaVersion uint64
}

// Upkeep takes no snapshot. The caller must not change the lists.
func (db *DB) Upkeep() *Upkeep { return db.upkeepIn(&db.main.visible.Load().state) }

func (db *DB) upkeepIn(s *state) *Upkeep {
	if u := db.upkeep.Load(); u != nil && u.schemaVersion == s.schemaVersion {
		return u
	}
	u := &Upkeep{schemaVersion: s.schemaVersion}
	for _, o := range s.names.all() {
		if o.view != nil && o.view.Materialized != nil {
			u.Materialized = append(u.Materialized, o.view)
		} else if t := s.tables.get(o.table); t != nil && t.schema.def.TTL.Text != "" {
			u.Expiring = append(u.Expiring, t.name())
		}
	}
	db.upkeep.Store(u)
	return u
}

// Committed has a token once something has been committed since the last was taken. It is for one receiver.
func (db *DB) Committed() <-chan struct{} { return db.committed }

// isStorage reports whether a name's key is that of the table of a materialized view.
func (s *state) isStorage(key string) bool {
	view, ok := strings.CutSuffix(key, catalog.StorageSuffix)
	return ok && s.names.get(view).view.Storage() != ""
}

// checkExpiry fails if a foreign key could keep rows from expiring.
func (s *space) checkExpiry(in *state) error {
	for _, id := range s.children(in) {
		child := in.tables.get(id)
		for i, key := range child.schema.def.ForeignKeys {
			if key.OnDelete >= catalog.Cascade {
				continue
			}
			if source := in.expiryReaching(key.Parent, nil); source != nil {
				return sqlstate.InvalidTableDefinition.Errorf("the TTL of table %s deletes rows that %s refers to, so that needs ON DELETE CASCADE or SET NULL",
					textform.QuoteName(source.name()), link{child: child, ForeignKey: &child.schema.def.ForeignKeys[i]}.describe())
			}
		}
	}
	return nil
}

// expiryReaching returns a table whose TTL deletes rows of the named one, by itself or through cascades, or nil.
func (s *state) expiryReaching(name string, path []uint64) *table {
	t := s.tables.get(s.names.get(nameKey(name)).table)
	if t == nil || slices.Contains(path, t.id) {
		return nil
	}
	if t.schema.def.TTL.Text != "" {
		return t
	}
	for _, key := range t.schema.def.ForeignKeys {
		if key.OnDelete != catalog.Cascade {
			continue
		}
		if source := s.expiryReaching(key.Parent, append(path, t.id)); source != nil {
			return source
		}
	}
	return nil
}

// LiveRows returns the committed rows of a table, or zero if there is none with that name.
func (db *DB) LiveRows(name string) int64 {
	visible := db.main.visible.Load()
	if t := visible.tables.get(visible.names.get(nameKey(name)).table); t != nil {
		return t.live
	}
	return 0
}

// Materialized lists the materialized views.
func (tx *Tx) Materialized() []*catalog.ViewDef {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.db.upkeepIn(&tx.main.state).Materialized
}
