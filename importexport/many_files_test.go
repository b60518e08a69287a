package importexport_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
)

// twoInBzip2 is a CSV file with the number 2.
const twoInBzip2 = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x88\xfa\xd0\x2c\x00\x00\x01\xc9\x00\x00\x10\x10\x00\x00\x01\x20\x00\x30\xcc\x0c\x7a\x82\x71\x77\x24\x53\x85\x09\x08\x8f\xad\x02\xc0"

func TestWhichFilesAPathMeans(t *testing.T) {
	numbered := func(format string, n int64) string {
		return string(encodeTable(t, format, oneColumn, [][]column.Value{{column.NewInt(column.BigInt, n)}}))
	}
	dir := directoryOf(t, map[string]string{
		"lake/a.parquet": numbered("parquet", 2), "lake/000000_0": numbered("parquet", 1), "lake/b.snappy": numbered("parquet", 3),
		"lake/README": "words", "lake/_SUCCESS": "", "lake/.a.parquet.crc": "x", "lake/_temporary/c.parquet": numbered("parquet", 9),
		"hive/_k=1/000000_0": numbered("parquet", 1), "hive/_k=2/000000_0": numbered("parquet", 2),
		"text/a.csv": "n\n1\n", "text/b.csv.bz2": twoInBzip2, "text/part-00000": "n\n3\n", "text/sub/c.csv.1": "n\n4\n",
		"text/_old.csv": "n\n8\n", "text/a.csv.bak": "n\n9\n", "text/notes.txt": "words", "text/LICENSE": "words", "text/d.csv._COPYING_": "n\n",
		"docs/README.md": "words", "docs/a.json": "n\n7\n",
		"logs/a.log": "n\n1\n", "logs/b.log": "n\n2\n", "mixed/a.csv": "n\n1\n", "mixed/b.json": "[{\"n\":2}]", "mixed/c.jsonl": "{\"n\":3}",
	})
	const lakeNote, textNote = "lake/README, lake/_temporary;", "text/LICENSE, text/_old.csv, text/a.csv.bak, text/d.csv._COPYING_, text/notes.txt;"
	for _, c := range []struct{ path, format, want, note string }{
		{"lake", "parquet", "[[1] [2] [3]]", lakeNote}, {"lake", "", "[[1] [2] [3]]", lakeNote}, {"lake/*", "", "[[1] [2] [3]]", lakeNote},
		{"lake/**", "", "[[1] [2] [3]]", lakeNote}, {"la*", "", "[[1] [2] [3]]", lakeNote}, {"lake/000000_0", "", "[[1]]", ""},
		{"lake/_t*/*", "", "[[9]]", ""}, {"hive", "", "[[1 1] [2 2]]", ""}, {"hive/*=2/", "", "[[2 2]]", ""},
		{"text", "", "[[1] [2] [3] [4]]", textNote}, {"text/*", "csv", "[[1] [2] [3] [4]]", textNote},
		{"text/*.csv", "", "[[1]]", "text/_old.csv;"}, {"text/_old.csv", "", "[[8]]", ""}, {"text/*.bak", "csv", "[[9]]", ""},
		{"logs", "csv", "[[1] [2]]", ""}, {"logs/*.log", "csv", "[[1] [2]]", ""},
		{"logs", "", "the extension names no format; set the format to one of csv, parquet, json, ndjson, arrow, arrows", ""},
		{"docs", "csv", "no csv file to read: file does not exist", ""}, {"docs/*.json", "csv", "[[7]]", ""},
		{"mixed", "json", "[[2] [3]]", "mixed/a.csv;"}, {"mixed", "", "a pattern such as *.csv", ""},
	} {
		opener, spec := importexport.Beneath(dir, importexport.Config{}), pathSpec(c.path)
		spec.Format = c.format
		got := show(t, opener, spec)
		notes := filepath.ToSlash(strings.Join(opener.Report().Notes, "\n"))
		if !strings.HasSuffix(got, c.want) || !strings.Contains(notes, ": "+c.note) && c.note != "" || c.note == "" && notes != "" {
			t.Errorf("%s as %q: got %s with the notes %q, want %s and %q", c.path, c.format, got, notes, c.want, c.note)
		}
	}
}

