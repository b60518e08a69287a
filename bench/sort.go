package main

import "fmt"

// sorts orders one table by each kind of key, and runs each kind of window over it. A window's
// values are summed, with the row's id as a weight where any order would give the same sum.
var sorts = querySuite{
	dataset: dataset{
		tables: []string{"s"},
		generate: func(scale float64) []string {
			return []string{uniformMacro, skewedMacro, wordMacro, fmt.Sprintf(`CREATE TABLE s AS SELECT
				i::INTEGER AS id, u(i, 1, 2000000000) AS number, (u(i, 2, 2000000000) / 7e3)::DOUBLE AS amount,
				word(u(i, 3, 4096)) || ' ' || word(u(i, 4, 4096)) || ' ' || u(i, 5, 1000) AS title, word(z(i, 6, 4000)) AS city,
				DATE '2020-01-01' + u(i, 7, 2000) AS placed, u(i, 8, %[1]d // 100) AS customer, u(i, 9, 100) AS quantity
				FROM range(%[1]d) r(i)`, rowsAt(scale))}
		},
	},
	queries: listed(
		query{name: "integer", large: true, sql: `SELECT number FROM s ORDER BY number`},
		query{name: "double", large: true, sql: `SELECT id, amount FROM s ORDER BY amount DESC`},
		query{name: "string", large: true, sql: `SELECT id, title FROM s ORDER BY title`},
		query{name: "few-strings", large: true, sql: `SELECT id, city FROM s ORDER BY city`},
		query{name: "keys", large: true, sql: `SELECT city, placed, amount, id FROM s ORDER BY city, placed DESC, amount`},
		query{name: "payload", large: true, sql: `SELECT * FROM s ORDER BY number`},
		query{name: "top-number", sql: `SELECT * FROM s ORDER BY amount DESC LIMIT 100`},
		query{name: "top-string", sql: `SELECT id, title FROM s ORDER BY title LIMIT 100`},
		query{name: "top-keys", sql: `SELECT id, placed, quantity, number FROM s ORDER BY placed DESC, quantity, number LIMIT 10000`},
		query{name: "row-number", sql: overWindow(`id % 7 * row_number() OVER (PARTITION BY customer ORDER BY amount, id)`)},
		query{name: "rank", sql: overWindow(`id % 7 * rank() OVER (ORDER BY number)`)},
		query{name: "lag", sql: overWindow(`abs(quantity - lag(quantity) OVER (PARTITION BY customer ORDER BY id))`)},
		query{name: "partition-total", sql: overWindow(`amount / sum(amount) OVER (PARTITION BY city) * quantity`)},
		query{name: "running-sum", sql: overWindow(`sum(quantity) OVER (PARTITION BY customer ORDER BY placed, id)`)},
		query{name: "moving-average", sql: overWindow(`id % 7 * avg(amount) OVER (ORDER BY id ROWS BETWEEN 99 PRECEDING AND CURRENT ROW)`)},
		query{name: "moving-max", sql: overWindow(`max(number) OVER (PARTITION BY quantity ORDER BY id ROWS BETWEEN 20 PRECEDING AND 20 FOLLOWING)`)},
		query{name: "range-frame", sql: overWindow(`count(*) OVER (PARTITION BY customer ORDER BY number RANGE BETWEEN 50000000 PRECEDING AND CURRENT ROW)`)},
	),
}

func overWindow(expression string) string {
	return "SELECT sum(w) total, count(w) n FROM (SELECT " + expression + " AS w FROM s)"
}
