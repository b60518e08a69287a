package db_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/db"
	q "github.com/cairn/cairn/query"
)

const wordsTable = `CREATE TABLE words AS SELECT range AS id, CASE WHEN range % 4 > 0 THEN 'w' || range % 4 END AS word FROM range(70000)`

func errorOf(t *testing.T, on db.Querier, text string) error {
	_, err := db.Collect[string](t.Context(), on, q.SQL(text))
	return err
}

func TestGoFunctions(t *testing.T) {
	store, errOdd := open(t, wordsTable), errors.New("odd")
	check(t, db.RegisterFunc(store, "Shout", func(s string) (string, error) { return strings.ToUpper(s) + "!", nil }))
	check(t, db.RegisterFunc(store, "half", func(n int64) (int64, error) { return n / 2, []error{nil, errOdd}[n%2] }))
	check(t, db.RegisterFunc2(store, "or_else", func(s *string, otherwise string) (*string, error) {
		if s == nil {
			return &otherwise, nil
		}
		return s, nil
	}))
	check(t, db.RegisterFunc3(store, "steps", func(from time.Time, step time.Duration, at []int32) (all []time.Time, _ error) {
		for _, n := range at {
			all = append(all, from.Add(step*time.Duration(n)))
		}
		return all, nil
	}))
	wantRows(t, store, "W1! | 17500; W2! | 17500; W3! | 17500; NULL | 17500", "SELECT shout(word), count(*) FROM words GROUP BY 1 ORDER BY 1")
	wantRows(t, store, "612482500", "SELECT sum(half(id)) FROM words WHERE id % 2 = 0")
	wantRows(t, store, "x | NULL; w1 | NULL", "SELECT or_else(word, 'x'), or_else(word, NULL) FROM words LIMIT 2")
	wantRows(t, store, "2 | NULL", "SELECT hour(steps('2024-01-01', INTERVAL 1 HOUR, [1, 2])[2]), steps(now(), INTERVAL 1 HOUR, [])")
	if got := must(db.Collect[string](t.Context(), store, q.Select(q.Call("shout", "é"))))(t); got[0] != "É!" {
		t.Errorf("got %v", got)
	}
	wantIs(t, errorOf(t, store, "SELECT half(id) FROM words"), errOdd)
	wantError(t, errorOf(t, store, "SELECT half(-1)"), "index out of range [-1] in half(-1)")
	wantError(t, errorOf(t, store, "SELECT half(word) FROM words"), "half does not take the arguments (VARCHAR)")
	same := func(n int) (int, error) { return n, nil }
	wantError(t, db.RegisterFunc(store, "half", same), "there is a function of that name")
	wantError(t, db.RegisterFunc(store, "sum", same), "there is a function of that name")
	wantError(t, db.RegisterFunc(store, "", same), "a name is a letter")
	wantError(t, db.RegisterFunc(store, "f", func(chan int) (int, error) { return 0, nil }), "has no SQL type")
}

func TestGoAggregates(t *testing.T) {
	store := open(t, wordsTable)
	check(t, db.RegisterAggregate(store, "squares", db.Aggregate[int64, int64, int64]{
		Add:    func(sum *int64, n int64) error { *sum += n * n * n / n; return nil },
		Merge:  func(sum, later *int64) error { *sum += *later; return nil },
		Result: func(sum *int64) (int64, error) { return *sum, nil },
	}))
	check(t, db.RegisterAggregate(store, "chain", db.Aggregate[string, []string, string]{
		Add:     func(all *[]string, s string) error { *all = append(*all, s); return nil },
		Merge:   func(all, later *[]string) error { *all = append(*all, *later...); return nil },
		Result:  func(all *[]string) (string, error) { return strings.Join(*all, ">"), nil },
		Ordered: true,
	}))
	wantRows(t, store, "true", "SELECT bool_and(a = b) FROM (SELECT squares(id) a, sum(id * id) b FROM words WHERE id > 0 GROUP BY id % 1000)")
	wantRows(t, store, "true", "SELECT chain(word) = string_agg(word, '>') FROM words")
	wantRows(t, store, "w1>w3>w2>w1 | NULL | 14", `SELECT chain(word ORDER BY id DESC), squares(id) FILTER (WHERE id < 0), squares(DISTINCT nullif(id % 4, 0))
		FROM words WHERE id < 6`)
	wantRows(t, store, "1; 5; 13", "SELECT squares(id) OVER (ORDER BY id ROWS 1 PRECEDING) FROM words WHERE id BETWEEN 1 AND 3")
	if got := must(db.Collect[int](t.Context(), store, q.Range(1, 9).Limit(2).Select(q.Call("squares", q.Col("range")))))(t); !slices.Equal(got, []int{5}) {
		t.Errorf("got %v", got)
	}
	wantError(t, errorOf(t, store, "SELECT squares(id) FROM words"), "divide by zero in squares")
}
