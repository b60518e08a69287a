package parquet

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

// A source is some row groups of a file.
type source struct {
	*File
	groups []int
}

// Source returns all rows of the file.
func (f *File) Source() column.Source {
	all := make([]int, len(f.footer.RowGroups))
	for i := range all {
		all[i] = i
	}
	return &source{f, all}
}

// RowGroups returns the rows of some row groups, which count from zero, in the order given.
// With none the source has the schema and no rows. It refuses an index that repeats or does not exist.
func (f *File) RowGroups(indexes ...int) (column.Source, error) {
	seen := make([]bool, len(f.footer.RowGroups))
	for _, index := range indexes {
		switch {
		case index < 0 || index >= len(seen):
			return nil, fmt.Errorf("%s has no row group %d: there are %d, counted from zero", f.stored.Name, index, len(seen))
		case seen[index]:
			return nil, fmt.Errorf("%s: row group %d is asked for twice", f.stored.Name, index)
		}
		seen[index] = true
	}
	return &source{f, append([]int(nil), indexes...)}, nil
}

func (s *source) Schema() column.Schema { return s.fields }

func (s *source) EstimateRows() (rows int64) {
	for _, index := range s.groups {
		rows += s.footer.RowGroups[index].Rows
	}
	return rows
}

func (s *source) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	handle, err := s.stored.Open()
	if err != nil {
		return nil, err
	}
	return &scan{source: s, ctx: ctx, request: request, handle: handle, morsels: s.morsels()}, nil
}

// A row group of more than largeGroupRows is shared among readers, each of which passes the pages of the others.
const (
	largeGroupRows = 256 * column.BatchRows
	morselRows     = 64 * column.BatchRows
	maxGroupParts  = 4096
)

// A morsel is some rows of the row group with an index.
type morsel struct {
	index int
	rowRange
}

func (s *source) morsels() (morsels []morsel) {
	for _, index := range s.groups {
		rows, start := s.footer.RowGroups[index].Rows, int64(0)
		for step := max(morselRows, rows/maxGroupParts); rows > largeGroupRows && start+step < rows; start += step {
			morsels = append(morsels, morsel{index, rowRange{start, start + step}})
		}
		morsels = append(morsels, morsel{index, rowRange{start, rows}})
	}
	return morsels
}

type scan struct {
	*source
	ctx     context.Context
	request column.ScanRequest
	handle  format.Handle
	morsels []morsel
	claimed atomic.Int64

	mu         sync.Mutex
	workspaces []*workspace
}

// Parallelism allows as many readers as can hold their pages in half of the memory limit.
func (s *scan) Parallelism() int {
	readers := int64(len(s.morsels))
	if limit := s.request.Memory.Limit(); limit > 0 && readers > 1 {
		readers = min(readers, limit/2/max(s.pageBytes(&s.footer.RowGroups[s.morsels[0].index]), 1))
	}
	return int(max(1, readers))
}

// pageBytes estimates what a page of each wanted column takes, decoded. Some writers make one page of a chunk.
func (s *scan) pageBytes(group *rowGroup) (bytes int64) {
	const largePageBytes, largePageValues, valueBytes = 8 << 20, 128 << 10, 12
	var add func(n *node)
	add = func(n *node) {
		if n.leaf != nil {
			meta := &group.Chunks[n.leaf.index].Meta
			bytes += min(meta.Bytes, largePageBytes) + valueBytes*min(meta.Values, largePageValues)
		}
		for _, child := range n.children {
			add(child)
		}
	}
	for _, index := range s.request.Columns {
		if index >= 0 && index < len(s.columns) {
			add(s.columns[index])
		}
	}
	return bytes
}

func (s *scan) NewReader() (column.Reader, error) {
	sieve, err := column.NewSieve(s.request)
	if err != nil {
		return nil, err
	}
	memory := s.request.Memory
	w := &workspace{file: s.handle, size: s.stored.Size, account: memory, arena: resource.NewArena(memory), partArena: resource.NewArena(memory)}
	r := &reader{scan: s, sieve: sieve, batch: column.Batch{Columns: make([]*column.Vector, len(sieve.Columns))}}
	for _, index := range sieve.Columns {
		if index < 0 || index >= len(s.columns) {
			return nil, fmt.Errorf("%s has no column %d", s.stored.Name, index)
		}
		n := s.columns[index]
		if n.refusal != nil {
			return nil, fmt.Errorf("%s, column %s: %w", s.stored.Name, textform.QuoteName(n.name), n.refusal)
		}
		c := new(columnReader)
		c.assembler = newAssembler(n, w, false, &c.leaves)
		r.columns = append(r.columns, c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workspaces = append(s.workspaces, w)
	return r, nil
}

func (s *scan) Close() error {
	for _, w := range s.workspaces {
		w.arena.Free()
		w.partArena.Free()
	}
	return s.handle.Close()
}
