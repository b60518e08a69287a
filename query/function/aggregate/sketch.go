package aggregate

import (
	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/function"
)

var sketches = []definition{
	{"approx_count_distinct", "The number of different values, with a typical error of 2%.", "approx_count_distinct(x)", "3", resolveSketch},
}

const (
	sketchPrecision = 11
	// sketchBytes is charged per group. A sketch starts far smaller and may grow to eight times that.
	sketchBytes = 256
)

func resolveSketch(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return nil, nil
	}
	return &Func{
		Params: []column.Type{args[0].Type}, Result: column.BigInt, Empty: column.NewInt(column.BigInt, 0),
		Holistic: true, IgnoresRepeats: true, Counts: true,
		New: func(memory *resource.Account) Accumulator { return &distinctSketch{memory: memory} },
	}, nil
}

type distinctSketch struct {
	memory     *resource.Account
	all        []*hyperloglog.Sketch
	flat, keys column.Vector
	// recent has hashes that were just inserted, with their groups. A sketch of few values is slow to insert into.
	recent []uint64
}

const recentHashes = 1 << 13

func (s *distinctSketch) insert(group uint32, hash uint64) {
	both := hash + uint64(group)*0x9e3779b97f4a7c15
	if recent := &s.recent[both%recentHashes]; *recent != both || both == 0 {
		*recent = both
		s.all[group].InsertHash(hash)
	}
}

func (s *distinctSketch) Grow(groups int) {
	for len(s.all) < groups {
		sketch, _ := hyperloglog.NewSketch(sketchPrecision, true) // fails only for a precision out of range
		s.all = append(s.all, sketch)
		s.memory.Charge(sketchBytes)
	}
}

func (s *distinctSketch) Free() {
	s.memory.Release(int64(len(s.all)) * sketchBytes)
	resource.Free(s.memory, s.recent)
	s.all, s.recent = nil, nil
}

func (s *distinctSketch) Update(args []*column.Vector, rows *Rows) error {
	s.recent = resource.GrowFilled(s.memory, s.recent, recentHashes, 0)
	v := args[0].Flatten(&s.flat)
	switch class := v.Type.Class(); class {
	case column.ClassInt, column.ClassFloat:
		if class == column.ClassFloat {
			s.keys.ResetToFloatKeys(v)
			v = &s.keys
		}
		numbers := column.Values[uint64](v)
		for row, group := range rows.Groups() {
			s.insert(group, scramble(numbers[row]))
		}
		return nil
	case column.ClassBytes:
	default:
		s.keys.ResetToOrderKeys(v)
		v = &s.keys
	}
	spans := column.Values[column.Span](v)
	for row, group := range rows.Groups() {
		s.insert(group, xxh3.Hash(spans[row].In(v.Heap)))
	}
	return nil
}

// scramble is the output function of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (s *distinctSketch) Merge(other Accumulator, from, to []uint32) error {
	for i, group := range to {
		if err := s.all[group].Merge(other.(*distinctSketch).all[from[i]]); err != nil {
			return err
		}
	}
	return nil
}

func (s *distinctSketch) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.BigInt, len(groups))
	for i, group := range groups {
		column.Values[int64](out)[i] = int64(s.all[group].Estimate())
	}
	return nil
}
