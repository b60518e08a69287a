package hashjoin_test

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/exectest"
	"github.com/cairn/cairn/query/internal/exec/hashjoin"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/physical"
	"github.com/cairn/cairn/query/internal/plan"
)

var kinds = map[string]plan.JoinKind{
	"inner": plan.Inner, "left": plan.Left, "right": plan.Right, "full": plan.Full, "semi": plan.Semi, "anti": plan.Anti,
	"right semi": plan.RightSemi, "right anti": plan.RightAnti, "mark": plan.Mark,
}

// side returns rows of a key, which is now and then NULL, and a value.
func side(rows, keys, seed int) *exectest.Table {
	return exectest.NewTable(rows, func(i int) exectest.Row {
		if i%50 == 7 {
			return exectest.Row{exectest.Null, int64(i)}
		}
		return exectest.Row{exectest.Scatter(seed+i, keys), exectest.Scatter(seed-i, 1000)}
	})
}

// expected joins rows of two columns, given which right rows each left row matches.
func expected(kind plan.JoinKind, left, right []exectest.Row, matches func(exectest.Row) []int) (rows []exectest.Row) {
	padding, rightMatched := exectest.Row{exectest.Null, exectest.Null}, make([]bool, len(right))
	for _, l := range left {
		found := matches(l)
		for _, r := range found {
			rightMatched[r] = true
			if kind <= plan.Full {
				rows = append(rows, slices.Concat(l, right[r]))
			}
		}
		switch matched := len(found) > 0; {
		case kind == plan.Mark:
			rows = append(rows, exectest.Row{l[0], l[1], int64(min(len(found), 1))})
		case kind == plan.Semi && matched, kind == plan.Anti && !matched:
			rows = append(rows, l)
		case (kind == plan.Left || kind == plan.Full) && !matched:
			rows = append(rows, slices.Concat(l, padding))
		}
	}
	for r, matched := range rightMatched {
		switch {
		case kind == plan.RightSemi && matched, kind == plan.RightAnti && !matched:
			rows = append(rows, right[r])
		case (kind == plan.Right || kind == plan.Full) && !matched:
			rows = append(rows, slices.Concat(padding, right[r]))
		}
	}
	return rows
}

func newJoin(kind plan.JoinKind, left, right *exectest.Table) *physical.Join {
	return &physical.Join{RuntimeFilter: true, Ranges: true, Join: &plan.Join{
		Kind: kind, Left: left, Right: right, Mark: exectest.NewColumn(column.Boolean),
		Keys: []plan.JoinKey{{Left: left.Out[0], Right: right.Out[0]}},
	}}
}

func TestEachKindAgreesWithAMap(t *testing.T) {
	for _, c := range []struct {
		name              string
		setting           exectest.Setting
		left, right, keys int
		inequality        bool
	}{
		{"repeated keys", exectest.Serial, 3000, 2000, 900, false},
		{"sparse keys", exectest.Parallel, 40_000, 50, 1 << 14, false},
		{"empty build side", exectest.Serial, 100, 0, 10, false},
		{"range index", exectest.Serial, 300, 1000, 10, true},
		{"grace", exectest.Spilling, 5000, 140_000, 150_000, false},
	} {
		left, right, byKey := side(c.left, c.keys, 1<<20), side(c.right, c.keys, 1<<22), map[int64][]int{}
		for r, row := range right.Rows {
			byKey[row[0]] = append(byKey[row[0]], r)
		}
		delete(byKey, exectest.Null)
		matches := func(l exectest.Row) []int {
			return slices.DeleteFunc(slices.Clone(byKey[l[0]]), func(r int) bool { return c.inequality && l[1] >= right.Rows[r][1] })
		}
		for name, kind := range kinds {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				join := newJoin(kind, left, right)
				if c.inequality {
					join.On = exectest.Call(t, "<", left.Out[1], right.Out[1])
				}
				got := exectest.Run(t, c.setting.NewExecution(t), join, hashjoin.Compile)
				exectest.EqualInAnyOrder(t, got, expected(kind, left.Rows, right.Rows, matches))
			})
		}
	}
}

