package resource

// No account sees the buffers that each worker has for a batch, in each stage of a pipeline. They are bounded here,
// by the size of a batch and the number of workers.

// BatchBytes returns what the strings and lists of one batch should take at most.
func (a *Account) BatchBytes() int {
	const batchesPerLimit, least = 256, 1 << 20
	return int(max(a.Limit()/batchesPerLimit, least))
}

// Workers returns how many of the workers that a statement wants its memory limit has room for.
func (a *Account) Workers(wanted int) int {
	// A worker that partitions rows or encodes a row group has about a quarter of workerBytes in such buffers.
	const workerBytes, least = 32 << 20, 4
	if limit := a.rootLimit(); limit > 0 {
		return min(wanted, int(max(limit/workerBytes, least)))
	}
	return wanted
}
