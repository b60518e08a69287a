package sort

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// This file and reorder_lists.go have the row orders that make columns compress better, other than a plain sort.
// Vortex and Multiple Lists follow Lemire, Kaser and Gutarra, "Reordering Rows for Better
// Compression: Beyond the Lexicographic Order".

const (
	// MaxColumns is the most columns that shape an order. Further ones can only break ties.
	MaxColumns = 16

	rankBits = 10
	ranks    = 1 << rankBits
)

// A ValueCount is a value of a sample, as bytes that sort as it does, and the rows that have it.
type ValueCount struct {
	Value []byte
	Rows  int
}

// A Scale ranks the values of a column, also those that its sample lacked.
type Scale struct {
	values [][]byte // ascending
	ranks  []uint16
	exact  bool // other values come last, instead of with their neighbours
}

// Rank returns a small number for a value.
func (s *Scale) Rank(value []byte) uint16 {
	at, found := slices.BinarySearchFunc(s.values, value, bytes.Compare)
	if at == len(s.values) || s.exact && !found {
		return ranks - 1
	}
	return s.ranks[at]
}

// A Curve is an order that is a sort by a key, which is made of the ranks of a row's values.
type Curve struct {
	// Scale takes the ascending values of a column's sample.
	Scale func(sample []ValueCount) *Scale
	// AppendKey may change the row.
	AppendKey func(dst []byte, row []uint16) []byte
}

// ZOrder interleaves the bits of each value's quantile, so that all columns stay within narrow ranges.
var ZOrder = Curve{Scale: quantiles, AppendKey: appendInterleaved}

// Vortex gathers the rows that share common values, in whichever column, into long runs.
var Vortex = Curve{Scale: byFrequency, AppendKey: appendVortex}

func quantiles(sample []ValueCount) *Scale {
	s, total, before := new(Scale), 0, 0
	for _, t := range sample {
		total += t.Rows
	}
	for _, t := range sample {
		rank, last := uint16((2*before+t.Rows)*ranks/(2*total)), len(s.ranks)-1
		before += t.Rows
		if last >= 0 && s.ranks[last] == rank {
			s.values[last] = t.Value
		} else {
			s.values, s.ranks = append(s.values, t.Value), append(s.ranks, rank)
		}
	}
	return s
}

func appendInterleaved(dst []byte, row []uint16) []byte {
	for bit := rankBits - 1; bit >= 0; bit-- {
		var plane uint16
		for _, rank := range row {
			plane = plane<<1 | rank>>bit&1
		}
		if len(row) > 8 {
			dst = append(dst, byte(plane>>8))
		}
		dst = append(dst, byte(plane))
	}
	return dst
}

func byFrequency(sample []ValueCount) *Scale {
	common := make([]int, len(sample))
	for i := range common {
		common[i] = i
	}
	slices.SortStableFunc(common, func(a, b int) int { return cmp.Compare(sample[b].Rows, sample[a].Rows) })
	rankOf := make([]uint16, len(sample))
	for rank, i := range common {
		rankOf[i] = uint16(min(rank, ranks-1))
	}
	s := &Scale{exact: true}
	for i, rank := range rankOf {
		if rank < ranks-1 {
			s.values, s.ranks = append(s.values, sample[i].Value), append(s.ranks, rank)
		}
	}
	return s
}

// appendVortex sorts the row's pairs of rank and column. Such lists compare in alternating
// directions, as the words of a Gray code do.
func appendVortex(dst []byte, row []uint16) []byte {
	for i := range row {
		row[i] = row[i]*MaxColumns + uint16(i)
	}
	slices.Sort(row)
	for i, pair := range row {
		dst = binary.BigEndian.AppendUint16(dst, pair^-uint16(i&1))
	}
	return dst
}
