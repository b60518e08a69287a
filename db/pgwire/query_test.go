package pgwire_test

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cairn/cairn/db/pgwire"
)

var writable = &pgwire.Options{Write: true}

// samples has a value of each type as SQL, and in PostgreSQL's text.
var samples = [][3]string{
	{"BOOLEAN", "true", "t"}, {"TINYINT", "-128", "-128"}, {"SMALLINT", "-32768", "-32768"}, {"INTEGER", "-2147483648", "-2147483648"},
	{"UINTEGER", "4294967295", "4294967295"}, {"BIGINT", "-9223372036854775808", "-9223372036854775808"},
	{"UBIGINT", "18446744073709551615", "18446744073709551615"}, {"HUGEINT", "-99999999999999999999999999999999999999", "-99999999999999999999999999999999999999"},
	{"DECIMAL(9, 2)", "-0.05", "-0.05"}, {"DECIMAL(30, 5)", "1234567890123456789012345.12345", "1234567890123456789012345.12345"},
	{"FLOAT", "0.1", "0.1"}, {"DOUBLE", "0.1::DOUBLE + 0.2", "0.30000000000000004"}, {"DOUBLE", "'nan'", "NaN"}, {"DOUBLE", "'-inf'", "-Infinity"},
	{"VARCHAR", `e'a\t"b",\\\n'`, "a\t\"b\",\\\n"}, {"VARCHAR", "''", ""}, {"VARCHAR", `'\.'`, `\.`}, {"BLOB", `'\x00FF61'`, `\x00ff61`}, {"BLOB", "''", `\x`},
	{"UUID", "'f0000000-0000-4000-8000-000000000001'", "f0000000-0000-4000-8000-000000000001"},
	{"DATE", "'1999-12-31'", "1999-12-31"}, {"DATE", "'-infinity'", "-infinity"}, {"DATE", "'0044-03-15 (BC)'", "0044-03-15 BC"},
	{"TIME", "'23:59:59.000001'", "23:59:59.000001"}, {"TIMESTAMP", "'0044-03-15 (BC) 10:00:00'", "0044-03-15 10:00:00 BC"}, {"TIMESTAMP", "'infinity'", "infinity"},
	{"TIMESTAMPTZ", "'2024-06-01 12:00:00.5+02'", "2024-06-01 10:00:00.5+00"}, {"TIMESTAMP_NS", "'2024-06-01 12:00:00.123456789'", "2024-06-01 12:00:00.123456789"},
	{"INTERVAL", "'14 months -3 days 5 seconds'", "14 mon -3 day 00:00:05"}, {"JSON", `'{"a": [1, 2.50]}'`, `{"a": [1, 2.50]}`},
	{"INTEGER[]", "[1, NULL, 3]", "{1,NULL,3}"}, {"INTEGER[]", "[]", "{}"}, {"VARCHAR[]", `['NULL', '', 'a"b\', NULL]`, `{"NULL","","a\"b\\",NULL}`},
	{"BLOB[]", `['\x01']`, `{"\\x01"}`}, {"INTEGER[][]", "[[1], [], [2, 3]]", "[[1],[],[2,3]]"},
	{"STRUCT(a INTEGER, b VARCHAR)", "{'a': 1, 'b': NULL}", `{"a":1,"b":null}`}, {"MAP(VARCHAR, DATE)", "MAP {'k': '2024-01-02'}", `{"k":"2024-01-02"}`},
}

func TestEveryTypeInBothForms(t *testing.T) {
	conn := serve(t, writable).connect("")
	raw := conn.PgConn()
	for _, sample := range samples {
		exec(t, conn, fmt.Sprintf("CREATE OR REPLACE TABLE t (v %[1]s); INSERT INTO t VALUES ((%[2]s)::%[1]s), (NULL)", sample[0], sample[1]))
		var forms [2][]byte
		for format := range int16(2) {
			result := raw.ExecParams(ctx, "FROM t LIMIT 2", nil, nil, nil, []int16{format}).Read()
			check(t, result.Err)
			if forms[format] = result.Rows[0][0]; result.Rows[1][0] != nil {
				t.Errorf("%s: NULL comes as %q", sample[0], result.Rows[1][0])
			}
			if format == pgx.BinaryFormatCode {
				wantSameValue(t, conn, result.FieldDescriptions[0].DataTypeOID, forms)
			}
		}
		if string(forms[0]) != sample[2] {
			t.Errorf("%s comes as %q, want %q", sample[1], forms[0], sample[2])
		}
		for format, form := range forms {
			if err := raw.ExecParams(ctx, "INSERT INTO t VALUES ($1)", [][]byte{form}, nil, []int16{int16(format)}, nil).Read().Err; err != nil {
				t.Errorf("%s, in format %d: %v", sample[1], format, err)
			}
		}
		for _, options := range []string{"", "CSV HEADER", "(FORMAT csv, DELIMITER ';', NULL 'none', ESCAPE '\\')", "BINARY"} {
			var data bytes.Buffer
			_, err := raw.CopyTo(ctx, &data, "COPY (FROM t LIMIT 2) TO STDOUT "+options)
			check(t, err)
			if _, err = raw.CopyFrom(ctx, &data, "COPY t FROM STDIN "+options); err != nil {
				t.Errorf("%s, by COPY %s: %v", sample[1], options, err)
			}
		}
		want(t, conn, "7 5 1", "SELECT count(v) || ' ' || count(*) - count(v) || ' ' || count(DISTINCT v) || ? FROM t", "")
	}
}

