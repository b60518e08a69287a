package parquet

import (
	"encoding/binary"
	"fmt"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// sized returns n elements with arbitrary contents and padding, in buffer's memory if that suffices.
func sized[T any](arena *resource.Arena, buffer []T, n int) []T {
	if n+padding > cap(buffer) {
		buffer = resource.Take[T](arena, max(n+n/16+padding, cap(buffer)+cap(buffer)/2))
	}
	return buffer[:n]
}

// A valueDecoder undoes the encodings that need no dictionary. A result is valid until the next call.
type valueDecoder struct {
	*leaf
	arena            *resource.Arena
	data             []byte
	spans            []column.Span
	numbers, lengths []uint64
}

func (d *valueDecoder) decode(encoding pq.Encoding, src []byte, count int) (physicalValues, error) {
	switch {
	case count == 0:
		return physicalValues{}, nil
	case d.physical == pq.Boolean && (encoding == pq.Plain || encoding == pq.RLE):
		return d.booleans(encoding, src, count)
	case encoding == pq.Plain && d.width == 0:
		return d.prefixed(src, count)
	case encoding == pq.Plain:
		return d.fixed(src, count)
	case encoding == pq.ByteStreamSplit && d.width > 0 && d.physical != pq.Boolean:
		return d.split(src, count)
	case encoding == pq.DeltaBinaryPacked && d.isInteger():
		return d.deltas(src, count)
	case encoding == pq.DeltaLengthByteArray && d.physical == pq.ByteArray:
		return d.deltaLengths(src, count)
	case encoding == pq.DeltaByteArray && d.isBytes():
		return d.deltaStrings(src, count)
	}
	return physicalValues{}, fmt.Errorf("the encoding %s (%d) is not supported for %s", encoding, encoding, d.physical)
}

func (d *valueDecoder) booleans(encoding pq.Encoding, src []byte, count int) (values physicalValues, err error) {
	d.data = sized(d.arena, d.data, count*d.width)
	if bits := resource.Cast[uint32](d.data); encoding == pq.Plain {
		err = unpack(bits, src, 1)
	} else if src, _, err = cutPrefixed(src); err == nil {
		err = decodeHybrid(bits, src, 1)
	}
	return physicalValues{count: count, data: d.data}, err
}

// cutPrefixed splits off the bytes that a 32-bit length announces.
func cutPrefixed(src []byte) (head, rest []byte, err error) {
	if len(src) < 4 || int(binary.LittleEndian.Uint32(src)) > len(src)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(src))
	return src[4:end], src[end:], nil
}

var errLongValue = fmt.Errorf("a value is longer than the limit of %d MiB", (column.MaxValueBytes+1)>>20)

func (d *valueDecoder) prefixed(src []byte, count int) (physicalValues, error) {
	if count > len(src)/4 {
		return physicalValues{}, errShortPage
	}
	d.spans = sized(d.arena, d.spans, count)
	spans, at, lengths := d.spans, 0, 0
	for i := range spans {
		if at+4 > len(src) {
			return physicalValues{}, errShortPage
		}
		length := int(binary.LittleEndian.Uint32(src[at:]))
		spans[i] = column.NewSpan(at+4, length)
		at, lengths = at+4+length, lengths|length
	}
	switch {
	case at > len(src):
		return physicalValues{}, errShortPage
	case lengths > column.MaxValueBytes:
		return physicalValues{}, errLongValue
	}
	return physicalValues{count: count, data: src[:at], spans: spans, separated: lengths&0x80808080 == 0}, nil
}

func (d *valueDecoder) fixed(src []byte, count int) (physicalValues, error) {
	if count*d.width > len(src) {
		return physicalValues{}, errShortPage
	}
	values := physicalValues{count: count, data: src[:count*d.width]}
	if d.isBytes() {
		d.spans = sized(d.arena, d.spans, count)
		for i := range d.spans {
			d.spans[i] = column.NewSpan(i*d.width, d.width)
		}
		values.spans = d.spans
	}
	return values, nil
}

// split reads the first bytes of all values, then the second bytes, and so on.
func (d *valueDecoder) split(src []byte, count int) (physicalValues, error) {
	if count*d.width != len(src) {
		return physicalValues{}, errShortPage
	}
	d.data = sized(d.arena, d.data, len(src))
	data, width := d.data, d.width
	for stream := range width {
		for i, b := range src[stream*count:][:count] {
			data[i*width+stream] = b
		}
	}
	return d.fixed(data, count)
}

