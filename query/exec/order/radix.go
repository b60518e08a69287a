package order

import (
	"context"
	"math/bits"

	"github.com/cairn/cairn/internal/resource"
)

const (
	insertionRows = 16
	// A stretch is finished by one pass if that takes at most maxRadixBits. A longer one is spread
	// over as few buckets as will do, since each is a stream of writes.
	maxRadixBits    = 14
	fewestRadixBits = 5
	spreadRadixBits = 11
	// taskRows is the most rows that a worker sorts without sharing them or looking at the context.
	taskRows = 1 << 17
)

// radixSort is a stable sort from the most significant bits down.
type radixSort struct {
	*Sorter
	items, spare []item
}

// A stretch is items that tie in everything before a step.
type stretch struct {
	start, end int
	at         step
	loaded     bool
}

func (r *radixSort) run(ctx context.Context, workers int) error {
	large := []stretch{{end: len(r.items)}}
	passes := make([]pass, workers)
	for len(large) > 0 {
		err := resource.ForEach(ctx, workers, len(large), func(worker, task int) error {
			p := &passes[worker]
			if p.radixSort = r; large[task].end-large[task].start > taskRows {
				p.found = p.split(large[task], p.found)
			} else {
				p.finish(large[task])
			}
			return nil
		})
		if err != nil {
			return err
		}
		large = large[:0]
		for i := range passes {
			large, passes[i].found = append(large, passes[i].found...), passes[i].found[:0]
		}
	}
	return nil
}

// A pass is one worker's scratch space.
type pass struct {
	*radixSort
	found, left []stretch
	ends        []uint32
}

func (r *pass) finish(st stretch) {
	for r.left = append(r.left, st); len(r.left) > 0; {
		r.left = r.split(r.left[len(r.left)-1], r.left[:len(r.left)-1])
	}
}

// split does one pass over a stretch, and appends the parts of it that are still unsorted.
func (r *pass) split(st stretch, unsorted []stretch) []stretch {
	items := r.items[st.start:st.end]
	if !st.loaded {
		r.load(items, st.at)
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
		radix = min(radix-maxRadixBits+fewestRadixBits, spreadRadixBits)
	}
	shift := max(bits.Len64(hi-lo)-radix, 0)
	r.ends = append(r.ends[:0], make([]uint32, (hi-lo)>>shift+1)...)
	ends := r.ends
	distribute(items, r.spare[st.start:st.end], ends, lo, shift)

	// Neighbouring small buckets are nearly in order, so one insertion sort serves them all.
	small, start := st.start, st.start
	finishSmall := func(end int) {
		insertionSort(r.items[small:end])
		unsorted = r.appendTies(unsorted, stretch{small, end, st.at, true})
	}
	for _, end := range ends {
		end := st.start + int(end)
		if end-start > insertionRows && shift > 0 {
			finishSmall(start)
			unsorted, small = append(unsorted, stretch{start, end, st.at, true}), end
		}
		start = end
	}
	finishSmall(st.end)
	return unsorted
}

func survey(items []item) (lo, hi uint64, sorted bool) {
	lo, hi = items[0].key, items[0].key
	var behind uint64
	for _, it := range items {
		lo, hi = min(lo, it.key), max(hi, it.key)
		behind |= hi ^ it.key
	}
	return lo, hi, behind == 0
}

// distribute orders items by the bits of key-lo from shift up, and sets where each bucket ends.
func distribute(items, spare []item, ends []uint32, lo uint64, shift int) {
	shift &= 63
	for _, it := range items {
		ends[(it.key-lo)>>shift]++
	}
	var total uint32
	for bucket, count := range ends {
		ends[bucket] = total
		total += count
	}
	for _, it := range items {
		next := &ends[(it.key-lo)>>shift]
		spare[*next] = it
		*next++
	}
	copy(items, spare)
}

func insertionSort(items []item) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && items[j-1].key > it.key; j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}

// appendTies appends the runs of equal keys in a sorted stretch, if later digits can order them.
func (r *radixSort) appendTies(unsorted []stretch, st stretch) []stretch {
	if st.at.digit == len(r.digits)-1 && r.digits[st.at.digit].text == nil {
		return unsorted
	}
	for start := st.start; start < st.end; {
		key, end := r.items[start].key, start+1
		for end < st.end && r.items[end].key == key {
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
