package importexport_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
)

var oneColumn = column.Schema{{Name: "n", Type: column.BigInt}}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func directoryOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func contents(t *testing.T, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

func pathSpec(path string, options ...string) column.FileSpec {
	spec := column.FileSpec{Paths: []string{path}, Options: map[string]column.Value{}}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		spec.Options[name] = column.NewText(column.Varchar, value)
	}
	return spec
}

// show returns a table, or its error, as one line.
func show(t *testing.T, opener *importexport.Opener, spec column.FileSpec, filters ...column.Filter) string {
	source, err := opener.OpenSource(t.Context(), spec)
	if err != nil {
		return err.Error()
	}
	request := columntest.All(source)
	request.Filters = filters
	rows, err := columntest.Scan(t.Context(), source, request)
	if err != nil {
		return err.Error()
	}
	return filepath.ToSlash(fmt.Sprint(source.Schema(), " ", rows))
}

func export(t *testing.T, opener *importexport.Opener, spec column.FileSpec) error {
	sink, err := opener.CreateSink(t.Context(), spec, oneColumn)
	if err != nil {
		return err
	}
	return columntest.Write(t.Context(), sink, oneColumn, [][]column.Value{{column.NewInt(column.BigInt, 7)}})
}

func TestFilesAreOneTable(t *testing.T) {
	opener := importexport.Beneath(directoryOf(t, map[string]string{
		"d/1.csv": "a,b\n1,1.50\n", "d/2.CSV": "B;c;a\nx;true;2.5\n", "d/3.csv": "", "d/deep/4.tsv": "a\n4\n",
		"d/.hidden.csv": "z\n1\n", "d/_SUCCESS": "", "d/README.txt": "words", "odd[1].csv": "a\n5\n", "x.doc": "",
	}), importexport.Config{})
	const all = "a DOUBLE, b VARCHAR, c BOOLEAN [[1.0 1.50 NULL] [2.5 x true] [4.0 NULL NULL]]"
	for path, want := range map[string]string{
		"d": all, "d/**/[0-9].*": all, "*/*/*.tsv": "a BIGINT [[4]]", "odd[1].csv": "a BIGINT [[5]]",
		"d/*.none": "d/*.none: no file to read", "missing.csv": "missing.csv: ", "x.doc": "x.doc: the extension names no format",
	} {
		if got := show(t, opener, pathSpec(path)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	fromTwo := columntest.DomainFilter(0, &column.Domain{Min: column.NewFloat(column.Double, 2)})
	if got := show(t, opener, pathSpec("d", "filename=true"), fromTwo); !strings.HasSuffix(got, " [[2.5 x true d/2.CSV] [4.0 NULL NULL d/deep/4.tsv]]") {
		t.Errorf("got %s", got)
	}
}

func TestParallelReadersNumberMorselsInOrder(t *testing.T) {
	const files, rows = 5, 2000
	texts := make(map[string]string)
	for file := range files {
		var text strings.Builder
		for row := range rows {
			fmt.Fprintf(&text, "%d,\"a\nb\"\n", file*rows+row)
		}
		texts[fmt.Sprint(file, ".csv")] = "n,s\n" + text.String()
	}
	var last importexport.Progress
	opener := importexport.Beneath(directoryOf(t, texts), importexport.Config{Progress: func(p importexport.Progress) {
		last = importexport.Progress{Done: max(p.Done, last.Done), Total: p.Total}
	}})
	source, err := opener.OpenSource(t.Context(), pathSpec("*", "buffer_size=1000"))
	check(t, err)
	memory := resource.NewAccount(0)
	scan, err := source.Scan(t.Context(), column.ScanRequest{Columns: []int{0}, Memory: memory})
	check(t, err)
	var turns resource.Turns
	var next atomic.Int64
	check(t, resource.Parallel(t.Context(), 4, func(ctx context.Context, _ int) error {
		reader, err := scan.NewReader()
		for err == nil {
			number, ok, claimErr := reader.NextMorsel()
			if !ok {
				return claimErr
			}
			batch, readErr := reader.Next()
			if err = errors.Join(readErr, turns.Wait(ctx, number)); err == nil && batch != nil {
				if end := next.Add(int64(batch.Len)); batch.Columns[0].Int(batch.Len-1) != end-1 {
					err = fmt.Errorf("morsel %d is out of order", number)
				}
			}
			turns.Done()
		}
		return err
	}))
	check(t, scan.Close())
	if next.Load() != files*rows || memory.Used() != 0 || last.Done != last.Total || last.Total == 0 {
		t.Errorf("%d rows, %d bytes still held, progress %v", next.Load(), memory.Used(), last)
	}
}

func TestNothingLeadsOutOfTheDirectory(t *testing.T) {
	dir := directoryOf(t, map[string]string{"in/a.csv": "n\n1\n", "out/b.csv": "n\n2\n"})
	in := filepath.Join(dir, "in")
	paths := []string{"../out/b.csv", filepath.Join(dir, "out", "b.csv"), "../*/b.csv", "../out"}
	if os.Symlink("../out", filepath.Join(in, "door")) == nil && os.Symlink("../out/b.csv", filepath.Join(in, "link.csv")) == nil {
		paths = append(paths, "door/b.csv", "link.csv", "d*/*.csv")
	}
	opener := importexport.Beneath(in, importexport.Config{})
	for _, path := range paths {
		if got := show(t, opener, pathSpec(path)); !strings.Contains(got, "files option") {
			t.Errorf("reading %s: %s", path, got)
		}
		if export(t, opener, pathSpec(path)) == nil {
			t.Errorf("%s was written", path)
		}
		if got := show(t, opener, pathSpec("a.csv", "rejects="+path)); strings.HasPrefix(got, "n BIGINT") {
			t.Errorf("%s took rejects", path)
		}
	}
	if got := show(t, opener, pathSpec(filepath.Join(in, "a.csv"))); got != "n BIGINT [[1]]" || contents(t, dir, "out", "b.csv") != "n\n2\n" {
		t.Errorf("got %s", got)
	}
	none := importexport.NoFiles(importexport.Config{})
	for _, path := range []string{filepath.Join(in, "a.csv"), filepath.Join(in, "*.csv"), "-"} {
		_, err := none.OpenSource(t.Context(), pathSpec(path))
		if !errors.Is(err, importexport.ErrNoFiles) || !errors.Is(export(t, none, pathSpec(path)), importexport.ErrNoFiles) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestExportIsWholeOrAbsent(t *testing.T) {
	dir := directoryOf(t, map[string]string{"a.csv": "old"})
	opener := importexport.Beneath(dir, importexport.Config{})
	sink, err := opener.CreateSink(t.Context(), pathSpec("a.csv"), oneColumn)
	check(t, err)
	check(t, sink.Write(t.Context(), 0, column.Chunk{columntest.Batch(oneColumn, [][]column.Value{{column.NewInt(column.BigInt, 1)}})}))
	sink.Abort()
	if export(t, opener, pathSpec("a.csv", "wrong=1")) == nil || !errors.Is(export(t, opener, pathSpec("no/a.csv")), fs.ErrNotExist) {
		t.Error("a bad export succeeded")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || contents(t, dir, "a.csv") != "old" {
		t.Errorf("the directory holds %v", entries)
	}
	for name, start := range map[string]string{"a.csv": "n\n7\n", "b.CSV.GZ": "\x1f\x8b", "c.csv.zst": "\x28\xb5"} {
		check(t, export(t, opener, pathSpec(name)))
		if got := show(t, opener, pathSpec(name)); got != "n BIGINT [[7]]" || !strings.HasPrefix(contents(t, dir, name), start) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestExportWritesThroughALink(t *testing.T) {
	dir := directoryOf(t, map[string]string{"sub/a.csv": "old"})
	if err := os.Symlink("sub/a.csv", filepath.Join(dir, "link.csv")); err != nil {
		t.Skip(err)
	}
	check(t, export(t, importexport.Anywhere(importexport.Config{}), pathSpec(filepath.Join(dir, "link.csv"))))
	if got := contents(t, dir, "sub", "a.csv"); got != "n\n7\n" {
		t.Errorf("got %q", got)
	}
}

func TestRejects(t *testing.T) {
	dir := directoryOf(t, map[string]string{"a.csv": "n,s\n1,a\nx,\"b\"\"\"\n=3\n4,d\n"})
	opener := importexport.Beneath(dir, importexport.Config{})
	spec := pathSpec("a.csv", "rejects=bad.csv")
	spec.Target = oneColumn
	if got := show(t, opener, spec); got != "n BIGINT, s VARCHAR [[1 a] [4 d]]" || opener.Report().Rejected != 2 {
		t.Errorf("got %s and %v", got, opener.Report())
	}
	got := show(t, opener, pathSpec("bad.csv"))
	for _, want := range []string{"[a.csv 3 n cannot read 'x'", `x,"b"""]`, "[a.csv 4 NULL the record has 1", " '=3]"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	if got := show(t, opener, pathSpec("a.csv", "rejects=./a.csv")); !strings.Contains(got, "is being read") {
		t.Errorf("got %s", got)
	}
}

func TestStreamLargerThanMemoryCopy(t *testing.T) {
	text := "n,s\n" + strings.Repeat("1,"+strings.Repeat("x", 100)+"\n", 50_000) + "late,y\n"
	table, err := importexport.Read(t.Context(), strings.NewReader(text), column.FileSpec{})
	check(t, err)
	var out strings.Builder
	check(t, importexport.Write(t.Context(), &out, column.FileSpec{}, table))
	check(t, table.Close())
	if out.String() != text {
		t.Errorf("wrote %d bytes of %d", out.Len(), len(text))
	}
}
