package clients

import (
	"context"
	"database/sql"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	_ "github.com/lib/pq"
	"github.com/pressly/goose/v3"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

var (
	ctx     = context.Background()
	rewrite = flag.Bool("rewrite", false, "record the clients' output")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// served returns an empty database that clients may write to. Its path is short enough for a socket.
func served(t *testing.T) database {
	dir, err := os.MkdirTemp("", "cairn")
	check(t, err)
	store, err := db.Open(dir, nil)
	check(t, err)
	server, err := pgwire.Serve(store, &pgwire.Options{Write: true, Listen: "127.0.0.1:0", Password: password})
	check(t, err)
	t.Cleanup(func() {
		check(t, server.Close())
		check(t, store.Check(ctx))
		check(t, store.Close())
		check(t, os.RemoveAll(dir))
	})
	return database{store, server}
}

const password = "open sesame"

type database struct {
	*db.DB
	server *pgwire.Server
}

// eachWay runs a test in the process, and through lib/pq and the socket.
func eachWay(t *testing.T, test func(t *testing.T, pool *sql.DB)) {
	t.Run("in process", func(t *testing.T) {
		pool, err := sql.Open("cairn", t.TempDir()+"?dialect=postgres")
		check(t, err)
		defer pool.Close()
		test(t, pool)
	})
	t.Run("lib/pq", func(t *testing.T) {
		pool, err := sql.Open("postgres", "user=anyone port=5432 sslmode=disable host="+served(t).Dir())
		check(t, err)
		defer pool.Close()
		test(t, pool)
	})
}

// shopDatabase is served, and has the tables of testdata/goose with a few rows.
func shopDatabase(t *testing.T) database {
	store := served(t)
	pool := sql.OpenDB(store.PostgresConnector())
	defer pool.Close()
	migrateUp(t, pool)
	_, err := pool.Exec(`INSERT INTO people (email, tags, photo) VALUES ('a@example.com', '{x,"y z"}', '\x00ff'), ('b@example.com', DEFAULT, NULL);
		INSERT INTO orders (person_id, total, weight) VALUES (1, 12.50, 0.1), (1, 3, 2)`)
	check(t, err)
	return store
}

func migrateUp(t *testing.T, pool *sql.DB, options ...goose.ProviderOption) *goose.Provider {
	provider, err := goose.NewProvider(goose.DialectPostgres, pool, os.DirFS("testdata/goose"), options...)
	check(t, err)
	_, err = provider.Up(ctx)
	check(t, err)
	return provider
}

func expect(t *testing.T, pool *sql.DB, query, want string) {
	t.Helper()
	var got sql.NullString
	check(t, pool.QueryRow(query).Scan(&got))
	if got.String != want {
		t.Errorf("%s gives %q, not %q", query, got.String, want)
	}
}

const tableNames = "SELECT string_agg(table_name, ' ' ORDER BY table_name) FROM information_schema.tables WHERE table_schema = 'public'"

// need skips a test if a command fails, except in CI.
func need(t *testing.T, command ...string) {
	if err := exec.Command(command[0], command[1:]...).Run(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs %s: %v", strings.Join(command, " "), err)
	}
}

// expectOutput holds what a command prints against a file of testdata.
func expectOutput(t *testing.T, command *exec.Cmd, name string) {
	output, err := command.CombinedOutput()
	if err != nil {
		t.Errorf("%v", err)
	}
	if *rewrite {
		check(t, os.WriteFile("testdata/"+name, output, 0o644))
	}
	want, err := os.ReadFile("testdata/" + name)
	check(t, err)
	if string(output) != string(want) {
		t.Errorf("the output differs from %s:\n%s", name, output)
	}
}
