package query_test

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

const shop = `
CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR, city VARCHAR);
INSERT INTO customers VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', 'Lima'), (3, 'Cy', 'Oslo'), (4, 'Di', NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total INTEGER);
INSERT INTO orders VALUES (1, 2, 30), (2, 1, 10), (3, 1, 40), (5, 3, 20), (6, NULL, 50);
CREATE TABLE "odd "" name" ("a.b" VARCHAR, "select" INTEGER);
INSERT INTO "odd "" name" VALUES ('it''s; --', 1), ('x', 2);`

var (
	orders, customers = q.Table("orders"), q.Table("customers")
	id, total, name   = q.Col("id"), q.Col("total"), q.Col("name")
	buyer, city       = q.Col("customer_id"), q.Col("city")
	byBuyer           = q.On("customer_id", "id")
	sales             = orders.Join(customers, byBuyer)
)

// An example wants the names of the columns, a colon and the rows; or "error: " and a part of one.
// Rows between semicolons are compared sorted, and rows between arrows in order.
type example struct {
	frame q.Frame
	want  string
}

func run(t *testing.T, examples map[string]example) {
	store, err := db.Open(db.InMemory, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if _, err := store.Exec(t.Context(), shop); err != nil {
		t.Fatal(err)
	}
	for title, e := range examples {
		got, err := show(t.Context(), store, e.frame, strings.Contains(e.want, " > "))
		if part, fails := strings.CutPrefix(e.want, "error: "); fails && err != nil && strings.Contains(err.Error(), part) {
			continue
		}
		if got != e.want || err != nil {
			t.Errorf("%s\n got: %s (%v)\nwant: %s", title, got, err, e.want)
		}
	}
}

func show(ctx context.Context, store *db.DB, frame q.Frame, ordered bool) (string, error) {
	rows, err := store.Run(ctx, frame)
	if err != nil {
		return "", err
	}
	var names, lines []string
	for _, field := range rows.Schema() {
		names = append(names, field.Name)
	}
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for row := range b.Len {
			var cells []string
			for _, v := range b.Columns {
				cells = append(cells, v.Value(row).String())
			}
			lines = append(lines, strings.Join(cells, " "))
		}
	}
	separator := " > "
	if !ordered {
		slices.Sort(lines)
		separator = "; "
	}
	return strings.Join(names, " ") + ": " + strings.Join(lines, separator), rows.Close()
}

func numbers(values ...any) q.Frame {
	rows := make([][]any, len(values))
	for i := range rows {
		rows[i] = values[i : i+1]
	}
	return q.Values([]string{"n"}, rows...)
}

func TestSources(t *testing.T) {
	n := q.Col("n")
	batch := &column.Batch{Len: 1, Columns: []*column.Vector{column.VectorOf(column.BigInt, column.NewInt(column.BigInt, 7))}}
	source := column.NewMemorySource(column.Schema{{Name: "n", Type: column.BigInt}}, column.Chunk{batch})
	run(t, map[string]example{
		"source":     {q.From(source).Filter(n.Gt(1)), "n: 7"},
		"values":     {q.Values([]string{"a", "b"}, []any{1, "x"}, []any{2.5, nil}), "a b: 1.0 x > 2.5 NULL"},
		"range":      {q.Range(2, 5), "range: 2 > 3 > 4"},
		"one row":    {q.Select(q.Lit(1).Add(2).As("n")), "n: 3"},
		"text":       {q.SQL("SELECT id FROM orders WHERE total > ? ORDER BY total DESC", 25).Filter(id.Ne(3)), "id: 6 > 1"},
		"two texts":  {q.SQL("SELECT $1 AS n", 1).UnionAll(q.SQL("SELECT $b - $a", sql.Named("a", 1), sql.Named("b", 9))), "n: 1 > 8"},
		"text limit": {q.SQL("SELECT id FROM orders ORDER BY id LIMIT 3").Tail(2), "id: 2 > 3"},
		"odd names":  {q.Table(`odd " name`).Filter(q.Name("a.b").Eq("it's; --")).Select(q.Col("select")), "select: 1"},
		"recursion": {q.Recursive("r", numbers(1), func(r q.Frame) q.Frame {
			return r.Filter(n.Lt(4)).Select(n.Mul(2))
		}), "n: 1; 2; 4"},
		"cycle": {q.RecursiveDistinct("r", numbers(0), func(r q.Frame) q.Frame {
			return r.Select(n.Add(1).Mod(3))
		}), "n: 0; 1; 2"},
	})
}

