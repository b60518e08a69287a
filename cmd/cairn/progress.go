package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/db"
)

const (
	// Work that ends within progressDelay shows no progress.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 200 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// A gauge tells how far some work is. Its total is zero while that is unknown.
type gauge struct {
	read  func() (done, total int64)
	spell func(amount int64) string
}

// rowGauge returns a context for work on a database, and its gauge.
func rowGauge(ctx context.Context) (context.Context, gauge) {
	ctx, read := db.WithProgress(ctx)
	return ctx, gauge{read, rowCount}
}

// fromNow leaves out the work so far.
func (g gauge) fromNow() gauge {
	doneBefore, totalBefore := g.read()
	return gauge{spell: g.spell, read: func() (int64, int64) {
		done, total := g.read()
		return done - doneBefore, total - totalBefore
	}}
}

// A progress keeps one line of a terminal up to date. Elsewhere it writes nothing.
type progress struct {
	log io.Writer

	mu   sync.Mutex
	stop func() // nil unless a gauge is being watched
}

// show watches a gauge until the next call of show or hide.
func (p *progress) show(g gauge) {
	if p.hide(); terminalWidth(p.log) == 0 {
		return
	}
	hidden := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { p.draw(g, hidden) })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop = func() {
		close(hidden)
		drawing.Wait()
	}
}

// hide returns when the line has been erased.
func (p *progress) hide() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
}

func (p *progress) draw(g gauge, hidden <-chan struct{}) {
	for start, wait := time.Now(), progressDelay; ; wait = progressInterval {
		select {
		case <-time.After(wait):
			fmt.Fprint(p.log, eraseLine, g.line(time.Since(start), terminalWidth(p.log)))
		case <-hidden:
			if wait != progressDelay {
				fmt.Fprint(p.log, eraseLine)
			}
			return
		}
	}
}

// line gives only the time that has passed where the gauge says nothing of what is left. It stays
// short of the width, since a line that wraps cannot be erased.
func (g gauge) line(elapsed time.Duration, width int) string {
	const textWidth, narrowestBar, widestBar = 60, 10, 40
	line := "working for " + elapsed.Round(time.Second).String()
	if done, total := g.read(); 0 < done && done < total {
		rate, part := float64(done)/elapsed.Seconds(), float64(done)/float64(total)
		left := time.Duration(min(float64(total-done)/rate+0.5, math.MaxInt32)) * time.Second
		line = fmt.Sprintf("%d%% of %s, %s/s, %s left", int(100*part), g.spell(total), g.spell(int64(rate)), left)
		if cells := min(width-textWidth, widestBar); cells >= narrowestBar {
			line = fmt.Sprintf("[%-*s] %s", cells, strings.Repeat("=", int(float64(cells)*part)), line)
		}
	}
	return line[:min(len(line), max(width-1, 0))]
}

func size(bytes int64) string { return scaled(bytes, " kB", " MB", " GB", " TB") }

func rowCount(rows int64) string { return scaled(rows, "k", "M", "G", "T") + " rows" }

// scaled spells a number in the first that suits it of some units, which are powers of a thousand.
func scaled(n int64, units ...string) string {
	number := float64(n) / 1000
	for ; number >= 1000 && len(units) > 1; units = units[1:] {
		number /= 1000
	}
	return fmt.Sprintf("%.1f%s", number, units[0])
}
