package expr

import (
	"math"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/simd"
)

// A merger makes one vector from several, each of which supplies some of the rows.
type merger struct {
	t     column.Type
	parts []*column.Vector
	// rows[i] are the rows that parts[i] supplies.
	rows []bitmap.Mask

	out, scratch column.Vector
	positions    []uint16
	sources      []uint32
}

func (m *merger) begin() { m.parts = m.parts[:0] }

// nextRows returns the mask of the part that add will take, as a copy of another.
func (m *merger) nextRows(rows bitmap.Mask) bitmap.Mask {
	next := len(m.parts)
	if next == len(m.rows) {
		m.rows = append(m.rows, nil)
	}
	m.rows[next] = copyOf(m.rows[next], rows, 0)
	return m.rows[next]
}

func (m *merger) add(v *column.Vector) { m.parts = append(m.parts, v) }

func isNullConstant(v *column.Vector) bool { return v.Form == column.Constant && v.IsNull(0) }

// merge returns one vector with each part's rows. It stays narrow or dictionary-encoded if all the parts allow it, and
// is flat otherwise.
func (m *merger) merge(rows int) *column.Vector {
	switch {
	case len(m.parts) == 1:
		return m.parts[0]
	case !slices.ContainsFunc(m.parts, func(v *column.Vector) bool { return !isNullConstant(v) }):
		m.out.ResetConstant(column.NullOf(m.t), rows)
		return &m.out
	case m.t.IsNested():
		return m.mergeNested(rows)
	case m.resetNarrow(rows):
		[...]func(*merger){
			column.Lane8: mergeOffsets[uint8], column.Lane16: mergeOffsets[uint16],
			column.Lane32: mergeOffsets[uint32], column.Lane64: mergeOffsets[uint64],
		}[m.out.Lane](m)
	default:
		m.mergeFlat(rows)
	}
	for i, v := range m.parts {
		keepNulls(m.rows[i], v)
		if m.rows[i].Any() {
			m.out.OwnNulls().Or(m.rows[i])
		}
	}
	return &m.out
}

func (m *merger) positionsOf(part int) []uint16 {
	count := m.rows[part].Count()
	m.positions = slices.Grow(m.positions[:0], count)[:count]
	simd.Positions(m.positions, m.rows[part], 0)
	return m.positions
}

// resetNarrow shapes the result, if all the parts are small numbers or codes of one dictionary.
func (m *merger) resetNarrow(rows int) bool {
	var dict column.Dictionary
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for _, v := range m.parts {
		if isNullConstant(v) {
			continue
		}
		partLo, partHi, ok := v.Bounds()
		if !ok || dict != nil && dict.ID() != v.Dict.ID() {
			return false
		}
		if v.Form == column.Coded && (dict == nil || v.Dict.Entries().Len > dict.Entries().Len) {
			dict = v.Dict
		}
		lo, hi = min(lo, partLo), max(hi, partHi)
	}
	m.out.ResetNarrow(m.t, rows, column.LaneFor(uint64(hi-lo)), lo, uint64(hi-lo))
	if dict != nil {
		m.out.SetDictionary(m.t, dict)
	}
	return true
}

// mergeOffsets writes the part with most rows whole, and then the rows of the others.
func mergeOffsets[T uint8 | uint16 | uint32 | uint64](m *merger) {
	largest, most := 0, -1
	for i, v := range m.parts {
		if count := m.rows[i].Count(); count > most && !isNullConstant(v) {
			largest, most = i, count
		}
	}
	m.out.WriteOffsets(0, m.parts[largest])
	out := column.Values[T](&m.out)
	for i, v := range m.parts {
		switch {
		case i == largest || isNullConstant(v):
		case v.Form == column.Constant:
			offset := T(v.Int(0) - m.out.Base)
			for _, row := range m.positionsOf(i) {
				out[row] = offset
			}
		default:
			m.scratch.ResetNarrow(m.t, m.out.Len, m.out.Lane, m.out.Base, m.out.Spread)
			m.scratch.WriteOffsets(0, v)
			copyRows[T](&m.out, &m.scratch, m.positionsOf(i))
		}
	}
}

func copyRows[T column.Element](dst, src *column.Vector, rows []uint16) {
	to, from := column.Values[T](dst), column.Values[T](src)
	for _, row := range rows {
		to[row] = from[row]
	}
}

func (m *merger) mergeFlat(rows int) {
	m.out.Reset(m.t, rows)
	clear(column.Values[uint8](&m.out))
	for i, v := range m.parts {
		if isNullConstant(v) {
			continue
		}
		v = v.Flatten(&m.scratch)
		switch {
		case m.t.Class() == column.ClassBytes:
			spans := column.Values[column.Span](v)
			for _, row := range m.positionsOf(i) {
				m.out.SetBytes(int(row), spans[row].In(v.Heap))
			}
		case m.out.ElementSize() == 8:
			copyRows[uint64](&m.out, v, m.positionsOf(i))
		default:
			copyRows[column.Int128](&m.out, v, m.positionsOf(i))
		}
	}
}

// mergeNested lines up the rows that the parts supply, and picks from them.
func (m *merger) mergeNested(rows int) *column.Vector {
	m.sources = append(m.sources[:0], make([]uint32, rows)...)
	m.scratch.Reset(m.t, 0)
	for i, v := range m.parts {
		positions := m.positionsOf(i)
		for k, row := range positions {
			m.sources[row] = uint32(m.scratch.Len + k)
		}
		column.Gather(&m.out, v, positions)
		m.scratch.Append(&m.out)
	}
	column.Gather(&m.out, &m.scratch, m.sources)
	return &m.out
}
