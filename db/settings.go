package db

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/postgres"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/internal/zoneinfo"
	"github.com/cairn/cairn/query/engine"
)

// settings are what SET changes. The zero value has the defaults.
type settings struct {
	engine.Settings
	threads     int           // zero for the database's
	lockTimeout time.Duration // likewise
	abortPolicy abortPolicy
	timeLimit   time.Duration // of one statement; zero for none
}

type setting struct {
	initial string
	apply   func(s *settings, text string) error
	// show returns the value that is in force.
	show        func(c *Conn) column.Value
	description string
}

var knownSettings = map[string]setting{
	"default_collation":                       {"", setCollation, showCollation, "The collation of text that has none of its own"},
	"ieee_floating_point_ops":                 toggle(true, func(s *settings) *bool { return &s.StrictFloats }, "Whether floats give NaN or an infinity where they would otherwise fail"),
	"default_null_order":                      {"nulls_last", setNullOrder, showNullOrder, "Where ORDER BY puts NULLs unless told"},
	"default_transaction_invalidation_policy": {abortPolicyNames[abortNever], setAbortPolicy, showAbortPolicy, "Which errors abort a transaction"},
	"dialect":                                {"duckdb", setDialect, showDialect, "Whether SQL has the habits of DuckDB or of PostgreSQL"},
	"default_order":                          {"asc", setOrder, showOrder, "The direction of ORDER BY unless told"},
	"scalar_subquery_error_on_multiple_rows": toggle(true, func(s *settings) *bool { return &s.FirstOfSubquery }, "Whether a scalar subquery fails if it has several rows, or gives the first"),
	"integer_division":                       toggle(false, func(s *settings) *bool { return &s.IntegerDivision }, "Whether / on integers drops the remainder"),
	"order_by_non_integer_literal":           toggle(false, func(s *settings) *bool { return &s.OrderByConstants }, "Whether ORDER BY takes a constant, which orders nothing"),
	"max_execution_time":                     {"0", setTimeLimit, showTimeLimit, "The milliseconds after which a statement is cancelled, or 0"},
	"search_path":                            {"", setSearchPath, showSearchPath, "The schemas in which names are looked for before main"},
	"lock_timeout":                           {"0", setLockTimeout, showLockTimeout, "How long a writer waits for another"},
	"threads":                                {"0", setThreads, showThreads, "The most workers that a statement uses"},
	"timezone":                               {"UTC", setTimeZone, showTimeZone, "The zone of TIMESTAMPTZ text and arithmetic"},
}

// toggle describes a setting that is true or false. changed points to where it is noted that it is not as at first.
func toggle(initial bool, changed func(*settings) *bool, description string) setting {
	apply := func(s *settings, text string) error {
		on, err := column.ParseValue(column.Boolean, text, nil)
		if err == nil {
			*changed(s) = on.Bool() != initial
		}
		return err
	}
	show := func(c *Conn) column.Value { return column.NewBool(*changed(&c.settings) != initial) }
	return setting{strconv.FormatBool(initial), apply, show, description}
}

