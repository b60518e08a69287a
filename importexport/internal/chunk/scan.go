package chunk

import (
	"sync"

	"github.com/cairn/cairn/column"
)

// A Scan is the scan of a text format, with a chunk for each morsel.
type Scan struct {
	Chunks *Reader
	// TextBytes is about how long the text is.
	TextBytes int64
	Request   column.ScanRequest
	// Open returns a reader that applies a sieve, and what frees its buffers.
	Open func(*column.Sieve) (reader column.Reader, free func())

	mu    sync.Mutex
	frees []func()
}

// Parallelism implements column.Scan.
func (s *Scan) Parallelism() int { return int(s.TextBytes)/s.Chunks.Size + 1 }

// NewReader implements column.Scan.
func (s *Scan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.Request)
	if err != nil {
		return nil, err
	}
	reader, free := s.Open(sieve)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frees = append(s.frees, free)
	return reader, nil
}

// Close implements column.Scan.
func (s *Scan) Close() error {
	for _, free := range s.frees {
		free()
	}
	s.frees = nil
	return s.Chunks.Close()
}
