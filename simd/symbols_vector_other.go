//go:build !amd64 || purego

package simd

func walkSymbolsVector(*SymbolWalk, *[Walks]uint32, *[Walks]uint16) {}
