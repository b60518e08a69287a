package txn

import (
	"context"
	"fmt"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/textform"
)

// A verifier applies a new CHECK to the rows that were written without it. Queries apply it to all others.
type verifier struct {
	rowFunction // true for a row that breaks it
	name        string
}

// position returns that of the CHECK in a definition, or -1.
func (v *verifier) position(def *catalog.TableDef) int {
	return slices.IndexFunc(def.Checks, func(c catalog.Check) bool { return c.Name == v.name })
}

func (tx *Tx) addCheck(ctx context.Context, c catalog.AddCheck) error {
	return tx.alterChecked(ctx, c.Table, func(t *table) error {
		s := t.schema
		s.def.Checks = append(s.def.Checks, c.Check)
		s.verifiers = append(slices.Clip(s.verifiers), &verifier{s.rowFunction(c.Broken), c.Check.Name})
		return nil
	})
}

// verify fails if a live row of a part breaks the CHECK.
func (v *verifier) verify(ctx context.Context, view *partView) error {
	memory := view.db.memory.ChildFor(ctx)
	defer memory.Close()
	evaluate, err := v.newEvaluator(memory)
	if err != nil {
		return err
	}
	s, columns := view.table.schema, make([]int, len(v.inputs))
	for i, id := range v.inputs {
		columns[i] = s.layout.slots[id]
	}
	var compactor column.Compactor
	var scratch column.Vector
	return view.eachBatch(columns, func(b *column.Batch) error {
		if b = compactor.Compact(b); b.Len == 0 {
			return nil
		}
		inputs := &column.Batch{Len: b.Len}
		for i, input := range b.Columns {
			inputs.Columns = append(inputs.Columns, relabelled(input, v.fills[i].Type))
		}
		broken, err := evaluate(inputs)
		if err != nil {
			return fmt.Errorf("in the CHECK constraint %s: %w", textform.QuoteName(v.name), err)
		}
		broken = broken.Flatten(&scratch)
		for row, value := range column.Values[int64](broken)[:b.Len] {
			if value == 0 || broken.IsNull(row) {
				continue
			}
			var values []column.Value
			for _, input := range b.Columns {
				values = append(values, input.Value(row))
			}
			return checkError(s.def, v.position(s.def), columns, values)
		}
		return ctx.Err()
	})
}
