package segment

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// A Scanner filters and decodes one row group after another, for one goroutine.
//
// It runs the filters one by one over the whole row group, into one mask, and only then decodes the
// wanted columns for the rows that are left. A segment is loaded when the first row needs it.
type Scanner struct {
	arena     *resource.Arena
	inputs    []*input
	wanted    []*input
	filters   []*filter
	need      column.Need
	mostBytes int                  // of a batch
	texts     []textReader         // of the wanted columns
	counters  *column.ScanCounters // may be nil

	group   RowGroup
	live    bitmap.Mask
	left    int // live rows that have not been delivered
	batches batcher
	out     column.Batch
	repeats repeats
	paging  paging
}

// NewScanner returns a scanner. The types of the columns come from the segments and their Metas.
func NewScanner(request column.ScanRequest) (*Scanner, error) {
	s := &Scanner{arena: resource.NewArena(request.Memory), need: request.Need, counters: request.Counters, mostBytes: request.Memory.BatchBytes()}
	s.paging.memoryLimit = request.Memory.Limit()
	known := make(map[inputKey]*input)
	s.wanted, s.out.Columns = s.locate(request.Columns, request.Paths, known), s.vectors(len(request.Columns))
	for _, index := range request.Columns {
		s.texts = append(s.texts, textReader{need: request.TextNeeds[index]})
	}
	for _, f := range request.Filters {
		s.filters = append(s.filters, newFilter(f, s.locate(f.Columns, f.Paths, known)))
	}
	return s, nil
}

// locate returns the inputs for columns, so that each is loaded once however many use it.
func (s *Scanner) locate(columns []int, paths []column.JSONPath, known map[inputKey]*input) []*input {
	located := make([]*input, len(columns))
	for i, index := range columns {
		key := inputKey{index: index}
		if paths != nil {
			key.path = paths[i]
		}
		if located[i] = known[key]; located[i] == nil {
			located[i] = &input{inputKey: key}
			known[key], s.inputs = located[i], append(s.inputs, located[i])
		}
	}
	return located
}

// sameAs returns an earlier wanted input that gives the same documents as one of JSON, or -1. That happens where several paths
// are wanted of a segment that is not shredded.
func (s *Scanner) sameAs(i int) int {
	if in := s.wanted[i]; in.path != (column.JSONPath{}) && !in.narrowed {
		return slices.IndexFunc(s.wanted[:i], func(other *input) bool { return other.index == in.index && !other.narrowed })
	}
	return -1
}

func (s *Scanner) vectors(n int) []*column.Vector {
	vectors := make([]*column.Vector, n)
	for i := range vectors {
		vectors[i] = column.NewVectorIn(s.arena)
	}
	return vectors
}

// Start moves to a row group and applies the filters to it.
func (s *Scanner) Start(g RowGroup) error {
	if !s.begin(g) {
		return nil
	}
	s.live = s.live.Filled(g.Rows())
	return s.filter()
}

// begin reports false if statistics rule the row group out.
func (s *Scanner) begin(g RowGroup) bool {
	s.group, s.left = g, 0
	s.repeats.reset()
	for _, f := range s.filters {
		if f.overlap = overlap(g, &f.Filter); f.overlap == column.OverlapNone {
			return false
		}
	}
	for _, in := range s.inputs {
		in.loaded = false
	}
	if s.live == nil {
		s.live = resource.Take[uint64](s.arena, bitmap.Words(MaxRows))
		s.batches.positions = resource.Take[uint16](s.arena, column.BatchRows)
	}
	return true
}

// filter applies the filters to the row group, in the order of their ranks, and skips those that the zone maps have
// settled. The wanted columns are loaded only if some row is left, and not even then if the zone maps give all that the
// reader needs.
func (s *Scanner) filter() error {
	s.group.ClearDeleted(s.live)
	left := s.live.Count()
	slices.SortStableFunc(s.filters, func(a, b *filter) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, f := range s.filters {
		if left == 0 || f.overlap == column.OverlapAll {
			continue
		}
		var err error
		if left, err = s.apply(f, left); err != nil {
			return err
		}
	}
	if left == 0 {
		return nil
	}
	if s.need == column.NeedBounds && left == s.group.Rows() && s.repeatBounds() {
		if s.counters != nil {
			s.counters.FromStatistics.Add(1)
			s.counters.MadeUpRows.Add(int64(left))
		}
		return nil
	}
	if err := s.load(s.wanted, left); err != nil {
		return err
	}
	s.left = left
	if s.need != column.NeedRows && len(s.wanted) == 1 {
		s.left -= s.repeatCounted(s.wanted[0])
	}
	s.batches.start(s.live, s.group.Rows(), denseForOutput)
	s.batches.limitBytes(s.wanted, s.mostBytes)
	return firstFault(s.wanted)
}

// load makes inputs ready to read the live rows, of which there are at most so many.
func (s *Scanner) load(inputs []*input, rows int) error {
	for _, in := range inputs {
		if err := in.load(s.group, Demand{Rows: rows}); err != nil {
			return err
		}
		if in.pages != nil {
			s.gather(in)
		}
	}
	return nil
}

// Next returns the next batch, valid until the next call, or nil at the end of the row group.
func (s *Scanner) Next() (*column.Batch, error) {
	s.out.Live = nil
	if s.repeats.next(&s.out) {
		return &s.out, nil
	}
	if s.left == 0 {
		return nil, nil
	}
	if len(s.wanted) == 0 {
		s.out.Len = min(s.left, column.BatchRows)
		s.left -= s.out.Len
		return &s.out, nil
	}
	b := &s.batches
	b.next()
	s.left -= b.survivors
	s.out.Len = b.count
	for i, in := range s.wanted {
		if same := s.sameAs(i); same >= 0 {
			s.out.Columns[i].Alias(s.out.Columns[same])
		} else if s.need == column.NeedRows || !in.readUniform(s.out.Columns[i], &b.selection) {
			s.texts[i].read(s.out.Columns[i], in, &b.selection)
		}
	}
	if err := cmp.Or(firstFault(s.wanted), s.paging.err); err != nil {
		return nil, err
	}
	if b.survivors < b.count {
		s.out.Live = b.mask
	}
	return &s.out, nil
}

// Close gives the scanner's memory back. Neither it nor its batches may be used afterwards.
func (s *Scanner) Close() {
	s.arena.Free()
	*s = Scanner{arena: s.arena}
}
