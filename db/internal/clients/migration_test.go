package clients

import (
	"database/sql"
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database/postgres"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

func TestGoose(t *testing.T) {
	eachWay(t, func(t *testing.T, pool *sql.DB) {
		locker, err := lock.NewPostgresSessionLocker()
		check(t, err)
		migrateUp(t, pool, goose.WithSessionLocker(locker))
		provider := migrateUp(t, pool, goose.WithSessionLocker(locker))
		expect(t, pool, tableNames, "goose_db_version orders people spending")
		expect(t, pool, "SELECT count(*) FROM goose_db_version", "4")
		_, err = provider.Status(ctx)
		check(t, err)
		_, err = provider.DownTo(ctx, 0)
		check(t, err)
		expect(t, pool, tableNames, "goose_db_version")
	})
}

func newMigrate(t *testing.T, pool *sql.DB) *migrate.Migrate {
	source, err := iofs.New(os.DirFS("testdata"), "migrate")
	check(t, err)
	conn, err := pool.Conn(ctx)
	check(t, err)
	driver, err := postgres.WithConnection(ctx, conn, new(postgres.Config))
	check(t, err)
	m, err := migrate.NewWithInstance("files", source, "cairn", driver)
	check(t, err)
	return m
}

func TestGolangMigrate(t *testing.T) {
	eachWay(t, func(t *testing.T, pool *sql.DB) {
		// Two at once: the advisory lock lets one migrate, and leaves the other nothing to do.
		both := []*migrate.Migrate{newMigrate(t, pool), newMigrate(t, pool)}
		var errs [2]error
		var running sync.WaitGroup
		for i, m := range both {
			defer m.Close()
			running.Go(func() { errs[i] = m.Up() })
		}
		running.Wait()
		if errs[0] != nil && errs[1] != nil || !errors.Is(errors.Join(errs[:]...), migrate.ErrNoChange) {
			t.Fatal(errs)
		}
		expect(t, pool, "SELECT labels FROM notes", "{new}")
		check(t, both[0].Down())
		expect(t, pool, tableNames, "schema_migrations")
		check(t, both[0].Up())
		check(t, both[0].Drop())
		expect(t, pool, tableNames, "")
	})
}
