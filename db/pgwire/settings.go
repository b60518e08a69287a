package pgwire

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// timeoutSetting is the protocol's, and not the database's.
const timeoutSetting = "statement_timeout"

// setTimeout can only shorten the server's. An empty value resets it.
func (s *session) setTimeout(value string) error {
	if _, err := strconv.Atoi(value); err == nil || value == "" {
		value = "0" + value + "ms"
	}
	timeout, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(value))
	if err != nil {
		return sqlstate.InvalidParameterValue.Errorf("statement_timeout is in milliseconds, or a time such as '30s', not %s", textform.QuoteText(value))
	}
	if s.timeout = s.server.options.StatementTimeout; timeout > 0 {
		s.timeout = min(s.timeout, timeout)
	}
	return nil
}

// applyStartup chooses PostgreSQL's dialect, and applies the client's settings.
func (s *session) applyStartup(parameters map[string]string) error {
	ctx, cancel := context.WithTimeout(s.server.ctx, s.server.options.AuthTimeout)
	defer cancel()
	set := func(name, value string) error {
		if name == timeoutSetting {
			return s.setTimeout(value)
		}
		_, err := s.db.Exec(ctx, "SET "+engine.QuoteName(name)+" = "+engine.QuoteString(value))
		return err
	}
	if s.native {
		return nil
	}
	if err := set("dialect", "postgres"); err != nil {
		return err
	}
	settings := map[string]string{}
	for name, value := range parameters {
		if name != "user" && name != "database" && name != "options" {
			settings[strings.ToLower(name)] = value
		}
	}
	for option := range strings.FieldsSeq(parameters["options"]) {
		if name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(option, "-c"), "--"), "="); name != "" {
			settings[strings.ToLower(name)] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if err := set(name, settings[name]); err != nil {
			return err
		}
	}
	for _, fixed := range postgres.Settings {
		if fixed.Reported {
			s.send(&pgproto3.ParameterStatus{Name: fixed.Name, Value: fixed.Value})
		}
	}
	s.reportZone()
	return nil
}

// reportZone tells the client of the time zone, if that has changed.
func (s *session) reportZone() {
	if zone := s.db.Zone(); zone != s.codec.Zone {
		s.codec.Zone = zone
		s.send(&pgproto3.ParameterStatus{Name: "TimeZone", Value: zone.String()})
	}
}
