package window

import (
	"cmp"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/keys"
)

// A slider computes an aggregate over frames that only move forward, in four merges a row whatever
// their width. The end of a frame becomes a pivot for all later frames that reach back to it. Each
// of those is a tail, summed from the pivot backwards, and a head, summed from the pivot forwards:
//
//	places   a b c | d e f
//	frames   a b c |          tail(a)
//	           b c | d        tail(b) + head(d)
//	               | d e f    head(f)
type slider struct {
	*adder
	merger *merger
	// The groups of each frame's tail, head and result.
	tails, heads, wanted []uint32
}

// maxSlidingPlaces is the most that the frames of one batch may cover, since each batch starts afresh.
const maxSlidingPlaces = 8 * column.BatchRows

func (a *frameAggregator) newSlider() *slider {
	own := a.newAdder(0)
	groups := func() []uint32 { return make([]uint32, min(a.Len, column.BatchRows)) }
	return &slider{own, a.newMerger(own.Accumulator, own.Accumulator), groups(), groups(), groups()}
}

// slides reports whether frames suit a slider.
func slides(frames []frame) bool {
	for i := 1; i < len(frames); i++ {
		if frames[i].start < frames[i-1].start || frames[i].end < frames[i-1].end {
			return false
		}
	}
	return frames[len(frames)-1].end-frames[0].start <= maxSlidingPlaces
}

// compute gives each covered place a tail and a head state, sums those away from each pivot, and merges one of each
// for a frame.
func (s *slider) compute(frames []frame, out *column.Vector) error {
	first := frames[0].start
	covered := frames[len(frames)-1].end - first
	// Each place has a group among the tails and one among the heads; then each frame has one.
	tails, heads, results := 1-first, 1+covered-first, 1+2*covered
	empty := uint32(results + len(frames))
	s.Accumulator.Free()
	s.Accumulator.Grow(int(empty) + 1)
	for groups := range keys.Range(1, 1+covered) {
		if err := s.add(int(groups[0])-tails, groups); err != nil {
			return err
		}
		for i := range groups {
			groups[i] += uint32(covered)
		}
		if err := s.addAgain(groups); err != nil {
			return err
		}
	}
	for i := 0; i < len(frames); {
		pivot, end := frames[i].end, i+1
		for end < len(frames) && frames[end].start <= pivot {
			end++
		}
		s.merger.chain(tails+max(pivot-1, frames[i].start), tails+frames[i].start)
		s.merger.chain(heads+pivot, heads+max(frames[end-1].end-1, pivot))
		for ; i < end; i++ {
			s.tails[i], s.heads[i] = empty, empty
			if f := frames[i]; f.start < pivot {
				s.tails[i] = uint32(tails + f.start)
			}
			if f := frames[i]; f.end > pivot {
				s.heads[i] = uint32(heads + f.end - 1)
			}
			s.wanted[i] = uint32(results + i)
		}
	}
	s.merger.flush()
	wanted := s.wanted[:len(frames)]
	err := cmp.Or(s.merger.err, s.Accumulator.Merge(s.Accumulator, s.tails[:len(frames)], wanted), s.Accumulator.Merge(s.Accumulator, s.heads[:len(frames)], wanted))
	if err != nil {
		return err
	}
	return s.Accumulator.Finish(wanted, out)
}
