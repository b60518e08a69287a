package exec

import (
	"context"
	"math"
	"sync"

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
	// A chunk ends at chunkBytes, and a further one is consumed only while those in hand are below busyBytes.
	chunkBytes, busyBytes int

	emit push // if batches go one by one; else:
	sink column.Sink

	contexts []context.Context // by worker

	mu         sync.Mutex
	changed    sync.Cond
	head       int // the first morsel that has not ended
	ahead      map[int]*backlog
	aheadBytes int
	ready      backlog
	chunks     int
	inHand     int // bytes
	active     int
	waiting    int
	failure    error
}

// A piece is a batch in memory of its own.
type piece struct {
	batch *column.Batch
	arena *resource.Arena
}

func newPiece(memory *resource.Account, b *column.Batch) piece {
	bytes := 0
	for _, v := range b.Columns {
		bytes += v.Len*v.ElementSize() + 8*len(v.Nulls) + 8
	}
	arena := resource.NewArena(memory)
	arena.Reserve(bytes)
	return piece{b.Clone(arena), arena}
}

// A backlog is pieces in order.
type backlog struct {
	pieces      []piece
	rows, bytes int
	ended       bool
}

func (l *backlog) add(pieces ...piece) {
	for _, p := range pieces {
		l.pieces = append(l.pieces, p)
		l.rows, l.bytes = l.rows+p.batch.Len, l.bytes+p.arena.Bytes()
	}
}

// inOrder runs an operator, and calls emit on this goroutine with its batches, compact and in order.
func (x *execution) inOrder(ctx context.Context, op *operator, filters []sideFilter, emit push) error {
	return op.run(ctx, filters, x.sequence(&sequencer{emit: emit}))
}

// drain runs an operator into a sink, and finishes or aborts that.
func (x *execution) drain(ctx context.Context, op *operator, sink column.Sink) (err error) {
	defer func() {
		if err != nil {
			sink.Abort()
		}
	}()
	defer resource.Recover(&err)
	ctx = resource.WithThreads(ctx, x.Threads)
	s := &sequencer{sink: countingSink{sink, x}}
	if err := op.run(ctx, nil, x.sequence(s)); err != nil {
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
	x *execution
}

func (s countingSink) Write(ctx context.Context, number int, rows column.Chunk) error {
	s.x.changed.Add(int64(rows.Rows()))
	return s.Sink.Write(ctx, number, rows)
}

func (x *execution) sequence(s *sequencer) *outlet {
	to := x.newOutlet(func(worker int) (push, error) {
		var compactor column.Compactor
		return func(b *column.Batch) error { return s.push(worker, compactor.Compact(b)) }, nil
	})
	s.memory, s.progress, s.contexts, s.changed.L = x.memory, to.progress, make([]context.Context, x.workers), &s.mu
	s.maxBytes, s.chunkBytes, s.busyBytes = aheadBytesPerWorker*x.workers, column.ChunkBytes, math.MaxInt
	if limit := int(x.memory.Limit()); limit > 0 {
		s.maxBytes, s.chunkBytes, s.busyBytes = min(s.maxBytes, limit/16), min(s.chunkBytes, max(limit/5, 1<<20)), max(limit/6, 1)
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
	p := newPiece(s.memory, b)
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
		return (morsel == s.head || s.aheadBytes < s.maxBytes) && !s.congested()
	})
}

// congested reports whether the consumers are too far behind for more rows to be made.
func (s *sequencer) congested() bool {
	if s.emit != nil {
		return s.ready.bytes >= s.maxBytes
	}
	return s.inHand >= s.busyBytes && s.hasChunk()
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
		if ended = next != nil && next.ended; next != nil {
			delete(s.ahead, s.head)
			s.aheadBytes -= next.bytes
			s.ready.add(next.pieces...)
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
			before := s.ready.bytes
			number, pieces := s.chunks, s.take()
			bytes := before - s.ready.bytes
			s.chunks, s.inHand = s.chunks+1, s.inHand+bytes
			s.mu.Unlock()
			err := s.consume(ctx, number, pieces)
			s.mu.Lock()
			s.inHand -= bytes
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
	return s.hasChunk() && s.inHand < s.busyBytes
}

func (s *sequencer) hasChunk() bool {
	return s.ready.rows >= s.sink.ChunkRows() || s.ready.bytes >= s.chunkBytes
}

// leavesChunk reports whether the one ready chunk is better left to a worker that has nothing else to do.
func (s *sequencer) leavesChunk() bool {
	return s.sink != nil && s.waiting > 0 && s.ready.rows < 2*s.sink.ChunkRows() && s.ready.bytes < 2*s.chunkBytes
}

// take removes the next batch, or the next chunk, from those that are ready.
func (s *sequencer) take() []piece {
	wanted := s.ready.pieces[0].batch.Len
	if s.sink != nil {
		wanted = s.sink.ChunkRows()
	}
	var taken backlog
	for taken.rows < wanted && taken.bytes < s.chunkBytes && s.ready.rows > 0 {
		p, rest := s.ready.pieces[0], s.ready.pieces[1:]
		s.ready.rows, s.ready.bytes = s.ready.rows-p.batch.Len, s.ready.bytes-p.arena.Bytes()
		if cut := wanted - taken.rows; cut < p.batch.Len {
			var front, back column.Batch
			front.Slice(p.batch, 0, cut)
			back.Slice(p.batch, cut, p.batch.Len)
			left := newPiece(s.memory, &back)
			p.batch, s.ready.pieces[0], rest = &front, left, s.ready.pieces
			s.ready.rows, s.ready.bytes = s.ready.rows+left.batch.Len, s.ready.bytes+left.arena.Bytes()
		}
		s.ready.pieces = rest
		taken.add(p)
	}
	return taken.pieces
}

func (s *sequencer) consume(ctx context.Context, number int, pieces []piece) (err error) {
	defer resource.Recover(&err)
	chunk := make(column.Chunk, len(pieces))
	for i, p := range pieces {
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
