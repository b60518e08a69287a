package db_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
)

// oddDocument spells members in every way that JSON allows. With a low oddness most documents are regular, so that batches
// take the fast ways too.
func oddDocument(r *rand.Rand, row, oddness int) string {
	odd := func() bool { return r.IntN(1000) < oddness }
	veryOdd := func() bool { return r.IntN(1000*1000) < oddness*oddness }
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	space := func() string {
		if odd() {
			return pick(" ", "\n\t", "  ")
		}
		return ""
	}
	anything := func() string {
		return pick(`null`, `true`, `""`, `"é\"\n"`, `-0`, `-0.0`, `1e3`, `0.10`, `-0.05`, `1.5E-2`, `12345678901234567890`, `999999999999999999`, `[]`, `[1, {"n": 2}]`, `{}`, `{ }`, `{"city": 7, "n": {}}`)
	}
	object := func(members ...[2]string) string {
		var texts []string
		for _, m := range members {
			if odd() {
				m[1] = anything()
			}
			if odd() {
				texts = append(texts, fmt.Sprintf(`"rare%d":%s`, r.IntN(300), anything()), `"rare0":`+anything())
			}
			if veryOdd() {
				texts = append(texts, pick(`"`+m[0]+`"`, `"pl\u0061n"`)+":"+anything())
			}
			if m[1] != "" && !odd() {
				texts = append(texts, space()+`"`+m[0]+`"`+space()+":"+space()+m[1]+space())
			}
		}
		if odd() {
			r.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		}
		return "{" + strings.Join(texts, ",") + "}"
	}
	if veryOdd() {
		return anything()
	}
	members := [][2]string{
		{"plan", pick(`"free"`, `"pro"`, `"team"`)}, {"n", fmt.Sprint(r.IntN(100000) - 500)}, {"status", pick("200", "404", "500")}, {"id", fmt.Sprintf(`"%x"`, r.Uint64())},
		{"price", pick("", fmt.Sprintf("%d.%02d", r.IntN(50), r.IntN(100)), "3")}, {"coupon", pick("", "", `"A"`, `"B"`)}, {"tags", pick(`["a","b"]`, `[{"n":1}]`)},
		{"geo", object([2]string{"city", pick(`"Oslo"`, `"Lima"`)}, [2]string{"at", object([2]string{"n", fmt.Sprint(r.IntN(9))})})},
	}
	if row > 2000 { // the shape drifts
		members[0][0] = "tier"
	}
	return space() + object(members...) + space()
}

func TestShreddedJSONGivesTheSameAnswers(t *testing.T) {
	type event struct {
		ID    int
		Props *string
	}
	var queries []string
	for _, path := range []string{"plan", "tier", "n", "status", "id", "price", "coupon", "tags", "tags[0]", "tags[0].n", "geo", "geo.city", "geo.at.n", "geo.rare0", "plan.city", "rare0", "rare0.city", "absent"} {
		queries = append(queries, strings.ReplaceAll(`SELECT id, props->>'$.@', props->'$.@', json_type(props, '$.@'), json_exists(props, '$.@'),
			TRY_CAST(props->>'$.@' AS INTEGER), TRY_CAST(props->'$.@' AS DOUBLE), TRY_CAST(props->>'$.@' AS TINYINT) FROM %s`, "@", path))
	}
	queries = append(queries, "FROM %s", "FROM %s WHERE id % 97 = 5", "SELECT id, props->'geo'->'at'->>'n', TRY_CAST(props->'geo'->'at'->>'n' AS BIGINT), props->'$.tags[*]' FROM %s WHERE id % 3 > 0",
		"SELECT props->>'plan', props->>'coupon', count(*), sum(TRY_CAST(props->>'n' AS BIGINT)) FROM %s WHERE props->>'status' <> '404' GROUP BY ALL ORDER BY ALL",
		"SELECT id FROM %s WHERE props->>'coupon' IS NULL AND TRY_CAST(props->>'price' AS DOUBLE) > 20 AND props->'geo'->>'city' = 'Oslo'",
		"SELECT a.id, TRY_CAST(b.props->>'n' AS INTEGER), a.props->>'id' FROM %s a JOIN %s b ON a.id = b.id + 1 AND a.props->>'plan' = b.props->>'plan' ORDER BY 1")
	for _, oddness := range []int{0, 5, 150} {
		r := rand.New(rand.NewPCG(uint64(oddness), 25))
		events := make([]event, 4200)
		for i := range events {
			if events[i].ID = i; r.IntN(1000) >= oddness {
				events[i].Props = new(oddDocument(r, i, oddness))
			}
		}
		store := open(t, "CREATE TABLE shredded (id INT, props JSON); CREATE TABLE plain (id INT, props JSON ENCODING fsst)")
		for _, table := range []string{"shredded", "plain"} {
			check(t, db.Insert(t.Context(), store, table, events))
		}
		wantRows(t, store, "shredded", `SELECT encoding FROM cairn_segments('shredded') WHERE "column" = 'props'`)
		for _, query := range queries {
			wantSameLines(t, fmt.Sprint(oddness, " ", query), answerLines(t, store, strings.ReplaceAll(query, "%s", "shredded")), answerLines(t, store, strings.ReplaceAll(query, "%s", "plain")))
		}
	}
}
