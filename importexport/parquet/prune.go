package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
)

// maxBloomProbes is the longest list of values that is looked up in a Bloom filter, at a read each.
const maxBloomProbes = 64

// candidates returns the rows of a group that its statistics, Bloom filters and page indexes do
// not rule out. The filters are applied to those rows all the same.
func (s *scan) candidates(group *rowGroup) ([]rowRange, error) {
	if group.Rows == 0 {
		return nil, nil
	}
	var tests []chunkTest
	for _, filter := range s.request.Filters {
		if filter.Domain == nil || s.columns[filter.Columns[0]].leaf == nil {
			continue
		}
		l := s.columns[filter.Columns[0]].leaf
		t := chunkTest{scan: s, leaf: l, chunk: &group.Chunks[l.index], rows: group.Rows, domain: filter.Domain}
		if s.zoneMapOf(l, &t.chunk.Meta.Statistics, group.Rows).excludes(l.typ, t.domain) {
			return nil, nil
		}
		tests = append(tests, t)
	}
	wanted := []rowRange{{0, group.Rows}}
	for _, t := range tests {
		ranges, err := t.ranges()
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", t.leaf.label(), err)
		}
		if wanted = intersect(wanted, ranges); len(wanted) == 0 {
			break
		}
	}
	return wanted, nil
}

func intersect(a, b []rowRange) (both []rowRange) {
	for len(a) > 0 && len(b) > 0 {
		if r := (rowRange{max(a[0].start, b[0].start), min(a[0].end, b[0].end)}); r.start < r.end {
			both = append(both, r)
		}
		if a[0].end < b[0].end {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

// A chunkTest holds a domain against the indexes of one column chunk.
type chunkTest struct {
	scan   *scan
	leaf   *leaf
	chunk  *chunk
	rows   int64
	domain *column.Domain
}

func (t *chunkTest) ranges() ([]rowRange, error) {
	if absent, err := t.absentFromBloomFilter(); absent || err != nil {
		return nil, err
	}
	if t.chunk.ColumnIndexLength <= 0 || t.chunk.OffsetIndexLength <= 0 {
		return []rowRange{{0, t.rows}}, nil
	}
	return t.pages()
}

func readStruct[T any](s *scan, offset, length int64, into *T) (int, error) {
	data, err := s.read(s.handle, offset, length)
	if err != nil {
		return 0, err
	}
	n, err := unmarshal(data, into)
	if err != nil {
		return 0, damaged("the index at byte %d cannot be read: %w", offset, err)
	}
	return n, nil
}

var errPageIndex = damaged("the page index does not match the pages")

// pages returns the rows of the pages that the page index does not rule out.
func (t *chunkTest) pages() (kept []rowRange, err error) {
	var (
		index   columnIndex
		offsets pq.OffsetIndex
	)
	if _, err = readStruct(t.scan, t.chunk.ColumnIndex, int64(t.chunk.ColumnIndexLength), &index); err == nil {
		_, err = readStruct(t.scan, t.chunk.OffsetIndex, int64(t.chunk.OffsetIndexLength), &offsets)
	}
	if err != nil {
		return nil, err
	}
	pages := offsets.PageLocations
	if n := len(pages); n == 0 || len(index.OnlyNulls) != n || len(index.Min) != n || len(index.Max) != n || pages[0].FirstRowIndex != 0 {
		return nil, errPageIndex
	}
	for i, location := range pages {
		page := rowRange{location.FirstRowIndex, t.rows}
		if i+1 < len(pages) {
			page.end = pages[i+1].FirstRowIndex
		}
		switch rows := page.end - page.start; {
		case rows < 0:
			return nil, errPageIndex
		case t.scan.zoneMapOf(t.leaf, index.page(i), rows).excludes(t.leaf.typ, t.domain):
		case len(kept) > 0 && kept[len(kept)-1].end == page.start:
			kept[len(kept)-1].end = page.end
		default:
			kept = append(kept, page)
		}
	}
	return kept, nil
}

func (c *columnIndex) page(i int) *statistics {
	s := new(statistics)
	if !c.OnlyNulls[i] {
		s.Min, s.Max = thrift.New(c.Min[i]), thrift.New(c.Max[i])
	}
	if len(c.Nulls) == len(c.Min) {
		s.Nulls = thrift.New(c.Nulls[i])
	}
	if len(c.NaNs) == len(c.Min) {
		s.NaNs = thrift.New(c.NaNs[i])
	}
	return s
}

// absentFromBloomFilter reports whether the domain is a few values, none of which the chunk has.
func (t *chunkTest) absentFromBloomFilter() (bool, error) {
	offset, size, hashes := t.chunk.Meta.BloomFilter, t.scan.stored.Size, t.hashes()
	if offset <= 0 || len(hashes) == 0 {
		return false, nil
	}
	var header pq.BloomFilterHeader
	n, err := readStruct(t.scan, offset, min(usualHeaderBytes, size-offset), &header)
	if err != nil {
		return false, err
	}
	if _, plain := header.Compression.Value.(*pq.BloomFilterUncompressed); !plain || header.Algorithm.Value == nil || header.Hash.Value == nil {
		return false, nil
	}
	offset += int64(n)
	blocks := uint64(header.NumBytes) / bloom.BlockSize
	if header.NumBytes < bloom.BlockSize || int64(header.NumBytes) > size-offset {
		return false, errOutside
	}
	for _, hash := range hashes {
		block, err := t.scan.read(t.scan.handle, offset+int64(hash>>32*blocks>>32)*bloom.BlockSize, bloom.BlockSize)
		if err != nil || bloom.MakeSplitBlockFilter(block).Check(hash) {
			return false, err
		}
	}
	return true, nil
}

// hashes returns those of the domain's values as they would be stored. It returns none where
// equal values can be stored in different ways, as the zeros and NaNs of floats can.
func (t *chunkTest) hashes() (hashes []uint64) {
	d, l, values := t.domain, t.leaf, t.domain.Values
	if values == nil && !d.Min.IsNull() && column.Compare(d.Min, d.Max) == 0 {
		values = []column.Value{d.Min}
	}
	isText := l.typ.Class() == column.ClassBytes
	if d.Null || l.spelled || l.localTo != nil || len(values) > maxBloomProbes || !isText && l.typ.Kind != column.KindUUID && (!l.isInteger() || l.unit != 0) {
		return nil
	}
	var hash bloom.XXH64
	for _, v := range values {
		switch {
		case isText:
			hashes = append(hashes, hash.Sum64([]byte(v.Text())))
		case l.physical == pq.Int32:
			hashes = append(hashes, hash.Sum64Uint32(uint32(v.Int())))
		case l.physical == pq.Int64:
			hashes = append(hashes, hash.Sum64Uint64(uint64(v.Int())))
		default:
			hashes = append(hashes, hash.Sum64Uint128(v.Wide().UUID()))
		}
	}
	return hashes
}
