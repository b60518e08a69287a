package db_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/cairn/cairn/"

// layers lists the folders from the bottom up. Each may import only those before it.
var layers = []string{"internal/sqlgen", "internal/invariants", "internal/testhook", "internal/sqlstate", "internal/buildinfo", "internal/resource", "internal/zoneinfo", "simd", "bitmap", "internal/jsonscan", "internal/calendar", "internal/textform", "internal/gostruct", "internal/shorttext", "column", "internal/catalog", "internal/postgres", "internal/coerce", "internal/vecops", "internal/columntest", "internal/timefmt", "internal/convert", "internal/gobind", "compress", "dict", "segment", "txn", "query", "importexport", "db", "cmd/cairn"}

// blind has the lower layers that a layer must not see either.
var blind = map[string][]string{
	"query":        {"compress", "dict", "segment", "txn"},
	"importexport": {"compress", "segment", "txn", "query"},
	"cmd/cairn":    {"internal/resource", "simd", "bitmap", "compress", "dict", "segment", "txn", "importexport", "query/internal"},
}

// onlyImporter has the one folder that may import a library. "nowhere" is no folder.
var onlyImporter = map[string]string{
	"github.com/cockroachdb/pebble":          "txn/internal/store",
	"github.com/dgraph-io/ristretto":         "txn/internal/store",
	"github.com/parquet-go/parquet-go":       "importexport",
	"github.com/apache/arrow-go/v18/parquet": "nowhere",
	"github.com/jackc/pgx":                   "db/pgwire",
	"C":                                      "nowhere",
}

func within(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return within(name, layer) })
}

func TestLayering(t *testing.T) {
	root, checked := os.DirFS(".."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "bench" || name == "db/internal/clients" || name == ".git"):
			return fs.SkipDir
		case path.Ext(name) == ".s" && !within(name, "simd"):
			t.Errorf("%s: only simd has assembly", name)
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			checked++
			return checkImports(t, name)
		}
		return nil
	})
	if err != nil || checked < len(layers) {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

func checkImports(t *testing.T, name string) error {
	file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.ImportsOnly)
	if err != nil {
		return err
	}
	layer := layerOf(name)
	if layer < 0 {
		t.Errorf("%s is in no layer", name)
		return nil
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		for library, importer := range onlyImporter {
			if within(imported, library) && !within(name, importer) {
				t.Errorf("%s imports %s, which belongs %s", name, imported, importer)
			}
		}
		ours, ok := strings.CutPrefix(imported, module)
		hidden := slices.ContainsFunc(blind[layers[layer]], func(folder string) bool { return within(ours, folder) })
		if ok && (layerOf(ours) > layer || hidden) {
			t.Errorf("%s must not import %s", name, ours)
		}
	}
	return nil
}

// Whatever lies outside an internal folder can be imported by any program, so the list is kept short on purpose.
func TestImportablePackages(t *testing.T) {
	allowed := []string{
		"bitmap", "cmd/cairn", "column", "column/texttable", "compress", "compress/fsst", "db", "db/pgwire", "dict", "importexport",
		"importexport/parquet", "query", "query/engine", "segment", "simd", "txn",
	}
	check(t, fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{"internal", "bench", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if path.Ext(name) == ".go" && !slices.Contains(allowed, path.Dir(name)) {
			t.Errorf("%s belongs in an internal folder", name)
		}
		return err
	}))
}
