package main

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/bench/internal/worker"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// sampleStep is the distance between the rows of a sorted result whose keys are compared.
const sampleStep = 499

// digest stands for the table "result", which the query filled: a row of checksums and, if the
// query sorts, a sample of its keys in the table's order.
func digest(e *engine, query string) (worker.Result, error) {
	empty, err := e.fetch("SELECT * FROM result LIMIT 0")
	if err != nil {
		return empty, err
	}
	order, err := sqlengine.OrderingOf(query, empty.Names)
	if err != nil {
		return empty, err
	}
	sums, err := e.fetch(checksumQuery(empty))
	if err != nil || order.Keys == nil {
		return sums, err
	}
	var keys []string
	for _, key := range order.Keys {
		keys = append(keys, sqlengine.QuoteName(empty.Names[key]))
	}
	sample, err := e.fetch(fmt.Sprintf(`SELECT * FROM (SELECT row_number() OVER () AS place, %s FROM result)
		WHERE place %% %d = 1 ORDER BY place`, strings.Join(keys, ", "), sampleStep))
	sums.Rows = append(sums.Rows, sample.Rows...)
	return sums, err
}

// checksumQuery sums each column, and its product with the one before, which tells whether the
// values are in the right rows.
func checksumQuery(result worker.Result) string {
	sums := []string{"count(*)"}
	previous := "1"
	for i, name := range result.Names {
		name = sqlengine.QuoteName(name)
		number := name
		switch result.Types[i] {
		case "VARCHAR":
			number = fmt.Sprintf("(length(%[1]s) + 10 * ascii(right(%[1]s, 1)) + 1000 * ascii(right(%[1]s, 2)))", name)
		case "DATE", "TIMESTAMP":
			number = fmt.Sprintf("epoch(%s)", name)
		case "BOOLEAN":
			number = name + "::INTEGER"
		}
		sums = append(sums, fmt.Sprintf("count(%[1]s), min(%[1]s), max(%[1]s), sum(%[2]s), sum(%[2]s::DOUBLE * %[3]s)", name, number, previous))
		previous = number
	}
	return "SELECT " + strings.Join(sums, ", ") + " FROM result"
}
