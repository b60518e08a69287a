package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cairn/cairn/db"
)

const (
	keysMemory = 128 << 20
	// keysGrowth is how much slower an operation may be in a table of a hundred times the rows.
	keysGrowth          = 3
	firstLookupDeadline = 10 * time.Millisecond
	keysOpenDeadline    = 100 * time.Millisecond

	// The keys of row i. The hashes make them random, and let a lookup compute them.
	idOfRow    = "md5(i::VARCHAR)::UUID"
	emailOfRow = "'user' || hash(i) || '@example.com'"
)

// A keyOperation is timed on one user after another.
type keyOperation struct {
	name string
	run  func(ctx context.Context, store *db.DB, present, fresh user) error
}

var keyOperations = []keyOperation{
	{name: "a row by id", run: func(ctx context.Context, store *db.DB, u, _ user) error {
		return lookUpUser(ctx, store, u, "SELECT n, id, email FROM users WHERE id = $1::UUID", u.id, new(string), new(string))
	}},
	{name: "a row by email", run: func(ctx context.Context, store *db.DB, u, _ user) error {
		return lookUpUser(ctx, store, u, "SELECT n, id, email FROM users WHERE email = $1", u.email, new(string), new(string))
	}},
	{name: "a number by id", run: func(ctx context.Context, store *db.DB, u, _ user) error {
		return lookUpUser(ctx, store, u, "SELECT n FROM users WHERE id = $1::UUID", u.id)
	}},
	{name: "a number by email", run: func(ctx context.Context, store *db.DB, u, _ user) error {
		return lookUpUser(ctx, store, u, "SELECT n FROM users WHERE email = $1", u.email)
	}},
	{name: "an insert", run: func(ctx context.Context, store *db.DB, _, u user) error {
		_, err := store.Exec(ctx, "INSERT INTO users VALUES ($1::UUID, $2, $3)", u.id, u.email, u.n)
		return err
	}},
}

// A user is a row of the table, with its keys as text.
type user struct {
	id, email string
	n         int
}

// runKeys grows a table with two random keys from 1M to 100M rows, and compares small operations at both sizes.
func runKeys(ctx context.Context, s *setup) error {
	options, loaded := &db.Options{MemoryLimit: keysMemory}, 0
	var times [2][]time.Duration
	// A smaller scale shortens the growth, and starts from the same size if it can.
	most := s.scaled(100_000_000)
	for i, rows := range []int{min(1_000_000, most/10), most} {
		err := s.within(2*keysMemory+50<<20, func() (err error) {
			if err := s.loadUsers(ctx, options, loaded, rows); err != nil {
				return err
			}
			times[i], err = s.timeKeys(ctx, options, rows)
			return err
		})
		if err != nil {
			return err
		}
		loaded = rows
	}
	var faults error
	for i, operation := range keyOperations {
		growth := float64(times[1][i]) / float64(times[0][i])
		if s.logf("%s takes %.2f times as long", operation.name, growth); s.timed && growth > keysGrowth {
			faults = errors.Join(faults, fmt.Errorf("%s has grown from %s to %s", operation.name, times[0][i], times[1][i]))
		}
	}
	return errors.Join(faults, using(ctx, s.path("db"), options, func(store *db.DB) error {
		return expect(ctx, store, loaded, "SELECT count(*) FROM users WHERE n >= 0")
	}))
}

// loadUsers adds the rows from first up to end, in ten statements.
func (s *setup) loadUsers(ctx context.Context, options *db.Options, first, end int) error {
	store, err := db.Open(s.path("db"), options)
	if err != nil {
		return err
	}
	_, err = store.Exec(ctx, "CREATE TABLE IF NOT EXISTS users (id UUID PRIMARY KEY, email VARCHAR UNIQUE, n BIGINT)")
	for step := (end - first + 9) / 10; first < end && err == nil; first += step {
		_, err = store.Exec(ctx, fmt.Sprintf("INSERT INTO users SELECT %s, %s, i FROM range(%d, %d) r(i)", idOfRow, emailOfRow, first, min(first+step, end)))
	}
	bytes := store.Stats().DiskBytes
	err = errors.Join(err, store.Close())
	s.logf("%d rows are loaded, in %d MiB", end, bytes>>20)
	return err
}

// usersNumbered computes the keys of some rows in a database of its own, so that the one being timed stays cold.
func usersNumbered(ctx context.Context, count int, number func() int) (users []user, err error) {
	err = using(ctx, ":memory:", nil, func(store *db.DB) error {
		for range count {
			u := user{n: number()}
			sql := fmt.Sprintf("SELECT (%s)::VARCHAR, %s FROM (SELECT $1::BIGINT AS i)", idOfRow, emailOfRow)
			if err := scan(ctx, store, sql, []any{u.n}, &u.id, &u.email); err != nil {
				return err
			}
			users = append(users, u)
		}
		return nil
	})
	return users, err
}

// timeKeys opens the table, and returns the mean time of each of keyOperations without its slowest hundredth. The median
// would hide the lookups that miss the cache.
func (s *setup) timeKeys(ctx context.Context, options *db.Options, rows int) (times []time.Duration, err error) {
	random, count, next := rand.New(rand.NewPCG(s.seed, 0)), max(s.scaled(3000), 100), -rows
	present, presentErr := usersNumbered(ctx, count, func() int { return random.IntN(rows) })
	fresh, freshErr := usersNumbered(ctx, count, func() int { next--; return next })
	if err := errors.Join(presentErr, freshErr); err != nil {
		return nil, err
	}
	start := time.Now()
	store, err := db.Open(s.path("db"), options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	opening := time.Since(start)
	for i, operation := range keyOperations {
		each := make([]time.Duration, count)
		for j := range each {
			start := time.Now()
			err := operation.run(ctx, store, present[j], fresh[j])
			if each[j] = time.Since(start); err != nil {
				return nil, err
			}
		}
		if i == 0 {
			s.logf("opening takes %s, and the first lookup %s", opening, each[0])
			if s.timed && (opening > keysOpenDeadline || each[0] > firstLookupDeadline) {
				return nil, fmt.Errorf("opening %d rows took %s, and the first lookup %s", rows, opening, each[0])
			}
		}
		slices.Sort(each)
		var total time.Duration
		for _, one := range each[:count*99/100] {
			total += one
		}
		times = append(times, total/time.Duration(count*99/100))
		s.logf("%s takes %s; median %s, 99th percentile %s", operation.name, times[i], each[count/2], each[count*99/100])
	}
	return times, refusesUser(ctx, store, present[0], fresh[0])
}

// lookUpUser runs a query whose first column is n.
func lookUpUser(ctx context.Context, store *db.DB, want user, sql, key string, others ...any) error {
	var got int
	err := scan(ctx, store, sql, []any{key}, append([]any{&got}, others...)...)
	if err == nil && got != want.n {
		return fmt.Errorf("%s leads to row %d, and belongs to row %d", key, got, want.n)
	}
	return err
}

// refusesUser fails unless each key of some users is taken.
func refusesUser(ctx context.Context, store *db.DB, users ...user) error {
	for _, u := range users {
		for _, keys := range [][]any{{u.id, "nobody@example.com"}, {"00000000-0000-0000-0000-000000000000", u.email}} {
			_, err := store.Exec(ctx, "INSERT INTO users VALUES ($1::UUID, $2, 0)", keys...)
			if _, refused := errors.AsType[*db.ConstraintError](err); !refused {
				return errors.Join(err, fmt.Errorf("%v is taken, and was not refused", keys))
			}
		}
	}
	return nil
}
