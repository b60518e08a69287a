package main

import (
	"cmp"
	"fmt"
	"strings"
)

// encodedColumns has, for each encoding, values that suit it, and their type unless that is BIGINT. n is a number from 1 to 4,096.
var encodedColumns = [][3]string{
	{"constant", "7"},
	{"bitpack", "n"},
	{"scaled", "100 * n"},
	{"patched", "n + u(i, 2, 50) // 50 * u(i, 3, 1000000000)::BIGINT"},
	{"huffman", "z(i, 4, 100)"},
	{"rle", "i // 100 * 7919 % 4096"},
	{"dict", "n % 64 * (n % 64) * 1000003::BIGINT"},
	{"delta", "1000 * i + n % 8"},
	{"sparse", "u(i, 5, 50) // 50 * n"},
	{"indirect", "(i // 1024 * 8 + n % 8) * 7919 % 1009 * 1000003"},
	{"prefix", "i % 1024 // 768 * n"},
	{"datetime", "TIMESTAMP '2024-01-01' + to_days(n % 30) + to_seconds(u(i, 6, 3600))", "TIMESTAMP"},
	{"streamvbyte", "u(i, 7, 2000000000) >> 8 * (n % 4)"},
	{"roaring", "u(i, 8, 50) // 50 * (n % 8)"},
	{"alp", "n / 100", "DOUBLE"},
	{"fsst", "'https://example.com/' || word(n) || '?page=' || u(i, 9, 100)", "VARCHAR"},
	{"zstd", "i % 1024 * 7919 % 4096"},
}

// encodedScans looks for slow corners among the encodings, each of which Cairn is made to use for one column.
// DuckDB chooses its own. Each column is filtered, and read for half of the rows.
var encodedScans = func() querySuite {
	s := querySuite{dataset: dataset{tables: []string{"e"}}}
	var values, forced []string
	var queries []query
	for _, c := range encodedColumns {
		name, t := "in_"+c[0], cmp.Or(c[2], "BIGINT")
		values = append(values, fmt.Sprintf("CASE WHEN u(i, 10, 100) > 1 THEN %s END::%s AS %s", c[1], t, name))
		forced = append(forced, fmt.Sprintf("%s %s ENCODING %s", name, t, c[0]))
		queries = append(queries,
			query{name: c[0] + "-filter", sql: fmt.Sprintf("SELECT count(*) FROM e WHERE %[1]s > (SELECT max(%[1]s) FROM e WHERE id = 777)", name)},
			query{name: c[0] + "-read", sql: fmt.Sprintf("SELECT min(%[1]s), max(%[1]s) FROM e WHERE tiny <= 50", name)})
	}
	s.generate = func(scale float64) []string {
		return []string{uniformMacro, skewedMacro, wordMacro, fmt.Sprintf(`CREATE TABLE e AS SELECT i AS id, u(i, 11, 100) AS tiny, %s
			FROM (SELECT i, u(i, 1, 4096) AS n FROM range(%d) r(i))`, strings.Join(values, ", "), rowsAt(scale))}
	}
	s.queries, s.cairnChanges = listed(queries...), []string{
		"ALTER TABLE e RENAME TO chosen", "CREATE TABLE e (id BIGINT, tiny INTEGER, " + strings.Join(forced, ", ") + ")",
		"INSERT INTO e FROM chosen", "DROP TABLE chosen", "CHECKPOINT",
	}
	return s
}()
