package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/simd"
)

var sketches = []definition{
	{"approx_count_distinct", "The number of different values, with a typical error of 2%.", "approx_count_distinct(x)", "3", resolveApproxCountDistinct},
}

const (
	sketchPrecision = 11
	// A group lists its hashes until more than maxListedHashes differ, and then has a sketch in their place.
	maxListedHashes = 256
	recentHashes    = 1 << 12
)

func resolveApproxCountDistinct(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return nil, nil
	}
	return &Func{
		Params: []column.Type{args[0].Type}, Result: column.BigInt, Empty: column.NewInt(column.BigInt, 0),
		Holistic: true, IgnoresRepeats: true, Counts: true,
		New: func(memory *resource.Account) Accumulator {
			return &distinctSketch{groupLists: newGroupLists[uint64](memory)}
		},
	}, nil
}

// A hyperLogLog estimates the number of distinct hashes. The low bits of a hash pick a register, which keeps the
// longest run of zeros seen in the bits above them, plus one.
type hyperLogLog [1 << sketchPrecision]uint8

func (s *hyperLogLog) add(hashes ...uint64) {
	for _, hash := range hashes {
		register, rank := &s[hash%uint64(len(s))], uint8(bits.TrailingZeros64(hash>>sketchPrecision|1<<(64-sketchPrecision)))+1
		if rank > *register {
			*register = rank
		}
	}
}

// estimate follows Ertl (2017), which needs no table of corrections. The term for full registers is left out: none fills.
func (s *hyperLogLog) estimate() uint64 {
	const m = float64(len(s))
	var sum, empty float64
	for _, register := range s {
		if register == 0 {
			empty += 1 / m
		} else {
			sum += 1 / float64(uint64(1)<<register)
		}
	}
	sum += m * empty
	for power, weight := empty*empty, m; power > 0x1p-60 && empty < 1; power, weight = power*power, 2*weight {
		sum += power * weight
	}
	return uint64(math.Round(m * m / (2 * math.Ln2) / sum))
}

type distinctSketch struct {
	groupLists[uint64]
	sketched []bool
	// recent has hashes that were just listed, mixed with their groups.
	recent     []uint64
	hashes     []uint64
	flat, keys column.Vector
}

func (s *distinctSketch) Grow(groups int) {
	s.groupLists.Grow(groups)
	s.sketched = resource.GrowFilled(s.memory, s.sketched, groups, false)
}

func (s *distinctSketch) Free() {
	s.groupLists.Free()
	resource.Free(s.memory, s.sketched)
	s.sketched, s.recent = nil, nil
}

func (s *distinctSketch) sketchOf(group uint32) *hyperLogLog {
	return (*hyperLogLog)(resource.Cast[uint8](s.lists[group]))
}

func (s *distinctSketch) dropRepeats(group uint32) []uint64 {
	slices.Sort(s.lists[group])
	s.lists[group] = slices.Compact(s.lists[group])
	return s.lists[group]
}

func (s *distinctSketch) startSketch(group uint32) {
	var made hyperLogLog
	made.add(s.lists[group]...)
	s.lists[group], s.sketched[group] = s.lists[group][:0], true
	copy(resource.Cast[uint8](s.extend(group, len(made)/8)), made[:])
}

func (s *distinctSketch) insert(group uint32, hash uint64) {
	if s.sketched[group] {
		s.sketchOf(group).add(hash)
		return
	}
	if s.recent == nil {
		s.recent = resource.TakeZeroed[uint64](s.arena, recentHashes)
	}
	// The group must not be mixed as the values are, or value 1 of group 2 would pass for value 2 of group 1.
	if both := hash + uint64(group)*0xd6e8feb86659fd93; s.recent[both%recentHashes] != both || both == 0 {
		s.recent[both%recentHashes], s.extend(group, 1)[0] = both, hash
		if len(s.lists[group]) == 2*maxListedHashes && len(s.dropRepeats(group)) > maxListedHashes {
			s.startSketch(group)
		}
	}
}

func (s *distinctSketch) Update(args []*column.Vector, rows *Rows) error {
	hashes := s.hash(args[0].Flatten(&s.flat))
	if masks, _ := rows.Masks(); rows.OneGroup() && s.sketched[masks[0].Group] {
		s.sketchOf(masks[0].Group).add(hashes[:simd.Compact(hashes, hashes, masks[0].Rows)]...)
		return nil
	}
	for row, group := range rows.Groups() {
		s.insert(group, hashes[row])
	}
	return nil
}

func (s *distinctSketch) hash(v *column.Vector) []uint64 {
	s.hashes = slices.Grow(s.hashes[:0], v.Len)[:v.Len]
	hashes := s.hashes
	switch v.Type.Class() {
	case column.ClassInt, column.ClassFloat:
		vecops.RoughKeys(&s.keys, v, nil)
		for row, number := range column.Values[uint64](&s.keys) {
			hashes[row] = scramble(number)
		}
		return hashes
	case column.ClassBytes:
	default:
		s.keys.ResetToOrderKeys(v)
		v = &s.keys
	}
	for row, span := range column.Values[column.Span](v) {
		hashes[row] = xxh3.Hash(span.In(v.Heap))
	}
	return hashes
}

// scramble is the output function of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (s *distinctSketch) Merge(other Accumulator, from, to []uint32) error {
	theirs := other.(*distinctSketch)
	for i, group := range to {
		if !theirs.sketched[from[i]] {
			for _, hash := range theirs.lists[from[i]] {
				s.insert(group, hash)
			}
			continue
		}
		if !s.sketched[group] {
			s.startSketch(group)
		}
		ours := s.sketchOf(group)
		for at, register := range theirs.sketchOf(from[i]) {
			ours[at] = max(ours[at], register)
		}
	}
	return nil
}

func (s *distinctSketch) Finish(groups []uint32, out *column.Vector) error {
	out.Reset(column.BigInt, len(groups))
	counts := column.Values[uint64](out)
	for i, group := range groups {
		if s.sketched[group] {
			counts[i] = s.sketchOf(group).estimate()
			continue
		}
		listed := s.dropRepeats(group)
		counts[i] = uint64(len(listed))
		if len(listed) > maxListedHashes { // so that the order of the rows does not matter
			var made hyperLogLog
			made.add(listed...)
			counts[i] = made.estimate()
		}
	}
	return nil
}
