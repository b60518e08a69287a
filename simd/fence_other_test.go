//go:build !unix

package simd

import "testing"

func fencedMemory(_ *testing.T, size int) []byte { return make([]byte, size) }
