package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	progressInterval = 200 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// A progress keeps one line of a terminal up to date. Elsewhere it writes nothing.
type progress struct {
	terminal     io.Writer // nil if there is none
	width        int
	start, shown time.Time
}

func newProgress(w io.Writer) *progress {
	p := &progress{start: time.Now(), width: terminalWidth(w)}
	if p.shown = p.start; p.width > 0 {
		p.terminal = w
	}
	return p
}

func (p *progress) update(done, total int64) {
	if p.terminal == nil || done == 0 || time.Since(p.shown) < progressInterval {
		return
	}
	p.shown = time.Now()
	fmt.Fprint(p.terminal, eraseLine, progressLine(done, total, time.Since(p.start), p.width))
}

// progressLine has a bar if the total is known. It stays short of the width, since a line that wraps cannot be erased.
func progressLine(done, total int64, elapsed time.Duration, width int) string {
	const textWidth, narrowestBar, widestBar = 50, 10, 40
	rate := float64(done) / elapsed.Seconds()
	line := fmt.Sprintf("%s, %s/s", size(done), size(int64(rate)))
	if total >= done {
		left := time.Duration(float64(total-done)/rate+0.5) * time.Second
		line = fmt.Sprintf("%d%% of %s, %s/s, %s left", 100*done/total, size(total), size(int64(rate)), left)
		if cells := min(width-textWidth, widestBar); cells >= narrowestBar {
			line = fmt.Sprintf("[%-*s] %s", cells, strings.Repeat("=", int(int64(cells)*done/total)), line)
		}
	}
	return line[:min(len(line), width-1)]
}

// tick shows the time that has passed, for work that cannot say how far it is.
func (p *progress) tick(work string) (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case now := <-ticks:
				if p.terminal != nil {
					p.shown = now
					fmt.Fprint(p.terminal, eraseLine, work, ": ", now.Sub(p.start).Round(time.Second))
				}
			}
		}
	}()
	return func() {
		done <- struct{}{}
		p.clear()
	}
}

func (p *progress) clear() {
	if p.shown != p.start {
		fmt.Fprint(p.terminal, eraseLine)
	}
}

func size(bytes int64) string {
	number, units := float64(bytes), []string{"kB", "MB", "GB", "TB"}
	for number /= 1000; number >= 1000 && len(units) > 1; units = units[1:] {
		number /= 1000
	}
	return fmt.Sprintf("%.1f %s", number, units[0])
}
