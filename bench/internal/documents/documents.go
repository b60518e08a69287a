// Package documents generates JSON of several shapes, in SQL that Cairn and DuckDB both take.
package documents

import (
	"fmt"
	"strings"
)

// A Shape is a kind of document. Each has the key plan, a short string, and the key ms, an integer, at some path.
type Shape struct {
	Name, Plan, Ms string
	text           string
}

// Shapes spell a document over the columns plan and ms, the row number i, and the random numbers a and b.
var Shapes = []Shape{
	{"flat", "$.plan", "$.ms", `printf('{"plan":"%s","user":%d,"page":"/docs/page-%d","ms":%d,"paid":%s,"price":%d.%02d}', plan, a % 1000000, b % 500, ms, (b % 5 = 0)::VARCHAR, a % 90, b % 100)`},
	{"nested", "$.account.billing.plan", "$.timing.ms", `printf('{"id": "%x", "account": {"seats": %d, "billing": {"plan": "%s", "currency": "EUR"}}, "timing": {"ms": %d}, ' ||
		'"device": {"os": "os %d", "screen": [%d, 1080]}, "referrer": null}', a, b % 50, plan, ms, b % 6, 1000 + a % 4 * 300)`},
	// Ten kinds of event, each with its own keys, and some keys that any may have.
	{"kinds", "$.plan", "$.ms", `'{"kind":"k' || a % 10 || '","plan":"' || plan || '","k' || a % 10 || '_id":' || b % 100000 || ',"k' || a % 10 || '_label":"label ' || b % 40 || '"' ||
		if(b % 3 = 0, ',"coupon":"C' || a % 20 || '"', '') || if(b % 7 = 0, ',"retry":true', '') || if(a % 11 = 0, ',"tags":["new"]', '') || ',"ms":' || ms || '}'`},
	// Thousands of rare keys, a key whose type varies, and keys that change over time.
	{"untidy", "$.plan", "$.ms", `'{"flag' || a % 5000 || '":' || b % 3 || ',"plan":"' || plan || '","value":' || ['"text"', (b % 1000)::VARCHAR, '{"x":1}', 'null'][1 + a % 4] ||
		',"v' || i // 100000 || '":"' || b % 30 || '","ms":' || ms || ',"exp' || b % 3000 || '":"on"}'`},
}

// Query returns that of some rows with the columns plan, ms and props.
func (s Shape) Query(rows int) string {
	return fmt.Sprintf(`SELECT plan, ms, (%s)::JSON AS props FROM (SELECT i, a, b, ['free', 'pro', 'team', 'enterprise'][1 + a // 16 %% 4] AS plan, (b // 16 %% 50000)::INTEGER AS ms
		FROM (SELECT i, (hash(i) // 2)::BIGINT AS a, (hash(-i - 1) // 2)::BIGINT AS b FROM range(%d) r(i)))`, s.text, rows)
}

// A Question is a query of the table $t, with $plan and $ms for those values.
type Question struct{ Name, SQL string }

// Questions filter and group by paths.
var Questions = []Question{
	{"group", "SELECT $plan AS k, count(*) AS n FROM $t GROUP BY k"},
	{"filter", "SELECT count(*) AS n FROM $t WHERE $plan = 'pro'"},
	{"group-sum", "SELECT $plan AS k, sum($ms) AS n FROM $t GROUP BY k"},
	{"filter-number", "SELECT count(*) AS n FROM $t WHERE $ms > 45000"},
}

// ByPath returns the question about the documents of a table of some shape.
func (q Question) ByPath(table string, s Shape) string {
	return strings.NewReplacer("$t", table, "$plan", "(props->>'"+s.Plan+"')", "$ms", "(props->>'"+s.Ms+"')::INTEGER").Replace(q.SQL)
}

// ByColumn returns it about the plain columns.
func (q Question) ByColumn(table string) string {
	return strings.NewReplacer("$t", table, "$plan", "plan", "$ms", "ms").Replace(q.SQL)
}
