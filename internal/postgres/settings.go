package postgres

import (
	"slices"
	"strings"
)

// Version is the release whose protocol and catalog Cairn follows. Clients choose their SQL by it.
const Version = "16.0"

// A Setting is one of PostgreSQL's that clients read or set, and that has one value here.
type Setting struct {
	Name, Value string
	// Reported says that a client is told of it when it connects.
	Reported bool
	// alike has how the other values that mean the same begin. The empty text allows any.
	alike []string
}

// Settings is sorted by name.
var Settings = []Setting{
	{"application_name", "", false, []string{""}},
	{"bytea_output", "hex", false, nil},
	{"check_function_bodies", "on", false, []string{""}},
	{"client_encoding", "UTF8", true, []string{"utf-8", "unicode", "sql_ascii"}},
	{"client_min_messages", "notice", false, []string{""}},
	{"DateStyle", "ISO, MDY", true, []string{"iso"}},
	{"default_transaction_isolation", "repeatable read", false, []string{"read "}},
	{"extra_float_digits", "1", false, []string{"2", "3"}},
	{"integer_datetimes", "on", true, nil},
	{"IntervalStyle", "postgres", true, nil},
	{"max_identifier_length", "63", false, nil},
	{"max_index_keys", "32", false, nil},
	{"server_encoding", "UTF8", true, nil},
	{"server_version", Version + " (Cairn)", true, nil},
	{"server_version_num", "160000", false, nil},
	{"standard_conforming_strings", "on", true, []string{"true"}},
	{"transaction_isolation", "repeatable read", false, []string{"read "}},
}

// FindSetting looks a name up in any letter case.
func FindSetting(name string) (Setting, bool) {
	for _, s := range Settings {
		if strings.EqualFold(s.Name, name) {
			return s, true
		}
	}
	return Setting{}, false
}

// Allows reports whether setting it to a value would change nothing that a client could see.
func (s Setting) Allows(value string) bool {
	return strings.EqualFold(value, s.Value) ||
		slices.ContainsFunc(s.alike, func(start string) bool { return strings.HasPrefix(strings.ToLower(value), start) })
}
