package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/internal/resource"
)

const (
	// usualHeaderBytes are read after each page, so that the next header needs no read of its own.
	usualHeaderBytes = 256
	maxHeaderBytes   = 16 << 20
)

// A workspace is what the columns of one reader share.
type workspace struct {
	file    io.ReaderAt
	size    int64
	account *resource.Account
	// arena lasts as long as the reader; partArena is freed whenever a vector is complete.
	arena, partArena *resource.Arena
	// stored has a compressed page while it is decompressed, and words has levels while they are decoded.
	stored []byte
	words  []uint32
}

// A pager reads the pages of a column chunk, and fetches the bodies only of those that are wanted.
type pager struct {
	*workspace
	codec       pq.CompressionCodec
	offset, end int64
	// ahead has bytes of the file from offset on.
	ahead, aheadBuffer []byte
	body               []byte
}

func (p *pager) start(meta *chunkMeta) {
	p.codec, p.offset, p.ahead = meta.Codec, meta.start(), nil
	p.end = min(p.offset+meta.CompressedBytes, p.size)
}

func pageTooLarge(size int) error {
	return fmt.Errorf("a page of %d MiB is larger than the limit of %d MiB", size>>20, maxPageBytes>>20)
}

func pageTooLong(values int) error {
	return fmt.Errorf("a page of %d values is past the limit of %d", values, maxPageValues)
}

// header reads the next page's header. The caller then reads or skips its body.
func (p *pager) header() (*pageHeader, error) {
	if p.offset < 0 || p.offset >= p.size {
		return nil, errOutside
	}
	h := new(pageHeader)
	n, err := unmarshal(p.ahead, h)
	for err != nil {
		length := min(max(4*int64(len(p.ahead)), usualHeaderBytes), p.size-p.offset, maxHeaderBytes)
		if length <= int64(len(p.ahead)) || len(p.ahead) > 0 && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return nil, damaged("the page header at byte %d cannot be read: %w", p.offset, err)
		}
		p.aheadBuffer = sized(p.arena, p.aheadBuffer, int(length))
		p.ahead, *h = p.aheadBuffer, pageHeader{}
		if err := readFull(p.file, p.ahead, p.offset); err != nil {
			return nil, err
		}
		n, err = unmarshal(p.ahead, h)
	}
	p.advance(n)
	switch size := max(h.Bytes, h.CompressedBytes); {
	case h.Bytes < 0 || h.CompressedBytes < 0 || int64(h.CompressedBytes) > p.size-p.offset:
		return nil, errOutside
	case size > maxPageBytes:
		return nil, pageTooLarge(int(size))
	}
	return h, nil
}

func (p *pager) advance(bytes int) {
	p.offset, p.ahead = p.offset+int64(bytes), p.ahead[min(bytes, len(p.ahead)):]
}

// read returns a page's body decompressed, with padding. It is valid until the next call.
func (p *pager) read(h *pageHeader) ([]byte, error) {
	if err := p.account.Need(int64(max(int(h.Bytes)-cap(p.body), 0) + max(int(h.CompressedBytes)-cap(p.stored), 0))); err != nil {
		return nil, err
	}
	levels := 0 // are not compressed in the second version of data pages
	compressed := p.codec != pq.Uncompressed
	if v2 := &h.DataV2.V; h.Type == pq.DataPageV2 {
		levels = int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
		compressed = compressed && (v2.IsCompressed.V || !v2.IsCompressed.Valid)
		if v2.RepetitionLevelsByteLength < 0 || v2.DefinitionLevelsByteLength < 0 || levels > int(min(h.Bytes, h.CompressedBytes)) {
			return nil, errShortPage
		}
	}
	if !compressed {
		return p.fetch(&p.body, h)
	}
	stored, err := p.fetch(&p.stored, h)
	if err != nil {
		return nil, err
	}
	p.body = sized(p.arena, p.body, int(h.Bytes))
	copy(p.body, stored[:levels])
	return p.body, decompress(p.codec, p.body[levels:], stored[levels:])
}

// fetch reads a page's body as it is stored.
func (p *pager) fetch(buffer *[]byte, h *pageHeader) ([]byte, error) {
	size := int(h.CompressedBytes)
	next := int(min(max(p.end-p.offset-int64(size), 0), usualHeaderBytes))
	*buffer = sized(p.arena, *buffer, size+next)
	data := *buffer
	have := copy(data, p.ahead)
	if have < size {
		if err := readFull(p.file, data[have:], p.offset+int64(have)); err != nil {
			return nil, err
		}
		p.aheadBuffer = sized(p.arena, p.aheadBuffer, next)
		copy(p.aheadBuffer, data[size:])
		p.offset, p.ahead = p.offset+int64(size), p.aheadBuffer
	} else {
		p.advance(size)
	}
	if sum, ok := h.Checksum.Get(); ok && uint32(sum) != crc32.ChecksumIEEE(data[:size]) {
		return nil, damaged("a page does not match its checksum")
	}
	return data[:size], nil
}
