package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/cairn/cairn/db"
)

var unreadQueries = []struct{ name, sql string }{
	{"scan", "FROM t"},
	{"expressions", "SELECT id + k, upper(s) || '/' || v, repeat(s, 20) FROM t WHERE v % 7 > 0"},
	{"group", "SELECT k, count(*) FROM t GROUP BY k"},
	{"ended", "SELECT id, repeat(s, 20) FROM t LIMIT 2000"},
}

// runUnread opens 2,000 Rows, and reads one row of each.
func runUnread(ctx context.Context, s *setup) error {
	return s.usingTight(ctx, 0, s.smallTable(), func(store *db.DB) (faults error) {
		for _, q := range unreadQueries {
			if !s.wants(q.name) {
				continue
			}
			if err := s.withinBound(func() error { return s.leaveUnread(ctx, store, q.name, q.sql) }); err != nil {
				faults = errors.Join(faults, fmt.Errorf("%s: %w", q.name, err))
			}
		}
		return faults
	})
}

func (s *setup) leaveUnread(ctx context.Context, store *db.DB, name, sql string) (err error) {
	var open []*db.Rows
	defer func() {
		for _, rows := range open {
			err = errors.Join(err, rows.Close())
		}
		if left := store.Stats(); left.QueryBytes+left.ResultBytes != 0 {
			err = errors.Join(err, fmt.Errorf("%d bytes are held after Close", left.QueryBytes+left.ResultBytes))
		}
	}()
	refused := 0
	for range max(s.scaled(2000), 20) {
		switch rows, err := store.Query(ctx, sql); {
		case errors.Is(err, db.ErrTooManyOpenRows):
			refused++
		case err != nil:
			return err
		default:
			if open = append(open, rows); !rows.Next() {
				return errors.New("the result is empty")
			}
		}
	}
	stats := store.Stats()
	held := stats.QueryBytes + stats.ResultBytes
	s.logf("%s: %d are open and count as %d MiB; %d were refused", name, len(open), held>>20, refused)
	if refused > 0 && held < tightLimit/2 {
		return errors.New("some were refused while there was room")
	}
	if _, err := store.Exec(ctx, "INSERT INTO log VALUES (1)"); err != nil {
		return err
	}
	return expect(ctx, store, s.scaled(500_000), "SELECT count(DISTINCT id) FROM t")
}
