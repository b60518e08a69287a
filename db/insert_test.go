package db_test

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
)

func TestInsertReturnsIdentities(t *testing.T) {
	type user struct {
		ID   int8 `cairn:",identity"`
		Name string
	}
	ctx := t.Context()
	store := open(t, "CREATE TABLE users (name VARCHAR, id BIGINT GENERATED ALWAYS AS IDENTITY, other INTEGER) ORDER BY name")
	stored := must(db.InsertReturning(ctx, store, "users", []user{{Name: "zoe"}, {Name: "al"}}))(t)
	if want := []user{{1, "zoe"}, {2, "al"}}; !slices.Equal(stored, want) {
		t.Errorf("got %v, want %v", stored, want)
	}
	// A number that does not fit its field undoes the insert.
	_, err := db.InsertReturning(ctx, store, "users", make([]user, 200))
	wantError(t, err, "128")
	wantRows(t, store, "2", "SELECT count(*) FROM users")
}

func TestInsertNewSkipsKeys(t *testing.T) {
	store := open(t, readings+"; INSERT INTO readings VALUES (1, 'old')")
	if added := must(db.InsertNew(t.Context(), store, "readings", []reading{{1, "again"}, {2, "first"}, {2, "second"}}))(t); added != 1 {
		t.Errorf("%d rows were added", added)
	}
	wantRows(t, store, "1 | old; 2 | first", "FROM readings ORDER BY id")
}

func TestAppenderSkipsAndUpserts(t *testing.T) {
	const writers, each = 16, 20
	ctx, store := t.Context(), open(t, readings)
	appender := must(db.NewAppender[reading](ctx, store, "readings"))(t)
	var group errgroup.Group
	for writer := range int64(writers) {
		group.Go(func() (err error) {
			for i := int64(1); i <= each && err == nil; i++ {
				if err = appender.AppendNew(ctx, reading{i, "once"}, reading{i, "twice"}); err == nil {
					err = appender.Upsert(ctx, reading{0, fmt.Sprint(i)}, reading{-1 - writer, fmt.Sprint(i)})
				}
			}
			return err
		})
	}
	check(t, group.Wait())
	wantRows(t, store, fmt.Sprintf("%d | %d; once | %[1]d", each, writers+1), "SELECT site, count(*) FROM readings GROUP BY 1 ORDER BY 1")
}
