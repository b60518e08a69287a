package db_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"testing"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

// inZone returns a connection of each interface to a new database.
func inZone(t *testing.T, zone, setup string) (*db.Conn, *sql.Conn) {
	t.Helper()
	store := open(t, setup)
	pool := sql.OpenDB(store.Connector())
	conn, pooled := store.Conn(), must(pool.Conn(t.Context()))(t)
	t.Cleanup(func() {
		check(t, conn.Close())
		check(t, pooled.Close())
		check(t, pool.Close())
	})
	must(conn.Exec(t.Context(), "SET TimeZone = '"+zone+"'"))(t)
	must(pooled.ExecContext(t.Context(), "SET TimeZone = '"+zone+"'"))(t)
	return conn, pooled
}

var roundTrips = map[string][]string{
	"BOOLEAN": {"true"}, "BIGINT": {"-9223372036854775808", "0"}, "UBIGINT": {"18446744073709551615", "1"},
	"HUGEINT": {"-170141183460469231731687303715884105728", "1"}, "FLOAT": {"0.1", "nan", "-inf"}, "DOUBLE": {"0.1", "1e300", "nan"},
	"DECIMAL(38,10)": {"1234567890123456789012345678.0123456789", "1234567890123456789012345678.0123456788"}, "DECIMAL(2,2)": {"-0.05"}, "NUMERIC": {"1.125"},
	"VARCHAR": {"", `é\x41`}, "BLOB": {"", `\x5Cx41`}, "JSON": {`{"a": [1.0, "é"]}`, `"text"`, "null"}, "UUID": {"00112233-4455-6677-8899-aabbccddeeff"},
	"DATE":         {"2026-03-10", "0044-03-15 (BC)", "5000000-01-01", "infinity", "-infinity"},
	"TIME":         {"00:00:00", "23:59:59.999999", "24:00:00"},
	"TIMESTAMP":    {"2026-03-08 02:30:00", "2026-11-01 01:30:00.000001", "0001-01-01", "infinity", "-infinity"},
	"TIMESTAMP_NS": {"2026-03-08 02:30:00.123456789", "2026-03-08 02:30:00.123456788", "1969-12-31 23:59:59.999999999", "infinity"},
	"TIMESTAMPTZ":  {"2026-11-01 05:30:00+00", "2026-11-01 06:30:00+00", "1800-01-01 00:00:00+00", "-infinity"},
	"INTERVAL":     {"90 minutes", "1 day", "-1 month 2 days -00:00:00.000001", "3000000 hours"},

	"BLOB[]": {`[\xFF, NULL]`}, "JSON[]": {`[{"a": 1}, "x"]`}, "UBIGINT[]": {"[1, 18446744073709551615]", "[]"}, "FLOAT[]": {"[0.1]"},
	"INTERVAL[]": {"[1 day, 1 hour, 1 month]"}, "DECIMAL(30,2)[]": {"[1234567890123456789012345678.01]"}, "INT[][]": {"[[], [1], NULL, [NULL]]"},
	"TIMESTAMP_NS[]": {"['2026-03-08 02:30:00.123456789', infinity]"}, "TIME[]": {"['24:00:00', '10:00:00']"},
	`STRUCT(z DATE, "firstName" TEXT, u UUID)`: {"{z: 2026-03-10, firstName: x, u: 00112233-4455-6677-8899-aabbccddeeff}", "{z: NULL}"},
	"STRUCT(a INT, b TIMESTAMP)[]":             {"[{a: 1}, {a: 2, b: '2026-03-08 02:30:00'}, NULL]"},
	"MAP(VARCHAR, HUGEINT)":                    {"{a=1, b=99999999999999999999}", "{}"},
	"MAP(DATE, STRUCT(a INT, b TEXT))":         {"{2026-03-10={a: 1, b: x}, 2026-03-11={a: 1}}"},
	"MAP(BLOB, INT)":                           {`{\xFF=1}`}, "MAP(INT[], BLOB)": {`{[1, 2]=\xFF}`},
}

