package db_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/sqlgen"
	"github.com/cairn/cairn/query/engine"
)

var (
	firstSeed = flag.Uint64("first", 1, "the first seed of the generated databases")
	rounds    = flag.Uint64("rounds", 1, "how often to repeat the generated tests with new seeds")
)

// A variant is one way to run queries.
type variant struct {
	options  db.Options
	switches engine.Switches
}

var usual = variant{db.Options{Threads: 3}, engine.Switches{Check: true}}

func TestOptimizerChangesNoAnswer(t *testing.T) {
	compareVariant(t, variant{db.Options{Threads: 1}, engine.Switches{Minimal: true, Check: true}}, 5, 80, 200, 60)
}

func TestWorkersChangeNoAnswer(t *testing.T) {
	compareVariant(t, variant{options: db.Options{Threads: 1}}, 1, 140_000, 12, 8)
}

func TestMemoryLimitChangesNoAnswer(t *testing.T) {
	compareVariant(t, variant{options: db.Options{Threads: 2, MemoryLimit: 32 << 20}}, 1, 140_000, 12, 8)
}

// compareVariant holds a variant's answers to generated queries, and then the outcomes of its writes, against the usual ones.
func compareVariant(t *testing.T, other variant, databases uint64, rows, queries, writes int) {
	if testing.Short() && databases == 1 {
		t.Skip("needs several row groups")
	}
	for seed := *firstSeed; seed < *firstSeed+databases**rounds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := sqlgen.New(seed)
			script := g.Database(rows)
			a, b, compared := usual.load(t, script), other.load(t, script), 0
			for range queries {
				q := g.Query()
				want, wantErr := a.Rows(q.SQL)
				got, err := b.Rows(q.SQL)
				if sqlgen.Overflowed(err) || sqlgen.Overflowed(wantErr) || windowTooLarge(q, err) {
					continue
				}
				if compared++; err != nil || wantErr != nil {
					t.Errorf("got the error %v, and as usual %v\n%s;", err, wantErr, q.SQL)
				} else if difference := q.Difference(got, want); difference != "" {
					t.Errorf("%s\n%s;", difference, q.SQL)
				}
			}
			if compared < queries/2 {
				t.Errorf("only %d of %d queries ran", compared, queries)
			}
			for _, w := range g.Writes(writes) {
				if difference := w.Difference(w.Run(b), w.Run(a)); difference != "" {
					t.Fatalf("%s\n%s;", difference, w.SQL)
				}
			}
		})
	}
}

// windowTooLarge recognises a stated limit: the frames of a window must fit in memory.
func windowTooLarge(q sqlgen.Query, err error) bool {
	return err != nil && strings.HasPrefix(err.Error(), "out of memory") && (strings.Contains(q.SQL, " OVER (") || strings.Contains(q.SQL, " ASOF "))
}

func (v variant) load(t *testing.T, script []sqlgen.Statement) textConn {
	store := must(db.Open(filepath.Join(t.TempDir(), "db"), &v.options))(t)
	conn, aside := store.Conn(), store.Conn()
	t.Cleanup(func() {
		conn.Close()
		aside.Close()
		closeChecked(t, store)
	})
	conn.SetSwitches(v.switches)
	for _, statement := range script {
		if _, err := conn.Exec(t.Context(), statement.SQL); err != nil {
			t.Fatalf("%v\n%s", err, statement.SQL)
		}
	}
	return textConn{t, conn, aside}
}

// A textConn is two connections as a sqlgen.Engine.
type textConn struct {
	t           *testing.T
	conn, aside *db.Conn
}

func (c textConn) Exec(text string) (int64, error) { return c.conn.Exec(c.t.Context(), text) }

func (c textConn) ExecAside(text string) error {
	_, err := c.aside.Exec(c.t.Context(), text)
	return err
}

func (c textConn) Rows(text string) (all [][]string, err error) {
	rows, err := c.conn.Query(c.t.Context(), text)
	if err != nil {
		return nil, err
	}
	for b := rows.NextBatch(); b != nil; b = rows.NextBatch() {
		for row := range b.Len {
			cells := make([]string, len(b.Columns))
			for i, v := range b.Columns {
				if cells[i] = sqlgen.Null; !v.IsNull(row) {
					cells[i] = v.Value(row).String()
				}
			}
			all = append(all, cells)
		}
	}
	return all, rows.Close()
}