func TestRuntimeFilterDropsOnlyRowsThatCannotCount(t *testing.T) {
	for name, kind := range kinds {
		left := side(5000, 1000, 0)
		exectest.Run(t, exectest.Serial.NewExecution(t), newJoin(kind, left, side(10, 1000, 99)), hashjoin.Compile)
		keepsUnmatched := kind == plan.Left || kind == plan.Full || kind == plan.Anti || kind == plan.Mark
		if dropped := left.Filtered.Load(); keepsUnmatched && dropped > 0 || !keepsUnmatched && dropped < 4500 {
			t.Errorf("%s: the filter dropped %d rows", name, dropped)
		}
	}
}

func TestInIsUnknownBesideANull(t *testing.T) {
	const null = exectest.Null
	table := func(values ...int64) *exectest.Table {
		return exectest.NewTable(len(values), func(i int) exectest.Row { return values[i : i+1] })
	}
	for right, want := range map[*exectest.Table][]exectest.Row{
		table(1, 3):    {{1, 1}, {2, 0}, {null, null}},
		table(1, null): {{1, 1}, {2, null}, {null, null}},
	} {
		left := table(1, 2, null)
		join := newJoin(plan.Mark, left, right)
		join.NullAware = true
		exectest.Equal(t, exectest.Run(t, exectest.Serial.NewExecution(t), join, hashjoin.Compile), want)
	}
}

func TestAnyIsUnknownBesideANullAmongFewRows(t *testing.T) {
	left, right := side(5000, 1000, 0), side(10, 500, 99)
	join := newJoin(plan.Mark, left, right)
	join.Keys, join.On, join.Test = nil, exectest.Call(t, "<", left.Out[1], right.Out[1]), exectest.Call(t, "<", left.Out[0], right.Out[0])
	var want []exectest.Row
	for _, l := range left.Rows {
		mark := int64(0)
		for _, r := range right.Rows {
			switch {
			case l[1] >= r[1] || mark == 1:
			case l[0] == exectest.Null || r[0] == exectest.Null:
				mark = exectest.Null
			case l[0] < r[0]:
				mark = 1
			}
		}
		want = append(want, exectest.Row{l[0], l[1], mark})
	}
	exectest.Equal(t, exectest.Run(t, exectest.Serial.NewExecution(t), join, hashjoin.Compile), want)
}

func TestJoinsWithoutKeysAgreeWithANestedLoop(t *testing.T) {
	for _, c := range []struct {
		name        string
		setting     exectest.Setting
		left, right int
	}{{"constants", exectest.Serial, 5000, 1}, {"few rows", exectest.Serial, 5000, 12}, {"band", exectest.Serial, 500, 700}, {"in slices", exectest.Spilling, 3, 150_000}} {
		left, right := side(c.left, 1000, 1<<20), side(c.right, 1000, 1<<22)
		matches := func(l exectest.Row) (found []int) {
			for i, r := range right.Rows {
				if r[1] < l[1]+20 && r[1] > l[1]-20 {
					found = append(found, i)
				}
			}
			return found
		}
		for name, kind := range kinds {
			if kind == plan.Mark && c.setting.Limit > 0 {
				continue // its right side has to fit
			}
			t.Run(c.name+"/"+name, func(t *testing.T) {
				join := newJoin(kind, left, right)
				join.Keys, join.On = nil, expr.And(
					exectest.Call(t, "<", right.Out[1], exectest.Call(t, "+", left.Out[1], exectest.Int(20))),
					exectest.Call(t, ">", right.Out[1], exectest.Call(t, "-", left.Out[1], exectest.Int(20))))
				got := exectest.Run(t, c.setting.NewExecution(t), join, hashjoin.Compile)
				exectest.EqualInAnyOrder(t, got, expected(kind, left.Rows, right.Rows, matches))
			})
		}
	}
}
