package main

import "fmt"

// wideData has a column of every type, NULLs, skew and duplicate join keys. After the checkpoint
// it loses a row in 37, and gains some that are too few to be sealed.
var wideData = dataset{
	tables: []string{"w", "d", "bands"},
	generate: func(scale float64) []string {
		rows := rowsAt(scale)
		return []string{uniformMacro, skewedMacro, wordMacro,
			`CREATE MACRO sometimes(i, seed, v) AS CASE WHEN u(i, seed, 10) > 1 THEN v END`,
			fmt.Sprintf(`CREATE TABLE w AS SELECT
				i AS id, u(i, 1, 100)::TINYINT AS tiny, sometimes(i, 2, u(i, 3, 20000) - 10000)::SMALLINT AS small,
				u(i, 4, 1000000) AS num, (hash(i) >> 2)::BIGINT AS big, hash(i + 1) AS unsigned, sometimes(i, 5, z(i, 6, %[2]d)) AS fk,
				(u(i, 7, 4000) / 8)::FLOAT AS single, sometimes(i, 8, u(i, 9, 1000000000) / 7e4)::DOUBLE AS dbl,
				(u(i, 10, 1000000) / 100)::DECIMAL(12, 2) AS price, u(i, 11, 1000000000)::DECIMAL(30, 6) * 12345678901 AS vast,
				sometimes(i, 12, u(i, 13, 3) = 1) AS flag, DATE '2015-01-01' + u(i, 14, 4000) AS dt,
				TIME '00:00:00' + to_seconds(u(i, 15, 86399)) AS tm, TIMESTAMP '2024-01-01' + to_seconds(3 * i + u(i, 16, 100)) AS ts,
				(TIMESTAMP '2024-01-01' + to_seconds(u(i, 17, 30000000)))::TIMESTAMPTZ AS tz, to_minutes(u(i, 18, 1000)) AS span,
				md5(i::VARCHAR)::UUID AS uid, encode(word(u(i, 19, 4096))) AS bin,
				sometimes(i, 20, word(z(i, 21, 50))) AS tag, word(z(i, 22, 4000)) || ' ' || word(u(i, 23, 30)) AS name,
				sometimes(i, 24, word(u(i, 25, 4096)) || ' ' || word(z(i, 26, 4000)) || ' é ' || word(u(i, 27, 4096)) || ' #' || i) AS note,
				u(i, 28, 1000000000)::VARCHAR AS digits, ('{"a":' || u(i, 29, 100000) || ',"b":{"c":"' || word(u(i, 30, 200)) || '"}}')::JSON AS doc,
				sometimes(i, 0, [u(i, 1, 50), u(i, 3, 1000), u(i, 5, 9), u(i, 7, 70)][:u(i, 9, 5) - 1]) AS items,
				{'x': u(i, 11, 1000), 'y': word(u(i, 13, 20))} AS point, MAP {'k': u(i, 15, 100), 'j': u(i, 17, 7)} AS attrs
				FROM range(%[1]d) r(i)`, rows, rows/50),
			fmt.Sprintf(`CREATE TABLE d AS SELECT i AS id, sometimes(i, 1, u(i, 2, %[1]d)) AS k, word(i %% 4096) || ' ' || word(i // 4096 + 1) AS name,
				u(i, 3, 25) AS region, u(i, 4, 1000) AS weight, TIMESTAMP '2024-01-01' + to_seconds(150 * i) AS since FROM range(%[1]d) r(i)`, rows/50),
			`CREATE TABLE bands AS SELECT i AS band, 50000 * i AS lo, 50000 * i + 60000 AS hi FROM range(20) r(i)`,
		}
	},
	changes: []string{
		`DELETE FROM w WHERE id % 37 = 5`,
		`INSERT INTO w SELECT * REPLACE (-1 - id AS id) FROM w WHERE id < 20000 AND id % 10 = 0`,
	},
}

// atScale runs a suite at a size of its own, whatever -scale says.
type atScale struct {
	suite
	scale float64
}

func (s atScale) run(h *harness, name string) (*report, error) {
	defer func(scale float64) { h.scale = scale }(h.scale)
	h.scale = s.scale
	return s.suite.run(h, name)
}

