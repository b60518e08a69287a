package parse_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/query/internal/sql/ast"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// TestGolden parses each line of a case, and shows its tree or its error.
func TestGolden(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.Lines(d.Input) {
				node, err := parseAs(d.Cmd, strings.TrimSpace(line))
				if err != nil {
					fmt.Fprintln(&out, err)
				} else {
					fmt.Fprintln(&out, dump(reflect.ValueOf(node)))
				}
			}
			return out.String()
		})
	})
}

func parseAs(rule, text string) (ast.Node, error) {
	if rule == "expr" {
		return parse.Expr(text)
	}
	s, err := parse.One(text)
	return s.Node, err
}

// dump shows queries and expressions as SQL, and other nodes by the fields that are set.
func dump(v reflect.Value) string {
	switch node := v.Interface().(type) {
	case *ast.Query:
		return ast.FormatQuery(node)
	case ast.Expr:
		return ast.Format(node)
	case ast.Ident:
		return node.Name
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; name != "Pos" && !v.Field(i).IsZero() {
				parts = append(parts, name+":"+dump(v.Field(i)))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	default:
		return fmt.Sprint(v.Interface())
	}
}

func TestScriptKeepsEachStatementsText(t *testing.T) {
	script, err := parse.Script("\uFEFF; SELECT ';', ?, ? -- one;\n;;/* a /* b; */ */ SELECT $b,\u00a0:A, $B")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range script {
		got = append(got, fmt.Sprint(s.Text(), " ", s.NumParams, " ", s.ParamNames))
	}
	if want := []string{"SELECT ';', ?, ? 2 []", "SELECT $b,\u00a0:A, $B 2 [b A]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestErrorShowsThePlace(t *testing.T) {
	_, err := parse.Script("SELECT 1;\r\nSELECT 'é',\t\x1b[0m\r\nFROM t")
	want := "line 2, column 13: unexpected character \"\\x1b\"\n  SELECT 'é',  [0m\n              ^"
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
	_, err = parse.One("SELECT " + strings.Repeat("1, ", 1000) + "'\xff'")
	var located *ast.Error
	if !errors.As(err, &located) || located.Column != 3009 || len(err.Error()) > 250 {
		t.Errorf("got %v, want a short excerpt at column 3009", err)
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "SELECT 1": false, "SELECT 1;": true, "SELECT 1; -- done": true, "SELECT 1; SELECT": false,
		"SELECT ';": false, `SELECT ";`: false, "SELECT 1 -- ;": false, "SELECT 1; /* ;": false, "SELECT $$;": false,
		"SELECT @;": true,
	} {
		if got := parse.Complete(text); got != want {
			t.Errorf("Complete(%q) = %v", text, got)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	const n = 100_000
	sums := strings.Repeat("+1", parse.MaxDepth/2)
	for _, text := range []string{
		"SELECT " + strings.Repeat("(", n),
		"SELECT " + strings.Repeat("NOT ", n),
		"SELECT 1" + strings.Repeat("+1", n),
		"SELECT a" + strings.Repeat(".a", n),
		"SELECT a" + strings.Repeat(".f()", n),
		"SELECT (((1" + sums + ")" + sums + ")" + sums + ")",
		"SELECT 1::INT" + strings.Repeat("[]", n),
		"SELECT 1::" + strings.Repeat("MAP(", n),
		"SELECT 1 GROUP BY " + strings.Repeat("GROUPING SETS (", n),
		"SELECT 1" + strings.Repeat(" UNION SELECT 1 EXCEPT SELECT 1", n),
		"FROM " + strings.Repeat("(", n),
		"FROM t" + strings.Repeat(" CROSS JOIN t", n),
		"FROM t" + strings.Repeat(", t", n),
		"FROM t" + strings.Repeat(" JOIN t", n),
		strings.Repeat("(", n),
		strings.Repeat("DESCRIBE ", n),
		strings.Repeat("WITH a AS (", n),
	} {
		if _, err := parse.One(text); err == nil || !strings.Contains(err.Error(), "levels deep") {
			t.Errorf("%.40s: got %v", text, err)
		}
	}
}

func TestLongListsAreFlat(t *testing.T) {
	const n = 100_000
	for _, text := range []string{
		"INSERT INTO t VALUES (0, 'a')" + strings.Repeat(", (-1, 'b')", n),
		"SELECT a IN (0" + strings.Repeat(", ?", n) + ")",
		"SELECT a = 0" + strings.Repeat(" OR a = 1 AND b", n),
		"SELECT 1" + strings.Repeat(" UNION ALL SELECT 1", n),
	} {
		if _, err := parse.One(text); err != nil {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}

// FuzzScript checks that any text gives a located error, or statements whose own text parses to the same tree.
func FuzzScript(f *testing.F) {
	files, _ := filepath.Glob("testdata/*")
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			f.Add(line)
			f.Add("SELECT " + line)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		parse.Complete(text)
		script, err := parse.Script(text)
		if located := new(ast.Error); err != nil && (!errors.As(err, &located) || located.Line == 0) {
			t.Fatalf("an error with no place: %v", err)
		}
		for _, s := range script {
			again, err := parse.One(s.Text())
			if err != nil {
				t.Fatalf("the text of a statement does not parse alone: %v", err)
			}
			if a, b := dump(reflect.ValueOf(s.Node)), dump(reflect.ValueOf(again.Node)); a != b {
				t.Fatalf("in the script: %s\nalone: %s", a, b)
			}
		}
	})
}

func BenchmarkPointQuery(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := parse.One("SELECT name, total FROM orders WHERE id = ?"); err != nil {
			b.Fatal(err)
		}
	}
}
