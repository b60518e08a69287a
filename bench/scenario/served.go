package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

const (
	servedClients   = 50
	servedIngestP99 = 50 // ms

	// Both engines take these.
	visitColumns = "visits (id bigint PRIMARY KEY, page text, amount double precision, at timestamp)"
	fillVisits   = `INSERT INTO visits SELECT n, '/page/' || n %% 1000, n * 0.37::float8, TIMESTAMP '2026-01-01' + n * INTERVAL '1 second'
		FROM generate_series(0, %d) s(n)`
	lookUpVisit = "SELECT page, amount, at FROM visits WHERE id = $1"
)

type visit struct {
	ID     int64
	Page   string
	Amount float64
	At     time.Time
}

func runServed(ctx context.Context, s *setup) error {
	// The socket's path has to be short, which that of the scenario's folder need not be.
	sockets, err := os.MkdirTemp("", "cairn")
	if err != nil {
		return err
	}
	defer os.RemoveAll(sockets)
	rows := s.scaled(1_000_000)
	err = using(ctx, s.path("db"), nil, func(store *db.DB) error {
		if _, err := store.Exec(ctx, "CREATE TABLE "+visitColumns+";"+fmt.Sprintf(fillVisits, rows-1)); err != nil {
			return err
		}
		server, err := pgwire.Serve(store, &pgwire.Options{SocketDir: sockets})
		if err != nil {
			return err
		}
		return errors.Join(ingestBesideClients(ctx, s, store, sockets, rows), server.Close())
	})
	if s.postgres == "" {
		return err
	}
	return errors.Join(err, compareWithPostgres(ctx, s, sockets, rows))
}

func connectTo(ctx context.Context, sockets string) (*pgx.Conn, error) {
	return pgx.Connect(ctx, "user=anyone port=5432 host="+sockets)
}

// ingestBesideClients has each client ask again as soon as it has its answer.
func ingestBesideClients(ctx context.Context, s *setup, store *db.DB, sockets string, rows int) error {
	group, failed := errgroup.WithContext(ctx)
	running, stop := context.WithTimeout(failed, s.lasts(30*time.Second))
	defer stop()
	var answers atomic.Int64
	for client := range servedClients {
		group.Go(func() error {
			conn, err := connectTo(ctx, sockets)
			if err != nil {
				return err
			}
			defer conn.Close(ctx)
			for random := rand.New(rand.NewPCG(s.seed, uint64(client))); running.Err() == nil && err == nil; answers.Add(1) {
				if random.IntN(5) > 0 {
					err = checkVisit(ctx, conn, random.Int64N(int64(rows)))
				} else {
					_, err = conn.Exec(ctx, "SELECT page, count(*), sum(amount) FROM visits WHERE id >= $1 GROUP BY page ORDER BY 3 DESC LIMIT 10", random.IntN(rows))
				}
			}
			return err
		})
	}
	var latencies []time.Duration
	group.Go(func() error {
		batch := make([]visit, 50)
		for next := int64(rows); pause(running, 10*time.Millisecond); {
			for i := range batch {
				batch[i], next = visit{next, "/page/new", 1, time.Now()}, next+1
			}
			start := time.Now()
			if err := db.Insert(ctx, store, "visits", batch); err != nil {
				return err
			}
			latencies = append(latencies, time.Since(start))
		}
		return nil
	})
	err := group.Wait()
	p99 := p99Millis(latencies)
	s.logf("ingest p99 %.1f ms of %d commits, beside %d answers to %d clients", p99, len(latencies), answers.Load(), servedClients)
	if err == nil && s.timed && p99 > servedIngestP99 {
		err = fmt.Errorf("the ingest's p99 is over %d ms", servedIngestP99)
	}
	return err
}

func checkVisit(ctx context.Context, conn *pgx.Conn, id int64) error {
	var v visit
	err := conn.QueryRow(ctx, lookUpVisit, id).Scan(&v.Page, &v.Amount, &v.At)
	if err == nil && v.Amount != float64(id)*0.37 {
		err = fmt.Errorf("visit %d is %v", id, v)
	}
	return err
}

// compareWithPostgres serves from another process, as the peer does.
func compareWithPostgres(ctx context.Context, s *setup, sockets string, rows int) error {
	if err := s.buildBinary(ctx); err != nil {
		return err
	}
	server := exec.CommandContext(ctx, s.binary, "serve", s.path("db"), "--socket-dir", sockets)
	if err := server.Start(); err != nil {
		return err
	}
	defer func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() }() // the measures are taken by then
	cairn, err := connectTo(ctx, sockets)
	for tries := 0; err != nil && tries < 100 && pause(ctx, 100*time.Millisecond); tries++ {
		cairn, err = connectTo(ctx, sockets)
	}
	if err != nil {
		return err
	}
	defer cairn.Close(ctx)
	peer, err := pgx.Connect(ctx, s.postgres)
	if err != nil {
		return err
	}
	defer peer.Close(ctx)
	if _, err := peer.Exec(ctx, "SET temp_buffers = '1GB'; CREATE TEMP TABLE "+visitColumns+";"+fmt.Sprintf(fillVisits, rows-1)+"; ANALYZE visits"); err != nil {
		return err
	}
	const lookups = 20_000
	return errors.Join(
		raceWith(s, fmt.Sprint(lookups, " prepared lookups"), cairn, peer, func(conn *pgx.Conn) (err error) {
			for i, random := 0, rand.New(rand.NewPCG(s.seed, 0)); i < lookups && err == nil; i++ {
				err = checkVisit(ctx, conn, random.Int64N(int64(rows)))
			}
			return err
		}),
		raceWith(s, fmt.Sprint("fetching ", rows, " rows"), cairn, peer, func(conn *pgx.Conn) error {
			var v visit
			result, _ := conn.Query(ctx, "SELECT * FROM visits WHERE id + 0 < $1", rows) // its error comes with the rows
			tag, err := pgx.ForEachRow(result, []any{&v.ID, &v.Page, &v.Amount, &v.At}, func() error { return nil })
			if err == nil && tag.RowsAffected() != int64(rows) {
				err = fmt.Errorf("got %s", tag)
			}
			return err
		}))
}

// raceWith compares the medians of five runs each, taken in turns.
func raceWith(s *setup, name string, cairn, peer *pgx.Conn, work func(*pgx.Conn) error) error {
	var times [2][]time.Duration
	for range 5 {
		for i, conn := range []*pgx.Conn{cairn, peer} {
			start := time.Now()
			if err := work(conn); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	own, other := slices.Sorted(slices.Values(times[0]))[2], slices.Sorted(slices.Values(times[1]))[2]
	s.logf("%s: %s, and %s on PostgreSQL; ratio %.2f", name, own.Round(time.Millisecond), other.Round(time.Millisecond), float64(other)/float64(own))
	if s.timed && own > other {
		return fmt.Errorf("%s is slower than on PostgreSQL", name)
	}
	return nil
}