func TestForeignFilesAreNamed(t *testing.T) {
	zip := "PK\x03\x04" + strings.Repeat("\x00", 26)
	opener := importexport.Beneath(directoryOf(t, map[string]string{
		"a.xlsx": zip, "renamed.csv": zip + "[Content_Types].xml", "b.zip": zip + "b.csv", "c.csv.xz": "\xfd7zXZ\x00",
		"d.csv": string(encodeTable(t, "parquet", oneColumn, nil)), "cut.csv.bz2": twoInBzip2[:20], "names.csv": "PAR1,BZh9\n1,2\n",
	}), importexport.Config{})
	for path, want := range map[string]string{
		"a.xlsx": "a spreadsheet workbook", "renamed.csv": "use a CSV file in UTF-8 for each sheet", "b.zip": "a ZIP archive", "c.csv.xz": "xz compressed",
		"d.csv": "in the format parquet, not csv", "cut.csv.bz2": "cut.csv.bz2: ", "names.csv": "[[1 2]]",
	} {
		for _, spec := range []column.FileSpec{pathSpec(path), pathSpec(path, "format=csv")} {
			if got := show(t, opener, spec); !strings.Contains(got, want) {
				t.Errorf("%v: got %s, want %s", spec, got, want)
			}
		}
	}
	for path, want := range map[string]string{"out.xlsx": "a spreadsheet workbook", "out.csv.bz2": "bzip2 can be read but not written"} {
		if err := export(t, opener, pathSpec(path)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("writing %s: got %v, want %s", path, err, want)
		}
	}
}

func TestAppendAndOverwrite(t *testing.T) {
	dir := directoryOf(t, map[string]string{"mine/year=2020/a.csv": "n\n1\n", "mine/thesis.doc": "words"})
	opener := importexport.Beneath(dir, importexport.Config{})
	const schema = "city VARCHAR, n BIGINT, year BIGINT "
	for _, c := range []struct{ options, cities, wantErr, want string }{
		{"partition_by=year append=true", "a", "", "[[a 0 2020]]"},
		{"partition_by=year append=true", "b c", "", "[[a 0 2020] [b 0 2020] [c 1 2021]]"},
		{"partition_by=year", "x", "or else the option append or overwrite", "[[a 0 2020] [b 0 2020] [c 1 2021]]"},
		{"partition_by=city append=true", "x", "other keys or another format", "[[a 0 2020] [b 0 2020] [c 1 2021]]"},
		{"partition_by=[year,city] append=true", "x", "other keys or another format", "[[a 0 2020] [b 0 2020] [c 1 2021]]"},
		{"partition_by=year append=true format=csv", "x", "other keys or another format", "[[a 0 2020] [b 0 2020] [c 1 2021]]"},
		{"partition_by=year append=true overwrite=true", "x", "cannot go with", "[[a 0 2020] [b 0 2020] [c 1 2021]]"},
		{"partition_by=city overwrite=true", "x __HIVE_DEFAULT_PARTITION__", "cannot name a partition", "[[a 0 2020] [b 0 2020] [c 1 2021]]"},
		{"partition_by=year overwrite=true", "d", "", "[[d 0 2020]]"},
	} {
		err := exportCities(t, opener, pathSpec("out.parquet", strings.Fields(c.options)...), varchars(strings.Fields(c.cities)...)...)
		if (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s: got the error %v, want %q", c.options, err, c.wantErr)
		}
		if got := show(t, importexport.Beneath(dir, importexport.Config{}), pathSpec("out.parquet")); got != schema+c.want {
			t.Errorf("after %s: got %s, want %s", c.options, got, c.want)
		}
		if files := strings.Join(filesBeneath(t, dir), " "); strings.Contains(files, ".cairn-") {
			t.Errorf("after %s: left %s", c.options, files)
		}
	}
	err := exportCities(t, opener, pathSpec("mine", "partition_by=year", "overwrite=true"), varchars("x")...)
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "'thesis.doc' is not a partition") || len(entries) != 2 {
		t.Errorf("got %v, and left %v", err, entries)
	}
	if err := export(t, opener, pathSpec("one.csv", "append=true")); err == nil || !strings.Contains(err.Error(), "one file is always replaced") {
		t.Errorf("got %v", err)
	}
}
