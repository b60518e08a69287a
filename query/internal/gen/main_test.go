package main

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/query/internal/function/aggregate"
	"github.com/cairn/cairn/query/internal/sql/bind"
)

const queryFolder = "../.."

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate(queryFolder)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(queryFolder, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date (%v); run go generate ./query", name, err)
		}
	}
}

func TestEveryFunctionHasAMethod(t *testing.T) {
	for _, doc := range bind.Docs() {
		name := doc.Names[0]
		if _, ok := reflect.TypeFor[query.Expr]().MethodByName(goName(name)); !ok && !slices.Contains(standalone, name) {
			t.Errorf("Expr has no method for %s", name)
		}
	}
}

// Package function checks the examples of its own functions, which need no database.
func TestExamplesOfAggregatesAndMacros(t *testing.T) {
	store, err := db.Open(db.InMemory, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for _, doc := range bind.Docs() {
		if function.Exists(doc.Names[0]) {
			continue
		}
		sql := "SELECT coalesce((" + doc.Example + ")::VARCHAR, 'NULL') FROM " + aggregate.ExampleRows
		if got, err := db.Collect[string](t.Context(), store, query.SQL(sql)); err != nil || got[0] != doc.Result {
			t.Errorf("%s = %v, %v; want %s", doc.Example, got, err, doc.Result)
		}
	}
}
