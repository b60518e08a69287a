package window

import (
	"math/bits"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/plan"
)

// A valuePicker computes the window functions that give the value of another row.
type valuePicker struct {
	*sortedRows
	call *windowCall
	// values has the argument by row, then any default by row.
	values *column.Vector
	// candidates has the places that count, then the end; nil if all do.
	candidates []uint32
	// present has them as a mask, and before how many precede each of its words.
	present bitmap.Mask
	before  []uint32
}

func (s *sortedRows) newValuePicker(call *windowCall) *valuePicker {
	p := &valuePicker{sortedRows: s, call: call, values: s.Columns[call.args[0]]}
	if call.IgnoreNulls && p.values.Nulls != nil {
		p.present = bitmap.New(s.Len + 1)
		for place, row := range s.sorted {
			if !p.values.IsNull(int(row)) {
				p.present.Set(place)
			}
		}
		p.candidates, p.before = s.listPlaces(p.present), make([]uint32, len(p.present))
		for i, word := range p.present[:len(p.present)-1] {
			p.before[i+1] = p.before[i] + uint32(bits.OnesCount64(word))
		}
	}
	return p
}

// valuesAndDefaults returns a call's argument by row, and then its default by row, unless that is always NULL.
func (s *sortedRows) valuesAndDefaults(call *windowCall) *column.Vector {
	values := s.Columns[call.args[0]]
	if len(call.args) < 3 || s.Columns[call.args[2]].Nulls.Count() == s.Len {
		return values
	}
	both := column.NewVectorIn(s.All[0])
	both.Concat(values.Type, []*column.Vector{values, s.Columns[call.args[2]]})
	return both
}

func (s *sortedRows) prepareValue(call *windowCall) func() windowFunction {
	p := s.newValuePicker(call)
	p.values = s.valuesAndDefaults(call)
	return func() windowFunction {
		var rows []uint32
		return func(at *places, out *column.Vector) (err error) {
			if rows, err = p.pick(at, rows[:0]); err == nil {
				pipeline.GatherOrNull(out, p.values, rows)
			}
			return err
		}
	}
}

// pick appends, for each place of a batch, the row of p.values that is its result, or pipeline.NoRow.
func (p *valuePicker) pick(at *places, rows []uint32) ([]uint32, error) {
	if p.call.Kind == plan.Lag || p.call.Kind == plan.Lead {
		if offsets := p.Columns[p.call.args[1]]; p.candidates == nil && offsets.Form == column.Narrow && offsets.Spread == 0 && offsets.Nulls == nil {
			return p.shiftedAlike(at, rows, offsets.Base), nil
		}
		for i := range at.len() {
			rows = append(rows, p.shifted(at, i))
		}
		return rows, nil
	}
	frames, err := at.framesOf(p.call)
	for i, f := range frames {
		n := int64(1)
		switch p.call.Kind {
		case plan.LastValue:
			n = -1
		case plan.NthValue:
			var ok bool
			n, ok = at.intAt(p.call.args[1], i)
			if !ok || n < 1 {
				n = 0
			}
		}
		if p.call.Exclude == plan.ExcludeNothing {
			rows = append(rows, p.nth(f, n))
		} else {
			rows = append(rows, p.nthOfSubframes(at.subframesOf(f, i, p.call.Exclude), n))
		}
	}
	return rows, err
}

// shiftedAlike is shifted for a whole batch, where all rows count and have the same offset.
func (p *valuePicker) shiftedAlike(at *places, rows []uint32, offset int64) []uint32 {
	distance := int(min(max(offset, -int64(p.Len)), int64(p.Len)))
	if p.call.Kind == plan.Lag {
		distance = -distance
	}
	rows = slices.Grow(rows, at.len())[:at.len()]
	for i := range rows {
		switch place, partition := at.first+i+distance, at.partitionOf(i); {
		case partition.start <= place && place < partition.end:
			rows[i] = p.sorted[place]
		case p.values.Len > p.Len:
			rows[i] = uint32(p.Len) + p.sorted[at.first+i]
		default:
			rows[i] = pipeline.NoRow
		}
	}
	return rows
}

func (p *valuePicker) shifted(at *places, i int) uint32 {
	searched, offset, ok := p.shift(at, i)
	if !ok {
		return pipeline.NoRow
	}
	own := p.sorted[at.first+i]
	if offset == 0 {
		return own
	}
	row := p.nth(searched, offset)
	if row == pipeline.NoRow && p.values.Len > p.Len {
		return uint32(p.Len) + own
	}
	return row
}

// shift returns the places that lag or lead count in, and how far, unless the offset is NULL.
func (p *valuePicker) shift(at *places, i int) (searched frame, offset int64, ok bool) {
	offset, ok = at.intAt(p.call.args[1], i)
	if p.call.Kind == plan.Lag {
		offset = -offset
	}
	place, partition := at.first+i, at.partitionOf(i)
	if offset > 0 {
		return frame{place + 1, partition.end}, offset, ok
	}
	return frame{partition.start, place}, offset, ok
}

// nthOfSubframes is nth for a frame in subframes. The only negative n is -1.
func (p *valuePicker) nthOfSubframes(subframes [3]frame, n int64) uint32 {
	if n < 0 {
		slices.Reverse(subframes[:])
	}
	for _, f := range subframes {
		if f.start == f.end {
			continue
		}
		if row := p.nth(f, n); row != pipeline.NoRow || n == 0 {
			return row
		}
		f = p.amongCandidates(f)
		n -= int64(f.end - f.start)
	}
	return pipeline.NoRow
}

// amongCandidates turns places into indexes of candidates.
func (p *valuePicker) amongCandidates(f frame) frame {
	if p.candidates == nil {
		return f
	}
	return frame{p.candidatesBefore(f.start), p.candidatesBefore(f.end)}
}

func (p *valuePicker) candidatesBefore(place int) int {
	return int(p.before[place>>6]) + bits.OnesCount64(p.present[place>>6]&(1<<(place&63)-1))
}

// nth returns the row of a frame's n-th candidate, counting from its end if n is negative.
func (p *valuePicker) nth(f frame, n int64) uint32 {
	f = p.amongCandidates(f)
	if size := int64(f.end - f.start); n == 0 || n > size || n < -size {
		return pipeline.NoRow
	}
	index := f.start + int(n) - 1
	if n < 0 {
		index = f.end + int(n)
	}
	if p.candidates != nil {
		index = int(p.candidates[index])
	}
	return p.sorted[index]
}