// thousandRows is the scale at which a query's fixed costs show.
const thousandRows = 1e-4

// wide looks for slow corners, with one short query for each operator and type.
var wide = querySuite{dataset: wideData, queries: func(*engine) (queries []query, _ error) {
	for _, q := range wideQueries {
		queries = append(queries, query{name: q[0], sql: q[1], framed: true})
	}
	for _, name := range resultColumns {
		queries = append(queries, query{name: "rows-" + name, sql: "SELECT " + name + " FROM w WHERE tiny <= 5"})
	}
	return queries, nil
}}

// resultColumns are one of each type, of which a twentieth is sent to the caller.
var resultColumns = []string{
	"id", "small", "unsigned", "single", "dbl", "price", "vast", "flag", "dt", "tm", "ts", "tz", "span", "uid", "bin", "tag", "note", "doc", "items", "point", "attrs",
}

var wideQueries = [][2]string{
	{"count", `SELECT count(*), count(small), count(note) FROM w`},
	{"filter-point", `SELECT num, name, price FROM w WHERE id = 777`},
	{"filter-range", `SELECT count(*), sum(num) FROM w WHERE small BETWEEN -100 AND 4000 AND dbl < 9000`},
	{"filter-or", `SELECT count(*) FROM w WHERE tiny = 3 OR num < 5000 OR tag = 'corla'`},
	{"filter-in", `SELECT count(*) FROM w WHERE num % 1000 IN (1, 5, 77, 300, 512, 999) AND tag NOT IN ('corla', 'fila')`},
	{"filter-null", `SELECT count(*) FROM w WHERE small IS NULL AND flag IS NOT TRUE`},
	{"filter-columns", `SELECT count(*) FROM w WHERE dbl > price AND small < tiny`},
	{"filter-text", `SELECT count(*) FROM w WHERE note >= 'hu' AND note < 'kel'`},
	{"filter-uuid", `SELECT count(*) FROM w WHERE uid < '20000000-0000-0000-0000-000000000000'`},
	{"filter-blob", `SELECT count(*), sum(octet_length(bin)) FROM w WHERE bin > 'm'::BLOB`},
	{"limit", `SELECT count(*) FROM (SELECT * FROM w WHERE tiny > 50 LIMIT 100 OFFSET 100)`},

	{"integer-math", `SELECT sum(num::BIGINT * tiny + small), sum(num // tiny), sum(big % 1000) FROM w`},
	{"bits", `SELECT sum(num & 255), max(xor(big, id) >> 7), sum(num | tiny) FROM w`},
	{"unsigned", `SELECT max(unsigned), sum(unsigned // 3) FROM w`},
	{"hugeint", `SELECT sum(big::HUGEINT * num) FROM w`},
	{"float-math", `SELECT sum(dbl * single + 1), avg(dbl / num), max(abs(dbl - 500)) FROM w`},
	{"float-functions", `SELECT sum(sqrt(dbl)), sum(ln(num)), sum(pow(single::DOUBLE, 1.5)), sum(sin(dbl) + 2) FROM w`},
	{"round", `SELECT sum(round(dbl, 1)), sum(floor(dbl)), sum(round(price)) FROM w`},
	{"decimal", `SELECT sum(price * (1 - 0.07) + tiny), avg(price) FROM w`},
	{"wide-decimal", `SELECT sum(vast + price), min(vast) FROM w WHERE vast > 1000000000000`},
	{"case", `SELECT sum(CASE WHEN tiny < 20 THEN num WHEN flag THEN small ELSE 0 END) FROM w`},
	{"case-text", `SELECT CASE WHEN num < 1000 THEN 'low' WHEN num < 500000 THEN tag ELSE 'high' END AS c, count(*) FROM w GROUP BY c`},
	{"coalesce", `SELECT sum(coalesce(small, fk, 0)), count(nullif(tiny, 7)), sum(greatest(num, small, fk)) FROM w`},
	{"cast-numbers", `SELECT sum(dbl::BIGINT), sum(num::DOUBLE), sum(single::DECIMAL(10, 3)) FROM w`},
	{"cast-from-text", `SELECT sum(digits::BIGINT), count(try_cast(note AS INTEGER)) FROM w`},
	{"cast-to-text", `SELECT max(big::VARCHAR), max(ts::VARCHAR), max(price::VARCHAR) FROM w`},

	{"length", `SELECT sum(length(note)), sum(length(name)) FROM w`},
	{"letter-case", `SELECT max(upper(note)), min(lower(name)) FROM w`},
	{"substring", `SELECT max(substring(note, 3, 6)), min(right(note, 4)) FROM w`},
	{"concat", `SELECT max(tag || '-' || name), max(concat(note, tiny)) FROM w`},
	{"replace", `SELECT sum(length(replace(note, 'la', 'xyz'))), max(trim(note, 'bv0')), max(lpad(digits, 12, '0')) FROM w`},
	{"like", `SELECT count(*) FILTER (WHERE note LIKE '%sen%ing%'), count(*) FILTER (WHERE note LIKE 'ba_a%') FROM w`},
	{"ilike", `SELECT count(*) FROM w WHERE note ILIKE '%MARQUI%'`},
	{"regexp-match", `SELECT count(*) FROM w WHERE regexp_matches(note, '(ner|pos)[a-z]+ .*7$')`},
	{"regexp-replace", `SELECT max(regexp_replace(note, '[0-9]+', 'n')) FROM w WHERE tiny <= 20`},
	{"split", `SELECT count(DISTINCT split_part(note, ' ', 2)), sum(strpos(note, '#')) FROM w`},
	{"md5", `SELECT max(md5(digits)) FROM w WHERE tiny <= 20`},

	{"date-parts", `SELECT year(dt) y, month(dt) m, count(*) FROM w GROUP BY y, m`},
	{"date-math", `SELECT max(dt + INTERVAL 1 MONTH), sum(date_diff('day', dt, ts::DATE)) FROM w`},
	{"date-trunc", `SELECT date_trunc('week', ts) AS t, count(*) FROM w GROUP BY t`},
	{"strftime", `SELECT max(strftime(ts, '%d/%m/%Y %H:%M')) FROM w`},
	{"time", `SELECT hour(tm) h, count(*) FROM w WHERE tm > TIME '06:30:00' GROUP BY h`},
	{"timestamptz", `SELECT count(*), max(epoch(tz)) FROM w WHERE tz >= TIMESTAMPTZ '2024-06-01 00:00:00+00'`},
	{"interval", `SELECT max(ts + span), count(*) FROM w WHERE span > INTERVAL 2 HOUR`},

	{"json", `SELECT sum((doc ->> '$.a')::INTEGER), max(doc ->> '$.b.c') FROM w`},
	{"list", `SELECT sum(len(items)), sum(items[2]), count(*) FILTER (WHERE list_contains(items, 7)) FROM w`},
	{"unnest", `SELECT sum(item), count(*) FROM (SELECT unnest(items) AS item FROM w)`},
	{"struct", `SELECT point.y, sum(point.x) FROM w GROUP BY 1`},
	{"map", `SELECT sum(attrs['j']) FROM w`},

	{"min-max", `SELECT min(dbl), max(big), min(note), max(name), max(dt) FROM w WHERE tiny > 1`},
	{"statistics", `SELECT stddev(dbl), var_pop(num), covar_pop(dbl, dbl + num) FROM w`},
	{"median", `SELECT median(num), quantile_cont(dbl, 0.9) FROM w`},
	{"arg-max", `SELECT tag, arg_max(name, id), bool_or(flag) FROM w GROUP BY tag`},
	{"string-agg", `SELECT sum(length(s)) FROM (SELECT string_agg(tag, ',') s FROM w GROUP BY fk)`},
	{"list-agg", `SELECT sum(l[1]) FROM (SELECT list(num ORDER BY id) l FROM w GROUP BY dt)`},
	{"count-distinct", `SELECT count(DISTINCT big), count(DISTINCT fk) FROM w`},
	{"group-nulls", `SELECT flag, tag, count(*), sum(small), avg(dbl) FROM w GROUP BY flag, tag`},
	{"group-skew", `SELECT fk, sum(price) total FROM w GROUP BY fk ORDER BY total DESC LIMIT 10`},
	{"group-double", `SELECT max(n), count(*) FROM (SELECT count(*) n FROM w GROUP BY dbl)`},
	{"group-text", `SELECT max(n), count(*) FROM (SELECT count(*) n FROM w GROUP BY note)`},
	{"group-uuid", `SELECT max(n), count(*) FROM (SELECT count(*) n FROM w GROUP BY uid)`},
	{"group-nested", `SELECT max(n), count(*) FROM (SELECT count(*) n FROM w GROUP BY point)`},
	{"rollup", `SELECT tag, tiny // 10 AS t, sum(num) FROM w GROUP BY ROLLUP (tag, t)`},
	{"distinct", `SELECT count(*) FROM (SELECT DISTINCT name, tiny FROM w)`},
	{"distinct-on", `SELECT sum(num) FROM (SELECT DISTINCT ON (fk) num FROM w ORDER BY fk, id)`},

	{"join-duplicates", `SELECT region, sum(price) FROM w JOIN d ON fk = k GROUP BY region`},
	{"join-left", `SELECT count(*), count(weight) FROM w LEFT JOIN d ON fk = k AND region < 10`},
	{"join-full", `SELECT count(*), count(w.id), count(d.id) FROM w FULL JOIN d ON num = k`},
	{"join-text", `SELECT count(*), sum(weight) FROM w JOIN d USING (name)`},
	{"join-two-keys", `SELECT count(*), sum(weight) FROM w JOIN d ON fk = d.id AND tiny = region`},
	{"join-self", `SELECT count(*), sum(b.num) FROM w a JOIN w b ON a.big = b.big WHERE a.tiny < 30`},
	{"join-uuid", `SELECT count(*), sum(b.num) FROM w a JOIN w b USING (uid) WHERE a.tiny < 5`},
	{"join-residual", `SELECT count(*) FROM w JOIN d ON fk = d.id AND small > weight`},
	{"join-range", `SELECT band, count(*) FROM w JOIN bands ON num >= lo AND num < hi GROUP BY band`},
	{"join-cross", `SELECT sum(tiny * band) FROM w, bands WHERE tiny <= 10`},
	{"exists", `SELECT count(*) FROM w WHERE EXISTS (SELECT 1 FROM d WHERE k = fk AND region = 3)`},
	{"not-in", `SELECT count(*) FROM w WHERE num NOT IN (SELECT k FROM d WHERE k IS NOT NULL)`},
	{"correlated", `SELECT count(*) FROM w WHERE small > (SELECT avg(weight) FROM d WHERE k = fk)`},

	{"union-all", `SELECT sum(v) FROM (SELECT num v FROM w UNION ALL SELECT small FROM w UNION ALL SELECT weight FROM d)`},
	{"union", `SELECT count(*) FROM (SELECT name FROM w UNION SELECT name FROM d)`},
	{"intersect", `SELECT count(*) FROM (SELECT num FROM w INTERSECT SELECT fk FROM w)`},
	{"except-all", `SELECT count(*) FROM (SELECT num FROM w EXCEPT ALL SELECT k FROM d)`},
	{"shared-cte", `WITH t AS (SELECT fk, sum(num) s FROM w GROUP BY fk) SELECT count(*) FROM t WHERE s > (SELECT avg(s) FROM t)`},
	{"recursive", `WITH RECURSIVE tree(node) AS (SELECT 1::BIGINT UNION ALL SELECT id FROM d JOIN tree ON id // 2 = node) SELECT count(*) FROM tree`},

	{"top-nulls", `SELECT id, small, note FROM w ORDER BY small DESC NULLS FIRST, id LIMIT 20`},
	{"deep-offset", `SELECT id, dbl FROM w ORDER BY dbl, id LIMIT 5 OFFSET 100000`},
	{"qualify", `SELECT tag, id FROM w QUALIFY row_number() OVER (PARTITION BY tag ORDER BY price DESC, id) <= 3`},
	{"window-skew", `SELECT sum(v) FROM (SELECT sum(small) OVER (PARTITION BY fk ORDER BY id) v FROM w)`},
	{"window-text", `SELECT max(v), sum(t) FROM (SELECT lead(name) OVER o v, tiny * ntile(10) OVER o t FROM w WINDOW o AS (ORDER BY ts, id))`},
}
