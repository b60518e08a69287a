package db_test

import (
	"crypto/md5"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const keyedRows = 17 << 16

// scattered is a number in no order; uuidSQL computes uuidOf from i.
func scattered(i int) int64 { return int64(i) * 2654435761 % (1 << 32) }

func uuidOf(i int) any { return fmt.Sprintf("%x", md5.Sum([]byte(strconv.Itoa(i)))) }

const uuidSQL = "md5(i::VARCHAR)::UUID"

func BenchmarkByKey(b *testing.B) {
	for _, keys := range []struct {
		name, sql string
		of        func(int) any
	}{{"BIGINT", "i", func(i int) any { return i }}, {"UUID", uuidSQL, uuidOf}} {
		b.Run(keys.name, func(b *testing.B) {
			pool := must(sql.Open("cairn", b.TempDir()))(b)
			defer pool.Close()
			must(pool.Exec(fmt.Sprintf(`CREATE TABLE t (id %s PRIMARY KEY, name VARCHAR, n BIGINT, x DOUBLE);
				INSERT INTO t SELECT %s, 'name ' || hash(i) %% 1000, hash(i) %% 977, hash(i) %% 5000 / 4 FROM range(%d) r(i)`, keys.name, keys.sql, keyedRows)))(b)
			next := keyedRows
			fresh := func() any { next++; return keys.of(next) }
			some := func() any { next++; return keys.of(int(scattered(next) % keyedRows)) }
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
