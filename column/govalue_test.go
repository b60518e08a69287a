package column

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
)

type (
	testStamp struct{ CreatedAt time.Time }
	testOrder struct {
		testStamp
		CustomerID int32
		Tags       []string `cairn:"labels"`
		Note       *string
		Skipped    int `cairn:"-"`
	}
	testCents int64
	testLoop  struct{ Next *testLoop }
)

func (c testCents) Value() (driver.Value, error) { return int64(c) * 100, nil }

func TestGoValuesRoundTrip(t *testing.T) {
	moment := time.Date(1969, 12, 31, 23, 59, 59, 999_999_000, time.UTC)
	for _, c := range []struct {
		value      any
		kind, text string
	}{
		{true, "BOOLEAN", "true"},
		{int8(-128), "TINYINT", "-128"},
		{uint64(math.MaxUint64), "UBIGINT", "18446744073709551615"},
		{float32(0.1), "FLOAT", "0.1"},
		{"é", "VARCHAR", "é"},
		{[]byte{0, 'a'}, "BLOB", `\x00a`},
		{[]byte(nil), "BLOB", "NULL"},
		{json.RawMessage(`{"a":1}`), "JSON", `{"a":1}`},
		{[16]byte{0: 0xff, 15: 1}, "UUID", "ff000000-0000-0000-0000-000000000001"},
		{moment, "TIMESTAMPTZ", "1969-12-31 23:59:59.999999+00"},
		{90 * time.Minute, "INTERVAL", "01:30:00"},
		{new(big.Int).Lsh(big.NewInt(-1), 100), "HUGEINT", "-1267650600228229401496703205376"},
		{(*int16)(nil), "SMALLINT", "NULL"},
		{sql.Null[uint8]{V: 7, Valid: true}, "UTINYINT", "7"},
		{sql.NullString{}, "VARCHAR", "NULL"},
		{[]*int{nil, new(2)}, "BIGINT[]", "[NULL, 2]"},
		{[]any{nil, "a"}, "VARCHAR[]", "[NULL, a]"},
		{[]string{}, "VARCHAR[]", "[]"},
		{map[string]int32{"b": 2, "a": 1}, "MAP(VARCHAR, INTEGER)", "{a=1, b=2}"},
		{
			testOrder{testStamp: testStamp{moment}, CustomerID: 3, Tags: []string{"x"}},
			"STRUCT(created_at TIMESTAMPTZ, customer_id INTEGER, labels VARCHAR[], note VARCHAR)",
			"{'created_at': '1969-12-31 23:59:59.999999+00', 'customer_id': 3, 'labels': [x], 'note': NULL}",
		},
	} {
		v, err := ValueOf(c.value)
		if err != nil || v.Type.String() != c.kind || v.String() != c.text {
			t.Errorf("ValueOf(%#v) = %s %s, %v; want %s %s", c.value, v.Type, v, err, c.kind, c.text)
			continue
		}
		back := reflect.New(reflect.TypeOf(c.value))
		if err := v.Store(back.Interface()); err != nil || !reflect.DeepEqual(back.Elem().Interface(), c.value) {
			t.Errorf("%#v came back as %#v, %v", c.value, back.Elem().Interface(), err)
		}
	}
	if v, err := ValueOf(testCents(3)); err != nil || v.Int() != 300 {
		t.Errorf("a Valuer gave %s, %v", v, err)
	}
}

func TestGoValuesThatAreRefused(t *testing.T) {
	loop := new(testLoop)
	loop.Next = loop
	for want, value := range map[string]any{
		"no SQL type": make(chan int), "nested more than": loop, "not valid JSON": []any{json.RawMessage(`{"a":`)},
		"UTF-8": "\xff", "out of range": new(big.Int).Lsh(big.NewInt(1), 127),
	} {
		if _, err := ValueOf(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ValueOf(%T): got %v, want %q", value, err, want)
		}
	}
}

func TestStoreLosesNoDigits(t *testing.T) {
	price := NewInt(Decimal(5, 2), 1250)
	var f float64
	var s string
	if err := price.Store(&f); err != nil || price.Store(&s) != nil || f != 12.5 || s != "12.50" {
		t.Errorf("got %v, %q, %v", f, s, err)
	}
	for _, c := range []struct {
		value  Value
		target any
	}{
		{price, new(int)}, {NewInt(BigInt, 128), new(int8)}, {NewInt(BigInt, -1), new(uint)}, {NullOf(BigInt), new(int)},
		{NewFloat(Double, 0.5), new(int)}, {NewInterval(IntervalValue{Months: 1}), new(time.Duration)}, {price, 1},
	} {
		if c.value.Store(c.target) == nil {
			t.Errorf("%s went into %T", c.value, c.target)
		}
	}
}
