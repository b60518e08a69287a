package column

// A Sizer is a Table that can tell what rows would cost to store.
type Sizer interface {
	// StoredSize returns the bytes of one row group of those rows, of all columns. It stores nothing.
	StoredSize(rows Chunk) (int, error)
}
