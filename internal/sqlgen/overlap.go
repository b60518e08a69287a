package sqlgen

import "fmt"

// This file makes writes with savepoints, and transactions that overlap. DuckDB runs what they amount to, one after another.

// Portable returns the write without what only Cairn has.
func (w Write) Portable() Write {
	if w.portable != nil {
		w.SQL, w.aside = *w.portable, false
	}
	return w
}

// ours returns a write that amounts to some other SQL, or to none.
func (t *table) ours(sql, portable string) Write {
	w := t.write(sql)
	w.portable = &portable
	return w
}

func (t *table) aside(sql, portable string) Write {
	w := t.ours(sql, portable)
	w.aside = true
	return w
}

func (g *Generator) someWrites(t *table) []Write {
	return times(1+g.below(3), func() Write { return g.write(t) })
}

// retype computes a column anew from the row, as a change of its type does.
func (g *Generator) retype(t *table) string {
	c := g.below(len(t.types))
	value := g.storable(scope{fields: t.fields, flat: true}, t.types[c], 1)
	return fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING %s", t.sql, t.fields[c+1].sql, t.types[c].name, value)
}

// undone writes within a transaction, and rolls back to a savepoint.
func (g *Generator) undone(t *table) Write {
	return t.ours("SAVEPOINT s; "+g.write(t).SQL+g.maybe(40, "; "+g.retype(t))+"; ROLLBACK TO s", "")
}

// migration changes a table in a transaction, which commits after other writes and upkeep.
func (g *Generator) migration(t *table) []Write {
	retype := g.retype(t)
	constraints := g.oneOf("", ", ALTER id SET NOT NULL", ", ADD UNIQUE (id)")
	all := append([]Write{t.aside("BEGIN; "+retype+constraints, "")}, g.someWrites(t)...)
	if g.chance(50) {
		all = append(all, t.ours(g.oneOf("CHECKPOINT", "VACUUM"), ""), g.write(t))
	}
	return append(all, t.aside("COMMIT", retype))
}

// contention makes writes wait in vain for a transaction that has changed all rows, and that then rolls back.
func (g *Generator) contention(t *table) []Write {
	all := []Write{t.ours("SET lock_timeout = '1ms'", ""), t.aside("BEGIN; UPDATE "+t.sql+" SET a = NULL", "")}
	return append(append(all, g.someWrites(t)...), t.aside("ROLLBACK", ""))
}
