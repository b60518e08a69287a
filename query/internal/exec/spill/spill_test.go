package spill_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/query/internal/exec/batchcheck"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
)

func TestFileKeepsEveryTypeAndForm(t *testing.T) {
	const rows = 100
	x, random := exectest.Spilling.NewExecution(t), rand.New(rand.NewPCG(1, 2))
	for _, typ := range slices.Concat(columntest.ScalarTypes, columntest.NestedTypes) {
		file := spill.NewFile(x, []*expr.Column{exectest.NewColumn(typ)})
		defer file.Close()
		values, constant := columntest.RandomValues(random, typ, rows), new(column.Vector)
		constant.ResetConstant(values[0], rows)
		writer, reader := spill.Writer{File: file}, new(spill.Reader)
		for _, v := range append(columntest.Forms(typ, values), constant) {
			at, err := writer.Write(&column.Batch{Len: rows, Columns: []*column.Vector{v}})
			if err != nil {
				t.Fatal(err)
			}
			got, err := (&spill.Collection{File: file}).Read(spill.Item{At: at}, reader)
			if err == nil {
				err = batchcheck.Batch(got)
			}
			if err != nil {
				t.Fatalf("%s in form %d: %v", typ, v.Form, err)
			}
			for row := range rows {
				if got, want := got.Columns[0].Value(row).SQL(), v.Value(row).SQL(); got != want {
					t.Fatalf("%s in form %d: row %d is %s, want %s", typ, v.Form, row, got, want)
				}
			}
		}
	}
}

func keyedRows() *exectest.Table {
	return exectest.NewTable(200_000, func(i int) exectest.Row { return exectest.Row{exectest.Scatter(i, 5000), int64(i)} })
}

func TestCollectionReplaysInOrder(t *testing.T) {
	table := keyedRows()
	for _, setting := range exectest.Settings {
		t.Run(setting.Name, func(t *testing.T) {
			x := setting.NewExecution(t)
			rows, err := spill.Collect(t.Context(), x, table.Operator(x), nil)
			if err != nil {
				t.Fatal(err)
			}
			defer rows.Free()
			exectest.Equal(t, exectest.Rows(t, x, spill.Replay(x, rows)), table.Rows)
			if fits := spill.Fits(x, rows, 32); fits != (setting.Limit == 0) {
				t.Errorf("fits is %t", fits)
			}
		})
	}
}

func TestPartitionsKeepAllRowsAndEqualKeysTogether(t *testing.T) {
	table := keyedRows()
	for _, setting := range exectest.Settings {
		t.Run(setting.Name, func(t *testing.T) {
			x := setting.NewExecution(t)
			parts, err := spill.Partition(t.Context(), x, table.Operator(x), nil, []int{0})
			if err != nil {
				t.Fatal(err)
			}
			defer parts.Free()
			var all []exectest.Row
			alone, partitionOf := x.ForPartition(), map[int64]int{}
			for part := range keys.Partitions {
				rows := exectest.Rows(t, alone, parts.Partition(alone, part))
				if len(rows) != parts.RowsIn(part) || len(rows) > 3*len(table.Rows)/keys.Partitions {
					t.Fatalf("partition %d has %d rows, and says %d", part, len(rows), parts.RowsIn(part))
				}
				for _, row := range rows {
					if other, seen := partitionOf[row[0]]; seen && other != part {
						t.Fatalf("key %d is in partitions %d and %d", row[0], other, part)
					}
					partitionOf[row[0]] = part
				}
				all = append(all, rows...)
			}
			exectest.EqualInAnyOrder(t, all, table.Rows)
		})
	}
}
