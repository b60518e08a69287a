package format

import (
	"fmt"

	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// A RowError is a row of a text file that cannot be read.
type RowError struct {
	File string
	// Line counts from one.
	Line int64
	// Column is empty if the fault lies in no one column.
	Column string
	// Problem says what is wrong and which option would help.
	Problem string
	// Record is the row's text.
	Record string
	// Cause is column.ErrSchemaWidened, or nil.
	Cause error
}

func (e *RowError) Error() string {
	if e.Column == "" {
		return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Problem)
	}
	return fmt.Sprintf("%s, line %d, column %s: %s", e.File, e.Line, textform.QuoteName(e.Column), e.Problem)
}

func (e *RowError) Unwrap() error { return e.Cause }

// SQLState returns 22P04.
func (*RowError) SQLState() string { return string(sqlstate.BadCopyFileFormat) }
