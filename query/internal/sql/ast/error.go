package ast

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/sqlstate"
)

// Error is a fault in a statement, found while parsing or binding it.
type Error struct {
	Pos
	// Err says what is wrong.
	Err error
	// Line and Column count from 1, the column in characters. Both are 0 if the statement has no text.
	Line, Column int

	excerpt string
}

// Errorf returns an Error at pos. It gains a line and column from Locate.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Err: fmt.Errorf(format, args...)}
}

// ErrorAs is Errorf with a SQLSTATE.
func ErrorAs(code sqlstate.Code, pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Err: code.Errorf(format, args...)}
}

// SQLState returns the code of the fault, or 42000 if it has no more exact one.
func (e *Error) SQLState() string { return string(sqlstate.Of(e.Err, sqlstate.RuleViolation)) }

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("line %d, column %d: %v\n%s", e.Line, e.Column, e.Err, e.excerpt)
}

func (e *Error) Unwrap() error { return e.Err }

// excerptReach is how many bytes of a long line are shown on each side of the fault.
const excerptReach = 60

// Locate works out the line and column of e in the text that its position refers to, and returns e.
func (e *Error) Locate(text string) *Error {
	offset, ok := e.Offset()
	if !ok || offset > len(text) {
		return e
	}
	before := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(text[offset:], "\n")
	e.Line = strings.Count(text[:offset], "\n") + 1
	e.Column = utf8.RuneCountInString(before) + 1

	if len(before) > excerptReach {
		before = "..." + strings.ToValidUTF8(before[len(before)-excerptReach:], "")
	}
	if len(after) > excerptReach {
		after = strings.ToValidUTF8(after[:excerptReach], "") + "..."
	}
	line := strings.TrimRight(strings.Map(printable, before+after), " ")
	e.excerpt = "  " + line + "\n  " + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"
	return e
}

// printable keeps control characters from moving the caret or reaching a terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