func TestColumns(t *testing.T) {
	first := orders.Filter(id.Eq(1))
	run(t, map[string]example{
		"with":           {first.With(total.Mul(2).As("total"), total.Add(1).As("more")), "id customer_id total more: 1 2 60 31"},
		"filter on new":  {orders.With(total.Neg().As("total")).Filter(total.Lt(-45)).Select(id), "id: 6"},
		"drop, rename":   {first.Drop("id").Rename("total", "sum"), "customer_id sum: 2 30"},
		"all":            {first.Select(q.Lit(0).As("z"), q.All()), "z id customer_id total: 0 1 2 30"},
		"case":           {orders.Select(q.When(total.Lt(20), "low").When(total.Lt(50), "mid").Otherwise("top").As("k")).Distinct(), "k: low; mid; top"},
		"in, between":    {orders.Filter(id.In(1, 2, 3).And(total.Between(20, 40)).Or(id.In([]int{6}))).Select(id), "id: 1; 3; 6"},
		"in nothing":     {orders.Filter(buyer.NotIn().And(id.NotIn([]int{}))).Agg(q.Count().As("n")), "n: 5"},
		"like, cast":     {customers.Filter(name.ILike("a%")).Select(id.Cast(column.Varchar).Concat(name.Upper()).As("s")), "s: 1ADA"},
		"nulls":          {customers.Filter(city.IsNull()).Select(q.Coalesce(city, "?").As("c"), name.TryCast(column.Integer).As("n")), "c n: ? NULL"},
		"unnest":         {first.Select(id, q.Lit([]int{7, 8}).Unnest().As("n")), "id n: 1 7 > 1 8"},
		"table survives": {orders.Select(id).Filter(q.Col("orders.id").Eq(2)), "id: 2"},
	})
}

func TestOrder(t *testing.T) {
	sorted := orders.Sort(total.Desc())
	run(t, map[string]example{
		"through steps":  {sorted.Select(id, total).Filter(total.Ne(40)).Drop("total"), "id: 6 > 1 > 5 > 2"},
		"new name":       {sorted.Select(id.As("total")), "total: 6 > 3 > 1 > 5 > 2"},
		"replaced":       {sorted.With(id.As("total")).Select(total), "total: 6 > 3 > 1 > 5 > 2"},
		"renamed away":   {sorted.Rename("total", "t").Rename("id", "total").Select(total), "total: 6 > 3 > 1 > 5 > 2"},
		"by new column":  {orders.With(total.Neg().As("total")).Sort(total.Add(0)).Select(id).Limit(2), "id: 6 > 3"},
		"stable":         {sorted.Sort(buyer.NullsFirst()).Select(id), "id: 6 > 3 > 2 > 1 > 5"},
		"after a limit":  {sorted.Limit(3).Filter(id.Ne(3)).Sort(id).Select(id), "id: 1 > 6"},
		"offset":         {sorted.Offset(1).Limit(2).Select(id), "id: 3 > 1"},
		"limit first":    {sorted.Limit(3).Offset(1).Select(id), "id: 3 > 1"},
		"slice, tail":    {sorted.Slice(1, 3).Tail(2).Select(id), "id: 1 > 5"},
		"aggregate":      {sorted.Limit(2).Select(total.Sum().As("s")), "s: 90"},
		"distinct":       {sorted.Distinct().Select(id), "id: 6 > 3 > 1 > 5 > 2"},
		"distinct on":    {sorted.DistinctOn(buyer).Select(id), "id: 6 > 3 > 1 > 5"},
		"subquery":       {sorted.Limit(4).Filter(buyer.In(customers.Select(id))).Select(id), "id: 3 > 1 > 5"},
		"window":         {sorted.Limit(3).With(total.Sum().Over(q.Window{}).As("all")).Select(id, q.Col("all")), "id all: 1 120; 3 120; 6 120"},
		"sample":         {orders.Filter(total.Gt(10)).Sample(3, 1).Agg(id.CountDistinct().As("n"), total.Min().Gt(10).As("ok")), "n ok: 3 true"},
		"sample percent": {orders.SamplePercent(0, 1).UnionAll(orders.SamplePercent(100, 1)).Agg(q.Count().As("n")), "n: 5"},
		"shuffle":        {q.Range(0, 99).Shuffle(1).Limit(9).Except(q.Range(0, 9)).Agg(q.Count().Gt(0).As("moved")), "moved: true"},
		"same seed":      {q.Range(0, 99).Sample(9, 4).Except(q.Range(0, 99).Sample(9, 4)), "range: "},
	})
}

