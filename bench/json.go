package main

import "github.com/cairn/cairn/bench/internal/documents"

// jsonPaths filters and groups by paths in documents of several shapes.
var jsonPaths = func() querySuite {
	var tables []string
	var queries []query
	for _, shape := range documents.Shapes {
		tables = append(tables, shape.Name)
		for _, q := range documents.Questions {
			queries = append(queries, query{name: shape.Name + "-" + q.Name, sql: q.ByPath(shape.Name, shape)})
		}
	}
	generate := func(scale float64) (statements []string) {
		for _, shape := range documents.Shapes {
			statements = append(statements, "CREATE TABLE "+shape.Name+" AS "+shape.Query(3*rowsAt(scale)/10))
		}
		return statements
	}
	return querySuite{dataset{tables: tables, generate: generate}, listed(queries...)}
}()
