package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
)

const shellHelp = "End statements with a semicolon. Tab completes names; Ctrl-D leaves.\nSHOW TABLES, DESCRIBE name and SUMMARIZE name show what there is."

// A meaning is what was typed.
type meaning uint8

const (
	isSQL meaning = iota
	isBlank
	asksToLeave
	asksForHelp
)

// meaningOf knows the commands of other shells, which would otherwise wait for a semicolon.
func meaningOf(typed string) meaning {
	switch typed = strings.ToLower(strings.TrimRight(strings.TrimSpace(typed), ";")); {
	case typed == "":
		return isBlank
	case slices.Contains([]string{"exit", "quit", ".exit", ".quit", ".q", `\q`}, typed):
		return asksToLeave
	case typed == "help" || typed[0] == '.' || typed[0] == '\\':
		return asksForHelp
	}
	return isSQL
}

// shell runs statements as they are typed. Ctrl-C drops what has been typed, or cancels what is running.
func (a *app) shell(ctx context.Context, s session, format outputFormat) error {
	e := newEditor(s.inTransaction, func() []string {
		names, _ := collect[string](ctx, s, namesQuery) // on an error there is nothing to offer
		return names
	})
	a.note(shellHelp)
	for {
		script, err := e.readStatements()
		meaning := meaningOf(script)
		if errors.Is(err, io.EOF) || meaning == asksToLeave {
			if s.inTransaction() {
				a.printError(errUncommitted)
			}
			return nil
		}
		if err != nil {
			return err
		}
		if meaning == asksForHelp {
			a.note(shellHelp)
		}
		if meaning != isSQL {
			continue
		}
		running, stop := interruptible(ctx)
		start := time.Now()
		if err := a.runScript(running, s, script, format); err != nil {
			a.printError(err)
		} else {
			a.note("%s", time.Since(start).Round(10*time.Microsecond))
		}
		stop()
	}
}

const namesQuery = "SELECT table_name FROM information_schema.tables UNION SELECT column_name FROM information_schema.columns"