func TestStepsSeeTheOrderBeforeThem(t *testing.T) {
	dearest, number := orders.Sort(total.Desc()), q.RowNumber().Over(q.Window{})
	records := q.SQL("FROM (VALUES (2, {n: 1}), (1, {n: 2})) t(n, s)")
	run(t, map[string]example{
		"numbers":    {dearest.Select(id, number.As("n")), "id n: 6 1 > 3 2 > 1 3 > 5 4 > 2 5"},
		"filter":     {dearest.Filter(number.Le(2)).Select(id), "id: 6 > 3"},
		"partitions": {dearest.Select(total.Lag(1).Over(q.PartitionBy(buyer)).As("n")), "n: NULL > NULL > NULL > NULL > 40"},
		"running":    {dearest.Select(total.Sum().Over(q.Window{}.Rows(q.Unbounded(), q.CurrentRow())).As("n")), "n: 50 > 90 > 120 > 140 > 150"},
		"list":       {dearest.Select(id.List().Over(q.Window{}).As("n")).Limit(1), "n: [6, 3, 1, 5, 2]"},
		"tables":     {sales.Sort(total).Select(q.Col("orders.id").Max().Over(q.PartitionBy(city)).As("n")), "n: 5 > 5 > 1 > 5"},
		"field":      {records.Sort(q.Col("n")).Select(q.Col("s.n")), "n: 2 > 1"},
	})
}

func TestInASliceIsInItsElements(t *testing.T) {
	run(t, map[string]example{
		"a NULL": {orders.Filter(id.NotIn([]*int{new(1), nil})).Select(id), "id: "},
		"none":   {orders.Filter(buyer.NotIn([]int{})).Select(id), "id: 1; 2; 3; 5; 6"},
	})
}

func TestJoins(t *testing.T) {
	orderID := q.Col("orders.id")
	run(t, map[string]example{
		"sketch": {orders.Filter(total.Ge(20)).Join(customers, byBuyer).GroupBy(city).Agg(total.Sum().As("revenue")).
			Sort(q.Col("revenue").Desc()).Limit(10), "city revenue: Oslo 60 > Lima 30"},
		"tables by name": {sales.Filter(q.Col("customers.id").Eq(1)).Sort(total.Desc()).Limit(5).Select(orderID, name), "id name: 3 Ada > 2 Ada"},
		"sort by table":  {sales.Select(total).Sort(orderID.Desc()), "total: 20 > 40 > 10 > 30"},
		"all of":         {sales.Filter(total.Eq(20)).Select(q.AllOf("customers")), "id name city: 3 Cy Oslo"},
		"filter between": {sales.Filter(total.Gt(25)).RightJoin(orders.As("o"), q.On("orders.id", "id")).
			Filter(name.IsNotNull()).Select(q.Col("o.total"), q.Col("customers.name")), "total name: 30 Bo; 40 Ada"},
		"left":      {customers.LeftJoin(orders.Filter(total.Gt(35)), q.On("id", "customer_id")).Select(name, total), "name total: Ada 40; Bo NULL; Cy NULL; Di NULL"},
		"full":      {orders.FullJoin(customers, q.Using("id")).Select(id), "id: 1; 2; 3; 4; 5; 6"},
		"keys":      {orders.Join(customers).Select(id, name), "id name: 1 Ada; 2 Bo; 3 Cy"},
		"keys kept": {orders.Filter(total.Gt(20)).Join(customers.Filter(city.Eq("Oslo"))).Select(name), "name: Ada; Cy"},
		"natural":   {orders.Join(customers, q.Natural()).Select(name, total), "name total: Ada 30; Bo 10; Cy 40"},
		"two pairs": {orders.As("a").Join(orders.As("b"), byBuyer, q.On("id", "customer_id")).Select(q.Col("a.id")), "id: 1; 2"},
		"predicate": {orders.As("a").Join(orders.As("b"), q.Col("a.total").Gt(q.Col("b.total").Add(30))).Select(q.Col("b.id")), "id: 2"},
		"mixed":     {customers.LeftJoin(orders, q.On("id", "customer_id"), total.Gt(35)).Select(name, total), "name total: Ada 40; Bo NULL; Cy NULL; Di NULL"},
		"semi":      {customers.SemiJoin(orders, q.On("id", "customer_id")).Select(id), "id: 1; 2; 3"},
		"anti":      {customers.AntiJoin(orders, q.On("id", "customer_id")).Select(id), "id: 4"},
		"cross":     {orders.CrossJoin(customers).Agg(q.Count().As("n")), "n: 20"},
		"exists":    {customers.Filter(q.Exists(orders.Filter(buyer.Eq(q.Col("customers.id")))).Not()).Select(name), "name: Di"},
		"not in":    {customers.Filter(id.NotIn(orders.Select(buyer))).Select(name), "name: "},
		"every":     {orders.Filter(total.Ge(q.Every(orders.Select(total)))).Select(id), "id: 6"},
		"any":       {orders.Filter(id.Lt(q.Any(orders.Select(buyer)))).Select(id), "id: 1; 2"},
		"scalar": {customers.Select(name, q.Lit(orders.Filter(buyer.Eq(q.Col("customers.id"))).Agg(q.Count())).As("n")),
			"name n: Ada 2; Bo 1; Cy 1; Di 0"},
	})
}

