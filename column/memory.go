package column

import (
	"github.com/cairn/cairn/internal/resource"
)

// A MemoryAccount counts the bytes that scans and exports hold. Their buffers shrink to suit its limit, and
// they fail if they cannot keep to it. Its methods Used and Limit return both numbers. A nil account has no limit.
type MemoryAccount = resource.Account

// NewMemoryAccount returns an account with a limit in bytes.
func NewMemoryAccount(limit int64) *MemoryAccount { return resource.NewAccount(limit) }

// An Allocator supplies the memory of vectors, which never give it back. A nil Allocator is the Go heap.
type Allocator interface {
	// Allocate returns that many bytes with arbitrary contents, at an address that is a multiple of eight.
	Allocate(bytes int) []byte
}

func allocate(from Allocator, bytes int) []byte {
	if from == nil {
		return resource.Take[byte](nil, bytes)
	}
	return from.Allocate(bytes)
}
