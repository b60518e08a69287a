package txn

import (
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
)

// This file has the stored form of what format 2 adds to the catalog: named definitions, and a table's rules and comments.

func appendDefinition(dst []byte, d *definition) []byte {
	dst = appendUses(appendTexts(appendNumbers(dst, d.id), string(d.Kind), d.Name, d.Text, d.Comment), d.Uses)
	if s := d.Sequence; s != nil {
		dst = appendFlags(appendNumbers(dst, s.Start, s.Increment, s.Min, s.Max), s.Cycle)
	}
	return dst
}

func (p parser) definition() *definition {
	d := &definition{id: p.Uint()}
	d.Definition = &catalog.Definition{Kind: catalog.Object(p.text()), Name: p.text(), Text: p.text(), Comment: p.text(), Uses: p.uses()}
	if d.Kind == catalog.ObjectSequence {
		s := &catalog.SequenceDef{Start: int64(p.Uint()), Increment: int64(p.Uint()), Min: int64(p.Uint()), Max: int64(p.Uint()), Cycle: p.flag()}
		p.Require(s.Increment != 0 && s.Min <= s.Start && s.Start <= s.Max, "a sequence has impossible bounds")
		d.Sequence, d.counter = s, newCounter(s)
		d.counter.stored = true
	}
	return d
}

func appendUses(dst []byte, uses []catalog.Reference) []byte {
	dst = appendNumbers(dst, len(uses))
	for _, use := range uses {
		dst = appendTexts(dst, string(use.Kind), use.Name)
	}
	return dst
}

func (p parser) uses() (uses []catalog.Reference) {
	for range p.length() {
		uses = append(uses, catalog.Reference{Kind: catalog.Object(p.text()), Name: p.text()})
	}
	return uses
}

func appendRules(dst []byte, def *catalog.TableDef) []byte {
	dst = appendTexts(dst, def.Comment)
	for _, c := range def.Columns {
		dst = appendUses(appendFlags(appendTexts(dst, c.Comment, c.Generated), c.Virtual), c.Uses)
	}
	for _, key := range def.Keys {
		dst = appendTexts(dst, key.Comment)
	}
	for _, index := range def.Indexes {
		dst = appendTexts(dst, index.Comment)
	}
	dst = appendNumbers(dst, len(def.Checks))
	for _, check := range def.Checks {
		dst = appendUses(appendTexts(dst, check.Name, check.Text), check.Uses)
	}
	dst = appendNumbers(dst, len(def.ForeignKeys))
	for _, key := range def.ForeignKeys {
		dst = appendList(appendTexts(dst, key.Name, key.Parent), key.Columns)
		dst = appendNumbers(appendTexts(dst, key.Referenced...), int(key.OnDelete))
	}
	dst = appendNumbers(dst, len(def.ExpressionIndexes))
	for _, index := range def.ExpressionIndexes {
		dst = appendFlags(appendTexts(dst, index.Name, index.Comment, index.Where), index.Unique)
		dst = appendUses(appendType(dst, column.Struct(index.Keys...)), index.Uses)
	}
	for _, key := range def.Keys {
		dst = appendTexts(dst, key.Constraint)
	}
	return appendUses(appendTexts(dst, def.TTL.Text), def.TTL.Uses)
}

// rules reads what appendRules wrote, unless the definition is from before there were any.
func (p parser) rules(def *catalog.TableDef) {
	if len(p.Rest()) == 0 {
		return
	}
	def.Comment = p.text()
	for i := range def.Columns {
		c := &def.Columns[i]
		c.Comment, c.Generated, c.Virtual, c.Uses = p.text(), p.text(), p.flag(), p.uses()
	}
	for i := range def.Keys {
		def.Keys[i].Comment = p.text()
	}
	for i := range def.Indexes {
		def.Indexes[i].Comment = p.text()
	}
	for range p.length() {
		def.Checks = append(def.Checks, catalog.Check{Name: p.text(), Text: p.text(), Uses: p.uses()})
	}
	for range p.length() {
		key := catalog.ForeignKey{Name: p.text(), Parent: p.text(), Columns: p.columns(def)}
		for range key.Columns {
			key.Referenced = append(key.Referenced, p.text())
		}
		key.OnDelete = catalog.Action(p.Count(int(catalog.SetNull)))
		def.ForeignKeys = append(def.ForeignKeys, key)
	}
	for range p.length() {
		def.ExpressionIndexes = append(def.ExpressionIndexes, catalog.ExpressionIndex{
			Name: p.text(), Comment: p.text(), Where: p.text(), Unique: p.flag(), Keys: p.columnType().Children(), Uses: p.uses(),
		})
	}
	for i := range def.Keys {
		def.Keys[i].Constraint = p.text()
	}
	def.TTL = catalog.TTL{Text: p.text(), Uses: p.uses()}
	if columns, keys := def.Hidden(); !p.Require(columns == 0 || columns < len(def.Columns) && keys <= len(def.Keys), "an index lacks its columns") {
		def.ExpressionIndexes = nil
	}
}

func appendViewExtras(dst []byte, view *catalog.ViewDef) []byte {
	dst = appendNumbers(appendTexts(dst, view.Comment), len(view.ColumnComments))
	for _, name := range slices.Sorted(maps.Keys(view.ColumnComments)) {
		dst = appendTexts(dst, name, view.ColumnComments[name])
	}
	if m := view.Materialized; m != nil {
		dst = appendNumbers(appendFlags(appendTexts(dst, m.Zone), m.KeepsExpired, m.Refreshed), int64(m.Every/time.Second))
	}
	return dst
}

func (p parser) viewExtras(view *catalog.ViewDef) {
	if len(p.Rest()) == 0 { // format 1 has none
		return
	}
	view.Comment = p.text()
	for range p.length() {
		if view.ColumnComments == nil {
			view.ColumnComments = map[string]string{}
		}
		name := p.text()
		view.ColumnComments[name] = p.text()
	}
	if len(p.Rest()) > 0 {
		view.Materialized = &catalog.Materialized{Zone: p.text(), KeepsExpired: p.flag(), Refreshed: p.flag(), Every: time.Duration(p.Count(1e9)) * time.Second}
	}
}

func (o *opener) readDefinition(key string, d *definition) {
	o.bind(key, object{definition: d})
	if d.counter != nil {
		o.sequences[d.id] = d
	}
}

// readCounter restores the position of a sequence, whose definition sorts before it.
func (o *opener) readCounter(id uint64, p parser) {
	if d := o.sequences[id]; d != nil {
		d.counter.position = position{int64(p.Uint()), p.flag()}
	} else { // a transaction used the sequence after another had dropped it
		o.strayCounters = append(o.strayCounters, id)
	}
}
