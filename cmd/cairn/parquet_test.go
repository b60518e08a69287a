package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/query/engine"
)

func TestInspectParquet(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n.parquet")
	cairn(t, "sql", ":memory:", "COPY (SELECT range::INTEGER AS n FROM range(25)) TO "+engine.QuoteString(path)+" (ROW_GROUP_SIZE 10, COMPRESSION zstd)")
	lines := strings.Split(strings.TrimSpace(cairn(t, "inspect", path)), "\n")
	if len(lines) != 4 || !strings.HasPrefix(lines[3], "n,INTEGER,2,5,INT32,") || !strings.Contains(lines[3], ",20,24,true,true,14000000,18000000,") {
		t.Errorf("got %q", lines)
	}
	if out := cairn(t, "inspect", path, "--format", "table"); !strings.Contains(out, "created_by") || !strings.Contains(out, "ZSTD") {
		t.Errorf("got %s", out)
	}
}

func TestPartitionsFromSQL(t *testing.T) {
	path := engine.QuoteString(filepath.Join(t.TempDir(), "sales"))
	cairn(t, "sql", ":memory:", "COPY (SELECT range AS n, 2020 + range % 2 AS year, 'a/b' AS shop FROM range(10)) TO "+path+" (FORMAT parquet, PARTITION_BY (year, shop))")
	equal(t, cairn(t, "sql", ":memory:", "SELECT shop, sum(n) AS total FROM "+path+" WHERE year = 2021 AND n < year - 2012 GROUP BY shop"), "shop,total\na/b,16\n")
}

func TestParquetStatisticsGiveNoWrongAnswer(t *testing.T) {
	path := engine.QuoteString(filepath.Join(t.TempDir(), "nan.parquet"))
	cairn(t, "sql", ":memory:", "COPY (SELECT v::DOUBLE AS v FROM (VALUES ('7.5'), ('NaN'), ('7.5'), (NULL)) t(v)) TO "+path)
	for test, want := range map[string]string{"v <> 7.5": "1,nan", "v = 7.5": "2,7.5", "v > 100": "1,nan", "v IS NULL": "1,"} {
		equal(t, cairn(t, "sql", ":memory:", "SELECT count(*) AS n, max(v) AS most FROM "+path+" WHERE "+test), "n,most\n"+want+"\n")
	}
}
