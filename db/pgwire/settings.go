package pgwire

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/query/engine"
)

// reported are the settings that clients are told of when they connect. They choose their SQL by the version.
var reported = map[string]string{
	"server_version": "16.0 (Cairn)", "server_encoding": "UTF8", "client_encoding": "UTF8", "DateStyle": "ISO, MDY",
	"IntervalStyle": "postgres", "integer_datetimes": "on", "standard_conforming_strings": "on",
}

// fixed has the settings that clients like to set, and how the values that mean what the server does anyway begin. Nil allows any.
var fixed = map[string][]string{
	"application_name": nil, "client_min_messages": nil, "extra_float_digits": {"1", "2", "3"},
	"client_encoding": {"utf8", "utf-8", "unicode", "sql_ascii"}, "datestyle": {"iso"}, "intervalstyle": {"postgres"},
	"standard_conforming_strings": {"on", "true"}, "bytea_output": {"hex"},
}

// setOwn acts on a setting that is the protocol's and not the database's. An empty value resets it.
func (s *session) setOwn(name, value string) (own bool, _ error) {
	if name == "statement_timeout" {
		return true, s.setTimeout(value)
	}
	allowed, own := fixed[name]
	if allowed != nil && value != "" && !slices.ContainsFunc(allowed, func(start string) bool { return strings.HasPrefix(strings.ToLower(value), start) }) {
		return true, sqlstate.FeatureNotSupported.Errorf("%s cannot be %s; it is %s", name, textform.QuoteText(value), allowed[0])
	}
	return own, nil
}

// setTimeout can only shorten the server's.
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

// applyStartup makes division and the order of NULLs PostgreSQL's, and applies the client's settings.
func (s *session) applyStartup(parameters map[string]string) error {
	ctx, cancel := context.WithTimeout(s.server.ctx, s.server.options.AuthTimeout)
	defer cancel()
	settings := map[string]string{"integer_division": "true", "default_null_order": "postgres"}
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
		own, err := s.setOwn(name, settings[name])
		if !own {
			_, err = s.db.Exec(ctx, "SET "+engine.QuoteName(name)+" = "+engine.QuoteString(settings[name]))
		}
		if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(reported)) {
		s.send(&pgproto3.ParameterStatus{Name: name, Value: reported[name]})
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
