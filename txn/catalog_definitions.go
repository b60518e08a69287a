package txn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// This file keeps the named definitions that are not tables, views or dictionaries.

// A definition is immutable. Its id outlasts a change of its comment, but not a replacement.
type definition struct {
	*catalog.Definition
	id      uint64
	counter *counter // of a sequence
}

// definitionKey gives each kind names of its own, apart from those of tables, views and dictionaries.
func definitionKey(kind catalog.Object, name string) string {
	return definitionPrefix + string(kind) + "\x00" + nameKey(name)
}

const definitionPrefix = "\x00\x00"

// nameIn returns the name that a key of any kind was made of, in lower case.
func nameIn(key string) string { return key[strings.LastIndexByte(key, 0)+1:] }

// findDefinition returns nil if there is none. A temporary one hides another. The caller holds mu.
func (tx *Tx) findDefinition(kind catalog.Object, name string) (*workspace, *definition) {
	key := definitionKey(kind, name)
	if d := tx.temp.names.get(key).definition; d != nil {
		return &tx.temp, d
	}
	return &tx.main, tx.main.names.get(key).definition
}

// Definition returns the definition of a kind that has a name.
func (tx *Tx) Definition(kind catalog.Object, name string) (*catalog.Definition, bool) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if _, d := tx.findDefinition(kind, name); d != nil {
		return d.Definition, true
	}
	return nil, false
}

// Definitions lists the definitions of all kinds, by kind and then by name.
func (tx *Tx) Definitions() (all []*catalog.Definition) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	seen := tx.main.names
	for key, o := range tx.temp.names.all() {
		seen = seen.with(key, o)
	}
	for _, o := range seen.all() {
		if o.definition != nil {
			all = append(all, o.definition.Definition)
		}
	}
	return all
}

func (tx *Tx) define(c catalog.Define) error {
	def, w := c.Def, &tx.main
	if def.Temporary {
		if w = &tx.temp; w.space == nil {
			return fmt.Errorf("a temporary %s needs a connection", def.Kind)
		}
	}
	if err := checkName(def.Name); err != nil {
		return err
	}
	key := definitionKey(def.Kind, def.Name)
	switch taken := w.names.get(key).definition != nil; {
	case taken && c.IfNotExists:
		return nil
	case taken && !c.Replace:
		return exists(def.Kind, def.Name)
	}
	if member := w.memberOf(def.Name); def.Kind == catalog.ObjectSchema && member != "" {
		return sqlstate.DependentObjectsStillExist.Errorf("schema %s cannot be created or replaced while something is named %s", textform.QuoteName(def.Name), textform.QuoteName(member))
	}
	d := &definition{Definition: def, id: tx.db.store.NewID()}
	if def.Sequence != nil {
		d.counter = newCounter(def.Sequence)
	}
	w.redefine(key, object{definition: d})
	return nil
}

func (tx *Tx) amendDefinition(def *catalog.Definition) error {
	w, old := tx.findDefinition(def.Kind, def.Name)
	if old == nil {
		return missing(def.Kind, def.Name)
	}
	w.redefine(definitionKey(def.Kind, def.Name), object{definition: &definition{def, old.id, old.counter}})
	return nil
}

// dropDefinition leaves it to the end of the statement to see that nothing needs what is gone.
func (tx *Tx) dropDefinition(c catalog.Drop) error {
	w, d := tx.findDefinition(c.Object, c.Name)
	switch {
	case d != nil:
		w.redefine(definitionKey(c.Object, c.Name), object{})
	case !c.IfExists:
		return missing(c.Object, c.Name)
	}
	return nil
}

// memberOf returns the name of something that lies in a schema, or "".
func (s *state) memberOf(schema string) string {
	prefix := nameKey(schema) + "."
	for key := range s.names.all() {
		if name := nameIn(key); strings.HasPrefix(name, prefix) {
			return name
		}
	}
	return ""
}

// A dependencyError reports a change that takes away what something else needs.
type dependencyError struct {
	needed catalog.Reference
	user   string
}

func (e *dependencyError) Error() string {
	return fmt.Sprintf("%s %s cannot be dropped or replaced: %s depends on it", e.needed.Kind, textform.QuoteName(e.needed.Name), e.user)
}

func (*dependencyError) SQLState() string { return string(sqlstate.DependentObjectsStillExist) }

// checkUses fails if the state needs a definition of an earlier one that it no longer has.
func (s *state) checkUses(earlier *state) *dependencyError {
	for key, o := range earlier.names.all() {
		old, now := o.definition, s.names.get(key).definition
		if old == nil || now != nil && now.id == old.id {
			continue
		}
		needed := catalog.Reference{Kind: old.Kind, Name: old.Name}
		if user := s.userOf(needed); user != "" {
			return &dependencyError{needed, user}
		}
	}
	return nil
}

// userOf describes something that needs a definition, or returns "".
func (s *state) userOf(needed catalog.Reference) string {
	if needed.Kind == catalog.ObjectSchema {
		if member := s.memberOf(needed.Name); member != "" {
			return textform.QuoteName(member)
		}
	}
	for _, t := range s.tables.all() {
		if slices.Contains(t.schema.def.Uses(), needed) {
			return "table " + textform.QuoteName(t.name())
		}
	}
	for _, o := range s.names.all() {
		if d := o.definition; d != nil && slices.Contains(d.Uses, needed) {
			return string(d.Kind) + " " + textform.QuoteName(d.Name)
		}
	}
	return ""
}
