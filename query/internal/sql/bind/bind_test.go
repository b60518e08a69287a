package bind_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

// shop returns a context with the tables and parameters that the tests share.
func shop(t testing.TB) *bind.Context {
	c := newContext()
	for _, sql := range []string{
		"CREATE TABLE t (a INT PRIMARY KEY, b INT, s TEXT DEFAULT 'none')",
		"CREATE TABLE u (a BIGINT PRIMARY KEY, c INT UNIQUE)",
		"CREATE TABLE n (id INT GENERATED ALWAYS AS IDENTITY, d DATE, l INT[], r STRUCT(x INT, y TEXT))",
		"CREATE VIEW v (x) AS SELECT a, b FROM t",
	} {
		if err := apply(c, sql); err != nil {
			t.Fatal(err)
		}
	}
	seven := column.NewInt(column.BigInt, 7)
	c.Values = []column.Value{
		seven, column.NewText(column.Varchar, "2026-01-02"),
		column.NewNested(column.List(column.BigInt), []column.Value{seven, column.NewInt(column.BigInt, 8)}),
	}
	for _, v := range c.Values {
		c.Params = append(c.Params, v.Type)
	}
	return c
}

// TestGolden binds each line of a case. "plan" shows all of the outcome, "schema" only the result's columns, and "error"
// only where and why it failed.
func TestGolden(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.Lines(d.Input) {
				c := shop(t)
				s, err := bindText(c, strings.TrimSpace(line))
				switch fault, failed := errors.AsType[*ast.Error](err); {
				case failed != (d.Cmd == "error"):
					t.Errorf("%s: %s: got the error %v", d.Pos, line, err)
				case failed:
					fmt.Fprintf(&out, "%d: %v\n", fault.Column, fault.Err)
				case d.Cmd == "schema":
					fmt.Fprintln(&out, s.(*plan.Query).Schema())
				default:
					out.WriteString(show(c, s))
				}
			}
			return out.String()
		})
	})
}

func show(c *bind.Context, s plan.Statement) string {
	q, ok := s.(*plan.Query)
	if !ok {
		return fmt.Sprintf("%T%v\n", s, s)
	}
	var out strings.Builder
	for _, change := range q.Changes {
		fmt.Fprintf(&out, "%T %s\n", change, fieldsSet(reflect.ValueOf(change)))
	}
	for _, spec := range c.Files.(*fakeFiles).opened {
		fmt.Fprintln(&out, "open", spec.Paths, spec.Format, spec.Options, spec.Target, spec.Load)
	}
	if q.Export != nil {
		fmt.Fprintln(&out, "export", q.Export.Paths, q.Export.Format, q.Export.Options, q.Export.Key, q.Schema())
	}
	if c.SingleUse {
		fmt.Fprintln(&out, "single use")
	}
	if q.Root != nil {
		fmt.Fprintln(&out, strings.TrimSpace(plan.Format(withSubqueries(q.Root), details)))
	}
	return out.String()
}

// withSubqueries hangs the plan of each subquery beside root, beneath its test, so that Format shows it.
func withSubqueries(root plan.Node) plan.Node {
	parts := []plan.Node{root}
	for i := 0; i < len(parts); i++ {
		plan.Walk(parts[i], func(node plan.Node) {
			for _, place := range node.Exprs() {
				expr.Rewrite(*place, func(e expr.Expr) expr.Expr {
					if sub, ok := e.(*plan.Subquery); ok && sub.Test != nil {
						parts = append(parts, &plan.Filter{Input: sub.Plan, Predicate: sub.Test})
					} else if ok {
						parts = append(parts, sub.Plan)
					}
					return e
				})
			}
		})
	}
	if len(parts) == 1 {
		return root
	}
	return &plan.Union{Parts: parts}
}

// details shows the expressions that Format leaves out.
func details(node plan.Node) string {
	var parts []string
	switch node.(type) {
	case *plan.Values, *plan.Window, *plan.Insert:
		for _, place := range node.Exprs() {
			parts = append(parts, expr.String(*place))
		}
	}
	return strings.Join(parts, ", ")
}

