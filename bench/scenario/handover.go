package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"os/exec"
	"strings"
)

//go:embed handover.py
var handoverScript string

// readWithPyarrow checks both exports with another implementation, if there is one.
func (b *backfill) readWithPyarrow() {
	if b.err != nil {
		return
	}
	python := cmp.Or(b.python, "python3")
	if b.python == "" && exec.CommandContext(b.ctx, python, "-c", "import pyarrow").Run() != nil {
		b.logf("NOT CHECKED: that pyarrow reads the exports; python3 lacks it, and -python names no other")
		return
	}
	command := exec.CommandContext(b.ctx, python, "-c", handoverScript, fmt.Sprint(b.traces), fmt.Sprint(b.lines-b.traces), fmt.Sprint(traceFactor))
	command.Dir = b.folder
	output, err := command.CombinedOutput()
	if err != nil {
		b.err = fmt.Errorf("reading the exports with pyarrow: %w: %s", err, output)
		return
	}
	b.logf("pyarrow %s reads the right values from both exports", strings.TrimSpace(string(output)))
}
