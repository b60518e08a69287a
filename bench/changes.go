package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/bench/internal/worker"
)

// changes times bulk writes to TPC-H's tables, each with the CHECKPOINT after it.
type changes struct{}

// A change is timed on fresh copies of its tables, which prepare makes from the loaded ones. Both engines must then answer check alike.
type change struct {
	name, prepare, sql, check string
	atLeast                   float64
}

const (
	copyLineitem     = "CREATE TABLE t AS FROM lineitem"
	checkLineitem    = "SELECT count(*), sum(l_quantity), sum(l_linenumber), sum(l_orderkey), count(DISTINCT l_shipmode) FROM t"
	constrainedLines = `CREATE TABLE t (l_orderkey BIGINT REFERENCES known (k), l_linenumber INTEGER,
		l_quantity DECIMAL(15, 2) CHECK (l_quantity BETWEEN 1 AND 50), l_shipmode VARCHAR)`
	// scatteredRows picks about one row in 10,000.
	scatteredRows = " WHERE (l_orderkey * 7 + l_linenumber) % 9973 = 11"
)

func changeList(scale float64) []change {
	keys := max(int(1e6*scale), 1000)
	devices := func(first int) string {
		return fmt.Sprintf("SELECT %s::UUID, i FROM range(%d, %d) r(i)", worker.UUIDDigits(), first, first+keys)
	}
	return []change{
		{"update-all", copyLineitem, "UPDATE t SET l_quantity = l_quantity + 1", checkLineitem, 4},
		{"fill-column", copyLineitem + "; ALTER TABLE t ADD COLUMN net DECIMAL(18, 4)", "UPDATE t SET net = l_extendedprice * (1 - l_discount)", "SELECT sum(net) FROM t", 4},
		{"update-tenth", copyLineitem, "UPDATE t SET l_quantity = l_quantity + 1 WHERE l_partkey % 10 = 3", checkLineitem, 2},
		{"update-from", "CREATE TABLE t AS FROM orders", "UPDATE t SET o_shippriority = c_nationkey FROM customer WHERE o_custkey = c_custkey AND c_mktsegment = 'BUILDING'", "SELECT sum(o_shippriority) FROM t", 2},
		{"widen-type", copyLineitem + "; ALTER TABLE t ALTER l_linenumber TYPE INTEGER", "ALTER TABLE t ALTER l_linenumber TYPE BIGINT", checkLineitem, 3},
		{"change-type", copyLineitem, "ALTER TABLE t ALTER l_quantity TYPE DOUBLE", checkLineitem, 2},
		{"update-scattered", copyLineitem, "UPDATE t SET l_quantity = 0" + scatteredRows, checkLineitem, 3},
		{"delete-scattered", copyLineitem, "DELETE FROM t" + scatteredRows, checkLineitem, 3},
		{"delete-third", copyLineitem, "DELETE FROM t WHERE l_partkey % 3 = 0", checkLineitem, 3},
		{
			"load-constrained", "CREATE OR REPLACE TABLE known (k BIGINT PRIMARY KEY); INSERT INTO known SELECT o_orderkey FROM orders; " + constrainedLines,
			"INSERT INTO t SELECT l_orderkey, l_linenumber, l_quantity, l_shipmode FROM lineitem", checkLineitem, 1,
		},
		{"copy-table", "", copyLineitem, checkLineitem, 3},
		{
			"upsert-uuids", "CREATE TABLE t (id UUID PRIMARY KEY, n BIGINT); INSERT INTO t " + devices(0) + "; CREATE OR REPLACE TABLE arriving AS " + devices(keys/2),
			"INSERT INTO t SELECT * FROM arriving ON CONFLICT DO UPDATE SET n = excluded.n + 1", "SELECT count(*), sum(n) FROM t", 3,
		},
	}
}

