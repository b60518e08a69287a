package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/cairn/cairn/db"
)

// runFootprint checks what a database takes of its host's disk and file descriptors.
func runFootprint(ctx context.Context, s *setup) (err error) {
	for name, work := range map[string]func(context.Context, *setup, string) error{"idle reader": idleReader, "many tables": manyTables, "small tables": smallTables} {
		if s.wants(name) {
			err = errors.Join(err, work(ctx, s, s.path(name)))
		}
	}
	return err
}

// idleReader rewrites a table again and again, alone and then beside a transaction that is older than the table.
func idleReader(ctx context.Context, s *setup, path string) error {
	var sizes []int64
	updates := max(s.scaled(150), 10)
	churn := func(store *db.DB) error {
		_, err := store.Exec(ctx, "CREATE TABLE later AS SELECT i, hash(i) AS v FROM range(200000) r(i); CHECKPOINT")
		for i := 0; i < updates && err == nil; i++ {
			_, err = store.Exec(ctx, "UPDATE later SET v = hash(v); CHECKPOINT")
			if i%(updates/10) == 0 {
				sizes[len(sizes)-1] = max(sizes[len(sizes)-1], store.Stats().DiskBytes)
			}
		}
		return err
	}
	for i, work := range []func(*db.DB) error{churn, func(store *db.DB) error {
		return store.View(ctx, func(*db.Tx) error { return churn(store) })
	}} {
		sizes = append(sizes, 0)
		if err := using(ctx, fmt.Sprint(path, i), &db.Options{MemoryLimit: 256 << 20}, work); err != nil {
			return err
		}
	}
	s.logf("%d updates: at most %d KiB alone, and %d KiB beside an idle reader", updates, sizes[0]>>10, sizes[1]>>10)
	if sizes[1] > 2*sizes[0] {
		return fmt.Errorf("an idle reader makes the disk grow from %d to %d bytes", sizes[0], sizes[1])
	}
	return nil
}

// manyTables reads tables that each have a file, in a process that may open 1,024.
func manyTables(ctx context.Context, s *setup, path string) (err error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	lowered := syscall.Rlimit{Cur: min(1024, limit.Cur), Max: limit.Max}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &lowered); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	before, most, tables := openDescriptors(), 0, s.scaled(1100)
	for _, statement := range []string{"CREATE TABLE t%d AS SELECT i, i * i AS v FROM range(5000) r(i)", "SELECT sum(v) FROM t%d"} {
		err = errors.Join(err, using(ctx, path, nil, func(store *db.DB) (err error) {
			for i := 0; i < tables && err == nil; i++ {
				_, err = store.Exec(ctx, fmt.Sprintf(statement, i))
				most = max(most, openDescriptors()-before)
			}
			return err
		}))
	}
	s.logf("%d tables: at most %d descriptors, of the process's %d", tables, most, lowered.Cur)
	if most > int(lowered.Cur)/4 {
		err = errors.Join(err, fmt.Errorf("%d descriptors were open", most))
	}
	return err
}

// smallTables holds the size after a plain load against that after VACUUM.
func smallTables(ctx context.Context, s *setup, path string) (err error) {
	for _, rows := range []int{300, 1000, 4000, 10_000} {
		var sizes []int64
		load := fmt.Sprintf(`CREATE TABLE t AS SELECT i, DATE '2020-01-01' + (i // 10)::INTEGER AS day, 'city ' || hash(i) %% 30 AS city,
			(hash(i) %% 10000) / 100 AS price, i %% 7 = 0 AS flag, 'a remark on row ' || i AS remark FROM range(%d) r(i)`, rows)
		for _, statement := range []string{load, "VACUUM", ""} {
			err = errors.Join(err, using(ctx, fmt.Sprint(path, rows), nil, func(store *db.DB) error {
				sizes = append(sizes, store.Stats().DiskBytes)
				_, err := store.Exec(ctx, statement)
				return err
			}))
		}
		if err != nil {
			return err
		}
		s.logf("%d rows: %d bytes after loading and closing, and %d after VACUUM", rows, sizes[1], sizes[2])
		if 2*sizes[1] > 3*sizes[2] {
			return fmt.Errorf("%d rows take %d bytes, and %d after VACUUM", rows, sizes[1], sizes[2])
		}
	}
	return nil
}
