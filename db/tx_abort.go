package db

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// An abortPolicy says which failures of a statement leave its transaction fit only to be rolled back.
type abortPolicy uint8

const (
	abortNever abortPolicy = iota
	abortUnlessSyntactic
	abortAlways
)

var abortPolicyNames = []string{"NO_ERRORS_INVALIDATE", "SYNTACTIC_ERRORS_DO_NOT_INVALIDATE", "ALL_ERRORS_INVALIDATE_TRANSACTION"}

func setAbortPolicy(s *settings, text string) error {
	i := slices.Index(abortPolicyNames, strings.ToUpper(text))
	if i < 0 {
		return fmt.Errorf("%s is not one of %s", textform.QuoteText(text), strings.Join(abortPolicyNames, ", "))
	}
	s.abortPolicy = abortPolicy(i)
	return nil
}

func showAbortPolicy(c *Conn) column.Value { return text(abortPolicyNames[c.settings.abortPolicy]) }

var errAborted = sqlstate.InFailedTransaction.New("a statement has failed, so the transaction can only be rolled back")

// noteFailure aborts the transaction if its policy says so. tx may be nil. It needs no lock, since a query may fail
// while its rows are being read.
func (tx *Tx) noteFailure(err error) {
	if tx == nil || tx.abortPolicy == abortNever || err == nil {
		return
	}
	code := sqlstate.Of(err, "")
	syntactic := strings.HasPrefix(string(code), "42") || code == sqlstate.FeatureNotSupported || code == sqlstate.InvalidSchemaName
	if !syntactic || tx.abortPolicy == abortAlways {
		tx.aborted.Store(true)
	}
}

// isAborted is false for a nil tx.
func (tx *Tx) isAborted() bool { return tx != nil && tx.aborted.Load() }
