package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
	"github.com/cairn/cairn/query/sql/parse"
)

const (
	prompt     = "cairn> "
	morePrompt = "  ...> "
)

// shell runs statements as they are typed. Ctrl-C drops what has been typed, or cancels what is running.
func (a *app) shell(ctx context.Context, store *db.DB, format outputFormat) error {
	conn := store.Conn()
	defer conn.Close()
	e := newEditor(a.in.(*os.File), a.log, func() []string {
		names, _ := db.Collect[string](ctx, conn, query.SQL(namesQuery)) // on an error there is nothing to offer
		return names
	})
	a.note("End statements with a semicolon. Tab completes names; Ctrl-D leaves.")
	for {
		script, err := e.readStatements()
		if errors.Is(err, io.EOF) {
			if conn.InTransaction() {
				a.printError(errUncommitted)
			}
			return nil
		}
		if err != nil {
			return err
		}
		running, stop := interruptible(ctx)
		start := time.Now()
		if err := a.runScript(running, conn, script, format); err != nil {
			a.printError(err)
		} else {
			a.note("%s", time.Since(start).Round(10*time.Microsecond))
		}
		stop()
	}
}

const namesQuery = "SELECT table_name FROM information_schema.tables UNION SELECT column_name FROM information_schema.columns"

// An editor reads lines from a terminal, with history and completion.
type editor struct {
	in *os.File
	io.Writer
	terminal    *term.Terminal
	interrupted bool
}

func newEditor(in *os.File, out io.Writer, names func() []string) *editor {
	e := &editor{in: in, Writer: out}
	e.terminal = term.NewTerminal(e, prompt)
	e.terminal.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		before := complete(line[:at], names())
		return before + line[at:], len(before), true
	}
	return e
}

// Read turns Ctrl-C, which term takes for the end of input, into the keys that clear and enter the line.
func (e *editor) Read(p []byte) (int, error) {
	const ctrlC, clearLine = 0x03, "\x05\x15\r"
	n, err := e.in.Read(p)
	if bytes.IndexByte(p[:n], ctrlC) >= 0 {
		e.interrupted = true
		return copy(p, clearLine), err
	}
	return n, err
}

func (e *editor) readStatements() (string, error) {
	state, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return "", err
	}
	defer term.Restore(int(e.in.Fd()), state) //nolint:errcheck // the terminal has gone
	if width, height, err := term.GetSize(int(e.in.Fd())); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // ReadLine meets the same error
	}
	script := ""
	for !parse.Complete(script) {
		if e.terminal.SetPrompt(morePrompt); strings.TrimSpace(script) == "" {
			script = ""
			e.terminal.SetPrompt(prompt)
		}
		line, err := e.terminal.ReadLine()
		if err != nil {
			return "", err
		}
		if script += line + "\n"; e.interrupted {
			script, e.interrupted = "", false
		}
	}
	return script, nil
}

// complete lengthens the last word of some text by what all the names that begin with it have in common.
func complete(text string, names []string) string {
	start := len(strings.TrimRightFunc(text, func(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }))
	word := text[start:]
	names = slices.DeleteFunc(names, func(name string) bool {
		return len(name) < len(word) || !strings.EqualFold(name[:len(word)], word) || harmless(name) != name
	})
	if word == "" || len(names) == 0 {
		return text
	}
	common := []rune(names[0][len(word):])
	for _, name := range names {
		for !strings.HasPrefix(name[len(word):], string(common)) {
			common = common[:len(common)-1]
		}
	}
	return text + string(common)
}
