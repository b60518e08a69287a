package resource

const (
	firstArenaBlock = 4 << 10
	lastArenaBlock  = 2 << 20
)

// An Arena cuts many buffers with one lifetime from a few pooled ones. It serves one goroutine.
// A nil Arena allocates from the Go heap.
type Arena struct {
	account *Account
	blocks  [][]byte
	spare   []byte
	bytes   int
	heap    int64
}

// NewArena returns an empty arena that charges a.
func NewArena(a *Account) *Arena { return &Arena{account: a} }

// Take returns n pointer-free elements with arbitrary contents, valid until the arena is freed.
func Take[T any](arena *Arena, n int) []T {
	size := (n*sizeOf[T]() + 7) &^ 7
	if arena == nil {
		return Cast[T](make([]uint64, size/8))[:n:n]
	}
	if size > len(arena.spare) {
		arena.Reserve(max(size, min(max(arena.bytes/4, firstArenaBlock), lastArenaBlock)))
	}
	taken := arena.spare[:size]
	if size == len(arena.spare) {
		arena.spare = nil
	} else {
		arena.spare = arena.spare[size:]
	}
	return Cast[T](taken)[:n:n]
}

// Allocate is Take for bytes. It makes an arena a column.Allocator.
func (arena *Arena) Allocate(bytes int) []byte { return Take[byte](arena, bytes) }

// TakeZeroed is Take with the elements cleared.
func TakeZeroed[T any](arena *Arena, n int) []T {
	buffer := Take[T](arena, n)
	clear(buffer)
	return buffer
}

// Reserve starts a block of that size, for an owner that knows how much it will take.
func (arena *Arena) Reserve(bytes int) {
	block := Alloc[byte](arena.account, bytes)
	arena.blocks = append(arena.blocks, block)
	arena.bytes += cap(block)
	arena.spare = block[:cap(block)]
}

// ChargeHeap counts bytes on the Go heap that live as long as the arena's.
func (arena *Arena) ChargeHeap(bytes int) {
	arena.account.Charge(HeapCost(bytes))
	arena.heap, arena.bytes = arena.heap+HeapCost(bytes), arena.bytes+int(HeapCost(bytes))
}

// Bytes returns the memory that the arena holds.
func (arena *Arena) Bytes() int { return arena.bytes }

// Free gives everything back. The arena can be used again.
func (arena *Arena) Free() {
	for _, block := range arena.blocks {
		Free(arena.account, block)
	}
	arena.account.Release(arena.heap)
	*arena = Arena{account: arena.account}
}
