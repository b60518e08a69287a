package sqlgen

import (
	"fmt"
	"regexp"
)

// An Engine runs statements on one connection, and a few on a second.
type Engine interface {
	// Exec returns the number of rows that the statement changed.
	Exec(sql string) (int64, error)
	// ExecAside runs statements on the second connection.
	ExecAside(sql string) error
	// Rows returns the statement's rows, with Null for NULL.
	Rows(sql string) ([][]string, error)
}

// An Outcome is all that can be seen of a write.
type Outcome struct {
	// Err is an error that the write should not have had.
	Err error

	repeatedKey        bool
	count              int64
	returned, contents [][]string
}

var duplicateKey = regexp.MustCompile(`(?i)duplicate key`)

// Run runs the write, and reads its table afterwards.
func (w Write) Run(e Engine) (o Outcome) {
	switch {
	case w.SQL == "":
	case w.aside:
		o.Err = e.ExecAside(w.SQL)
	case w.returning.kinds != nil:
		o.returned, o.Err = e.Rows(w.SQL)
	default:
		o.count, o.Err = e.Exec(w.SQL)
	}
	o.repeatedKey = w.mayRepeatKey && o.Err != nil && duplicateKey.MatchString(o.Err.Error())
	if o.Err == nil || o.repeatedKey {
		o.contents, o.Err = e.Rows(w.contents.SQL)
	}
	return o
}

// Difference describes how two outcomes of the write differ, or is empty. After a difference the
// two databases may hold different rows, so later writes prove nothing.
func (w Write) Difference(got, want Outcome) string {
	switch {
	case got.Err != nil || want.Err != nil:
		return fmt.Sprintf("got the error %v, and on the other side %v", got.Err, want.Err)
	case got.repeatedKey != want.repeatedKey:
		return fmt.Sprintf("failed on a duplicate key: %t, want %t", got.repeatedKey, want.repeatedKey)
	case w.counted && got.count != want.count:
		return fmt.Sprintf("changed %d rows, want %d", got.count, want.count)
	}
	if difference := w.returning.Difference(got.returned, want.returned); difference != "" {
		return "in RETURNING, " + difference
	}
	if difference := w.contents.Difference(got.contents, want.contents); difference != "" {
		return "in the table, " + difference
	}
	return ""
}
