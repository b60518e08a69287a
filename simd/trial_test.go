package simd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// A trial hands out random inputs that lie at or near a faulting page, with
// canaries beside them, so that a kernel which overruns a slice is caught.
type trial struct {
	*testing.T
	*rand.Rand
	regions  [][]byte
	used     int
	canaries [][]byte
	context  string
}

const regionBytes = 64 << 10

var canary = bytes.Repeat([]byte{0xa5}, 64)

// inEachMode runs check with the portable twins, and with each set of kernels that the processor has.
func inEachMode(t *testing.T, check func(*trial)) {
	// The last mode is the processor's own, so the loop leaves both switches as they were.
	for _, mode := range slices.Compact([][2]bool{{false, false}, {accelerated, false}, {accelerated, wide}}) {
		accelerated, wide = mode[0], mode[1]
		t.Run(fmt.Sprint("accelerated=", accelerated, ",wide=", wide), func(t *testing.T) {
			check(&trial{T: t, Rand: rand.New(rand.NewPCG(1, 2))})
		})
	}
}

func forEveryLane(t *testing.T, checks ...func(*trial)) {
	for i, check := range checks {
		t.Run(fmt.Sprint(8<<i), func(t *testing.T) { inEachMode(t, check) })
	}
}

// run calls check for each n up to limit, and looks at the canaries after each.
func (t *trial) run(limit, repeats int, check func(n int)) {
	for i := range (limit + 1) * repeats {
		t.once(i/repeats, check)
	}
}

func (t *trial) once(n int, check func(n int)) {
	t.used, t.canaries, t.context = 0, t.canaries[:0], fmt.Sprint("n=", n)
	check(n)
	for _, c := range t.canaries {
		same(t, "canary", c, canary[:len(c)])
	}
}

func (t *trial) everyLength(check func(n int)) {
	t.run(260, 3, check)
	for range 100 {
		t.once(1000+t.IntN(1100), check)
	}
}

// fenced copies values to one end of a region, flush with it or a few lanes off.
func fenced[T any](t *trial, values []T) []T {
	if t.used == len(t.regions) {
		t.regions = append(t.regions, fencedMemory(t.T, regionBytes))
	}
	region, size := t.regions[t.used], len(values)*laneBytes[T]()
	t.used++
	from := t.IntN(2) * t.IntN(33) * laneBytes[T]()
	if t.IntN(4) > 0 && size > 0 {
		from = regionBytes - size - from
	}
	for _, c := range [][]byte{region[max(0, from-64):from], region[from+size : min(regionBytes, from+size+64)]} {
		copy(c, canary)
		t.canaries = append(t.canaries, c)
	}
	placed := unsafe.Slice((*T)(unsafe.Pointer(&region[from])), len(values))
	copy(placed, values)
	return placed
}

func generate[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// edgy favours the values around zero and around the sign bit.
func edgy[T Lane](t *trial) T {
	near := T(t.IntN(5)) - 2
	return []T{near, near + ^T(0)>>1, T(t.Uint64()), T(t.Uint64() >> t.IntN(64))}[t.IntN(4)]
}

func lanes[T Lane](t *trial, n int) []T {
	return fenced(t, generate(n, func(int) T { return edgy[T](t) }))
}

// mask has one of several densities, and bits set past the last row.
func (t *trial) mask(rows int) []uint64 {
	style := t.IntN(8)
	return fenced(t, generate(maskWords(rows), func(int) uint64 {
		word := ^uint64(0)
		for range style {
			word &= t.Uint64()
		}
		if style == 7 {
			return []uint64{0, ^uint64(0), t.Uint64(), word}[t.IntN(4)]
		}
		return word
	}))
}

func isSet(mask []uint64, i int) bool { return mask[i/64]>>(i%64)&1 == 1 }

func same[T comparable](t *trial, what string, got, want []T) {
	if !slices.Equal(got, want) {
		t.Helper()
		t.Fatalf("%s, %s:\n got %v\nwant %v", what, t.context, got, want)
	}
}

// keeps holds a Keep kernel to the row-by-row test.
func (t *trial) keeps(what string, rows int, kernel func(mask []uint64), test func(i int) bool) {
	mask := t.mask(rows)
	want := slices.Clone(mask)
	for i := range rows {
		if !test(i) {
			want[i/64] &^= 1 << (i % 64)
		}
	}
	kernel(mask)
	same(t, what, mask, want)
}

// computes holds an element-wise kernel to its formula, writing apart and then over a.
func computes[T Lane](t *trial, what string, a []T, kernel func(dst []T), formula func(i int) T) {
	want := generate(len(a), formula)
	for _, dst := range [][]T{fenced(t, make([]T, len(a))), a} {
		kernel(dst)
		same(t, what, dst, want)
	}
}
