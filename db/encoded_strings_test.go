package db_test

import (
	"strings"
	"testing"
)

// mixedStrings have NULLs, empty strings, repeats, and letters whose cases differ in length.
const mixedStrings = `SELECT i, CASE WHEN i % 50 > 1 THEN ['Kilo', 'née ', chr(8490) || 'İlo', 'КИЛО', 'x😀', 'kILO'][i % 6 + 1] || repeat('aB', i % 700 % 37) || chr((200 + i % 700)::INT)
	WHEN i % 50 = 1 THEN '' END AS s FROM range(5000) r(i)`

func TestQueriesOnEncodedStrings(t *testing.T) {
	queries := []string{
		"SELECT strlen(s), sum(bit_length(s)), count(*) FROM $ GROUP BY ALL", "SELECT i, strlen(s) FROM $ WHERE i % 100 < 3",
		"SELECT upper(substring(s, 1, 3)), left(s, 6), count(*) FROM $ GROUP BY ALL", "SELECT i, substring(s, 4, 5) FROM $ WHERE i % 9 = 0",
		"SELECT left(s, 2), strlen(s), count(*) FROM $ GROUP BY ALL", "SELECT left(s, -2), substring(s, 0, 3), substring(s, 3, -2) FROM $",
		"SELECT sum(strlen(s)) FROM $ WHERE (ascii(s) % 200)::UTINYINT = 75",
		"SELECT s, count(*) n FROM $ GROUP BY s ORDER BY n DESC, s LIMIT 5", "SELECT s, sum(i) n FROM $ GROUP BY s ORDER BY n LIMIT 5",
	}
	for _, test := range []string{
		"s ILIKE '%kilo%'", "s ILIKE '%ILOA%'", "s ILIKE 'kil%'", "s ILIKE '%кило%'", "s ILIKE '%NÉE _b%'", "s ILIKE '%abab%'", "s ILIKE '%ba'",
		"s ILIKE '%" + strings.Repeat("ab", 30) + "%'", "s <> ''", "s <> 'KiloÈ'", "strlen(s) > 40", "left(s, 2) = 'né'", "s IS NULL OR s LIKE 'x%'",
	} {
		queries = append(queries, "SELECT count(*), sum(i) FROM $ WHERE "+test, "SELECT count(*), sum(i) FROM $ WHERE NOT ("+test+")")
	}
	store := open(t, "SELECT 1")
	var want [][]string
	for _, q := range queries {
		want = append(want, answerLines(t, store, "FROM ("+strings.Replace(q, "$", "("+mixedStrings+")", 1)+") ORDER BY ALL"))
	}
	for _, encoding := range []string{"fsst", "dict_fsst", "phrases"} {
		must(store.Exec(t.Context(), "CREATE OR REPLACE TABLE t (i BIGINT, s VARCHAR ENCODING "+encoding+"); INSERT INTO t "+mixedStrings))(t)
		for i, q := range queries {
			wantSameLines(t, encoding+": "+q, answerLines(t, store, "FROM ("+strings.Replace(q, "$", "t", 1)+") ORDER BY ALL"), want[i])
		}
	}
	const explained = "EXPLAIN SELECT left(s, 2), max(substring(s, 2, 4)) FROM t GROUP BY 1"
	if text := strings.Join(answerLines(t, store, explained), "\n"); !strings.Contains(text, "[first 5 characters of s]") {
		t.Errorf("the scan decodes whole strings:\n%s", text)
	}
}
