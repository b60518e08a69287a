package main

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/bench/internal/calls"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// functionSuite times one call of every function. There are so many that each is timed only once.
type functionSuite struct{ querySuite }

func (s functionSuite) run(h *harness, name string) (*report, error) {
	defer func(runs int) { h.runs = runs }(h.runs)
	if h.queries == nil {
		h.runs = min(h.runs, 1)
	}
	return s.querySuite.run(h, name)
}

var functions = functionSuite{querySuite{
	dataset: dataset{
		tables: []string{"f"},
		generate: func(scale float64) []string {
			return []string{uniformMacro, wordMacro, fmt.Sprintf(`CREATE TABLE f AS SELECT id,
				u(id, 1, 1000000000)::BIGINT i, u(id, 2, 1000000)::BIGINT j, u(id, 3, 21) - 11 n, u(id, 4, 21) - 11 o,
				(u(id, 5, 2000000000) / 7e6 - 140)::DOUBLE x, (u(id, 6, 2000000000) / 7e6)::DOUBLE y, (u(id, 7, 10000000) / 1000)::DECIMAL(12,3) m,
				u(id, 8, 2) = 1 b, word(u(id, 9, 4096)) || ' ' || word(u(id, 10, 4096)) || ' ' || u(id, 11, 1000) s, word(u(id, 12, 1000)) t,
				encode(s) bl, DATE '2020-01-01' + u(id, 13, 2000) d, DATE '2020-01-01' + u(id, 19, 2000) e, make_timestamp(1600000000000000 + i * 100003) ts,
				make_timestamp(1600000000000000 + j * 100000007) tu, ts::TIMESTAMPTZ tz, to_hours(u(id, 14, 1000)) iv,
				('{"a": ' || j || ', "c": [' || n || ', "' || t || '"]}')::JSON js, [n, o, u(id, 15, 100), 7][:u(id, 16, 4)] l, [o, u(id, 17, 100)] k, [t, word(u(id, 18, 1000))] ls,
				{'a': n, 'z': t} st, map(['a', 'b'], [n, o]) mp
				FROM range(%d) r(id)`, rowsAt(scale))}
		},
	},
	queries: functionQueries,
}}

// functionQueries reduce each call's values to one, in a way that neither engine can answer from statistics.
func functionQueries(duckdb *engine) (queries []query, err error) {
	seen := map[string]int{}
	for _, f := range calls.All() {
		call := f.Calls[0]
		if !sqlengine.IsAggregate(f.Name) {
			kind, err := duckdb.fetch(fmt.Sprintf("SELECT typeof(%s) FROM f LIMIT 1", call))
			if err != nil {
				return nil, err
			}
			call = fmt.Sprintf(reduction(fmt.Sprint(kind.Rows[0][0])), call)
		}
		name := f.Name
		if seen[name]++; seen[name] > 1 { // another overload
			name = fmt.Sprint(name, "-", seen[name])
		}
		queries = append(queries, query{name: name, sql: "SELECT " + call + " AS v FROM f"})
	}
	return queries, nil
}

func reduction(kind string) string {
	switch {
	case strings.HasSuffix(kind, "[]"):
		return "sum(length(%s))"
	case strings.HasPrefix(kind, "STRUCT"):
		return "max(%s)::VARCHAR"
	case strings.HasPrefix(kind, "MAP"):
		return "sum(cardinality(%s))"
	case kind == "VARCHAR" || kind == "JSON":
		return "sum(strlen(%s))"
	case kind == "BLOB":
		return "sum(octet_length(%s))"
	case strings.Contains(kind, "INT") && kind != "HUGEINT" && kind != "INTERVAL":
		return "sum(%s)::VARCHAR"
	case kind == "DOUBLE":
		return "max(%s)"
	case kind == "BOOLEAN":
		return "count_if(%s)"
	}
	return "max(%s)::VARCHAR"
}