// wantSameValue has the driver decode the text and the binary form.
func wantSameValue(t *testing.T, conn *pgx.Conn, oid uint32, forms [2][]byte) {
	t.Helper()
	known, _ := conn.TypeMap().TypeForOID(oid)
	var texts [2]string
	for format, form := range forms {
		value, err := known.Codec.DecodeValue(conn.TypeMap(), oid, int16(format), form)
		check(t, err)
		switch v := value.(type) {
		case time.Time:
			value = v.UTC()
		case pgtype.Numeric:
			value, _ = v.Value()
		}
		texts[format] = fmt.Sprint(value)
	}
	if texts[0] != texts[1] {
		t.Errorf("%q is %s as text, and %s in binary", forms[0], texts[0], texts[1])
	}
}

func TestParametersTakeTheTypesOfTheirPlaces(t *testing.T) {
	conn := serve(t, writable).connect("")
	for sql, oids := range map[string][]uint32{
		"SELECT name FROM items WHERE id = $1 AND price < $2 LIMIT $3":                {pgtype.Int4OID, pgtype.NumericOID, pgtype.Int8OID},
		"INSERT INTO items VALUES ($1, $2, $3)":                                       {pgtype.Int4OID, pgtype.TextOID, pgtype.NumericOID},
		"UPDATE items SET name = $2 WHERE id IN (SELECT id FROM items WHERE id > $1)": {pgtype.Int4OID, pgtype.TextOID},
		"SELECT $1, $2::DATE, name LIKE $3 FROM items WHERE id = ANY ($4::INTEGER[])": {pgtype.TextOID, pgtype.DateOID, pgtype.TextOID, pgtype.Int4ArrayOID},
		"SELECT 1 FROM items WHERE id = ANY ($1) OR id BETWEEN $2 AND $3":             {pgtype.Int4ArrayOID, pgtype.Int4OID, pgtype.Int4OID},
	} {
		described, err := conn.Prepare(ctx, "", sql)
		if err != nil || !reflect.DeepEqual(described.ParamOIDs, oids) {
			t.Errorf("%s: got %+v and %v, want %v", sql, described, err, oids)
		}
	}
	want(t, conn, "tent", "SELECT name FROM items WHERE id = $1", 2)
	want(t, conn, 0, "SELECT count(*) FROM items WHERE price = $1", "189.504")
	want(t, conn, math.Nextafter(1, 2), "SELECT $1::DOUBLE", math.Nextafter(1, 2))
	want(t, conn, 3, "SELECT 7 / 2")
	check(t, conn.PgConn().ExecParams(ctx, "SELECT $1::INTEGER", [][]byte{[]byte("1")}, nil, nil, nil).Read().Err)
	_ = wantCode(t, conn.PgConn().ExecParams(ctx, "SELECT $1::INTEGER", [][]byte{[]byte("1.5")}, nil, nil, nil).Read().Err, "22P02")
}

