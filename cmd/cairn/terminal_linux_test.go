package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal starts the command with a terminal for its output and errors, and returns the screen's side.
func onTerminal(t *testing.T, args ...string) (screen *os.File, interrupt func()) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { screen.Close() })
	check(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	check(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	defer terminal.Close()
	cmd := process(t, args...)
	cmd.Stdout, cmd.Stderr = terminal, terminal
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // some are meant to fail
	return screen, func() { check(t, cmd.Process.Signal(os.Interrupt)) }
}

// rest reads until the command has ended, which a terminal reports as an error.
func rest(screen *os.File) string {
	text, _ := io.ReadAll(screen)
	return string(text)
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = "SELECT chr(27) || ']0;title' || chr(7) || chr(155) AS \"\x1b]name\""
	for _, args := range [][]string{
		{"sql", ":memory:", hostile},
		{"sql", ":memory:", hostile, "--format", "csv"},
		{"sql", ":memory:", hostile, "--format", "json"},
		{"sql", ":memory:", "COPY (" + hostile + ") TO '-'"},
		{"sql", ":memory:", "SELECT v::INT FROM (" + hostile + ") t(v)"},
		{"export", ":memory:", hostile, "-"},
	} {
		screen, _ := onTerminal(t, args...)
		shown := strings.ReplaceAll(rest(screen), eraseLine, "")
		if !strings.Contains(shown, "title") || strings.ContainsAny(shown, "\x1b\a\u009b") {
			t.Errorf("cairn %q showed %q", args, shown)
		}
	}
}

func TestLongQueryShowsProgress(t *testing.T) {
	screen, interrupt := onTerminal(t, "sql", ":memory:", "--threads", "1", "SELECT sum(i % 7) FROM range(1000000000000) r(i)")
	for shown := ""; !strings.Contains(shown, " left"); {
		var more [256]byte
		n, err := screen.Read(more[:])
		check(t, err)
		shown += string(more[:n])
	}
	interrupt()
	if shown := rest(screen); !strings.HasSuffix(shown, eraseLine+"cairn: interrupted\r\n") {
		t.Errorf("the line of progress was not erased: %q", shown)
	}
}
