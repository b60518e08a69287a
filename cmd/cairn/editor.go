package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/reeflective/readline"

	"github.com/cairn/cairn/column/texttable"
	"github.com/cairn/cairn/query/engine"
)

var editorSettings = map[string]bool{
	"completion-ignore-case":       true,
	"menu-complete-display-prefix": true,  // list several candidates, rather than insert the first
	"convert-meta":                 false, // keep text that is not ASCII
	"enable-bracketed-paste":       true,
}

// An editor reads statements from the terminal, with history and completion.
type editor struct{ *readline.Shell }

func newEditor(inTransaction func() bool, names func() []string) editor {
	e := editor{readline.NewShell()}
	e.Prompt.Primary(func() string {
		if inTransaction() {
			return "cairn* "
		}
		return "cairn> "
	})
	e.AcceptMultiline = func(text []rune) bool { return meaningOf(string(text)) != isSQL || engine.Complete(string(text)) }
	e.Completer = func(text []rune, cursor int) readline.Completions {
		word, offers := complete(string(text[:cursor]), names())
		completions := readline.CompleteValues(offers...)
		completions.PREFIX = word
		return completions
	}
	for name, value := range editorSettings {
		e.Config.Vars[name] = value
	}
	if path := historyPath(); path != "" {
		e.History.AddFromFile("history", path)
	}
	return e
}

// historyPath is empty if no history is to be kept between runs.
func historyPath() string {
	if path, set := os.LookupEnv("CAIRN_HISTORY"); set {
		return path
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".cairn_history")
	}
	return ""
}

// readStatements returns nothing after Ctrl-C, and io.EOF after Ctrl-D.
func (e editor) readStatements() (string, error) {
	// The library draws on os.Stdout, which is for results and may be a file.
	defer func(results *os.File) { os.Stdout = results }(os.Stdout)
	os.Stdout = os.Stderr
	script, err := e.Readline()
	if errors.Is(err, readline.ErrInterrupt) {
		return "", nil
	}
	return script, err
}

// complete returns the last word of some text, and the names that begin with it, as SQL spells them.
func complete(text string, names []string) (word string, offers []string) {
	word = text[len(strings.TrimRightFunc(text, func(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) })):]
	for _, name := range names {
		if strings.HasPrefix(strings.ToLower(name), strings.ToLower(word)) && texttable.Escape(name) == name {
			offers = append(offers, engine.QuoteName(name))
		}
	}
	return word, offers
}
