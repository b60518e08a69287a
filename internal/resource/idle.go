package resource

import (
	"slices"
	"sync"
	"time"
)

const (
	// largeBytes is the size from which idle buffers are counted. The collector sees to smaller ones.
	largeBytes = 256 << 10
	// Idle buffers may take up this share of the memory limit, and three times that share of what lies
	// above tightLimit; or unlimitedIdleBytes if there is no limit.
	idleShare          = 8
	tightLimit         = 1 << 30
	unlimitedIdleBytes = 1 << 30
	// A buffer is given back to the system after one to two of these.
	idlePeriod = 5 * time.Second
)

// idleBuffers keeps large buffers for reuse, since the first touch of fresh memory costs more than
// most operators do. A sync.Pool would neither bound them nor keep them through a few collections.
type idleBuffers struct {
	mu      sync.Mutex
	buffers [][]byte // the least recently freed first
	bytes   int64
	stale   int // how many of them were there at the last sweep
	sweeper *time.Timer
}

var idle idleBuffers

func (p *idleBuffers) take(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := len(p.buffers) - 1; i >= 0; i-- {
		if buffer := p.buffers[i]; len(buffer) == size {
			p.remove(i)
			return buffer
		}
	}
	return nil
}

func (p *idleBuffers) remove(i int) {
	p.bytes -= int64(len(p.buffers[i]))
	if p.buffers = slices.Delete(p.buffers, i, i+1); i < p.stale {
		p.stale--
	}
}

func (p *idleBuffers) put(buffer []byte, limit int64) {
	most := int64(unlimitedIdleBytes)
	if limit > 0 {
		most = limit/idleShare + 2*max(limit-tightLimit, 0)/idleShare
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers, p.bytes = append(p.buffers, buffer), p.bytes+int64(len(buffer))
	for p.bytes > most {
		p.dropOldest()
	}
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(idlePeriod, p.sweep)
	}
}

func (p *idleBuffers) dropOldest() {
	releasePages(p.buffers[0])
	p.remove(0)
}

func (p *idleBuffers) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.stale > 0 {
		p.dropOldest()
	}
	if p.stale = len(p.buffers); p.stale == 0 {
		p.sweeper = nil
		return
	}
	p.sweeper.Reset(idlePeriod)
}
