package pipeline

import (
	"context"
	"math"
	"sync"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// aheadBytesPerWorker bounds the rows that wait for earlier ones, or for a slow consumer.
const aheadBytesPerWorker = 32 << 20

// A sequencer puts the batches of concurrent workers back in order. It has no goroutine of its own:
// the workers consume what is ready. Either worker zero, the caller's goroutine, takes the batches one
// by one, or any worker takes a full chunk. The methods that feed calls do nothing on a nil sequencer.
type sequencer struct {
	memory   *resource.Account
	progress *progress
	maxBytes int
	// A chunk ends at chunkCost, and a further one is consumed only while those in hand cost less than busyCost.
	chunkCost, busyCost int

	emit Push // if batches go one by one; else:
	sink column.Sink

	contexts []context.Context // by worker

	mu         sync.Mutex
	changed    sync.Cond
	head       int // the first morsel that has not ended
	ahead      map[int]*backlog
	aheadBytes int
	ready      backlog
	chunks     int
	inHand     int // cost
	active     int
	waiting    int
	failure    error
}

// An ownedBatch is a copy of a batch that waits for its turn, in an arena of its own.
type ownedBatch struct {
	batch *column.Batch
	arena *resource.Arena
	// cost estimates the memory that it takes while a sink encodes it: a column at a time, in several copies.
	cost int
}

func newOwnedBatch(memory *resource.Account, b *column.Batch) ownedBatch {
	bytes := 0
	for _, v := range b.Columns {
		bytes += v.Len*v.ElementSize() + 8*len(v.Nulls) + 8
	}
	arena := resource.NewArena(memory)
	arena.Reserve(bytes)
	arena.ChargeHeap((len(b.Columns) + 1) * int(unsafe.Sizeof(column.Vector{}))) // which is most of a batch of few rows
	const copies = 3
	clone, widest := b.Clone(arena), 0
	for _, v := range clone.Columns {
		widest = max(widest, v.Footprint())
	}
	return ownedBatch{clone, arena, arena.Bytes() + copies*widest}
}

// A backlog is a queue of batches, with their totals.
type backlog struct {
	batches           []ownedBatch
	rows, bytes, cost int
	ended             bool
}

// count adds a batch to the totals, or with a sign of -1 removes it.
func (l *backlog) count(p ownedBatch, sign int) {
	l.rows, l.bytes, l.cost = l.rows+sign*p.batch.Len, l.bytes+sign*p.arena.Bytes(), l.cost+sign*p.cost
}

func (l *backlog) add(batches ...ownedBatch) {
	for _, p := range batches {
		l.batches = append(l.batches, p)
		l.count(p, 1)
	}
}

// InOrder runs an operator, and calls emit on this goroutine with its batches, compact and in order.
func (x *Execution) InOrder(ctx context.Context, op *Operator, filters []RuntimeFilter, emit Push) error {
	return op.Run(ctx, filters, x.sequence(&sequencer{emit: emit}))
}

// Drain runs an operator into a sink, and finishes or aborts that.
func (x *Execution) Drain(ctx context.Context, op *Operator, sink column.Sink) (err error) {
	defer func() {
		if err != nil {
			sink.Abort()
		}
	}()
	defer resource.Recover(&err)
	ctx = resource.WithThreads(ctx, x.Threads)
	s := &sequencer{sink: countingSink{sink, x}}
	if err := op.Run(ctx, nil, x.sequence(s)); err != nil {
		return err
	}
	if s.ready.rows > 0 {
		if err := s.consume(ctx, s.chunks, s.take()); err != nil {
			return err
		}
	}
	return sink.Finish(ctx)
}

type countingSink struct {
	column.Sink
	x *Execution
}

func (s countingSink) Write(ctx context.Context, number int, rows column.Chunk) error {
	s.x.Changed.Add(int64(rows.Rows()))
	return s.Sink.Write(ctx, number, rows)
}

// sequence returns a sink that feeds a sequencer, whose bounds it sets from the memory limit.
func (x *Execution) sequence(s *sequencer) *Sink {
	to := x.NewSink(func(worker int) (Push, error) {
		var compactor column.Compactor
		return func(b *column.Batch) error { return s.push(worker, compactor.Compact(b)) }, nil
	})
	s.memory, s.progress, s.contexts, s.changed.L = x.Memory, to.progress, make([]context.Context, x.Workers), &s.mu
	s.maxBytes, s.chunkCost, s.busyCost = aheadBytesPerWorker*x.Workers, math.MaxInt/2, math.MaxInt
	if limit := int(x.Memory.Limit()); limit > 0 {
		s.maxBytes, s.chunkCost, s.busyCost = min(s.maxBytes, limit/16), max(limit/4, 4<<20), max(limit/5, 1)
	}
	to.order = s
	return to
}

// start precedes a feed by that many workers, each of which will leave.
func (s *sequencer) start(workers int) {
	if s != nil {
		s.active = workers
	}
}

func (s *sequencer) begin(ctx context.Context, worker int) {
	if s != nil {
		s.contexts[worker] = ctx
	}
}

func (s *sequencer) push(worker int, b *column.Batch) error {
	if b.Len == 0 {
		return nil
	}
	morsel := s.progress.morsels[worker]
	if s.emit != nil && worker == 0 && s.isNext(morsel) {
		return s.emit(b)
	}
	p := newOwnedBatch(s.memory, b)
	s.mu.Lock()
	defer s.mu.Unlock()
	if morsel == s.head {
		s.ready.add(p)
		s.changed.Broadcast()
	} else {
		s.backlogOf(morsel).add(p)
		s.aheadBytes += p.arena.Bytes()
	}
	return s.work(s.contexts[worker], worker, func() bool {
		return (morsel == s.head || s.aheadBytes < s.room()) && !s.congested()
	})
}

// room returns how many bytes may wait. Results share that, since their readers may never come back for them.
func (s *sequencer) room() int {
	if s.emit != nil {
		return max(s.maxBytes/s.memory.Rivals(), 1)
	}
	return s.maxBytes
}

// congested reports whether the consumers are too far behind for more rows to be made.
func (s *sequencer) congested() bool {
	if s.emit != nil {
		return s.ready.bytes >= s.room()
	}
	return s.inHand >= s.busyCost && s.hasChunk()
}

func (s *sequencer) isNext(morsel int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return morsel == s.head && s.ready.rows == 0
}

func (s *sequencer) backlogOf(morsel int) *backlog {
	if s.ahead == nil {
		s.ahead = make(map[int]*backlog)
	}
	if s.ahead[morsel] == nil {
		s.ahead[morsel] = new(backlog)
	}
	return s.ahead[morsel]
}

// end notes that a morsel is complete. If it was the first unfinished one, the batches that waited for it become
// ready.
func (s *sequencer) end(morsel int) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if morsel != s.head {
		s.backlogOf(morsel).ended = true
		return
	}
	for ended := true; ended; {
		s.head++
		next := s.ahead[s.head]
		ended = next != nil && next.ended
		if next != nil {
			delete(s.ahead, s.head)
			s.aheadBytes -= next.bytes
			s.ready.add(next.batches...)
		}
	}
	s.changed.Broadcast()
}

