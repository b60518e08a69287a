package db_test

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// go doc shows no fields of an alias, so their comments have to.
func TestAliasesDocumentTheirFields(t *testing.T) {
	aliases := map[string]any{
		"SQLError": db.SQLError{}, "RowError": db.RowError{}, "ConstraintError": db.ConstraintError{}, "ConflictError": db.ConflictError{},
		"MemoryError": db.MemoryError{}, "UnknownOutcomeError": db.UnknownOutcomeError{}, "FailedError": db.FailedError{},
		"DamageError": db.DamageError{}, "PanicError": db.PanicError{}, "SalvageReport": db.SalvageReport{}, "TornLog": db.TornLog{},
		"FileReport": db.FileReport{}, "StorageStats": db.StorageStats{},
	}
	set := token.NewFileSet()
	var files []*ast.File
	for _, name := range must(filepath.Glob("*.go"))(t) {
		files = append(files, must(parser.ParseFile(set, name, nil, parser.ParseComments))(t))
	}
	for _, documented := range must(doc.NewFromFiles(set, files, "db"))(t).Types {
		value, ok := aliases[documented.Name]
		if delete(aliases, documented.Name); !ok {
			continue
		}
		comment := strings.Join(strings.Fields(documented.Doc), " ")
		for field := range reflect.TypeOf(value).Fields() {
			want := fmt.Sprint(field.Name, " ", strings.ReplaceAll(field.Type.String(), "uint8", "byte"))
			if field.IsExported() && !field.Anonymous && !strings.Contains(comment, want) {
				t.Errorf("the comment of %s lacks %s", documented.Name, want)
			}
		}
	}
	if len(aliases) > 0 {
		t.Errorf("these are not documented: %v", aliases)
	}
}
