package main

import "fmt"

// stringJoins joins on VARCHAR columns, which in Cairn share a dictionary.
var stringJoins = querySuite{dataset: stringJoinData, queries: listed(stringJoinQueries...)}

var stringJoinData = dataset{
	tables: []string{"visits", "customers"},
	generate: func(scale float64) []string {
		rows := rowsAt(scale)
		return []string{
			uniformMacro,
			`CREATE MACRO address(n) AS 'customer' || n || '@example.com'`,
			fmt.Sprintf(`CREATE TABLE visits AS SELECT address(u(i, 1, %d // 100)) AS email, u(i, 2, 1000) AS amount FROM range(%[1]d) r(i)`, rows),
			fmt.Sprintf(`CREATE TABLE customers AS SELECT address(i + 1) AS email, u(i, 3, 50) AS region FROM range(%d // 100) r(i) ORDER BY hash(i)`, rows),
		}
	},
	cairnChanges: []string{
		"CREATE DICTIONARY emails", "ALTER TABLE customers ALTER email SET DICTIONARY emails",
		"ALTER TABLE visits ALTER email SET DICTIONARY emails", "VACUUM",
	},
}

var stringJoinQueries = []query{
	{name: "all", sql: `SELECT count(*) n, sum(amount * region) total FROM visits JOIN customers USING (email)`},
	{name: "grouped", sql: `SELECT region, count(*) n, sum(amount) total FROM visits JOIN customers USING (email) GROUP BY region`},
	{name: "filtered", sql: `SELECT count(*) n, sum(amount) total FROM visits JOIN customers USING (email) WHERE region <= 5`},
}
