package column

import (
	"context"
	"sync/atomic"
)

// memoryMorselRows is the size at which a morsel of data in memory ends.
const memoryMorselRows = 32 * BatchRows

// NewMemorySource returns a source of batches of any length, which must stay unchanged.
func NewMemorySource(schema Schema, batches Chunk) Source {
	s := &memorySource{schema: schema}
	filled := memoryMorselRows
	for _, b := range batches {
		for start := 0; start < b.Len; start += BatchRows {
			if filled >= memoryMorselRows {
				s.morsels, filled = append(s.morsels, nil), 0
			}
			last, end := len(s.morsels)-1, min(start+BatchRows, b.Len)
			s.morsels[last] = append(s.morsels[last], rowRange{b, start, end})
			filled += end - start
		}
		s.rows += int64(b.Len)
	}
	return s
}

type rowRange struct {
	batch      *Batch
	start, end int
}

type memorySource struct {
	schema  Schema
	morsels [][]rowRange
	rows    int64
}

func (s *memorySource) Schema() Schema      { return s.schema }
func (s *memorySource) EstimateRows() int64 { return s.rows }
func (s *memorySource) Stats(int) Stats     { return Stats{} }

func (s *memorySource) Scan(_ context.Context, request ScanRequest) (Scan, error) {
	return &memoryScan{morsels: s.morsels, request: request}, nil
}

type memoryScan struct {
	morsels [][]rowRange
	request ScanRequest
	next    atomic.Int64
}

func (s *memoryScan) Parallelism() int { return max(1, len(s.morsels)) }
func (s *memoryScan) Close() error     { return nil }

func (s *memoryScan) NewReader() (Reader, error) {
	sieve, err := NewSieve(s.request)
	return &memoryReader{scan: s, sieve: sieve}, err
}

type memoryReader struct {
	scan            *memoryScan
	sieve           *Sieve
	left            []rowRange
	projected, view Batch
}

func (r *memoryReader) NextMorsel() (int, bool, error) {
	number := int(r.scan.next.Add(1) - 1)
	if number >= len(r.scan.morsels) {
		return 0, false, nil
	}
	r.left = r.scan.morsels[number]
	return number, true, nil
}

func (r *memoryReader) Next() (*Batch, error) {
	if len(r.left) == 0 {
		return nil, nil
	}
	rows := r.left[0]
	r.left = r.left[1:]
	r.projected.Project(rows.batch, r.sieve.Columns)
	r.view.Slice(&r.projected, rows.start, rows.end)
	return r.sieve.Apply(&r.view)
}
