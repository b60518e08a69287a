package db

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/textform"
)

var errTimeLimit = fmt.Errorf("the statement has run for longer than max_execution_time: %w", context.DeadlineExceeded)

func setTimeLimit(s *settings, text string) error {
	milliseconds, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return fmt.Errorf("%s is not a number of milliseconds, or 0 for no limit", textform.QuoteText(text))
	}
	s.timeLimit = time.Duration(milliseconds) * time.Millisecond
	return nil
}

func showTimeLimit(c *Conn) column.Value { return bigint(c.settings.timeLimit.Milliseconds()) }

// limitTime cancels the job once it has run for as long as its connection allows. A statement that controls the connection
// has no limit, so that a short one can be lifted again.
func (j *job) limitTime() {
	if limit := j.conn.settings.timeLimit; limit > 0 {
		cancel := j.cancel
		timer := time.AfterFunc(limit, func() { cancel(errTimeLimit) })
		context.AfterFunc(j.ctx, func() { timer.Stop() })
	}
}
