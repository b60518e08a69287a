package importexport

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/textform"
)

// A unionScan scans the files in order. A file is open only while a reader is in it.
type unionScan struct {
	ctx     context.Context
	union   *union
	request column.ScanRequest

	mu      sync.Mutex
	current *partScan // the file from which morsels are being claimed
	started []*partScan
	morsels int
}

type partScan struct {
	part *part
	scan column.Scan
	// direct says that the file's scan takes the request as it is, filters included.
	direct  bool
	readers int
}

func (s *unionScan) Parallelism() int {
	return max(len(s.union.parts), int(s.union.EstimateRows()/(8*column.BatchRows)))
}

func (s *unionScan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	return &unionReader{scan: s, sieve: sieve}, err
}

func (s *unionScan) Close() (err error) {
	for _, p := range s.started {
		err = errors.Join(err, p.close())
	}
	return err
}

func (p *partScan) close() error {
	scan := p.scan
	p.scan = nil
	if scan == nil {
		return nil
	}
	return scan.Close()
}

// startNext begins the next file. needed are the columns that the request delivers or tests.
func (s *unionScan) startNext(needed []int) error {
	p := s.union.parts[len(s.started)]
	request, direct := s.union.translate(p, s.request)
	if !direct {
		request = column.ScanRequest{Memory: s.request.Memory, Counters: s.request.Counters}
		for _, c := range needed {
			if own := p.position(c); own >= 0 {
				request.Columns = append(request.Columns, own)
			}
		}
	}
	scan, err := p.source.Scan(s.ctx, request)
	if err != nil {
		return err
	}
	s.current = &partScan{part: p, scan: scan, direct: direct}
	s.started = append(s.started, s.current)
	return nil
}

type unionReader struct {
	scan   *unionScan
	in     *partScan
	reader column.Reader

	sieve   *column.Sieve
	widened column.Batch
	// converters has one for each of the sieve's columns, from the type that it has in the current file.
	converters []*convert.Converter
}

func (r *unionReader) NextMorsel() (int, bool, error) {
	s := r.scan
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		if err := r.follow(); err != nil || r.in == nil {
			return 0, false, err
		}
		_, ok, err := r.reader.NextMorsel()
		if err != nil {
			return 0, false, err
		}
		if ok {
			s.morsels++
			return s.morsels - 1, true, nil
		}
		s.current = nil
	}
}

// follow moves the reader to the current file, or to none after the last.
func (r *unionReader) follow() (err error) {
	s := r.scan
	if left := r.in; left != nil && left != s.current {
		r.in, r.reader = nil, nil
		left.readers--
		if left.readers == 0 {
			err = left.close()
		}
	}
	if err == nil && s.current == nil && len(s.started) < len(s.union.parts) {
		err = s.startNext(r.sieve.Columns)
	}
	if err == nil && r.in == nil && s.current != nil {
		r.in = s.current
		r.in.readers++
		r.converters = make([]*convert.Converter, len(r.sieve.Columns))
		r.reader, err = r.in.scan.NewReader()
	}
	return err
}

// Next gives a batch of one file the union's columns and types, and then applies the remaining filters.
func (r *unionReader) Next() (*column.Batch, error) {
	batch, err := r.reader.Next()
	if batch == nil || err != nil || r.in.direct {
		return batch, err
	}
	u, p, delivered := r.scan.union, r.in.part, batch.Columns
	r.widened.SetWidth(len(r.sieve.Columns))
	r.widened.Len, r.widened.Live = batch.Len, batch.Live
	for i, c := range r.sieve.Columns {
		v, field := r.widened.Columns[i], u.schema[c]
		switch {
		case c == u.nameColumn:
			v.ResetConstant(column.NewText(column.Varchar, p.name), batch.Len)
		case p.position(c) < 0:
			v.ResetConstant(column.NullOf(field.Type), batch.Len)
		default:
			if r.converters[i] == nil {
				r.converters[i] = convert.Rule{Zone: u.zone, Exact: true}.Converter(delivered[0].Type, field.Type)
			}
			converted, err := r.converters[i].Convert(delivered[0], batch.Live)
			if err != nil {
				return nil, fmt.Errorf("%s, column %s: %w; the other files call for that type, so read them apart and cast it", p.name, textform.QuoteName(field.Name), err)
			}
			v.Alias(converted)
			delivered = delivered[1:]
		}
	}
	return r.sieve.Apply(&r.widened)
}
