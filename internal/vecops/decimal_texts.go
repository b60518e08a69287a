package vecops

import (
	"math/bits"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
	"github.com/cairn/cairn/simd"
)

// DecimalTexts makes v the texts of some numbers, as textform.AppendDecimal gives them. Each has as many digits after
// the point as its scale says; nil is zero for all. One with a point has at most 18 digits. The heap has simd.MoveBytes to spare.
//
// Each number gets a slot of whole words, which one kernel fills with digits. Its span then leaves out the leading zeros.
func DecimalTexts(v *column.Vector, numbers, scales []int64) {
	v.Reset(column.Varchar, len(numbers))
	if len(numbers) == 0 {
		return
	}
	spans := column.Values[column.Span](v)
	magnitudes := resource.Cast[uint64](spans)
	copy(magnitudes, resource.Cast[uint64](numbers))
	_, greatest := simd.MinMax(magnitudes)
	signed, least := int64(greatest) < 0, 1
	if signed {
		for i, n := range numbers {
			magnitudes[i] = uint64(n ^ n>>63 - n>>63)
		}
	}
	if scales != nil {
		least = makeRoomForPoints(magnitudes, scales)
	}
	if signed || scales != nil {
		_, greatest = simd.MinMax(magnitudes)
	}
	var buffer [20]byte
	longest := max(len(textform.AppendPadded(buffer[:0], greatest, 1)), least)
	if signed {
		longest++
	}
	slotWords := (longest + 7) / 8
	heap := v.GrowHeap(8*slotWords*len(numbers) + simd.MoveBytes)
	words := resource.Cast[uint64](heap)[:slotWords*len(numbers)]
	fillSlots(words, magnitudes, slotWords)
	simd.Spell(words)
	skipZeros(spans, words, slotWords)
	for i, scale := range scales {
		if end := spans[i].End(); scale > 0 {
			length := max(spans[i].Len(), int(scale)+2)
			spans[i], heap[end-int(scale)-1] = column.NewSpan(end-length, length), '.'
		}
	}
	for i := 0; signed && i < len(numbers); i++ {
		heap[spans[i].Start()-1] = '-'
		spans[i] += (1 - column.NewSpan(1, 0)) & column.Span(numbers[i]>>63)
	}
}

// makeRoomForPoints puts a zero digit in the place of each point, and returns the bytes that the longest fraction takes with its "0.".
func makeRoomForPoints(magnitudes []uint64, scales []int64) int {
	var greatest int64
	for i, scale := range scales {
		if power := uint64(textform.PowersOfTen[scale]); scale > 0 {
			magnitudes[i], greatest = 10*magnitudes[i]-9*(magnitudes[i]%power), max(greatest, scale)
		}
	}
	return int(greatest) + 2
}

// fillSlots cuts each number into groups of eight digits.
func fillSlots(words, magnitudes []uint64, slotWords int) {
	switch slotWords {
	case 1:
		copy(words, magnitudes)
	case 2:
		for i, n := range magnitudes {
			*(*[2]uint64)(words[2*i:]) = [2]uint64{n / 1e8, n % 1e8}
		}
	default:
		for i, n := range magnitudes {
			*(*[3]uint64)(words[3*i:]) = [3]uint64{n / 1e16, n / 1e8 % 1e8, n % 1e8}
		}
	}
}

// skipZeros sets each span to its slot, from the first digit that is not zero or else the last.
func skipZeros(spans []column.Span, words []uint64, slotWords int) {
	const lastDigit = 1 << 56
	skipOne := column.NewSpan(1, 0) - 1
	if slotWords == 1 {
		slot := column.NewSpan(0, 8)
		for i, word := range words[:len(spans)] {
			spans[i] = slot + skipOne*column.Span(bits.TrailingZeros64(word^simd.EightZeros|lastDigit)>>3)
			slot += column.NewSpan(8, 0)
		}
		return
	}
	for i := range spans {
		first, last := i*slotWords, (i+1)*slotWords-1
		for first < last && words[first] == simd.EightZeros {
			first++
		}
		spans[i] = column.NewSpan(8*first, 8*(last+1-first)) + skipOne*column.Span(bits.TrailingZeros64(words[first]^simd.EightZeros|lastDigit)>>3)
	}
}