// leave ends a worker's production, perhaps with an error. It then helps until all have ended theirs.
func (s *sequencer) leave(ctx context.Context, worker int, err error) error {
	if s == nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active--
	s.fail(err)
	return s.work(ctx, worker, func() bool { return s.active == 0 || s.emit != nil && worker > 0 })
}

// fail keeps the first error, which all workers then return.
func (s *sequencer) fail(err error) {
	if s.failure == nil {
		s.failure = err
	}
	s.changed.Broadcast()
}

// work consumes what the worker can, and waits until it may go on. The lock is held.
func (s *sequencer) work(ctx context.Context, worker int, mayGoOn func() bool) error {
	for s.failure == nil {
		switch {
		case s.hasWorkFor(worker) && (!s.leavesChunk() || s.active == 0 || !mayGoOn()):
			before := s.ready.cost
			number, batches := s.chunks, s.take()
			cost := before - s.ready.cost
			s.chunks, s.inHand = s.chunks+1, s.inHand+cost
			s.mu.Unlock()
			err := s.consume(ctx, number, batches)
			s.mu.Lock()
			s.inHand -= cost
			s.fail(err)
		case mayGoOn():
			return nil
		default:
			resource.Vacate()
			s.waiting++
			s.changed.Wait()
			s.waiting--
			resource.Occupy()
		}
	}
	return s.failure
}

func (s *sequencer) hasWorkFor(worker int) bool {
	if s.emit != nil {
		return worker == 0 && s.ready.rows > 0
	}
	return s.hasChunk() && s.inHand < s.busyCost
}

func (s *sequencer) hasChunk() bool { return s.fills(&s.ready, 1) }

// fills reports whether a backlog makes that many chunks.
func (s *sequencer) fills(l *backlog, chunks int) bool {
	return l.rows >= chunks*s.sink.ChunkRows() || l.bytes >= chunks*column.ChunkBytes || l.cost >= chunks*s.chunkCost
}

// leavesChunk reports whether the one ready chunk is better left to a worker that has nothing else to do.
func (s *sequencer) leavesChunk() bool {
	return s.sink != nil && s.waiting > 0 && !s.fills(&s.ready, 2)
}

// take removes the next batch, or the next chunk, from those that are ready.
func (s *sequencer) take() []ownedBatch {
	wanted := s.ready.batches[0].batch.Len
	if s.sink != nil {
		wanted = s.sink.ChunkRows()
	}
	var taken backlog
	for taken.rows < wanted && taken.bytes < column.ChunkBytes && taken.cost < s.chunkCost && s.ready.rows > 0 {
		p, rest := s.ready.batches[0], s.ready.batches[1:]
		s.ready.count(p, -1)
		if cut := wanted - taken.rows; cut < p.batch.Len {
			var front, back column.Batch
			front.Slice(p.batch, 0, cut)
			back.Slice(p.batch, cut, p.batch.Len)
			left := newOwnedBatch(s.memory, &back)
			p.batch, s.ready.batches[0], rest = &front, left, s.ready.batches
			s.ready.count(left, 1)
		}
		s.ready.batches = rest
		taken.add(p)
	}
	return taken.batches
}

func (s *sequencer) consume(ctx context.Context, number int, batches []ownedBatch) (err error) {
	defer resource.Recover(&err)
	chunk := make(column.Chunk, len(batches))
	for i, p := range batches {
		chunk[i] = p.batch
		defer p.arena.Free()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.emit != nil {
		return s.emit(chunk[0])
	}
	return s.sink.Write(ctx, number, chunk)
}
