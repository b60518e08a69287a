package hashjoin

import (
	"slices"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
)

// A join may repeat each string of its build side many times. Once it does, the column becomes a dictionary whose codes
// are the build rows, so that the functions and groupings above handle each string once.

const (
	// usesPerRowToCode is how often a worker takes the average row of a column before it copies that into a dictionary.
	usesPerRowToCode = 2
	// A dictionary is on the Go heap, where no account sees it. Those of one join take at most so many batches' bytes.
	maxCodedBatches = 8
	// A coded batch is sized by the average entry, which says too little if a long one is repeated.
	maxCodedBytes = 512
)

func (t *buildTable) prepareCodes(width int, memory *resource.Account) {
	t.coded = make([]func() *column.Vector, width)
	room := maxCodedBatches * memory.BatchBytes()
	for i, v := range t.rows.Columns[:width] {
		if v.Form != column.Flat || v.Type.Kind != column.KindVarchar || v.Len < 2 || v.Footprint() > room {
			continue
		}
		room -= v.Footprint()
		t.coded[i] = sync.OnceValue(func() *column.Vector { return codedByRow(v) })
	}
}

// codedByRow returns the strings as codes, or as they are if one is long.
func codedByRow(strings *column.Vector) *column.Vector {
	if slices.ContainsFunc(column.Values[column.Span](strings), func(s column.Span) bool { return s.Len() > maxCodedBytes }) {
		return strings
	}
	entries, coded := strings.Clone(nil), new(column.Vector)
	coded.ResetNarrow(strings.Type, strings.Len, column.Lane32, 0, uint64(strings.Len-1))
	codes := column.Values[uint32](coded)
	for row := range codes {
		codes[row] = uint32(row)
	}
	coded.Nulls, entries.Nulls = entries.Nulls, nil
	coded.SetDictionary(strings.Type, vecops.NewTransientDictionary(entries))
	return coded
}

// payload returns the column of the build side at a position, from which the caller is about to take so many values.
func (p *probe) payload(position, values int) *column.Vector {
	if p.table.coded[position] != nil {
		if p.gathered[position] += values; p.gathered[position] > usesPerRowToCode*p.table.rows.Len+column.BatchRows {
			return p.table.coded[position]()
		}
	}
	return p.table.rows.Columns[position]
}
