package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	sqlengine "github.com/cairn/cairn/query/engine"
)

// A realTable is a line of tables.jsonl, which describes the corpus of real data.
type realTable struct {
	Name         string `json:"table"`
	File, Null   string
	Rows         int
	Schema       [][2]string
	ParquetBytes int64 `json:"parquet_zstd_bytes"`
}

// realTables returns those with over 20,000 rows. The corpus is not part of the repository, so a
// suite that finds none says so and has nothing to report.
func realTables() (tables []realTable, err error) {
	folder := filepath.Join(cmp.Or(os.Getenv("CAIRN_CORPUS"), "../../shared/corpus"), "real")
	file, err := os.Open(filepath.Join(folder, "tables.jsonl"))
	if os.IsNotExist(err) && os.Getenv("CI") == "" {
		progress("skipped, since CAIRN_CORPUS does not name the corpus: %v", err)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := json.NewDecoder(file); lines.More(); {
		var t realTable
		if err := lines.Decode(&t); err != nil {
			return nil, err
		}
		t.File = filepath.Join(folder, t.File)
		if t.Rows > 20_000 {
			tables = append(tables, t)
		}
	}
	return tables, nil
}

// load returns SQL that makes the table t, with the types of the Parquet file that it is compared with.
// A scale below one takes that share of the rows.
func (t realTable) load(scale float64) string {
	var columns []string
	for _, c := range t.Schema {
		columns = append(columns, `"`+strings.ReplaceAll(c[0], `"`, `""`)+`" `+c[1])
	}
	source := sqlengine.QuoteString(t.File)
	if !strings.HasSuffix(t.File, ".parquet") {
		source = fmt.Sprintf("read_csv(%s, header = true, all_varchar = true, nullstr = %s)", source, sqlengine.QuoteString(t.Null))
	}
	return fmt.Sprintf("CREATE OR REPLACE TABLE t (%s); INSERT INTO t FROM %s LIMIT %d; CHECKPOINT",
		strings.Join(columns, ", "), source, int(float64(t.Rows)*scale))
}
