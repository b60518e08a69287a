package resource

// heapFactor allows for the garbage collector, which by default lets the heap grow to twice what is live.
const heapFactor = 2

// HeapCost returns what to charge for bytes that live on the Go heap. Pooled buffers, which are used again
// rather than collected, count once.
func HeapCost[T int | int64](bytes T) int64 { return heapFactor * int64(bytes) }

// HeapBytes returns the bytes on the Go heap that a charge pays for.
func HeapBytes(cost int64) int64 { return cost / heapFactor }
