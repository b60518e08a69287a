package sort

import (
	"math/bits"

	"github.com/cairn/cairn/internal/resource"
)

const (
	insertionRows = 16
	// A stretch is finished by one pass if that takes at most maxRadixBits. A longer one is spread
	// over as few buckets as will do, since each is a stream of writes.
	maxRadixBits    = 14
	fewestRadixBits = 5
)

// A stretch is items that tie in everything before a step.
type stretch struct {
	start, end int
	at         step
	loaded     bool
}

// A finisher is one worker's stable radix sort, from the most significant bits down.
type finisher[T item] struct {
	*Sorter
	items, spare []T
	left         []stretch
	ends         []uint32
}

// finish sorts a stretch.
func (r *finisher[T]) finish(st stretch) {
	r.spare = resource.Grow(r.memory, r.spare[:0], st.end-st.start)
	for r.left = append(r.left, st); len(r.left) > 0; {
		r.left = r.split(r.left[len(r.left)-1], r.left[:len(r.left)-1])
	}
}

// split does one pass over a stretch, and appends the parts of it that are still unsorted.
func (r *finisher[T]) split(st stretch, unsorted []stretch) []stretch {
	items := r.items[st.start:st.end]
	if !st.loaded {
		if st.at.offset > 0 {
			st.at.offset = pastCommonBytes(r.digits[st.at.digit].text, resource.Cast[wide](items), st.at.offset)
		}
		load(r.Sorter, items, st.start, st.at)
	}
	if len(items) <= insertionRows {
		insertionSort(items)
		return r.appendTies(unsorted, st)
	}
	lo, hi, sorted := survey(items)
	if sorted {
		return r.appendTies(unsorted, st)
	}
	// With more buckets than rows, the insertion sort has little to do.
	radix := bits.Len(uint(len(items))) + 1
	if radix > maxRadixBits {
		radix = radix - maxRadixBits + fewestRadixBits
	}
	shift := max(bits.Len64(hi-lo)-radix, 0)
	r.ends = append(r.ends[:0], make([]uint32, (hi-lo)>>shift+1)...)
	ends := r.ends
	if largest := distribute(items, r.spare, ends, lo, shift); shift == 0 {
		return r.appendTies(unsorted, st)
	} else if largest <= insertionRows {
		ends = nil
	}

	// Neighbouring small buckets are nearly in order, so one insertion sort serves them all.
	small, start := st.start, st.start
	finishSmall := func(end int) {
		insertionSort(r.items[small:end])
		unsorted = r.appendTies(unsorted, stretch{small, end, st.at, true})
	}
	for _, end := range ends {
		end := st.start + int(end)
		if end-start > insertionRows {
			finishSmall(start)
			unsorted, small = append(unsorted, stretch{start, end, st.at, true}), end
		}
		start = end
	}
	finishSmall(st.end)
	return unsorted
}

func survey[T item](items []T) (lo, hi uint64, sorted bool) {
	lo, hi = items[0][0], items[0][0]
	var behind uint64
	for _, it := range items {
		lo, hi = min(lo, it[0]), max(hi, it[0])
		behind |= hi ^ it[0]
	}
	return lo, hi, behind == 0
}

func count[T item](counts []uint32, items []T, lo uint64, shift int) {
	shift &= 63
	for i := range items {
		counts[(items[i][0]-lo)>>shift]++
	}
}

// distribute orders items by the bits of key-lo from shift up, sets where each bucket ends, and returns the largest's size.
func distribute[T item](items, spare []T, ends []uint32, lo uint64, shift int) (largest uint32) {
	shift &= 63
	count(ends, items, lo, shift)
	var total uint32
	for bucket, rows := range ends {
		ends[bucket] = total
		total, largest = total+rows, max(largest, rows)
	}
	for _, it := range items {
		next := &ends[(it[0]-lo)>>shift]
		spare[*next] = it
		*next++
	}
	copy(items, spare)
	return largest
}

func insertionSort[T item](items []T) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && items[j-1][0] > it[0]; j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}

// appendTies appends the runs of equal keys in a sorted stretch, if later digits can order them.
func (r *finisher[T]) appendTies(unsorted []stretch, st stretch) []stretch {
	if st.at.digit == len(r.digits)-1 && r.digits[st.at.digit].text == nil {
		return unsorted
	}
	for start := st.start; start < st.end; {
		key, end := r.items[start][0], start+1
		for end < st.end && r.items[end][0] == key {
			end++
		}
		if end-start > 1 {
			if next := r.after(st.at, key); next.digit < len(r.digits) {
				unsorted = append(unsorted, stretch{start: start, end: end, at: next})
			}
		}
		start = end
	}
	return unsorted
}
