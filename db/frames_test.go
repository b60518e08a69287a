package db_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

type taggedItem struct {
	ID    int32
	Tags  []string
	Stock map[string]int
}

func TestFramesWithoutADatabase(t *testing.T) {
	items := q.FromStructs([]taggedItem{{1, []string{"a", "b"}, map[string]int{"x": 5}}, {2, nil, nil}})
	prices := column.Schema{{Name: "day", Type: column.Date}, {Name: "price", Type: column.Decimal(5, 2)}}
	numbers := []int64{1, 2, 3}
	shared := q.FromColumns(q.Column("n", numbers), q.Column("u", []uint8{7, 8, 255}), q.Column("s", []string{"a", "b", "c"}))
	numbers[2] = 30
	for want, frame := range map[string]q.Frame{
		"1 | [a, b] | {x=5}; 2 | NULL | NULL": items,
		"1 | 1 | a; 1 | 2 | b":                items.Explode(q.Col("tags"), "at", "tag").Select(q.Cols("id", "at", "tag")...),
		"1 | x | 5":                           items.ExplodeMap(q.Col("stock"), "k", "v").Select(q.Cols("id", "k", "v")...),
		"1 | 7 | a; 30 | 255 | c":             shared.Filter(q.Col("s").In([]string{"a", "c"})),
		"1.0 | NULL; 2.5 | x":                 q.FromMaps([]map[string]any{{"a": 1}, {"a": 2.5, "b": "x"}}),
		"2024-02-29 | 1.50; NULL | 2.00":      q.FromRows(prices, []any{"2024-02-29", 1.5}, []any{nil, 2}),
		"0":                                   q.Empty(prices).Agg(q.Count()),
		"07 | 8":                              q.Range(7, 8).Select(q.Col("range").Cast(column.Varchar).Lpad(2, "0"), q.Greatest(q.Col("range"), 8)),
	} {
		if got := strings.Join(must(linesOf(must(db.Run(t.Context(), frame))(t)))(t), "; "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for want, frame := range map[string]q.Frame{
		"column b has 0 rows":     q.FromColumns(q.Column("a", numbers), q.Column("b", []bool{})),
		"the name A is used":      q.FromColumns(q.Column("a", numbers), q.Column("A", numbers)),
		"column price: row 1":     q.FromRows(prices, []any{nil, 1000}),
		"row 1 has 1 values":      q.FromRows(prices, []any{nil}),
		"rows must be structs":    q.FromStructs(numbers),
		"at least one column":     q.FromMaps(nil),
		"must have 1 to 38 digit": q.Empty(column.Schema{{Name: "a", Type: column.List(column.Decimal(2, 3))}}),
	} {
		_, err := db.Run(t.Context(), frame)
		wantError(t, err, want)
	}
}

func TestSchemaOfAFrame(t *testing.T) {
	failing := q.FromStructs([]taggedItem{{}}).Filter(q.Col("id").Cast(column.Varchar).Concat("x").Cast(column.Boolean)).Sort(q.Col("id"))
	got, want := must(db.SchemaOf(t.Context(), nil, failing))(t), must(column.SchemaFor[taggedItem]())(t)
	if diff := got.Diff(want); diff != "" {
		t.Error(diff)
	}
	got = must(db.SchemaOf(t.Context(), open(t, "CREATE TABLE t(tags TEXT[], id BIGINT, more DATE)"), q.Table("t")))(t)
	if diff := got.Diff(want); diff != `column id is BIGINT, not INTEGER
column tags comes before id, not after it
column stock MAP(VARCHAR, BIGINT) is missing
column more DATE is extra` {
		t.Error(diff)
	}
}

func TestSliceAsParameter(t *testing.T) {
	store := open(t, "CREATE TABLE t AS SELECT range AS n FROM range(5)")
	for _, test := range []string{"n IN ?", "n IN (?)", "n = ANY(?)", "list_contains(?, n)"} {
		wantRows(t, store, "1; 3", "SELECT n FROM t WHERE "+test, []int{3, 1, 9})
		wantRows(t, store, "0", "SELECT count(*) FROM t WHERE "+test, []int{})
	}
}