func TestWhatTheDriverScansFindsItsRowAndIsStoredAgain(t *testing.T) {
	for _, zone := range []string{"UTC", "America/New_York", "Pacific/Kiritimati"} {
		conn, pool := inZone(t, zone, "")
		for typ, texts := range roundTrips {
			must(conn.Exec(t.Context(), fmt.Sprintf("CREATE OR REPLACE TABLE t (id INT, v %s); CREATE OR REPLACE TABLE again (v %[1]s)", typ)))(t)
			for id, text := range texts {
				must(conn.Exec(t.Context(), fmt.Sprintf("INSERT INTO t VALUES (%d, '%s')", id, quoteSQL(text))))(t)
			}
			for id := range texts {
				var boxed any
				var text, stored string
				check(t, pool.QueryRowContext(t.Context(), "SELECT v, v::VARCHAR FROM t WHERE id = ?", id).Scan(&boxed, &stored))
				values := []any{boxed}
				if pool.QueryRowContext(t.Context(), "SELECT v FROM t WHERE id = ?", id).Scan(&text) == nil {
					values = append(values, text)
				}
				for _, v := range values {
					t.Run("", func(t *testing.T) { sendBack(t, conn, fmt.Sprint(id), stored, typ, v) })
				}
			}
		}
	}
}

func quoteSQL(text string) string {
	literal := column.NewText(column.Varchar, text).SQL()
	return literal[1 : len(literal)-1]
}

func sendBack(t *testing.T, conn *db.Conn, id, stored, typ string, v any) {
	defer func() {
		if t.Failed() {
			t.Logf("the %s %s, scanned as %#v", typ, stored, v)
		}
	}()
	must(conn.Exec(t.Context(), "DELETE FROM again"))(t)
	wantRows(t, conn, id, "SELECT id FROM t WHERE v = ?", v)
	wantRows(t, conn, id, "SELECT id FROM t WHERE v IN ($1, $1)", v)
	must(conn.Exec(t.Context(), "INSERT INTO again VALUES (NULL); UPDATE again SET v = ?; INSERT INTO again VALUES (?); INSERT INTO again SELECT ?", v, v, v))(t)
	check(t, db.Insert(t.Context(), conn, "again", []cell[any]{{v}}))
	wantRows(t, conn, "4", "SELECT count(*) FROM again WHERE v::VARCHAR = ?", stored)
}

func TestATimeTakesTheTypeOfItsPlace(t *testing.T) {
	conn, _ := inZone(t, "America/New_York", "CREATE TABLE t (d DATE, ns TIMESTAMP_NS, at TIMESTAMPTZ, s STRUCT(d DATE), l DATE[], text TEXT)")
	midnight := time.Date(2026, 3, 10, 0, 0, 0, 0, time.FixedZone("", 9*3600))
	later := midnight.Add(time.Hour + 123456789)
	must(conn.Exec(t.Context(), "INSERT INTO t VALUES ($1, $2, $2, {d: $1}, [$1], $2)", midnight, later))(t)
	wantRows(t, conn, "2026-03-10 | 2026-03-09 16:00:00.123456789 | {'d': 2026-03-10} | [2026-03-10] | 2026-03-09 12:00:00.123456789-04", "SELECT d, ns, s, l, text FROM t")
	for _, test := range []string{
		"d = $1", "d = $1::DATE", "d < $2", "d BETWEEN $1 AND $2", "d = ANY($3)", "list_contains(l, $1)", "coalesce($1, d) = d", "$1 IN (SELECT d FROM t)",
		"ns = $2", "at = $2", "ns > $4", "d <> $2",
	} {
		wantRows(t, conn, "1", "SELECT count(*) FROM t WHERE $4 IS NOT NULL AND "+test, midnight, later, []time.Time{midnight}, time.Time{})
	}
	frame := q.Table("t").Filter(q.Col("d").Eq(midnight)).Select(q.Col("d"))
	if days := must(db.Collect[string](t.Context(), conn, frame))(t); len(days) != 1 {
		t.Errorf("a frame found %v", days)
	}
	_, err := conn.Exec(t.Context(), "INSERT INTO t (d) VALUES (?)", later)
	wantError(t, err, "parameter 1, column d: cannot store the TIMESTAMP '2026-03-10 01:00:00.123456' as DATE: it has a time of day")
	wantError(t, db.Insert(t.Context(), conn, "t", []struct{ D time.Time }{{midnight}, {later}}), "column d: item 1: cannot store")
	wantRows(t, conn, "2026-03-10 | 01:00:00.123456", "SELECT $1::DATE, $1::TIME", later)
}