func TestGroupsAndWindows(t *testing.T) {
	sum, byID := total.Sum().As("s"), q.OrderBy(id)
	over := func(e q.Expr) q.Frame { return orders.With(e.As("w")).Sort(id).Select(q.Col("w")) }
	run(t, map[string]example{
		"having":    {orders.GroupBy(buyer).Agg(sum).Filter(q.Col("s").Ge(50)), "customer_id s: 1 50; NULL 50"},
		"named key": {orders.GroupBy(total.IntDiv(30).As("total")).Agg(q.Count().As("n")), "total n: 0 2; 1 3"},
		"constant":  {orders.GroupBy(q.Lit(7).As("k")).Agg(sum), "k s: 7 150"},
		"no rows":   {orders.Filter(q.Lit(false)).Agg(sum, q.Count().As("n")), "s n: NULL 0"},
		"modifiers": {orders.Agg(id.Count().Filter(total.Gt(25)).As("n"), id.List().OrderBy(total).As("ids")), "n ids: 3 [2, 5, 1, 3, 6]"},
		"rollup":    {sales.Rollup(city).Agg(sum), "city s: Lima 30; NULL 100; Oslo 70"},
		"cube":      {sales.Cube(city, name).Agg(sum).Agg(q.Count().As("n")), "n: 9"},
		"sets":      {sales.GroupingSets(q.Cols("city"), nil, q.Cols("city")).Agg(sum), "city s: Lima 30; Lima 30; NULL 100; Oslo 70; Oslo 70"},
		"pivot":     {sales.GroupBy(name).Pivot(city, "Oslo").Agg(total.Sum()), "name Oslo: Ada 50; Bo NULL; Cy 20"},
		"pivot all": {sales.Filter(total.Gt(10)).GroupBy(name).Pivot(city).Agg(total.Max()), "name Lima Oslo: Ada NULL 40; Bo 30 NULL; Cy NULL 20"},
		"rank":      {over(q.Rank().Over(q.PartitionBy(buyer).OrderBy(total.Desc()))), "w: 1 > 2 > 1 > 1 > 1"},
		"lag":       {over(total.Lag(1).Over(byID)), "w: NULL > 30 > 10 > 40 > 20"},
		"ntile":     {over(q.Ntile(2).Over(byID)), "w: 1 > 1 > 1 > 2 > 2"},
		"rows":      {over(total.Sum().Over(byID.Rows(q.Preceding(1), q.CurrentRow()))), "w: 30 > 40 > 50 > 60 > 70"},
		"range":     {over(total.Sum().Over(byID.Range(q.CurrentRow(), q.Following(1)))), "w: 40 > 50 > 40 > 70 > 50"},
		"unbounded": {over(buyer.LastValue().IgnoreNulls().Over(byID.Rows(q.Unbounded(), q.Unbounded()))), "w: 3 > 3 > 3 > 3 > 3"},
		"qualify":   {orders.Filter(q.RowNumber().Over(q.OrderBy(total)).Le(2)).Filter(total.Gt(10)).Select(id), "id: 5"},
	})
}

