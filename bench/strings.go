package main

import (
	"fmt"
	"strings"
)

// A linkTable is visits to pages, whose URLs have some length and repeat in some way.
type linkTable struct {
	name string
	// rows is a share of those of the scale, and distinct a share of the rows.
	rows, distinct float64
	bytes          int
	// clustered repeats follow each other closely, as a visitor's do. Others lie anywhere.
	clustered bool
}

var linkTables = []linkTable{
	{name: "web", rows: 0.48, distinct: 1. / 7, bytes: 150, clustered: true},
	{name: "scattered", rows: 0.24, distinct: 1. / 7, bytes: 150},
	{name: "few", rows: 0.24, distinct: 0.01, bytes: 150},
	{name: "once", rows: 0.12, distinct: 1, bytes: 150},
	{name: "short", rows: 0.48, distinct: 0.4, bytes: 10, clustered: true},
	{name: "long", rows: 0.03, distinct: 0.25, bytes: 2000, clustered: true},
}

// pieceMacro makes piece(k, seed), a part of a path: a word, a number, a word in Cyrillic, or that percent-encoded.
const pieceMacro = `CREATE MACRO piece(k, seed) AS CASE u(k, seed, 8)
	WHEN 1 THEN 'id=' || u(k, seed + 1, 10000000)
	WHEN 2 THEN translate(word(z(k, seed + 2, 4000)), 'abcdefghijklmnopqrstuvwxyz', 'абцдефгхийклмнопщрстувшжыз')
	WHEN 3 THEN url_encode(translate(word(z(k, seed + 2, 4000)), 'abcdefghijklmnopqrstuvwxyz', 'абцдефгхийклмнопщрстувшжыз'))
	ELSE word(z(k, seed + 3, 4000)) END`

func (t linkTable) create(scale float64) string {
	const hostBytes, pieceBytes = 25, 13
	rows := max(1000, int(float64(rowsAt(scale))*t.rows))
	pages := int(float64(rows) * t.distinct)
	page := fmt.Sprintf("u(i, 1, %d) - 1", pages)
	switch {
	case pages == rows:
		page = "i"
	case t.clustered: // one visit in ten is to a page that is popular throughout
		page = fmt.Sprintf("CASE WHEN u(i, 2, 10) = 1 THEN z(i, 3, %[1]d // 10) ELSE greatest(i * %[1]d // %[2]d - z(i, 4, 12), 0) END", pages, rows)
	}
	url := "word(z(page, 5, 256)) || '/' || hex(page)"
	if t.bytes > hostBytes {
		url = fmt.Sprintf(`'https://' || word(site) || '.example/' ||
			array_to_string(list_transform(range(u(page, 6, %d)), lambda j: piece(page * 1000 + j, 7)), '/') || '?p=' || page`, 2*(t.bytes-hostBytes)/pieceBytes)
	}
	return fmt.Sprintf(`CREATE TABLE %s AS SELECT i AS id, site, u(i // 20, 11, 1000000) AS visitor, CASE WHEN u(i, 12, 200) > 1 THEN url ELSE '' END AS url
		FROM (SELECT i, %s AS page FROM range(%d) r(i))
		JOIN (SELECT page, site, %s AS url FROM (SELECT page, z(page // 8, 13, 2000) AS site FROM range(%d) r(page))) USING (page) ORDER BY i`,
		t.name, page, rows, url, pages)
}

const proseTable = `CREATE TABLE prose AS SELECT i AS id, array_to_string(list_transform(range(3 + u(i, 1, 16)),
	lambda j: CASE WHEN u(i * 20 + j, 2, 10) = 1 THEN upper(word(z(i * 20 + j, 3, 4000))) ELSE word(z(i * 20 + j, 3, 4000)) END), ' ') AS line
	FROM range(%d) r(i)`

var linkQueries = []query{
	{name: "lengths", sql: `SELECT site, avg(strlen(url)) l, count(*) n FROM $ WHERE url <> '' GROUP BY site ORDER BY n DESC, site LIMIT 25`},
	{name: "like", sql: `SELECT count(*) n FROM $ WHERE url LIKE '%kelpos%'`},
	{name: "like-grouped", sql: `SELECT site, min(url) url, count(*) n FROM $ WHERE url LIKE '%kelpos%' GROUP BY site ORDER BY n DESC, site LIMIT 10`},
	{name: "like-rows", sql: `SELECT * FROM $ WHERE url LIKE '%kelpos%' ORDER BY visitor, id LIMIT 10`},
	{name: "commonest", sql: `SELECT url, count(*) n FROM $ GROUP BY url ORDER BY n DESC LIMIT 10`},
}

// longStrings searches, measures and groups strings that one dictionary for the whole column does not suit.
var longStrings = func() querySuite {
	tables, queries := []string{"prose"}, []query{
		{name: "prose-ilike", sql: `SELECT count(*) n FROM prose WHERE line ILIKE '%kelpos%'`},
		{name: "prose-initials", sql: `SELECT upper(substring(line, 1, 3)) s, count(*) n FROM prose GROUP BY s`},
	}
	for _, t := range linkTables {
		tables = append(tables, t.name)
		for _, q := range linkQueries {
			queries = append(queries, query{name: t.name + "-" + q.name, sql: strings.Replace(q.sql, "$", t.name, 1)})
		}
	}
	generate := func(scale float64) []string {
		statements := []string{uniformMacro, skewedMacro, wordMacro, pieceMacro, fmt.Sprintf(proseTable, rowsAt(scale)/4)}
		for _, t := range linkTables {
			statements = append(statements, t.create(scale))
		}
		return statements
	}
	return querySuite{dataset{tables: tables, generate: generate}, listed(queries...)}
}()
