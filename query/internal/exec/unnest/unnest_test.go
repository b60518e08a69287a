package unnest_test

import (
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/unnest"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

func TestListsAdvanceTogetherAndShortOnesArePadded(t *testing.T) {
	lengths := []int64{3, 0, exectest.Null, 2*column.BatchRows + 1, 1}
	table := exectest.NewTable(len(lengths), func(i int) exectest.Row { return lengths[i : i+1] })
	list := func(length expr.Expr) plan.Output {
		return plan.Output{Column: exectest.NewColumn(column.BigInt), Expr: exectest.Call(t, "range", length)}
	}
	node := &plan.Unnest{Input: table, Lists: []plan.Output{list(table.Out[0]), list(exectest.Int(2))}, Index: exectest.NewColumn(column.BigInt)}
	element := func(i, length int64) int64 {
		if i >= length {
			return exectest.Null
		}
		return i
	}
	var want []exectest.Row
	for _, length := range lengths {
		for i := range max(length, 2) {
			want = append(want, exectest.Row{length, element(i, length), element(i, 2), i + 1})
		}
	}
	exectest.Equal(t, exectest.Run(t, exectest.Serial.NewExecution(t), node, unnest.Compile), want)
}
