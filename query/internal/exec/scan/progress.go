package scan

import (
	"context"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// usualMorselRows is the size of a row group. It stands in for that of a morsel whose rows have not been counted.
const usualMorselRows = 1 << 16

// A meteredSource tells a meter how much of its estimated rows have been scanned. They count once,
// however often they are scanned.
type meteredSource struct {
	column.Source
	meter *resource.Meter
	left  atomic.Int64
}

// metered returns the source itself if there is no meter.
func metered(source column.Source, meter *resource.Meter) column.Source {
	if meter == nil {
		return source
	}
	s := &meteredSource{Source: source, meter: meter}
	s.left.Store(source.EstimateRows())
	meter.Expect(s.left.Load())
	return s
}

func (s *meteredSource) advance(rows int64) {
	if before := s.left.Add(-rows) + rows; before > 0 {
		s.meter.Advance(min(rows, before))
	}
}

func (s *meteredSource) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	scan, err := s.Source.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	return &meteredScan{scan, s, min(s.EstimateRows()/int64(scan.Parallelism()), usualMorselRows)}, nil
}

type meteredScan struct {
	column.Scan
	source     *meteredSource
	morselRows int64
}

func (s *meteredScan) NewReader() (column.Reader, error) {
	reader, err := s.Scan.NewReader()
	return &meteredReader{Reader: reader, scan: s}, err
}

// Close counts the rows that were skipped.
func (s *meteredScan) Close() error {
	s.source.advance(max(s.source.left.Load(), 0))
	return s.Scan.Close()
}

type meteredReader struct {
	column.Reader
	scan      *meteredScan
	delivered int64 // of the morsel
}

func (r *meteredReader) Next() (*column.Batch, error) {
	b, err := r.Reader.Next()
	if b != nil {
		r.delivered += int64(b.Len)
		r.scan.source.advance(int64(b.Len))
	} else {
		r.scan.source.advance(max(r.scan.morselRows-r.delivered, 0))
		r.delivered = 0
	}
	return b, err
}