func TestNumbersFromGoAreNotRoundedUnasked(t *testing.T) {
	store := open(t, "CREATE TABLE t (v INT PRIMARY KEY); CREATE TABLE n (v NUMERIC); CREATE TABLE f (v FLOAT); INSERT INTO f VALUES (0.1)")
	appender := must(db.NewAppender[cell[float64]](t.Context(), store, "t"))(t)
	check(t, appender.Append(t.Context(), cell[float64]{2}))
	wantError(t, appender.Append(t.Context(), cell[float64]{2.5}), "it has a fraction")
	wantError(t, db.Upsert(t.Context(), store, "t", []cell[string]{{"2.5"}}), "it has a fraction")
	_, err := store.Exec(t.Context(), "INSERT INTO n VALUES (?)", 0.00042)
	wantError(t, err, "declare the scale")
	must(store.Exec(t.Context(), "INSERT INTO t VALUES (?::DOUBLE)", 3.6))(t)
	_, err = db.NewAppender[cell[time.Time]](t.Context(), store, "t")
	wantError(t, err, "cannot store the Go type time.Time")
	must(store.Exec(t.Context(), "CREATE TABLE l (v INT[])"))(t)
	check(t, db.Insert(t.Context(), store, "l", []cell[[]float64]{{[]float64{1, 2}}, {nil}}))
	wantError(t, db.Insert(t.Context(), store, "l", []cell[[]float64]{{nil}, {[]float64{1, 2.5}}}), "item 1: cannot store the DOUBLE '2.5' as INTEGER")
	wantRows(t, store, "[1, 2]; NULL", "FROM l")
	wantRows(t, store, "2; 4", "FROM t ORDER BY v")
	wantRows(t, store, "4", "FROM t WHERE v > ?", 2.5)
	wantRows(t, store, "0.1", "FROM f WHERE v = ?", 0.1)
}

func TestAGoMapFindsItsRowInAnyOrder(t *testing.T) {
	store := open(t, "CREATE TABLE t AS SELECT MAP {'b': 1, 'a': 2} m")
	wantRows(t, store, "{b=1, a=2}", "FROM t WHERE m = ?", map[string]int32{"a": 2, "b": 1})
	wantRows(t, store, "", "FROM t WHERE m = ?", map[string]int{"a": 1, "b": 2})
}

func TestIntoScansNestedValues(t *testing.T) {
	_, pool := inZone(t, "UTC", "")
	type person struct {
		FirstName string
		Born      *time.Time
	}
	born := time.Date(1990, 5, 6, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]any{
		"['a', 'b']": []string{"a", "b"}, "[]::INT[]": []int{}, "NULL::INT[]": []int(nil), "[1.50, 2]": []float64{1.5, 2}, "[2.00]": []int8{2},
		"[1, NULL]": []sql.Null[int]{{V: 1, Valid: true}, {}}, "[INTERVAL 1 DAY]": []time.Duration{24 * time.Hour},
		"[{firstName: 'Ada', born: DATE '1990-05-06'}]": []person{{"Ada", &born}}, "MAP {1: ['x']}": map[int][]string{1: {"x"}},
		"['00000000-0000-0000-0000-000000000001'::UUID]": [][16]byte{{15: 1}}, `'{"a": [1]}'::JSON`: map[string][]int{"a": {1}},
		"99999999999999999999": "99999999999999999999", "5": big.NewInt(5),
	} {
		got := reflect.New(reflect.TypeOf(want))
		if err := pool.QueryRowContext(t.Context(), "SELECT "+text).Scan(db.Into(got.Interface())); err != nil || !reflect.DeepEqual(got.Elem().Interface(), want) {
			t.Errorf("%s gave %#v, %v", text, got.Elem().Interface(), err)
		}
	}
	for _, text := range []string{"[1.5]", "[300]", "[NULL]", "['x']", "{a: 1}"} {
		wantError(t, pool.QueryRowContext(t.Context(), "SELECT "+text).Scan(db.Into(new([]int8))), "cannot store")
	}
}

func TestIntervalsAndLargeIntegersScanAsText(t *testing.T) {
	_, pool := inZone(t, "UTC", "")
	rows := must(pool.QueryContext(t.Context(), "SELECT i, i, i, i + INTERVAL 1 MONTH, u, u FROM (SELECT INTERVAL 90 MINUTE i, 18446744073709551615::UBIGINT u FROM range(3))"))(t)
	defer rows.Close()
	type scanned struct {
		text     string
		duration time.Duration
		parts    column.IntervalValue
		months   sql.NullString
		digits   string
		number   uint64
	}
	want := scanned{"01:30:00", 90 * time.Minute, column.IntervalValue{Micros: 5400e6}, sql.NullString{String: "1 month 01:30:00", Valid: true}, "18446744073709551615", math.MaxUint64}
	for rows.Next() {
		var got scanned
		if check(t, rows.Scan(&got.text, &got.duration, &got.parts, &got.months, &got.digits, &got.number)); got != want {
			t.Errorf("got %+v", got)
		}
	}
	check(t, rows.Err())
	wantError(t, pool.QueryRowContext(t.Context(), "SELECT INTERVAL 1 MONTH").Scan(new(time.Duration)), "1 month")
}