// listSettings returns the connection's settings, and the memory limit that it shares.
func (c *Conn) listSettings() []engine.Setting {
	list := []engine.Setting{{Name: "memory_limit", Description: "The bytes that all connections may use", Value: bigint(c.db.options.MemoryLimit)}}
	for name, known := range knownSettings {
		if name == "timezone" {
			name = "TimeZone" // as DuckDB and PostgreSQL spell it
		}
		list = append(list, engine.Setting{Name: name, Description: known.description, Value: known.show(c)})
	}
	list = append(list, c.settings.postgresSettings()...)
	slices.SortFunc(list, func(a, b engine.Setting) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return list
}

func showNullOrder(c *Conn) column.Value {
	switch s := &c.settings; {
	case s.NullsFirstAscending && s.NullsFirstDescending:
		return text("NULLS_FIRST")
	case s.NullsFirstAscending:
		return text("NULLS_FIRST_ON_ASC_LAST_ON_DESC")
	case s.NullsFirstDescending:
		return text("NULLS_LAST_ON_ASC_FIRST_ON_DESC")
	}
	return text("NULLS_LAST")
}

func showCollation(c *Conn) column.Value { return text(c.settings.Collation) }
func showThreads(c *Conn) column.Value   { return bigint(cmp.Or(c.settings.threads, c.options.Threads)) }
func showTimeZone(c *Conn) column.Value  { return text(c.settings.Zone.String()) }

func settingNames() string { return strings.Join(slices.Sorted(maps.Keys(knownSettings)), ", ") }

func (s *settings) set(change *engine.Set, initial map[string]string) error {
	if fixed, ok := postgres.FindSetting(change.Name); ok && s.Postgres {
		return keepFixed(fixed, change.Value)
	}
	known, ok := knownSettings[change.Name]
	switch {
	case change.Name == "memory_limit":
		return sqlstate.FeatureNotSupported.Errorf("memory_limit is shared by all connections, and can only be given when the database is opened")
	case !ok:
		return sqlstate.UndefinedObject.Errorf("there is no setting %s; SHOW ALL lists them", textform.QuoteText(change.Name))
	case change.Value.IsNull():
		return known.apply(s, cmp.Or(initial[change.Name], known.initial))
	}
	if err := known.apply(s, change.Value.String()); err != nil {
		return sqlstate.InvalidParameterValue.Errorf("cannot set %s: %w", change.Name, err)
	}
	return nil
}

// settingsOf applies settings that are given by their names in lower case.
func settingsOf(texts map[string]string) (s settings, _ error) {
	for name, text := range texts {
		if err := knownSettings[name].apply(&s, text); err != nil {
			return s, sqlstate.InvalidParameterValue.Errorf("cannot set %s: %w", name, err)
		}
	}
	return s, nil
}

func setNullOrder(s *settings, text string) error {
	switch strings.ReplaceAll(strings.ToLower(text), " ", "_") {
	case "nulls_last", "last":
		s.NullsFirstAscending, s.NullsFirstDescending = false, false
	case "nulls_first", "first":
		s.NullsFirstAscending, s.NullsFirstDescending = true, true
	case "nulls_first_on_asc_last_on_desc", "sqlite", "mysql":
		s.NullsFirstAscending, s.NullsFirstDescending = true, false
	case "nulls_last_on_asc_first_on_desc", "postgres":
		s.NullsFirstAscending, s.NullsFirstDescending = false, true
	default:
		return fmt.Errorf("%s is not nulls_first, nulls_last, nulls_first_on_asc_last_on_desc or nulls_last_on_asc_first_on_desc",
			textform.QuoteText(text))
	}
	return nil
}

func setSearchPath(s *settings, text string) error {
	s.SearchPath = text
	return engine.CheckSearchPath(text)
}

func setCollation(s *settings, text string) error {
	name, err := engine.CollationName(cmp.Or(text, "binary"))
	if err == nil {
		s.Collation = strings.TrimPrefix(name, "binary")
	}
	return err
}

func setOrder(s *settings, text string) error {
	descending, ok := map[string]bool{"asc": false, "ascending": false, "desc": true, "descending": true}[strings.ToLower(text)]
	if !ok {
		return fmt.Errorf("%s is not asc or desc", textform.QuoteText(text))
	}
	s.Descending = descending
	return nil
}

func showOrder(c *Conn) column.Value {
	if c.settings.Descending {
		return text("DESC")
	}
	return text("ASC")
}

func setThreads(s *settings, text string) error {
	threads, err := strconv.Atoi(text)
	if err != nil || threads < 0 || threads > maxThreads {
		return fmt.Errorf("%s is not a number from 1 to %d, or 0 for the database's", textform.QuoteText(text), maxThreads)
	}
	s.threads = threads
	return nil
}

func setTimeZone(s *settings, text string) error {
	if strings.EqualFold(text, "UTC") {
		s.Zone = nil
		return nil
	}
	zone, err := zoneinfo.Load(text)
	if err == nil {
		s.Zone = zone
	}
	return err
}