func (changes) run(h *harness, name string) (_ *report, err error) {
	tables := tpch
	tables.tables = []string{"customer", "orders", "lineitem"}
	r, err := tables.prepare(h, name)
	if err != nil {
		return nil, err
	}
	defer func() { // a run that fails leaves its copy behind
		for _, e := range h.engines() {
			err = errors.Join(err, e.close(), os.RemoveAll(filepath.Join(h.data, fmt.Sprintf("%s-%g", name, h.scale), e.name)))
		}
	}()
	progress("timing")
	profileErr := h.profiled(func() {
		for _, c := range changeList(h.scale) {
			if h.wants(c.name) {
				r.add(c.compare(h))
				r.Targets = append(r.Targets, target{Name: c.name, Value: r.Outcomes[len(r.Outcomes)-1].Ratio, AtLeast: c.atLeast})
			}
		}
	})
	if h.wants("width") {
		err = measureWidth(h, r)
	}
	if err == nil && h.wants("scans") {
		err = measureScansAfterUpdates(h, r)
	}
	return r, errors.Join(profileErr, err)
}

func (c change) compare(h *harness) outcome {
	runs, answers := map[*engine][]worker.Usage{}, map[*engine][]row{}
	for range max(h.runs, 1) {
		for _, e := range h.engines() {
			usage, answer, err := c.runOn(e)
			if err != nil {
				return outcome{Name: c.name, Error: err.Error()}
			}
			runs[e], answers[e] = append(runs[e], usage), answer
		}
		if err := compareInOrder(answers[h.cairn], answers[h.duckdb]); err != nil {
			return outcome{Name: c.name, Error: err.Error()}
		}
	}
	return outcome{Name: c.name, Cairn: summarize(runs[h.cairn][0], runs[h.cairn]...), DuckDB: summarize(runs[h.duckdb][0], runs[h.duckdb]...)}
}

func (c change) runOn(e *engine) (usage worker.Usage, _ []row, err error) {
	if c.prepare != "" {
		if _, err = e.exec(c.prepare, "CHECKPOINT"); err != nil {
			return usage, nil, err
		}
	}
	response, err := e.call(worker.Request{Op: worker.Exec, SQL: c.sql + "; CHECKPOINT", Label: c.name})
	if err != nil {
		return usage, nil, err
	}
	answer, err := e.fetch(c.check)
	if err == nil {
		_, err = e.exec("DROP TABLE t", "CHECKPOINT")
	}
	return response.Usage, answer.Rows, err
}

// measureWidth updates one column of a narrow table and of a wide one, on Cairn alone.
func measureWidth(h *harness, r *report) error {
	var medians []float64
	for _, width := range []int{2, 100} {
		columns := make([]string, width)
		for i := range columns {
			columns[i] = fmt.Sprintf("(i * i + %d) %% 100003 AS c%d", i, i)
		}
		c := change{
			prepare: fmt.Sprintf("CREATE TABLE t AS SELECT %s FROM range(%d) r(i)", strings.Join(columns, ", "), rowsAt(h.scale)/5),
			sql:     "UPDATE t SET c1 = c1 + 1", check: "SELECT count(*) FROM t",
		}
		var times []float64
		for range max(h.runs, 1) {
			usage, _, err := c.runOn(h.cairn)
			if err != nil {
				return err
			}
			times = append(times, millis(usage.Wall))
		}
		medians = append(medians, median(times))
	}
	r.Targets = append(r.Targets, target{
		Name: "update of one column in 100, against one in 2", Value: medians[1] / medians[0], AtMost: 1.5,
		Detail: fmt.Sprintf("(%s and %s ms)", figure(medians[1]), figure(medians[0])),
	})
	return nil
}

// measureScansAfterUpdates compares a table that updates have changed with a clean copy of it, on Cairn alone.
func measureScansAfterUpdates(h *harness, r *report) error {
	_, err := h.cairn.exec(copyLineitem, "UPDATE t SET l_quantity = l_quantity + 1 WHERE l_partkey % 10 = 3", "UPDATE t SET l_discount = 0.1 - l_discount",
		"UPDATE t SET l_shipmode = 'MAIL' WHERE l_partkey % 50 = 7", "CREATE TABLE clean AS FROM t")
	times := map[string][]float64{}
	for range 1 + 4*h.runs {
		for _, table := range []string{"t", "clean"} {
			usage, queryErr := h.cairn.exec("SELECT l_shipmode, sum(l_quantity), sum(l_extendedprice * l_discount) FROM " + table + " WHERE l_quantity < 40 GROUP BY 1")
			err, times[table] = errors.Join(err, queryErr), append(times[table], millis(usage.Wall))
		}
	}
	r.Targets = append(r.Targets, target{Name: "scan after updates, against a clean one", Value: slices.Min(times["t"]) / slices.Min(times["clean"]), AtMost: 1.1})
	return err
}