func (d *valueDecoder) deltas(src []byte, count int) (physicalValues, error) {
	d.numbers = sized(d.arena, d.numbers, count)
	_, err := decodeDeltas(d.numbers, src)
	if d.width == 8 {
		return physicalValues{count: count, data: resource.Cast[byte](d.numbers)}, err
	}
	d.data = sized(d.arena, d.data, count*d.width)
	simd.Convert(resource.Cast[uint32](d.data), d.numbers, 0)
	return physicalValues{count: count, data: d.data}, err
}

func (d *valueDecoder) deltaLengths(src []byte, count int) (physicalValues, error) {
	d.lengths, d.spans = sized(d.arena, d.lengths, count), sized(d.arena, d.spans, count)
	src, err := decodeDeltas(d.lengths, src)
	if err != nil {
		return physicalValues{}, err
	}
	at := 0
	for i, wrapped := range d.lengths {
		length := int(uint32(wrapped))
		if length > min(len(src)-at, column.MaxValueBytes) {
			return physicalValues{}, errShortPage
		}
		d.spans[i], at = column.NewSpan(at, length), at+length
	}
	return physicalValues{count: count, data: src[:at], spans: d.spans}, nil
}

// deltaStrings reads strings of which each begins with a part of the one before.
func (d *valueDecoder) deltaStrings(src []byte, count int) (physicalValues, error) {
	d.numbers = sized(d.arena, d.numbers, count)
	src, err := decodeDeltas(d.numbers, src)
	if err != nil {
		return physicalValues{}, err
	}
	suffixes, err := d.deltaLengths(src, count)
	if err != nil {
		return physicalValues{}, err
	}
	total, length := 0, 0
	for i, suffix := range suffixes.spans {
		shared := int(uint32(d.numbers[i]))
		if shared > length || d.width > 0 && shared+suffix.Len() != d.width {
			return physicalValues{}, damaged("a string's length does not suit the one before it")
		}
		if length = shared + suffix.Len(); length > column.MaxValueBytes {
			return physicalValues{}, errLongValue
		}
		total += length
	}
	if total > maxPageBytes {
		return physicalValues{}, pageTooLarge(total)
	}
	d.data = sized(d.arena, d.data, total)
	data, previous := d.data[:0], 0
	for i, suffix := range suffixes.spans {
		start := len(data)
		data = append(append(data, data[previous:][:uint32(d.numbers[i])]...), suffix.In(suffixes.data)...)
		d.spans[i], previous = column.NewSpan(start, len(data)-start), start
	}
	return physicalValues{count: count, data: data, spans: d.spans}, nil
}

// decodeDeltas reads DELTA_BINARY_PACKED, in wrapping arithmetic, and returns what follows it.
//
//	header  values per block, miniblocks per block, count, first value
//	block   least delta, a bit width per miniblock, the miniblocks that have values
func decodeDeltas(dst []uint64, src []byte) ([]byte, error) {
	in := varints{data: src}
	blockLen, miniblocks, count, last := in.unsigned(), in.unsigned(), in.unsigned(), in.signed()
	if in.failed || count != uint64(len(dst)) || blockLen > maxPageValues || miniblocks == 0 || miniblocks > blockLen || blockLen%(8*miniblocks) != 0 {
		return nil, damaged("a page of deltas has a wrong header")
	}
	miniblockLen := int(blockLen / miniblocks)
	for dst[0], dst = last, dst[1:]; len(dst) > 0; {
		least := in.signed()
		if in.failed || int(miniblocks) > len(in.data) {
			return nil, errShortPage
		}
		widths, packed := in.data[:miniblocks], in.data[miniblocks:]
		for ; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			values, width := dst[:min(miniblockLen, len(dst))], int(widths[0])
			if width > 64 || unpack(values, packed, width) != nil {
				return nil, errShortPage
			}
			for i, delta := range values {
				last += least + delta
				values[i] = last
			}
			dst, packed = dst[len(values):], packed[min(miniblockLen*width/8, len(packed)):]
		}
		in.data = packed
	}
	return in.data, nil
}

type varints struct {
	data   []byte
	failed bool
}

func (v *varints) unsigned() uint64 {
	value, n := binary.Uvarint(v.data)
	v.data, v.failed = v.data[max(n, 0):], v.failed || n <= 0
	return value
}

func (v *varints) signed() uint64 {
	zigzag := v.unsigned()
	return zigzag>>1 ^ -(zigzag & 1)
}
