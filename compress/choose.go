package compress

import (
	"math"
	"slices"

	"github.com/cairn/cairn/simd"
)

const (
	// never is the estimate of an encoding that does not apply.
	never = math.MaxFloat32
	// maxDepth is the number of encodings that may lie above a bit-packed stream.
	maxDepth     = 3
	sampleBlocks = 3
	// An encoding replaces bitpack only if it takes at most this fraction of the space.
	maxSizeRatio = 0.97
	// decodeWeight is the fraction of an encoding's decode cost that counts against it when one is chosen. It is
	// small because a slow encoding is repacked when its segment is loaded, and so is not decoded by every scan.
	decodeWeight = 1.0 / 32
	// quickDecodeWeight replaces it under Options.Quick.
	quickDecodeWeight = 1.0 / 8
)

// Options guides the encoding of integers.
type Options struct {
	// Force names the outermost encoding. One that cannot hold the values is passed over.
	Force string
	// UnitsPerSecond is set for timestamps.
	UnitsPerSecond int64
	// Quick gives up some space for less time to write and to open.
	Quick bool
}

// A plan is the context in which a stream is encoded: the caller's options, and the encodings above it in the cascade.
type plan struct {
	Options
	base     int64 // what the values are offsets from
	depth    int
	excluded uint32 // by id
	// ranks says that the values are numbered from the commonest on.
	ranks bool
}

// below returns the plan for the streams that an encoding derives. They cannot use that encoding again.
func (p plan) below(id int) plan {
	if p.depth > 0 {
		p.UnitsPerSecond = 0
	}
	p.ranks = p.ranks && p.depth == 0
	p.Force, p.depth, p.excluded = "", p.depth+1, p.excluded|1<<id
	return p
}

// A sample is some whole blocks of a stream, so that runs and clusters show in it.
type sample[T simd.Lane] struct {
	plan
	values    []T
	rows      int     // of the stream
	packed    float64 // the bits that bitpack takes for a value
	histogram *histogram[T]
}

func newSample[T simd.Lane](values []T, p plan) *sample[T] {
	s := &sample[T]{plan: p, rows: len(values), values: borrow[T](sampleBlocks * BlockLen)[:0]}
	if len(values) <= sampleBlocks*BlockLen {
		s.values = append(s.values, values...)
	} else {
		for i := range sampleBlocks {
			block := (2*i + 1) * (len(values) / BlockLen) / (2 * sampleBlocks)
			s.values = append(s.values, values[block*BlockLen:][:BlockLen]...)
		}
	}
	s.packed = packedBits(s.values)
	return s
}

// perValue spreads the bits of something that occurs count times in the sample over its values.
func (s *sample[T]) perValue(count int, bits float64) float64 {
	return bits * float64(count) / float64(len(s.values))
}

// penalty returns the bits that the chooser adds to each value for its decode cost. It is less for a short stream, which
// is quick to decode in any encoding.
func (s *sample[T]) penalty(decodeCost float64) float64 {
	const long = 1 << 16
	if s.Quick {
		return quickDecodeWeight * decodeCost
	}
	return decodeWeight * decodeCost * min(1, float64(s.rows)/long)
}

// counted returns the sample's different values and their counts.
func (s *sample[T]) counted() *histogram[T] {
	if s.histogram == nil {
		s.histogram = newHistogram(s.values, nil)
	}
	return s.histogram
}

func (s *sample[T]) free() {
	release(s.values)
	if s.histogram != nil {
		s.histogram.free()
	}
}

// derivedBits estimates the bits for a value of a stream that an encoding derives from a sample.
func derivedBits[T, P simd.Lane](parent *sample[P], values []T) float64 {
	if len(values) == 0 {
		return 0
	}
	s := &sample[T]{values: values, rows: len(values) * parent.rows / len(parent.values), packed: packedBits(values)}
	s.Quick = parent.Quick
	bits := s.packed
	for _, e := range registry[T]()[:firstCompoundID] {
		if s.penalty(e.decodeCost) < bits {
			bits = min(bits, e.Estimate(s)+s.penalty(e.decodeCost))
		}
	}
	return bits
}

// appendStream appends values in the encoding that suits them best.
func appendStream[T simd.Lane](dst []byte, values []T, p plan) []byte {
	if len(values) == 0 {
		return dst
	}
	encodings := registry[T]()
	encode := func(id int) []byte {
		return encodings[id].Encode(append(dst, byte(id)), values, p.below(id))
	}
	if id := slices.IndexFunc(encodings, func(e registered[T]) bool { return e.name == p.Force }); id >= 0 {
		if out := encode(id); out != nil {
			return out
		}
	}
	if out := encode(constantID); out != nil {
		return out
	}
	if id := choose(encodings, values, p); id != bitpackID {
		// The sample may have misled, so the result must prove itself.
		if out := encode(id); out != nil && float64(len(out)-len(dst)) < maxSizeRatio*float64(packedSize(values)) {
			return out
		}
	}
	return encode(bitpackID)
}

// choose estimates each encoding on a sample, and returns the id of the one with the least size plus decode penalty.
func choose[T simd.Lane](encodings []registered[T], values []T, p plan) int {
	const tooFew = 32 // values, for which bitpack takes a register or two
	if p.depth >= maxDepth || len(values) <= tooFew {
		return bitpackID
	}
	s := newSample(values, p)
	defer s.free()
	best, least := bitpackID, maxSizeRatio*s.packed
	if s.packed == 0 { // the few values that differ lie outside the sample
		best = patchedID
	}
	for id, e := range encodings {
		if p.excluded>>id&1 != 0 || s.penalty(e.decodeCost) >= least {
			continue
		}
		if bits := e.Estimate(s) + s.penalty(e.decodeCost); bits < least {
			best, least = id, bits
		}
	}
	return best
}
