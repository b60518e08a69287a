package main

import "fmt"

// skewedMacro makes z(i, seed, n), a number from 1 to n in which k is about as likely as 1/k.
const skewedMacro = `CREATE MACRO z(i, seed, n) AS least(floor(pow(n + 1, (u(i, seed, 1000000000) - 1) / 1e9)), n)::INTEGER`

// wordMacro makes word(k), which spells a number as syllables, so that text has the repeats of a language.
const wordMacro = `CREATE MACRO word(k) AS
	['ba', 'cor', 'den', 'fi', 'gal', 'hu', 'jo', 'kel', 'lum', 'mar', 'no', 'pra', 'ris', 'sto', 'tu', 'ven'][k % 16 + 1] ||
	['la', 'mi', 'ner', 'pos', 'qui', 'ra', 'sen', 'ta', 'vo', 'wil', 'xa', 'zen', 'do', 'ke', 'shi', 'bur'][k // 16 % 16 + 1] ||
	['', 'n', 's', 'ter', 'ly', 'ment', 'ing', 'ed', 'ion', 'al', 'ic', 'um', 'or', 'ix', 'et', 'ous'][k // 256 % 16 + 1]`

// requestsTable is a month of requests to a shop, nearly in order of time. Pages, visitors, countries
// and search words are skewed, most requests have no search or message, and a few fail.
const requestsTable = `CREATE TABLE requests AS SELECT
	TIMESTAMP '2026-03-01' + to_milliseconds(i * 2592000000 // %[1]d + u(i, 1, 2000)) AS ts,
	(hash(visitor) >> 1)::BIGINT AS visitor,
	concat_ws('.', u(visitor, 2, 223), u(visitor, 3, 255), u(visitor, 4, 255), u(visitor, 5, 254)) AS ip,
	upper(left(word(z(visitor, 6, 180)), 2)) || z(visitor, 6, 180) // 16 AS country,
	'Mozilla/5.0 (' || ['Windows NT 10.0; Win64; x64', 'iPhone; Mobile', 'Linux; Android 15; Mobile', 'Macintosh', 'X11; Linux x86_64', 'compatible; CrawlBot'][z(visitor, 7, 6)]
		|| ') Engine/' || (600 - z(visitor, 8, 40)) || '.' || z(visitor, 9, 12) AS agent,
	CASE WHEN u(i, 10, 100) <= 88 THEN 'GET' ELSE ['POST', 'PUT', 'HEAD', 'DELETE'][z(i, 11, 4)] END AS method,
	'https://' || word(z(page, 12, 40)) || '.example/' || ['product', 'blog', 'category', 'help', 'cart', 'account'][z(page, 13, 6)]
		|| '/' || word(u(page, 14, 4096)) || '-' || word(u(page, 15, 4096)) || '?id=' || page AS url,
	CASE WHEN u(i, 16, 10) <= 6 THEN 'https://www.' || word(z(i, 17, 2000)) || '.example/' || word(z(i, 18, 100)) END AS referrer,
	CASE WHEN u(i, 19, 100) <= 12 THEN word(z(i, 20, 4000)) || ' ' || word(z(i, 21, 4000)) ELSE '' END AS phrase,
	status,
	(200 + z(i, 22, 2000000))::INTEGER AS bytes,
	round(2 + pow(3000, pow(u(i, 23, 100000) / 1e5, 2)), 2)::DOUBLE AS latency,
	CASE WHEN status >= 400 THEN ['not found', 'upstream timeout', 'permission denied', 'connection reset'][z(i, 24, 4)]
		|| ' while loading ' || word(z(i, 25, 4000)) || ' on node-' || z(i, 26, 64) || ', trace ' || hash(i) END AS message,
	'{"device":"' || ['phone', 'desktop', 'tablet', 'tv'][z(visitor, 27, 4)] || '","experiment":{"id":' || z(i, 28, 30)
		|| ',"arm":"' || ['a', 'b'][u(visitor, 29, 2)] || '"}'
		|| CASE WHEN u(i, 30, 20) = 1 THEN ',"cart":' || u(i, 31, 50000) ELSE '' END || ',"render_ms":' || z(i, 32, 5000) || '}' AS properties
	FROM (SELECT i, z(i // 4, 33, %[1]d // 2) AS visitor, z(i, 34, %[1]d // 10) AS page,
		(CASE WHEN u(i, 35, 100) <= 85 THEN 200 ELSE [304, 404, 302, 500, 403, 503][z(i, 36, 6)] END)::SMALLINT AS status
		FROM range(%[1]d) r(i))`

