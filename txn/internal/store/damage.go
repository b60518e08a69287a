package store

import (
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"
)

// DamageError reports stored data that is missing or wrong.
type DamageError struct {
	// Faults each name a file, or a table, row group and column, or a dictionary.
	Faults []error

	inline bool
}

func (e *DamageError) Error() string {
	if e.inline {
		return "damaged data: " + e.Faults[0].Error()
	}
	var text strings.Builder
	text.WriteString("the database is damaged:")
	for _, fault := range e.Faults {
		text.WriteString("\n  " + fault.Error())
	}
	return text.String()
}

func (e *DamageError) Unwrap() []error { return e.Faults }

// Damaged returns a *DamageError with one fault, whose text fits within another error's.
func Damaged(format string, args ...any) error {
	return &DamageError{Faults: []error{fmt.Errorf(format, args...)}, inline: true}
}

// asDamage turns Pebble's report of a corrupt sstable into a *DamageError, and leaves other errors alone.
func (d directory) asDamage(err error) error {
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return Damaged("%s: %w", d.fs.PathBase(info.Path), info.Details)
	}
	if pebble.IsCorruptionError(err) {
		return Damaged("%w", err)
	}
	return err
}

// A TornLog says that the newest log breaks off, as it does when a crash interrupts a commit, or that nothing
// proves that it does not. The commits before Offset are there. Whatever followed had not been acknowledged,
// unless the file is damaged too.
type TornLog struct {
	// File is the log's name within the database's directory.
	File   string
	Offset int64
}

func (t *TornLog) String() string {
	return fmt.Sprintf("the log %s was not closed, and ends at byte %d; any commits after that point are lost", t.File, t.Offset)
}
