package txn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/segment"
)

// A tableScan reads the parts that statistics and Bloom filters do not rule out.
type tableScan struct {
	ctx     context.Context
	request column.ScanRequest
	parts   []partView
	// With a filter that has a cutoff, the parts are claimed in this order.
	order []int
	ahead *readAhead // nil with a cutoff, which may rule the next parts out

	mu      sync.Mutex
	readers []*scanReader
	// How many morsels are claimed, and how many parts to their end.
	claimed, claimedParts int
}

func (r tableReader) scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	parts, err := r.prune(r.table.parts(), request)
	if err != nil {
		return nil, err
	}
	s := &tableScan{ctx: ctx, request: request, parts: parts}
	if i := slices.IndexFunc(request.Filters, func(f column.Filter) bool { return f.Cutoff != nil }); i >= 0 {
		s.order = bestFirst(s.parts, &request.Filters[i])
	} else if len(parts) > 1 {
		s.ahead = &readAhead{scan: s, deviceReads: r.db.store.DeviceReads()}
	}
	return s, nil
}

// prune drops the parts that their zone maps and skipping indexes rule out, before any is read.
func (r tableReader) prune(parts []*part, request column.ScanRequest) ([]partView, error) {
	tests, views := skipTests(r.table.schema, request.Filters), make([]partView, 0, len(parts))
	for _, p := range parts {
		views = append(views, *r.view(p))
		last := len(views) - 1
		v := &views[last]
		skipped := v.deleted.Count() == p.rows || p.sealed() && segment.Pruned(v, request.Filters)
		if !skipped {
			var err error
			if skipped, err = v.skippedBy(tests); err != nil {
				return nil, err
			}
		}
		if p.sealed() {
			request.Counters.Count(skipped)
		}
		if skipped {
			views = views[:last]
		}
	}
	return views, nil
}

func (s *tableScan) Parallelism() int { return max(1, len(s.parts)) }

func (s *tableScan) NewReader() (column.Reader, error) {
	reader := &scanReader{scan: s, scanner: partScanner{request: s.request}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, reader)
	return reader, nil
}

func (s *tableScan) Close() error {
	for _, reader := range s.readers {
		reader.scanner.close()
	}
	s.readers = nil
	return nil
}

type scanReader struct {
	scan      *tableScan
	scanner   partScanner
	morsel    partView
	claimedAt time.Time
	started   bool // by the first Next, which does the work
}

func (r *scanReader) NextMorsel() (int, bool, error) {
	s := r.scan
	if err := s.ctx.Err(); err != nil {
		return 0, false, err
	}
	var nanosPerRow float64
	now := time.Now()
	if v := &r.morsel; v.part != nil {
		nanosPerRow = float64(now.Sub(r.claimedAt)) / float64(max(1, v.part.rows-v.before-v.after))
	}
	number, morsel, ok := s.claim(nanosPerRow)
	if ok {
		r.morsel, r.claimedAt, r.started = morsel, now, false
		r.morsel.ahead = s.ahead
	}
	return number, ok, nil
}

func (r *scanReader) Next() (*column.Batch, error) {
	if v := &r.morsel; !r.started && v.part != nil {
		if r.started = true; r.scan.order != nil && slices.ContainsFunc(r.scan.request.Filters, v.beyondCutoff) {
			r.scanner.view = nil
			return nil, nil
		}
		if err := r.scanner.start(v); err != nil {
			return nil, err
		}
	}
	return r.scanner.next()
}

// A partScanner filters one part after another. It sets up only for the kinds of part that it meets.
type partScanner struct {
	request column.ScanRequest
	view    *partView
	groups  *segment.Scanner

	sieve      *column.Sieve
	left       []*tailBatch
	batch      column.Batch
	computed   []column.Vector // row ids and fills
	live, mask bitmap.Mask     // of the tail, if it has deletes, and of the batch
}

func (s *partScanner) start(v *partView) (err error) {
	s.view = nil
	if v.part.sealed() {
		if s.groups == nil {
			if s.groups, err = segment.NewScanner(s.request); err != nil {
				return err
			}
		}
		s.view = v
		return v.readError(s.groups.Start(v))
	}
	if s.sieve == nil {
		if s.sieve, err = column.NewSieve(s.request); err != nil {
			return err
		}
		s.batch.Columns = make([]*column.Vector, len(s.sieve.Columns))
	}
	s.view, s.left = v, v.part.batches
	if v.deleted != nil {
		s.live = s.live.Filled(v.part.rows)
		v.deleted.ClearIn(s.live)
	}
	return nil
}

func (s *partScanner) next() (*column.Batch, error) {
	if s.view == nil {
		return nil, nil
	}
	if s.view.part.sealed() {
		b, err := s.groups.Next()
		return b, s.view.readError(err)
	}
	for len(s.left) > 0 {
		s.project(s.left[0])
		s.left = s.left[1:]
		if b, err := s.sieve.Apply(&s.batch); err != nil || b.Live == nil || b.Live.Any() {
			return b, err
		}
	}
	return nil, nil
}

// project makes s.batch the columns of a tail's batch that the sieve needs.
func (s *partScanner) project(b *tailBatch) {
	v := s.view
	s.batch.Len, s.batch.Live = b.Len, nil
	if v.deleted != nil {
		s.mask = s.mask.Cleared(b.Len)
		s.mask.Extract(s.live, b.start, b.Len)
		s.batch.Live = s.mask
	}
	for i, index := range s.sieve.Columns {
		if index != catalog.RowID && v.slot(index) >= 0 {
			s.batch.Columns[i] = v.part.vector(b, v.table.schema, index)
			continue
		}
		if s.computed == nil {
			s.computed = make([]column.Vector, len(s.sieve.Columns))
		}
		s.batch.Columns[i] = &s.computed[i]
		if index == catalog.RowID {
			column.WrapNarrow(&s.computed[i], column.BigInt, vecops.AllPositions(b.Len), rowID(v.part.id, b.start), uint64(b.Len-1))
		} else {
			s.computed[i].ResetConstant(v.table.schema.fill(index), b.Len)
		}
	}
}

func (s *partScanner) close() {
	if s.groups != nil {
		s.groups.Close()
	}
}
