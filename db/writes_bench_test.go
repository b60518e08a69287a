package db_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
)

const keyedRows = 1 << 21

// scattered is a key in no order; scatteredSQL computes the same from i.
func scattered(i int) int64 { return int64(i) * 2654435761 % (1 << 32) }

const scatteredSQL = "i * 2654435761 % 4294967296"

func BenchmarkByKey(b *testing.B) {
	for _, keys := range []struct {
		name, sql string
		of        func(int) int64
	}{{"ascending", "i", func(i int) int64 { return int64(i) }}, {"scattered", scatteredSQL, scattered}} {
		b.Run(keys.name, func(b *testing.B) {
			pool := must(sql.Open("cairn", b.TempDir()))(b)
			defer pool.Close()
			must(pool.Exec(fmt.Sprintf(`CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR, n BIGINT, x DOUBLE);
				INSERT INTO t SELECT %s, 'name ' || i %% 1000, i %% 977, i %% 5000 / 4 FROM range(%d) r(i)`, keys.sql, keyedRows)))(b)
			next := keyedRows
			fresh := func() int64 { next++; return keys.of(next) }
			some := func() int64 { next++; return keys.of(int(scattered(next) % keyedRows)) }
			run := func(name, text string, step func(*sql.Stmt) error) {
				stmt := must(pool.Prepare(text))(b)
				defer stmt.Close()
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if err := step(stmt); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			run("lookup", "SELECT name, n, x FROM t WHERE id = ?", func(stmt *sql.Stmt) error {
				return stmt.QueryRow(some()).Scan(new(string), new(int64), new(float64))
			})
			run("insert", "INSERT INTO t VALUES (?, ?, ?, ?)", func(stmt *sql.Stmt) error {
				_, err := stmt.Exec(fresh(), "name", 1, 0.5)
				return err
			})
			run("update", "UPDATE t SET n = n + 1 WHERE id = ?", func(stmt *sql.Stmt) error {
				_, err := stmt.Exec(some())
				return err
			})
			batch := make([]any, 500)
			run("upsert500", "INSERT INTO t VALUES (?, 'a', 1, 1)"+strings.Repeat(", (?, 'a', 1, 1)", len(batch)-1)+" ON CONFLICT DO NOTHING", func(stmt *sql.Stmt) error {
				for i := range batch {
					batch[i] = fresh()
				}
				_, err := stmt.Exec(batch...)
				return err
			})
		})
	}
}
