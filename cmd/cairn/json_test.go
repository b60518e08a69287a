package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	const text = "SELECT 1 AS n, 'a' || chr(27) AS s, 1.50 AS d, NULL::DATE AS day"
	const object = `{"n":1,"s":"a\u001b","d":1.50,"day":null}`
	equal(t, cairn(t, "sql", ":memory:", text, "--format", "ndjson"), object+"\n")
	equal(t, strings.Join(strings.Fields(cairn(t, "sql", ":memory:", text, "--format", "json")), ""), "["+object+"]")

	path, file := shop(t), filepath.Join(t.TempDir(), "orders.ndjson")
	cairn(t, "export", path, "orders", file)
	cairn(t, "import", path, "again", file)
	equal(t, cairn(t, "sql", path, "FROM again"), cairn(t, "sql", path, "FROM orders"))
}
