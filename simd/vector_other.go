//go:build !(amd64 || arm64) || purego

package simd

import "unsafe"

// Without assembly, each vector step reports that it did none of the work.

var accelerated = false

func unpackVector[T Lane]([]T, []byte, T, int) bool                  { return false }
func keepPackedRangeVector[T Lane]([]uint64, []byte, int, T, T) bool { return false }
func gatherPackedVector[T Lane]([]T, []byte, T, int, []uint16) int   { return 0 }

func keepRangeVector[T Lane]([]uint64, []T, T, T) int                      { return 0 }
func keepFloatRangeVector([]uint64, []float64, float64, float64, bool) int { return 0 }
func keepEqualVector[T Lane]([]uint64, []T, []T, bool) int                 { return 0 }
func keepLessVector[T Lane]([]uint64, []T, []T, bool) int                  { return 0 }

func convertVector[D, S Lane]([]D, []S, D) int              { return 0 }
func addVector[T Lane]([]T, []T, []T, T) int                { return 0 }
func subVector[T Lane]([]T, []T, []T, T) int                { return 0 }
func mulVector[T Lane]([]T, []T, []T, T) int                { return 0 }
func scaleVector[T Lane]([]T, []T, T, T) int                { return 0 }
func mulAddVector[T Lane]([]T, []T, []T, T) int             { return 0 }
func floatVector(byte, []float64, []float64, []float64) int { return 0 }

func sumVector[T Lane]([]T, []uint64) (uint64, int)               { return 0, 0 }
func sumFloatVector(*[floatSums]float64, []float64, []uint64) int { return 0 }
func minMaxVector[T Lane]([]T, T) (T, T, int)                     { return ^T(0), 0, 0 }

func prefetchVector(unsafe.Pointer, int, []uint32) {}
func indexVector([]byte, []byte) (int, bool)       { return 0, false }
