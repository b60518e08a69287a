//go:build !amd64 || purego

package simd

// Only amd64 has kernels for these.

var wide = false

func packVector[T Lane]([]byte, []T, T, int) bool                 { return false }
func keepInSetVector[T Lane]([]uint64, []T, uint64, []uint64) int { return 0 }
func positionsVector([]uint16, []uint64, uint16) (int, int)       { return 0, 0 }
func compactVector[T Lane]([]T, []T, []uint64) (int, int)         { return 0, 0 }
func lookupVector([]uint8, []uint8, *Table) int                   { return 0 }
func countVector([]uint64) (int, int)                             { return 0, 0 }
func sumEachVector[T Lane]([]uint64, []T, [][]uint64) int         { return 0 }
func logVector([]float64, []float64, LogScale) int                { return 0 }
func keepInBloomVector([]uint64, []uint64, Bloom) int             { return 0 }
func sieveVector([]uint64, *SymbolSieve, []byte) bool             { return false }
func floatKeysVector([]int64, []float64) int                      { return 0 }

func dotVector(*[floatSums]float64, []float64, []float64) int             { return 0 }
func squaredDistanceVector(*[floatSums]float64, []float64, []float64) int { return 0 }

func spellVector([]uint64) int                                        { return 0 }
func fillVector(*Templates, []byte, []uint64, []int64, []Strand) bool { return false }
