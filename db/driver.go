package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

func init() { sql.Register("cairn", sqlDriver{}) }

type sqlDriver struct{}

func (sqlDriver) OpenConnector(dsn string) (driver.Connector, error) { return parseDSN(dsn) }

func (sqlDriver) Open(dsn string) (driver.Conn, error) {
	c, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	conn.owned = c
	return conn, nil
}

// Connector lets database/sql use a database that is already open, as in sql.OpenDB(store.Connector()).
// Closing that pool leaves the database open.
func (d *DB) Connector() driver.Connector { return &connector{db: d, options: d.options} }

// PostgresConnector is Connector with the setting dialect = postgres, for the tools and the ORMs that speak it.
func (d *DB) PostgresConnector() driver.Connector {
	c := &connector{db: d, options: d.options, initial: map[string]string{"dialect": "postgres"}}
	c.settings, _ = settingsOf(c.initial) // which are valid
	return c
}

// A connector opens its database with the first connection.
type connector struct {
	path    string // empty if the database is someone else's
	options Options
	// Each connection starts with settings, which initial has as text.
	settings settings
	initial  map[string]string

	mu     sync.Mutex
	db     *DB
	closed bool
}

// parseDSN reads a path, then perhaps a question mark and parameters as in a URL.
func parseDSN(dsn string) (*connector, error) {
	c := &connector{path: dsn, initial: map[string]string{}}
	var parameters url.Values
	var err error
	if mark := strings.IndexByte(dsn, '?'); mark >= 0 {
		c.path = dsn[:mark]
		parameters, err = url.ParseQuery(dsn[mark+1:])
	}
	for name := range parameters {
		if err == nil {
			err = c.setParameter(name, parameters.Get(name))
		}
	}
	if err == nil && c.path == "" {
		err = errNoPath
	}
	if err == nil {
		_, err = c.options.withDefaults()
	}
	if err == nil {
		c.settings, err = settingsOf(c.initial)
	}
	if err != nil {
		return nil, fmt.Errorf("data source name %q: %w", dsn, err)
	}
	return c, nil
}

func (c *connector) setParameter(name, value string) (err error) {
	switch key := strings.ToLower(name); key {
	case "memory_limit":
		c.options.MemoryLimit, err = ParseSize(value)
	case "threads":
		if c.options.Threads, err = strconv.Atoi(value); err != nil {
			err = fmt.Errorf("threads is %q, which is not a number", value)
		}
	case "max_open_files":
		if c.options.MaxOpenFiles, err = strconv.Atoi(value); err != nil {
			err = fmt.Errorf("max_open_files is %q, which is not a number", value)
		}
	case "slow_statement":
		c.options.Logger = slog.Default() // a data source name cannot give another
		if c.options.SlowStatement, err = time.ParseDuration(value); err != nil {
			err = fmt.Errorf("slow_statement is %q, which is not a duration such as 500ms", value)
		}
	case "files":
		c.options.Files = value
	case "read_only":
		if c.options.ReadOnly, err = strconv.ParseBool(value); err != nil {
			err = fmt.Errorf("read_only is %q, which is neither true nor false", value)
		}
	default:
		if _, ok := knownSettings[key]; !ok {
			return fmt.Errorf("there is no parameter %q; the parameters are files, max_open_files, memory_limit, read_only, slow_statement and the settings %s", name, settingNames())
		}
		c.initial[key] = value
	}
	return err
}

func (*connector) Driver() driver.Driver { return sqlDriver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (c *connector) connect() (conn *driverConn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || c.db != nil && c.db.isClosed() {
		return nil, ErrClosed
	}
	if c.db == nil {
		if c.db, err = pools.acquire(c.path, c.options); err != nil {
			return nil, err
		}
	}
	options, err := c.options.withDefaults()
	if err != nil {
		return nil, err
	}
	conn = &driverConn{conn: c.db.connWith(&options)}
	conn.conn.settings, conn.conn.initial = c.settings, c.initial
	conn.conn.postgres.Store(c.settings.Postgres)
	return conn, nil
}

func (c *connector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.path == "" {
		return nil
	}
	d := c.db
	c.db, c.closed = nil, true
	if d == nil {
		return nil
	}
	return pools.release(d)
}

// pools has the databases that the driver opened, so that all pools on one directory share one.
var pools = sharing{open: map[*DB]*sharedDB{}}

type sharing struct {
	mu   sync.Mutex
	open map[*DB]*sharedDB
}

type sharedDB struct {
	directory os.FileInfo // nil in memory
	users     int
}

func (s *sharing) acquire(path string, options Options) (*DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	directory := directoryOf(path)
	for d, shared := range s.open {
		if !os.SameFile(directory, shared.directory) || options.ReadOnly != d.options.ReadOnly { // Open refuses the mix
			continue
		}
		if options.MemoryLimit != 0 && options.MemoryLimit != d.options.MemoryLimit {
			return nil, fmt.Errorf("%s is already open with another memory_limit, of %d MiB", path, d.options.MemoryLimit>>20)
		}
		shared.users++
		return d, nil
	}
	d, err := Open(path, &options)
	if err == nil {
		s.open[d] = &sharedDB{directory: directoryOf(path), users: 1}
	}
	return d, err
}

func directoryOf(path string) os.FileInfo {
	if path == InMemory {
		return nil
	}
	info, _ := os.Stat(path) // Open reports what is wrong with the path
	return info
}

func (s *sharing) release(d *DB) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[d].users--; s.open[d].users > 0 {
		return nil
	}
	delete(s.open, d)
	return d.Close()
}