func TestTagsAndErrors(t *testing.T) {
	conn := serve(t, writable).connect("")
	for _, c := range [][2]string{
		{"CREATE TABLE t AS FROM items", "CREATE TABLE"}, {"INSERT INTO t FROM items", "INSERT 0 3"}, {"UPDATE t SET id = 0 WHERE id = 1 RETURNING id", "UPDATE 2"},
		{"delete FROM t", "DELETE 6"}, {"FROM items", "SELECT 3"}, {"DROP TABLE t", "DROP TABLE"}, {"/* c */ checkpoint", "CHECKPOINT"}, {"SET application_name = 'x'", "SET"}, {";", ""},
	} {
		if tag := exec(t, conn, c[0]); tag != c[1] {
			t.Errorf("%s gives the tag %q, want %q", c[0], tag, c[1])
		}
	}
	if fault := wantFailure(t, conn, "42703", "SELECT 'é';\nSELECT id,\n  nope FROM items"); fault.Position != 26 {
		t.Errorf("the position is %d, want 26", fault.Position)
	}
	if fault := wantFailure(t, conn, "23505", "INSERT INTO items (id) VALUES ($1)", 1); fault.TableName != "items" {
		t.Errorf("the table is %q", fault.TableName)
	}
	_ = wantFailure(t, conn, "0A000", "SET DateStyle = 'German'")
	if exec(t, conn, "SET TIME ZONE 'Asia/Tokyo'"); conn.PgConn().ParameterStatus("TimeZone") != "Asia/Tokyo" {
		t.Error("the client was not told of its time zone")
	}
}

func TestTransactions(t *testing.T) {
	conn := serve(t, writable).connect("")
	status := func(want byte) {
		t.Helper()
		if got := conn.PgConn().TxStatus(); got != want {
			t.Errorf("the status is %c, want %c", got, want)
		}
	}
	exec(t, conn, "BEGIN; INSERT INTO items (id) VALUES (4); SAVEPOINT s")
	status('T')
	_ = wantFailure(t, conn, "42P01", "FROM nothing")
	status('E')
	_ = wantFailure(t, conn, "25P02", "SELECT 1")
	exec(t, conn, "ROLLBACK TO s; COMMIT")
	status('I')

	exec(t, conn, "BEGIN; INSERT INTO items (id) VALUES (5)")
	_ = wantFailure(t, conn, "42P01", "FROM nothing")
	if tag := exec(t, conn, "COMMIT"); tag != "ROLLBACK" {
		t.Errorf("committing an aborted transaction gives %s", tag)
	}

	// Statements that are sent together fail together.
	_ = wantFailure(t, conn, "23505", "INSERT INTO items (id) VALUES (6); INSERT INTO items (id) VALUES (1)")
	var batch pgx.Batch
	for _, id := range []int{7, 8, 1} {
		batch.Queue("INSERT INTO items (id) VALUES ($1)", id)
	}
	_ = wantCode(t, conn.SendBatch(ctx, &batch).Close(), "23505")
	_, err := conn.PgConn().CopyFrom(ctx, strings.NewReader("9\n1.5\n"), "COPY items (id) FROM STDIN")
	if fault := wantCode(t, err, "22P02"); !strings.Contains(fault.Message, "row 2") {
		t.Errorf("the message is %q", fault.Message)
	}
	status('I')
	copied, err := conn.CopyFrom(ctx, pgx.Identifier{"items"}, []string{"id", "name"}, pgx.CopyFromRows([][]any{{10, "stove"}}))
	if err != nil || copied != 1 {
		t.Errorf("copied %d rows: %v", copied, err)
	}
	want(t, conn, "1,2,3,4,10", "SELECT string_agg(id, ',' ORDER BY id) FROM items")
}

func TestPortalsWithRowLimits(t *testing.T) {
	f := serve(t, nil)
	front := f.connect("").PgConn().Frontend()
	front.Send(&pgproto3.Parse{Query: "FROM range(100000000000)"})
	front.Send(&pgproto3.Bind{DestinationPortal: "p"})
	front.Send(&pgproto3.Execute{Portal: "p", MaxRows: 2})
	front.Send(&pgproto3.Execute{Portal: "p", MaxRows: 1})
	front.Send(&pgproto3.Sync{})
	front.Send(&pgproto3.Execute{Portal: "p"})
	front.Send(&pgproto3.Execute{Portal: "p"})
	front.Send(&pgproto3.Sync{})
	check(t, front.Flush())
	var got []string
	for range 10 {
		m, err := front.Receive()
		check(t, err)
		if row, ok := m.(*pgproto3.DataRow); ok {
			got = append(got, string(row.Values[0]))
		} else {
			got = append(got, reflect.TypeOf(m).Elem().Name())
		}
	}
	const expected = "[ParseComplete BindComplete 0 1 PortalSuspended 2 PortalSuspended ReadyForQuery ErrorResponse ReadyForQuery]"
	if fmt.Sprint(got) != expected || f.store.Stats().QueryBytes != 0 {
		t.Errorf("got %v, with %d bytes held; want %s", got, f.store.Stats().QueryBytes, expected)
	}
}
