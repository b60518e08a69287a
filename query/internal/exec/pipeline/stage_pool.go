package pipeline

import (
	"sync"

	"github.com/cairn/cairn/column"
)

// A stagePool keeps the workers' stages of an operator that runs again and again, as in a recursion, so that each round
// need not compile expressions and allocate vectors anew. It keeps nothing of a first run, which is usually the only one.
type stagePool struct {
	newStage func(worker int, next Push) (Push, error)

	mu     sync.Mutex
	hasRun bool
	idle   []*pooledStage
}

type pooledStage struct{ push, next Push }

// run calls feed with a sink that passes rows through the stages, and then to another.
func (p *stagePool) run(to *Sink, feed func(*Sink) error) error {
	p.mu.Lock()
	again := p.hasRun
	p.hasRun = true
	p.mu.Unlock()
	if !again {
		return feed(to.Through(p.newStage))
	}
	var taken []*pooledStage
	err := feed(to.Through(func(worker int, next Push) (Push, error) {
		s, err := p.take(worker)
		s.next, taken = next, append(taken, s)
		return s.push, err
	}))
	if err == nil { // or else a stage may have stopped halfway
		p.mu.Lock()
		p.idle = append(p.idle, taken...)
		p.mu.Unlock()
	}
	return err
}

func (p *stagePool) take(worker int) (s *pooledStage, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		s, p.idle = p.idle[last], p.idle[:last]
		return s, nil
	}
	s = new(pooledStage)
	s.push, err = p.newStage(worker, func(b *column.Batch) error { return s.next(b) })
	return s, err
}