// logs asks what the owner of a web site asks of its request log.
var logs = querySuite{
	dataset: dataset{
		tables: []string{"requests"},
		generate: func(scale float64) []string {
			return []string{uniformMacro, skewedMacro, wordMacro, fmt.Sprintf(requestsTable, rowsAt(scale))}
		},
	},
	queries: listed(
		query{name: "statuses", sql: `SELECT status, count(*) n, avg(latency) latency, sum(bytes) bytes FROM requests GROUP BY status ORDER BY n DESC`},
		query{name: "visitors", sql: `SELECT count(DISTINCT visitor) visitors, count(DISTINCT url) pages FROM requests`},
		query{name: "countries", sql: `SELECT country, count(DISTINCT visitor) n FROM requests GROUP BY country ORDER BY n DESC LIMIT 10`},
		query{name: "daily", sql: `SELECT ts::DATE AS d, count(*) n, count(DISTINCT visitor) visitors FROM requests GROUP BY d ORDER BY d`},
		query{name: "hourly", sql: `SELECT date_trunc('hour', ts) AS h, count(*) n, count(*) FILTER (WHERE status >= 500) failed
			FROM requests GROUP BY h ORDER BY h`},
		query{name: "minutes", sql: `SELECT date_trunc('minute', ts) AS m, max(latency) worst FROM requests
			WHERE ts >= TIMESTAMP '2026-03-10' AND ts < TIMESTAMP '2026-03-12' AND method = 'GET' GROUP BY m ORDER BY worst DESC LIMIT 20`},
		query{name: "pages", sql: `SELECT url, count(*) n FROM requests GROUP BY url ORDER BY n DESC LIMIT 10`},
		query{name: "slow-pages", sql: `SELECT url, count(*) n, avg(latency) latency, sum(bytes) bytes FROM requests
			WHERE status = 200 GROUP BY url HAVING count(*) >= 20 ORDER BY bytes DESC LIMIT 25`},
		query{name: "addresses", sql: `SELECT ip, status, count(*) n FROM requests GROUP BY ip, status ORDER BY n DESC LIMIT 10`},
		query{name: "phrases", sql: `SELECT phrase, count(*) n, count(DISTINCT visitor) visitors FROM requests
			WHERE phrase <> '' GROUP BY phrase ORDER BY n DESC LIMIT 10`},
		query{name: "url-search", sql: `SELECT count(*) n FROM requests WHERE url LIKE '%/blog/%sen%'`},
		query{name: "message-search", sql: `SELECT ts, url, message FROM requests WHERE message LIKE '%timeout%node-7,%' ORDER BY ts DESC LIMIT 20`},
		query{name: "bots", sql: `SELECT agent, count(*) n FROM requests WHERE agent ILIKE '%bot%' GROUP BY agent ORDER BY n DESC LIMIT 10`},
		query{name: "referrers", sql: `SELECT regexp_extract(referrer, '^https://(?:www\.)?([^/]+)', 1) AS host, count(*) n
			FROM requests WHERE referrer IS NOT NULL GROUP BY host ORDER BY n DESC LIMIT 10`},
		query{name: "sections", sql: `SELECT split_part(url, '/', 4) AS section, count(*) n, avg(length(url)) width FROM requests GROUP BY section`},
		query{name: "slowest", sql: `SELECT * FROM requests ORDER BY latency DESC, ts LIMIT 10`},
		query{name: "one-visitor", sql: `SELECT ts, url, status FROM requests
			WHERE visitor = (SELECT max(visitor) FROM requests WHERE status = 503) ORDER BY ts LIMIT 100`},
		query{name: "percentiles", sql: `SELECT method, quantile_cont(latency, 0.5) p50, quantile_cont(latency, 0.99) p99 FROM requests GROUP BY method`},
		query{name: "json-group", sql: `SELECT properties ->> '$.device' AS device, count(*) n FROM requests GROUP BY device`},
		query{name: "json-sum", sql: `SELECT properties ->> '$.experiment.arm' AS arm, sum((properties ->> '$.cart')::INTEGER) revenue
			FROM requests WHERE method = 'POST' GROUP BY arm`},
		query{name: "visits", sql: `SELECT count(*) visits FROM (
			SELECT ts, lag(ts) OVER (PARTITION BY visitor ORDER BY ts) AS previous FROM requests WHERE ts < TIMESTAMP '2026-03-08')
			WHERE previous IS NULL OR ts > previous + INTERVAL 30 MINUTE`},
		query{name: "funnel", sql: `SELECT count(DISTINCT visitor) n FROM requests
			WHERE url LIKE '%/cart/%' AND visitor IN (SELECT visitor FROM requests WHERE phrase <> '')`},
	),
}
