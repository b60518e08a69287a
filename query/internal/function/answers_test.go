package function_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/zoneinfo"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/plan"
	"github.com/cairn/cairn/query/internal/sql/bind"
	"github.com/cairn/cairn/query/internal/sql/parse"
)

// evaluate returns the type of a SQL expression, and its value as text.
func evaluate(text string, settings function.Settings) (column.Type, string, error) {
	statement, err := parse.One("SELECT " + text)
	if err != nil {
		return column.Null, "", err
	}
	bound, err := bind.Statement(context.Background(), &bind.Context{Settings: settings}, statement.Node)
	if err != nil {
		return column.Null, "", err
	}
	e := bound.(*plan.Query).Root.(*plan.Map).Outputs[0].Expr
	env := &expr.Env{Env: function.Env{Settings: settings, Now: time.Now()}}
	v, err := expr.Constant(e, env)
	if err != nil || v.IsNull() {
		return e.Type(), "NULL", err
	}
	v, err = function.CastValue(v, column.Varchar, &env.Env)
	return e.Type(), v.Text(), err
}

func TestExamples(t *testing.T) {
	for _, doc := range function.Docs() {
		if _, got, err := evaluate(doc.Example, function.Settings{}); err != nil || got != doc.Result {
			t.Errorf("%s = %s, %v; want %s", doc.Example, got, err, doc.Result)
		}
	}
}

func TestNamesAreUnique(t *testing.T) {
	count := 0
	for _, doc := range function.Docs() {
		count += len(doc.Names)
	}
	if count != len(function.Names()) {
		t.Errorf("%d names are defined, of which %d differ", count, len(function.Names()))
	}
}

// Each line of the file is "expression => TYPE: value", "expression => error" with perhaps part of
// the message, "zone NAME" for the lines that follow, or a comment.
func TestAnswers(t *testing.T) {
	file, err := os.ReadFile("testdata/answers.txt")
	if err != nil {
		t.Fatal(err)
	}
	var settings function.Settings
	for line := range strings.SplitSeq(string(file), "\n") {
		if name, ok := strings.CutPrefix(line, "zone "); ok {
			if settings.Zone, err = zoneinfo.Load(name); err != nil {
				t.Fatal(err)
			}
			continue
		}
		if line == "" || line[0] == '#' {
			continue
		}
		text, want, _ := strings.Cut(line, " => ")
		kind, value, err := evaluate(text, settings)
		got := strings.TrimSpace(kind.String() + ": " + value)
		if part, fails := strings.CutPrefix(want, "error"); fails && err != nil && strings.Contains(err.Error(), strings.TrimSpace(part)) {
			continue
		}
		if err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}