type marshalled map[string]int

func (m marshalled) Value() (driver.Value, error) { return json.Marshal(map[string]int(m)) }

func TestBytesGoIntoJSONAndText(t *testing.T) {
	store := open(t, "CREATE TABLE j (v JSON); CREATE TABLE s (v VARCHAR)")
	document := must(json.Marshal(map[string]int{"a": 1}))(t)
	for _, v := range []any{document, marshalled{"a": 1}, json.RawMessage(document), map[string]any{"a": 1}} {
		must(store.Exec(t.Context(), "INSERT INTO j VALUES ($1), ($1::JSON)", v))(t)
		check(t, db.Insert(t.Context(), store, "j", []cell[any]{{v}}))
	}
	check(t, db.Insert(t.Context(), store, "j", []cell[[]byte]{{document}}))
	check(t, db.Insert(t.Context(), store, "j", []cell[marshalled]{{marshalled{"a": 1}}}))
	wantRows(t, store, `{"a":1} | 14`, "SELECT v, count(*) FROM j GROUP BY v")

	wantError(t, db.Insert(t.Context(), store, "j", []cell[json.RawMessage]{{document}, {nil}, {document[:3]}}), "column v: item 2")
	must(store.Exec(t.Context(), "INSERT INTO s VALUES (?)", []byte("é")))(t)
	check(t, db.Insert(t.Context(), store, "s", []cell[[]byte]{{[]byte("é")}}))
	wantRows(t, store, "é; é", "FROM s WHERE v = ?", []byte("é"))
	wantError(t, db.Insert(t.Context(), store, "s", []cell[[]byte]{{[]byte{0xff}}}), "not valid UTF-8")

	for _, v := range []any{json.RawMessage(`{"a":`), json.RawMessage{}, []byte(`{"a":`), `{"a":`, column.NewText(column.JSON, "1, 2"), []json.RawMessage{[]byte("x")}} {
		_, err := store.Exec(t.Context(), "INSERT INTO j VALUES (?)", v)
		wantError(t, err, "not valid JSON")
		wantError(t, db.Insert(t.Context(), store, "j", []cell[any]{{v}}), "not valid JSON")
	}
	wantRows(t, store, `[0.50,-0.05]`, "SELECT to_json([0.5, -0.05]::DECIMAL(2,2)[])")
}

func TestFieldsOfTypeJSONGoBothWays(t *testing.T) {
	type address struct {
		PostCode string
		Since    time.Time
		Raw      json.RawMessage
		Photo    []byte
	}
	type row struct {
		Attributes map[string]any `cairn:",type=JSON"`
		Homes      []address      `cairn:",type=JSON"`
	}
	want := []row{{
		map[string]any{"n": 1.5, "s": "é\n", "big": json.Number("9007199254740993"), "l": []any{true, nil, map[string]any{}, "x"}},
		[]address{{"007", time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC), json.RawMessage(`[1]`), []byte{0xff, '\\'}}},
	}, {}}
	store := open(t, "")
	check(t, db.CreateTable[row](t.Context(), store, "t"))
	check(t, db.Insert(t.Context(), store, "t", want))
	wantRows(t, store, `{"big":9007199254740993,"l":[true,null,{},"x"],"n":1.5,"s":"é\n"}; NULL`, "SELECT attributes FROM t")
	if got := must(db.Collect[row](t.Context(), store, q.Table("t")))(t); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestADurationIsItsNanosecondsInAnIntegerColumn(t *testing.T) {
	store := open(t, "CREATE TABLE t (v BIGINT); INSERT INTO t VALUES (-1500000001)")
	rows := must(db.Collect[cell[time.Duration]](t.Context(), store, q.Table("t")))(t)
	check(t, db.Insert(t.Context(), store, "t", rows))
	must(store.Exec(t.Context(), "INSERT INTO t VALUES (?)", rows[0].V))(t)
	wantRows(t, store, "-1500000001 | 3", "SELECT v, count(*) FROM t WHERE v = ? GROUP BY v", rows[0].V)
	_, err := store.Exec(t.Context(), "INSERT INTO t VALUES (?)", column.IntervalValue{Micros: 1})
	wantError(t, err, "cannot store the INTERVAL")
}
