//go:build !purego

package simd

func walkSymbolsVector(s *SymbolWalk, walks *[Walks]uint32, ends *[Walks]uint16) {
	if accelerated {
		walkSymbolsKernel(&s.Long[0].Value, &walks[0], &ends[0])
	}
}
