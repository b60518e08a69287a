package txn

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/resource"
)

// This file has the model's steps for online schema changes and backups.

// computed returns a function of one column.
func computed(input int, result column.Type, f func(column.Value) column.Value) catalog.RowFunction {
	return catalog.RowFunction{Inputs: []int{input}, New: func(*resource.Account) (catalog.Evaluator, error) {
		return func(b *column.Batch) (*column.Vector, error) {
			v := column.NewVector(result, b.Len)
			for i := range b.Len {
				v.SetValue(i, f(b.Columns[0].Value(i)))
			}
			return v, nil
		}, nil
	}}
}

func spelled(v column.Value) column.Value { return text(fmt.Sprintf("%.20q", v.SQL())) }

// retype replaces the second column, which may be in the key, by its opposite, or a later one by the text of any.
func (m *modelRun) retype(tx *modelTx, name string) {
	table := tx.tables[name]
	if name == "temp" {
		return
	}
	index, input, to, f := 1+m.IntN(len(table.columns)-1), m.IntN(len(table.columns)), column.Varchar, spelled
	if index == 1 {
		input, to, f = 1, column.BigInt, func(v column.Value) column.Value { return num(1 - int(v.Int())) }
	}
	from := table.columns[input]
	table.columns = slices.Clone(table.columns)
	table.columns[index] = modelColumn{m.newID(), column.NullOf(to), func(r modelRow) column.Value { return f(from.in(r)) }}
	table.definition, table.retypings = m.newID(), tx.base[name].retypings+1
	def := catalog.ColumnDef{Name: fmt.Sprint("c", m.lastID), Type: to}
	m.statement(tx, name, table, apply(catalog.ReplaceColumn{Table: name, Column: index, To: def, Value: computed(input, to, f)}))
}

func (m *modelRun) toggleNotNull(tx *modelTx, name string) {
	table := tx.tables[name]
	table.definition, table.notNull = m.newID(), !table.notNull
	stored, _ := tx.Table(name)
	def := stored.Def().Columns[0]
	def.NotNull = table.notNull
	m.statement(tx, name, table, apply(catalog.AlterColumn{Table: name, To: def}))
}

// backUp expects a copy to have what is committed, whatever the open transactions have written.
func (m *modelRun) backUp() {
	path := fmt.Sprint("backup", m.newID())
	if m.IntN(2) == 0 {
		must(m, m.db.Backup(ctx, path))
	} else {
		m.chain.extend(m, m.db)
		must(m, m.chain.restore(m.options.fs, path))
	}
	copied := open(m, path, Options{fs: m.options.fs})
	for _, name := range modelNames[:2] {
		wantRows(m, copied, name, m.committed[name].values(nil)...)
	}
	must(m, copied.Check(ctx))
	must(m, copied.Close())
}
