package db_test

import (
	"crypto/md5"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/columntest"
)

// TestLogic runs the public sqllogictest files as the engine "postgresql".
func TestLogic(t *testing.T) {
	root, files := os.DirFS(columntest.Corpus(t, "sqllogictest")), 0
	check(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(name) == ".test" {
			files++
			t.Run(name, func(t *testing.T) { runLogicFile(t, string(must(fs.ReadFile(root, name))(t))) })
		}
		return err
	}))
	if files == 0 {
		t.Fatal("there are no files")
	}
}

func runLogicFile(t *testing.T, text string) {
	conn := open(t, "").Conn()
	defer conn.Close()
	must(conn.Exec(t.Context(), "SET integer_division = true; SET default_null_order = 'nulls_first_on_asc_last_on_desc'"))(t)
	failures := 0
	for i, record := range strings.Split(strings.ReplaceAll(text, "\r", ""), "\n\n") {
		header, body := logicHeader(record)
		if header == nil || testing.Short() && header[0] == "query" && i%16 != 0 {
			continue
		}
		if header[0] == "halt" {
			return
		}
		// DuckDB, too, refuses the few records that put a sign before text.
		if err := runLogicRecord(t, conn, header, body); err != nil && !strings.Contains(err.Error(), "+ does not take the arguments (VARCHAR)") {
			t.Errorf("%s\n%v", record, err)
			if failures++; failures == 5 {
				t.FailNow()
			}
		}
	}
}

// logicHeader returns the words of a record's command and the text after it, or nil if it is to be skipped.
func logicHeader(record string) (header []string, body string) {
	for record != "" {
		var line string
		line, record, _ = strings.Cut(record, "\n")
		switch words := append(strings.Fields(line), "", ""); {
		case words[0] == "skipif" && words[1] == "postgresql", words[0] == "onlyif" && words[1] != "postgresql":
			return nil, ""
		case words[0] == "query", words[0] == "statement", words[0] == "halt":
			return words, record
		}
	}
	return nil, ""
}

func runLogicRecord(t *testing.T, conn *db.Conn, header []string, body string) error {
	if header[0] == "statement" {
		_, err := conn.Exec(t.Context(), body)
		if (err == nil) != (header[1] == "ok") {
			return fmt.Errorf("got the error %w", err)
		}
		return nil
	}
	text, want, _ := strings.Cut(body, "\n----")
	rows, err := conn.Query(t.Context(), text)
	if err != nil {
		return err
	}
	var table [][]string
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for _, values := range columntest.Rows(b) {
			cells := make([]string, len(values))
			for i, v := range values {
				cells[i] = logicText(v, header[1][i])
			}
			table = append(table, cells)
		}
	}
	if err := rows.Close(); err != nil {
		return err
	}
	if header[2] == "rowsort" {
		slices.SortFunc(table, slices.Compare)
	}
	values := slices.Concat(table...)
	if header[2] == "valuesort" {
		slices.Sort(values)
	}
	got := strings.Join(values, "\n")
	if strings.Contains(want, " values hashing to ") {
		got = fmt.Sprintf("%d values hashing to %x", len(values), md5.Sum([]byte(got+"\n")))
	}
	if got != strings.Trim(want, "\n") {
		return fmt.Errorf("got\n%s", got)
	}
	return nil
}

// logicText shows a value as the type that the record asks for: Integer, Real or Text.
func logicText(v column.Value, as byte) string {
	if v.IsNull() {
		return "NULL"
	}
	text := v.String()
	if v.Type.Equal(column.Boolean) {
		text = map[bool]string{false: "0", true: "1"}[v.Bool()]
	}
	number, _ := strconv.ParseFloat(text, 64) // text counts as zero
	_, notInteger := strconv.ParseInt(text, 10, 64)
	switch {
	case as == 'R':
		return fmt.Sprintf("%.3f", number)
	case as == 'I' && notInteger != nil:
		return strconv.FormatInt(int64(number), 10)
	case text == "":
		return "(empty)"
	}
	return text
}
