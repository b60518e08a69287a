package db_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
)

// TestScripts runs the scripts that testdata/sql/README.md describes.
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("../testdata/sql/*.txt")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, name := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txt"), func(t *testing.T) {
			checkGoroutines(t)
			s := &script{path: filepath.Join(t.TempDir(), "db"), scratch: t.TempDir()}
			s.open(t)
			defer func() { closeChecked(t, s.store) }()
			datadriven.RunTest(t, name, s.run)
		})
	}
}

type script struct {
	path, scratch string
	store         *db.DB
	conn          *db.Conn
}

func (s *script) open(t *testing.T) {
	s.store = must(db.Open(s.path, &db.Options{AnyFile: true, Threads: 3}))(t)
	s.conn = s.store.Conn()
}

func (s *script) run(t *testing.T, d *datadriven.TestData) (output string) {
	text := strings.NewReplacer("$TESTDATA", "../testdata", "$TMP", s.scratch).Replace(d.Input)
	var err error
	switch d.Cmd {
	case "exec":
		_, err = s.conn.Exec(t.Context(), text)
	case "query":
		output, err = s.answer(t, text, d)
	case "error":
		if _, err = s.conn.Exec(t.Context(), text); err == nil {
			d.Fatalf(t, "there was no error")
		}
		output, _, _ = strings.Cut(strings.ReplaceAll(err.Error(), s.scratch+string(os.PathSeparator), "$TMP/"), "\n")
		if strings.Contains(output, "internal error") {
			d.Fatalf(t, "%v", err)
		}
		err = nil
	case "reopen":
		closeChecked(t, s.store)
		s.open(t)
	default:
		d.Fatalf(t, "there is no command %q", d.Cmd)
	}
	if err != nil {
		d.Fatalf(t, "%v", err)
	}
	if held := s.store.Stats().QueryBytes; held != 0 {
		d.Fatalf(t, "the statement has left %d bytes in its account", held)
	}
	return output
}

func (s *script) answer(t *testing.T, text string, d *datadriven.TestData) (string, error) {
	rows, err := s.conn.Query(t.Context(), text)
	if err != nil {
		return "", err
	}
	lines, err := linesOf(rows)
	if d.HasArg("sorted") {
		slices.Sort(lines)
	}
	if d.HasArg("types") {
		var header []string
		for _, field := range rows.Schema() {
			header = append(header, fmt.Sprint(field.Name, " ", field.Type))
		}
		lines = slices.Insert(lines, 0, strings.Join(header, " | "))
	}
	return strings.Join(lines, "\n"), err
}

func linesOf(rows *db.Rows) (lines []string, err error) {
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for row := range b.Len {
			cells := make([]string, len(b.Columns))
			for i, v := range b.Columns {
				if cells[i] = "NULL"; !v.IsNull(row) {
					cells[i] = string(column.FormatterFor(v.Type, rows.Zone())(nil, v, row))
				}
				if cells[i] == "" {
					cells[i] = "(empty)"
				}
			}
			lines = append(lines, strings.Join(cells, " | "))
		}
	}
	return lines, rows.Close()
}
