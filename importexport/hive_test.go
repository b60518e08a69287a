package importexport_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
	"github.com/cairn/cairn/internal/columntest"
)

var partitioned = column.Schema{{Name: "city", Type: column.Varchar}, {Name: "n", Type: column.BigInt}, {Name: "year", Type: column.BigInt}}

func exportCities(t *testing.T, opener *importexport.Opener, spec column.FileSpec, cities ...column.Value) error {
	sink, err := opener.CreateSink(t.Context(), spec, partitioned)
	if err != nil {
		return err
	}
	var rows [][]column.Value
	for i, city := range cities {
		rows = append(rows, []column.Value{city, column.NewInt(column.BigInt, int64(i)), column.NewInt(column.BigInt, int64(2020+i%2))})
	}
	return columntest.Write(t.Context(), sink, partitioned, rows)
}

func varchars(texts ...string) (values []column.Value) {
	for _, text := range texts {
		values = append(values, column.NewText(column.Varchar, text))
	}
	return values
}

func filesBeneath(t *testing.T, dir string) (names []string) {
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestPartitionsRoundTrip(t *testing.T) {
	cities := append(varchars("Oslo", "../..", "a/b=c%41 +é", "São Paulo", "NULL", "_x ", "Oslo"), column.NullOf(column.Varchar))
	for _, name := range []string{"parquet", "csv"} {
		dir := t.TempDir()
		opener := importexport.Beneath(dir, importexport.Config{})
		check(t, exportCities(t, opener, pathSpec("out", "format="+name, "partition_by=[year, city]"), cities...))
		if files := filesBeneath(t, dir); len(files) != 7 || !slices.Contains(files, "out/year=2021/city=..%2F.%2E/data_00000."+name) ||
			!slices.Contains(files, "out/year=2021/city=São Paulo/data_00000."+name) {
			t.Errorf("wrote %q", files)
		}
		source, err := opener.OpenSource(t.Context(), pathSpec("out"))
		check(t, err)
		rows, err := columntest.Scan(t.Context(), source, columntest.All(source))
		check(t, err)
		if got := source.Schema().String(); got != "n BIGINT, city VARCHAR, year BIGINT" || len(rows) != len(cities) {
			t.Fatalf("got %d rows of %s", len(rows), got)
		}
		for _, row := range rows {
			if n := row[0].Int(); !row[1].Identical(cities[n]) || row[2].Int() != 2020+n%2 {
				t.Errorf("%s: got %v", name, row)
			}
		}
	}
}

func TestPrunedPartitionIsNotRead(t *testing.T) {
	dir := t.TempDir()
	opener := importexport.Beneath(dir, importexport.Config{})
	check(t, exportCities(t, opener, pathSpec("out.parquet", "partition_by=year"), varchars("Oslo", "Lima", "Rome")...))
	spec, year, n := pathSpec("out.parquet"), column.NewInt(column.BigInt, 2020), column.NewInt(column.BigInt, 1)
	_, err := opener.OpenSource(t.Context(), spec)
	check(t, err)
	check(t, os.Remove(filepath.Join(dir, "out.parquet/year=2021/data_00000.parquet")))
	got := show(t, opener, spec, columntest.DomainFilter(2, &column.Domain{Min: year, Max: year}), columntest.DomainFilter(1, &column.Domain{Min: n}))
	if want := "city VARCHAR, n BIGINT, year BIGINT [[Rome 2 2020]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := show(t, opener, spec); !strings.Contains(got, "year=2021") {
		t.Errorf("without the filter: %s", got)
	}
}

func TestPartitionTypes(t *testing.T) {
	opener := importexport.Beneath(directoryOf(t, map[string]string{
		"d/zip=007/day=2024-02-29/a.csv": "n\n1\n", "d/zip=12/day=NULL/a.csv": "n\n2\n",
		"own/n=5/a.csv": "n\n1\n", "uneven/k=1/a.csv": "n\n1\n", "uneven/b.csv": "n\n2\n",
	}), importexport.Config{})
	for _, c := range []struct {
		spec column.FileSpec
		want string
	}{
		{pathSpec("d"), "n BIGINT, day DATE, zip VARCHAR [[1 2024-02-29 007] [2 NULL 12]]"},
		{pathSpec("d", "hive_types_autocast=false"), "n BIGINT, day VARCHAR, zip VARCHAR"},
		{pathSpec("d", "hive_partitioning=false"), "n BIGINT [[1] [2]]"},
		{column.FileSpec{Paths: []string{"d"}, Target: column.Schema{{Name: "zip", Type: column.Integer}}}, "zip INTEGER [[1 2024-02-29 7]"},
		{pathSpec("own"), "n BIGINT [[1]]"},
		{pathSpec("uneven"), "n BIGINT [[2] [1]]"},
		{pathSpec("uneven", "hive_partitioning=true"), "not partitioned by the same keys"},
	} {
		if got := show(t, opener, c.spec); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s, want %s", c.spec, got, c.want)
		}
	}
}

func TestFailedPartitionedExportLeavesNothing(t *testing.T) {
	dir := directoryOf(t, map[string]string{"taken/keep.txt": "mine"})
	opener := importexport.Beneath(dir, importexport.Config{})
	for want, spec := range map[string]column.FileSpec{
		"missing or empty": pathSpec("taken", "partition_by=year"),
		"not a column":     pathSpec("out", "partition_by=month"),
		"leave one":        pathSpec("out", "partition_by=[city, n, year]"),
		"unknown option":   pathSpec("out", "partition_by=year", "colour=red"),
		"leads out":        pathSpec("../out", "partition_by=year"),
		"out/city=xxx":     pathSpec("out", "partition_by=city"),
	} {
		err := exportCities(t, opener, spec, varchars("Oslo", strings.Repeat("x", 5000))...)
		if err == nil || !strings.Contains(filepath.ToSlash(err.Error()), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || contents(t, dir, "taken/keep.txt") != "mine" {
		t.Errorf("left %v", entries)
	}
}

// The sink is aborted, since 100,000 files take a minute; the limits scenario in bench writes and reads them.
func TestPartitionLimit(t *testing.T) {
	sink, err := importexport.Beneath(t.TempDir(), importexport.Config{}).CreateSink(t.Context(), pathSpec("out", "partition_by=n"), partitioned)
	check(t, err)
	defer sink.Abort()
	write := func(number, first, end int) error {
		var rows [][]column.Value
		for n := first; n < end; n++ {
			rows = append(rows, append(varchars("Oslo"), column.NewInt(column.BigInt, int64(n)), column.NullOf(column.BigInt)))
		}
		return sink.Write(t.Context(), number, column.Chunk{columntest.Batch(partitioned, rows)})
	}
	for number := range 50 {
		check(t, write(number, 2000*number, 2000*(number+1)))
	}
	if err := write(50, 100_000, 100_001); err == nil || !strings.Contains(err.Error(), "more than 100000 partitions") {
		t.Errorf("got the error %v", err)
	}
}

func TestTextNULLAmongNumbersStaysText(t *testing.T) {
	opener := importexport.Beneath(t.TempDir(), importexport.Config{})
	check(t, exportCities(t, opener, pathSpec("out", "partition_by=city"), varchars("NULL", "7")...))
	if got := show(t, opener, pathSpec("out")); got != "n BIGINT, year BIGINT, city VARCHAR [[0 2020 NULL] [1 2021 7]]" {
		t.Errorf("got %s", got)
	}
}