func TestSets(t *testing.T) {
	a, b := numbers(1, 1, 1, 2, 3), numbers(1, 1, 3, 4)
	many := numbers(0)
	for i := range 2000 {
		many = many.UnionAll(numbers(i))
	}
	run(t, map[string]example{
		"union":         {a.Union(b), "n: 1; 2; 3; 4"},
		"union all":     {a.Limit(1).UnionAll(b.Sort(q.Col("n").Desc())).Limit(3), "n: 1 > 4 > 3"},
		"by name":       {numbers(1, 1).UnionByName(q.Select(q.Lit("x").As("s"))), "n s: 1 NULL; NULL x"},
		"all by name":   {numbers(1, 1).UnionAllByName(q.Select(q.Lit("x").As("s"))), "n s: 1 NULL; 1 NULL; NULL x"},
		"intersect":     {a.Intersect(b), "n: 1; 3"},
		"intersect all": {a.IntersectAll(b), "n: 1; 1; 3"},
		"except":        {a.Except(b), "n: 2"},
		"except all":    {a.ExceptAll(b), "n: 1; 2"},
		"long chain":    {many.Agg(q.Count().As("n")), "n: 2001"},
	})
}

func TestMistakes(t *testing.T) {
	deep, doubled := id, id
	for i := range 2000 {
		if deep = deep.Neg(); i < 100 {
			doubled = doubled.Add(doubled)
		}
	}
	run(t, map[string]example{
		"zero frame":   {q.Frame{}.Limit(1), "error: the zero Frame"},
		"zero side":    {orders.Join(q.Frame{}, byBuyer), "error: the zero Frame"},
		"zero expr":    {orders.Filter(q.Expr{}.IsNull()), "error: the zero Expr"},
		"first error":  {orders.Limit(-1).Select().Sort(id), "error: Limit was given a negative number"},
		"value":        {orders.Filter(id.Eq(make(chan int))).GroupBy(id).Agg(), "error: chan int"},
		"no name":      {orders.With(id.Add(1)), "error: column 1 of With has no name"},
		"conditions":   {orders.Join(customers, q.Natural(), total.Gt(1)), "error: takes no other condition"},
		"over":         {orders.Select(id.Over(q.Window{})), "error: Over must follow"},
		"otherwise":    {orders.Select(id.Otherwise(1)), "error: must directly follow a When"},
		"short row":    {q.Values([]string{"a", "b"}, []any{1}), "error: row 1 of Values has 1 values for 2 columns"},
		"not a query":  {q.SQL("DROP TABLE orders"), "error: must be a query"},
		"arguments":    {q.SQL("SELECT ?"), "error: takes 1 arguments"},
		"syntax":       {q.SQL("SELECT )"), "error: line 1, column 8"},
		"unknown name": {orders.Select(q.Col("totl")), `error: "total"`},
		"dropped":      {orders.Drop("total").Sort(total), "error: total"},
		"no files":     {q.File("a.csv"), "error: file"},
		"too deep":     {orders.Select(deep), "error: nested more than"},
		"too large":    {orders.Select(doubled), "error: parts"},
	})
}

func TestBuildersDoNotShareChanges(t *testing.T) {
	base := orders.Filter(total.Gt(10)).Filter(id.Gt(1)).Sort(id)
	choice := q.When(id.Eq(3), 1)
	run(t, map[string]example{
		"one":   {base.Filter(id.Eq(3)).Select(choice.Otherwise(0).As("n")), "n: 1"},
		"other": {base.Filter(id.Eq(5)).Select(choice.When(id.Eq(5), 2).As("n")), "n: 2"},
		"base":  {base.Select(choice.As("n")), "n: 1 > NULL > NULL"},
	})
}
