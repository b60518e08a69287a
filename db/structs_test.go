package db_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

// shout is stored in lower case.
type shout string

func (s shout) Value() (driver.Value, error) { return strings.ToLower(string(s)), nil }

func (s *shout) Scan(src any) error {
	*s = shout(strings.ToUpper(src.(string)))
	return nil
}

type (
	audit struct{ CreatedAt time.Time }
	place struct {
		Order int8
		City  string
	}
	everything struct {
		ID int64 `cairn:"id,key"`
		audit
		Day    time.Time `cairn:",type=DATE"`
		Nanos  time.Time `cairn:",type=TIMESTAMP_NS"`
		Small  int8
		Huge   uint64
		Ratio  float32
		Score  *float64
		Price  float64 `cairn:"cost,type=DECIMAL(9,2)"`
		Exact  string  `cairn:",type=DECIMAL(30,3)"`
		Kind   string
		Note   sql.Null[string]
		Count  sql.NullInt32
		Fine   bool
		Took   time.Duration
		Key    [16]byte
		Raw    []byte
		Doc    json.RawMessage
		Tags   []string
		Limits map[string]int
		Where  *place
		Loud   shout `cairn:",type=VARCHAR"`
		Hidden int   `cairn:"-"`
	}
)

func sample(i int) everything {
	moment := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	e := everything{
		ID: int64(i), audit: audit{moment.Add(time.Duration(i) * time.Microsecond)}, Day: moment.AddDate(0, 0, -i), Nanos: moment.Add(time.Duration(i)),
		Small: int8(i), Huge: math.MaxUint64 - uint64(i), Ratio: float32(i) / 3, Price: float64(i) / 100,
		Exact: fmt.Sprintf("12345678901234567890%d.125", i), Kind: fmt.Sprint("kind ", i%7), Fine: i%2 == 0,
		Took: time.Duration(i) * time.Hour, Key: [16]byte{byte(i), 15: 1}, Loud: "HEY",
	}
	if i%3 > 0 {
		e.Score, e.Note, e.Count = new(float64(i)), sql.Null[string]{V: fmt.Sprint("note ", i), Valid: true}, sql.NullInt32{Int32: int32(-i), Valid: true}
		e.Raw, e.Doc, e.Tags = []byte{0xff, byte(i)}, json.RawMessage(`{"a":1}`), []string{"x", e.Kind}
		e.Limits, e.Where = map[string]int{"i": i}, &place{1, e.Kind}
	}
	return e
}

func TestStructsRoundTrip(t *testing.T) {
	for _, rows := range []int{0, 1, 5000} {
		t.Run(fmt.Sprint(rows), func(t *testing.T) {
			store, ctx := open(t, ""), t.Context()
			want := make([]everything, rows)
			for i := range want {
				want[i] = sample(i)
			}
			check(t, db.CreateTable[everything](ctx, store, "my table"))
			check(t, db.Insert(ctx, store, "my table", want))
			for range 2 {
				got := must(db.Collect[everything](ctx, store, q.Table("my table")))(t)
				if len(got) != rows {
					t.Fatalf("got %d rows", len(got))
				}
				for i := range got {
					if !reflect.DeepEqual(got[i], want[i]) {
						t.Fatalf(" got %+v\nwant %+v", got[i], want[i])
					}
				}
				must(store.Exec(ctx, "CHECKPOINT"))(t)
			}
		})
	}
}

func TestKeysAndIdentities(t *testing.T) {
	type user struct {
		ID    int64  `cairn:",key,identity"`
		Email string `cairn:",unique"`
	}
	type balance struct {
		UserID int `cairn:",key"`
		Cents  int
	}
	store, ctx := open(t, ""), t.Context()
	check(t, db.CreateTable[user](ctx, store, "users"))
	check(t, db.Insert(ctx, store, "users", []user{{Email: "a"}, {Email: "b"}}))
	wantError(t, db.Insert(ctx, store, "users", []user{{Email: "c"}, {Email: "a"}}), "email")
	wantRows(t, store, "1 | a; 2 | b", "SELECT * FROM users")

	check(t, db.CreateTable[balance](ctx, store, "balances"))
	check(t, db.Upsert(ctx, store, "balances", []balance{{1, 10}, {2, 20}}))
	check(t, db.Upsert(ctx, store, "balances", []balance{{2, 25}, {3, 30}}))
	wantRows(t, store, "1 | 10; 2 | 25; 3 | 30", "SELECT user_id, cents FROM balances ORDER BY 1")
}