// fieldsSet shows a value by the fields that are not zero.
func fieldsSet(v reflect.Value) string {
	if s, ok := v.Interface().(fmt.Stringer); ok {
		return s.String()
	}
	var parts []string
	switch v.Kind() {
	case reflect.Func:
		return "func"
	case reflect.Pointer:
		return fieldsSet(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, fieldsSet(v.Index(i)))
		}
		return fmt.Sprint(parts)
	case reflect.Struct:
		for i := range v.NumField() {
			if !v.Field(i).IsZero() {
				parts = append(parts, v.Type().Field(i).Name+":"+fieldsSet(v.Field(i)))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	default:
		return fmt.Sprint(v)
	}
}

func TestErrorInViewShowsBothPlaces(t *testing.T) {
	c := shop(t)
	if err := apply(c, "CREATE OR REPLACE TABLE t (a INT)"); err != nil {
		t.Fatal(err)
	}
	_, err := bindText(c, "SELECT 1\nFROM v")
	want := `line 2, column 6: in the view "v": line 1, column 11: there is no column "b"
  SELECT a, b FROM t
            ^
  FROM v
       ^`
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestTreeWithoutText(t *testing.T) {
	table := func(name string) *ast.Table { return &ast.Table{ObjectName: ast.ObjectName{Name: name}} }
	query := func(star *ast.Star, from ast.TableRef) *ast.Query {
		return &ast.Query{Body: &ast.Select{Items: []ast.SelectItem{{Expr: star}}, From: []ast.TableRef{from}}}
	}
	one := &ast.Constant{Value: column.NewInt(column.BigInt, 1)}
	left := query(&ast.Star{Assign: []ast.SelectItem{
		{Alias: "B", Expr: &ast.Binary{Op: ast.Add, Left: &ast.ColumnRef{Name: "b"}, Right: one}},
		{Alias: "z", Expr: &ast.Cast{X: one, To: column.Double}},
	}}, table("t"))
	join := &ast.Join{Left: &ast.Derived{Query: left}, Right: table("u"), OnKeys: true}
	s, err := bind.Statement(context.Background(), shop(t), query(new(ast.Star), join))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := s.(*plan.Query).Schema().String(), "a INTEGER, B INTEGER, s VARCHAR, z DOUBLE, c INTEGER"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	join.Right = table("n")
	_, err = bind.Statement(context.Background(), shop(t), query(new(ast.Star), join))
	if err == nil || !strings.HasPrefix(err.Error(), "a join that names no columns needs a primary key") {
		t.Errorf("got %v", err)
	}
}

func TestSeries(t *testing.T) {
	const day = calendar.MicrosPerDay
	for call, want := range map[string][]int64{
		"range(3)": {0, 1, 2}, "range(0)": nil, "range(5, 1)": nil, "range(1, 7, 3)": {1, 4}, "range($1, 3, -2)": {7, 5},
		"generate_series(1, 7, 3)": {1, 4, 7}, "generate_series(2, 2)": {2}, "range(NULL::INT)": nil,
		"generate_series(DATE '1970-01-31', '1970-03-28', INTERVAL 1 MONTH)":              {30 * day, 58 * day, 86 * day},
		"range(TIMESTAMP '1970-01-03', '1970-01-01', '-1 day')":                           {2 * day, day},
		"generate_series(-9223372036854775808, 9223372036854775807, 9223372036854775807)": {math.MinInt64, -1, math.MaxInt64 - 1},
	} {
		if got := scanSeries(t, call); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", call, got, want)
		}
	}
	long := scanSeries(t, "range(70000)")
	if len(long) != 70000 || long[69999] != 69999 || !slices.IsSorted(long) {
		t.Errorf("range(70000) gives %d rows", len(long))
	}
}

func scanSeries(t *testing.T, call string) (values []int64) {
	s, err := bindText(shop(t), "FROM "+call)
	if err != nil {
		t.Fatal(err)
	}
	source := s.(*plan.Query).Root.(*plan.Map).Input.(*plan.Read).Source
	rows, err := columntest.Scan(context.Background(), source, columntest.All(source))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		values = append(values, row[0].Int())
	}
	return values
}

// repeat joins n copies of a format, in which %[1]d counts from 1 and %[2]d from 0.
func repeat(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1, i)
	}
	return strings.Join(parts, separator)
}

// largeStatements are wide or long, and must all bind in linear time.
func largeStatements(n int) map[string]string {
	columns := repeat(n, "c%[1]d", ", ")
	wide := "(SELECT " + repeat(n, "%[1]d c%[1]d", ", ") + ")"
	return map[string]string{
		"create":     "CREATE TABLE w (" + repeat(n, "c%[1]d INT", ", ") + ")",
		"group":      "SELECT " + columns + " FROM " + wide + " GROUP BY " + columns + " ORDER BY " + columns,
		"aggregates": "SELECT " + repeat(n, "sum(c%[1]d)", ", ") + " FROM " + wide,
		"windows":    "SELECT " + repeat(n, "lag(c%[1]d) OVER ()", ", ") + " FROM " + wide,
		"natural":    "FROM " + wide + " NATURAL FULL JOIN " + wide,
		"union":      repeat(n, "SELECT %[1]d", " UNION ALL "),
		"values":     "INSERT INTO u VALUES " + repeat(20*n, "(%[1]d, %[2]d)", ", "),
		"in":         "FROM u WHERE a IN (" + repeat(20*n, "%[1]d", ", ") + ")",
		"or":         "FROM u WHERE " + repeat(n, "a = %[1]d", " OR "),
	}
}

func TestLargeStatementsBind(t *testing.T) {
	for name, sql := range largeStatements(5000) {
		if _, err := bindText(shop(t), sql); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestExplosiveStatementsAreRefused(t *testing.T) {
	for _, sql := range []string{
		"SELECT 1 x0, " + repeat(60, "x%[2]d + x%[2]d AS x%[1]d", ", "),
		"SELECT " + strings.Repeat("nullif(", 60) + "a + 1" + strings.Repeat(", 1)", 60) + " FROM t",
		"SELECT (WITH c0 AS (SELECT a), " + repeat(60, "c%[1]d AS (FROM c%[2]d UNION FROM c%[2]d)", ", ") + " FROM c60) FROM t",
	} {
		if _, err := bindText(shop(t), sql); err == nil || !strings.Contains(err.Error(), "the statement grows") {
			t.Errorf("%.40s: got %v", sql, err)
		}
	}
}

// FuzzStatement checks that any text gives a plan or an error, and no panic.
func FuzzStatement(f *testing.F) {
	files, _ := filepath.Glob("testdata/*")
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			f.Add(line)
		}
	}
	c := shop(f)
	f.Fuzz(func(t *testing.T, sql string) {
		c.Files = new(fakeFiles)
		s, err := bindText(c, sql)
		if _, located := errors.AsType[*ast.Error](err); located == (s != nil) {
			t.Fatalf("got %v and %v", s, err)
		}
	})
}

func BenchmarkBind(b *testing.B) {
	statements := largeStatements(5000)
	statements["point"] = "SELECT b, s FROM t WHERE a = ?"
	for name, sql := range statements {
		b.Run(name, func(b *testing.B) {
			c := shop(b)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := bindText(c, sql); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
