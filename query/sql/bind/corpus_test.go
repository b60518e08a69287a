package bind_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/column/columntest"
)

// TestLogicTestsBind binds every record of the public sqllogictest files that is meant to succeed.
func TestLogicTestsBind(t *testing.T) {
	root, bound := columntest.Corpus(t, "sqllogictest"), 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".test" {
			return err
		}
		text, err := os.ReadFile(path)
		c, failures := newContext(), 0
		c.Settings.IntegerDivision = true
		for record := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r", ""), "\n\n") {
			sql := sqlOf(record)
			if sql == "" {
				continue
			}
			// DuckDB, too, refuses the few records that put a sign before text.
			if err := apply(c, sql); err == nil {
				bound++
			} else if failures < 3 && !strings.Contains(err.Error(), "+ does not take the arguments (VARCHAR)") {
				failures++
				t.Errorf("%s: %s\n%v", filepath.Base(path), sql, err)
			}
		}
		return err
	})
	if err != nil || bound == 0 {
		t.Fatalf("bound %d records: %v", bound, err)
	}
}

// sqlOf returns the SQL of a record that PostgreSQL runs with success, or "".
func sqlOf(record string) string {
	for record != "" {
		var line string
		line, record, _ = strings.Cut(record, "\n")
		switch words := append(strings.Fields(line), "", ""); {
		case words[0] == "skipif" && words[1] == "postgresql", words[0] == "onlyif" && words[1] != "postgresql":
			return ""
		case words[0] == "query", words[0] == "statement" && words[1] == "ok":
			sql, _, _ := strings.Cut(record, "\n----")
			return sql
		}
	}
	return ""
}