func TestStructMistakes(t *testing.T) {
	type row struct{ N int8 }
	store, ctx := open(t, "CREATE TABLE t (s VARCHAR)"), t.Context()
	for want, text := range map[string]string{
		"column n: cannot store NULL": "SELECT * FROM (VALUES (1), (NULL)) v(n)", "'300' in the Go type int8": "SELECT 300 AS n",
		"no field for the column m": "SELECT 1 AS n, 2 AS m", "two columns": "SELECT 1 AS n, 2 AS n_",
	} {
		_, err := db.Collect[row](ctx, store, q.SQL(text))
		wantError(t, err, want)
	}
	wantError(t, db.Insert(ctx, store, "t", []row{{1}}), "no column for the field n")
	wantError(t, db.Insert(ctx, store, "t", []struct{ S string }{{"fine"}, {"\xff"}}), "column s: item 1")
	wantError(t, db.Insert(ctx, store, "t", []struct{ S string }{{"é"[:1]}, {"é"[1:]}}), "column s: item 0")
	wantError(t, db.Insert(ctx, store, "t", []int{1}), "must be structs")
	wantError(t, db.CreateTable[struct {
		N int `cairn:",primary"`
	}](ctx, store, "u"), `"primary"`)
	wantRows(t, store, "0", "SELECT count(*) FROM t")
}

func TestPointersToStructs(t *testing.T) {
	type place struct {
		ID   int
		City string `cairn:",dictionary=cities"`
	}
	store, ctx := open(t, ""), t.Context()
	places := make([]*place, 3000)
	for i := range places {
		places[i] = &place{i, fmt.Sprint("city ", i%7)}
	}
	check(t, db.CreateTable[*place](ctx, store, "t"))
	check(t, db.Insert(ctx, store, "t", places[:10]))
	insertSeq := func(items []*place) error {
		return store.Update(ctx, func(tx *db.Tx) error { return db.InsertSeq(ctx, tx, "t", slices.Values(items)) })
	}
	check(t, insertSeq(places[10:]))
	wantError(t, insertSeq([]*place{{}, nil}), "item 1: the pointer is nil")
	var ranged []*place
	for p, err := range db.All[*place](ctx, store, q.Table("t")) {
		ranged = append(ranged, must(p, err)(t))
	}
	if collected := must(db.Collect[*place](ctx, store, q.Table("t")))(t); !reflect.DeepEqual(collected, places) || !reflect.DeepEqual(ranged, places) {
		t.Error("other rows came back")
	}
	nullable := must(db.Collect[*place](ctx, store, q.SQL("FROM (VALUES ({id: 1, city: 'Oslo'}), (NULL))")))(t)
	if !reflect.DeepEqual(nullable, []*place{{1, "Oslo"}, nil}) {
		t.Errorf("a column of structs gave %v", nullable)
	}
}

func TestDBTags(t *testing.T) {
	type account struct {
		Number int64  `db:"id,omitempty" cairn:"no,key"`
		Owner  string `db:"full_name,omitempty"`
		Secret string `db:"-"`
	}
	for on, want := range map[bool]string{false: "no owner secret", true: "no full_name"} {
		store := must(db.Open(db.InMemory, &db.Options{DBTags: on}))(t)
		defer store.Close()
		given := []account{{Number: 1, Owner: "Ada"}}
		check(t, db.CreateTable[account](t.Context(), store, "accounts"))
		check(t, db.Insert(t.Context(), store, "accounts", given))
		wantRows(t, store, want, "SELECT string_agg(column_name, ' ') FROM (DESCRIBE accounts)")
		lookUp := must(store.Prepare("FROM accounts WHERE no = ?"))(t)
		for range 3 { // later runs take the short way of a key
			if read := must(db.ScanAll[account](must(lookUp.Query(t.Context(), 1))(t)))(t); len(read) != 1 || read[0] != given[0] {
				t.Errorf("read %v", read)
			}
		}
	}
}
