package txn

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/txn/internal/store"
)

// mendDefinitions keeps the ids of definitions from being given out again. A sequence whose position may have been
// lost would repeat numbers, so it is reported.
func (s *salvager) mendDefinitions(to *store.Store) error {
	return to.Each(store.Prefix(nameRecordKey(definitionPrefix)), func(_, value []byte) error {
		p := newParser(value)
		d := p.definition()
		to.PassID(d.id)
		if d.counter != nil && s.inGap(store.Prefix(recordKey(counterRecord, d.id))) {
			s.lose("the position of sequence %s, which may give numbers again until setval moves it on", textform.QuoteName(d.Name))
		}
		return p.Err()
	})
}

// dropBrokenKeys keeps the rows whose parents were lost, and gives up the foreign keys that they break.
func (s *salvager) dropBrokenKeys(db *DB) error {
	tx, err := db.Begin(TxOptions{})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	amended := map[uint64]*catalog.TableDef{}
	tx.checkForeignKeys(s.ctx, func(child *table, key *catalog.ForeignKey, _ error) {
		def := cmp.Or(amended[child.id], child.schema.declared.Clone())
		def.ForeignKeys = slices.DeleteFunc(def.ForeignKeys, func(other catalog.ForeignKey) bool { return other.Name == key.Name })
		amended[child.id] = def
		s.lose("the foreign key %s of table %s, since rows of %s are lost", textform.QuoteName(key.Name), textform.QuoteName(def.Name), textform.QuoteName(key.Parent))
	})
	err = tx.Statement(s.ctx, func() error {
		for _, def := range amended {
			if err := tx.Apply(s.ctx, catalog.AmendTable{Def: def}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return tx.Commit(s.ctx)
}
