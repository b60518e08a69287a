package db

import (
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

func setDialect(s *settings, name string) error {
	if name = strings.ToLower(name); name != "duckdb" && name != "postgres" {
		return fmt.Errorf("%s is not duckdb or postgres", textform.QuoteText(name))
	}
	if postgres := name == "postgres"; postgres != s.Postgres {
		if s.Postgres, s.abortPolicy = postgres, abortNever; postgres {
			s.abortPolicy = abortAlways
		}
	}
	return nil
}

func showDialect(c *Conn) column.Value { return text(c.Dialect()) }

// Dialect returns the value of that setting: "duckdb" or "postgres".
func (c *Conn) Dialect() string {
	if c.postgres.Load() {
		return "postgres"
	}
	return "duckdb"
}

// postgresSettings lists those that PostgreSQL's clients read, if the connection has their dialect.
func (s *settings) postgresSettings() (list []engine.Setting) {
	for _, fixed := range postgres.Settings {
		if s.Postgres {
			list = append(list, engine.Setting{Name: fixed.Name, Description: "Fixed, for PostgreSQL's clients", Value: text(fixed.Value)})
		}
	}
	return list
}

// keepFixed accepts a value for one of those only if it would change nothing.
func keepFixed(fixed postgres.Setting, value column.Value) error {
	if value.IsNull() || fixed.Allows(value.String()) {
		return nil
	}
	return sqlstate.FeatureNotSupported.Errorf("%s cannot be %s; it is %s", fixed.Name, textform.QuoteText(value.String()), fixed.Value)
}

// postgresBoxers give database/sql an array or a JSON document as bytes of text, which is what scanners written for PostgreSQL take.
func postgresBoxers(schema column.Schema, zone *time.Location) []gobind.Boxer {
	boxers := make([]gobind.Boxer, len(schema))
	for i, field := range schema {
		switch t := field.Type; {
		case t.Kind == column.KindJSON:
			boxers[i] = func(v *column.Vector, row int) any { return append([]byte{}, v.Bytes(row)...) }
		case postgres.IsArray(t):
			format := postgres.ArrayFormatter(postgres.Formatter(t.Element(), zone))
			boxers[i] = func(v *column.Vector, row int) any { return format(nil, v, row) }
		default:
			boxers[i] = driverBoxerFor(t)
		}
	}
	return boxers
}

// A postgresError has the fields of the errors of PostgreSQL's drivers, which GORM reads from their JSON.
type postgresError struct {
	Code, Message string
	cause         error
}

func (e *postgresError) Error() string    { return e.Message }
func (e *postgresError) SQLState() string { return e.Code }
func (e *postgresError) Unwrap() error    { return e.cause }

func showSearchPath(c *Conn) column.Value {
	if c.settings.Postgres && (c.settings.SearchPath == "" || c.settings.SearchPath == "main") {
		return text("public")
	}
	return text(c.settings.SearchPath)
}
