package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	pq "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// decompressors fill dst, and fail unless src holds exactly that much.
var decompressors = map[pq.CompressionCodec]func(dst, src []byte) error{
	pq.Snappy: unsnappy, pq.Zstd: unzstd, pq.Gzip: gunzip, pq.Lz4Raw: unLZ4, pq.Lz4: unLZ4Legacy,
	pq.Brotli: func(dst, src []byte) error { return drain(dst, brotli.NewReader(bytes.NewReader(src))) },
}

var errWrongSize = errors.New("its size is not the one announced")

func decompress(codec pq.CompressionCodec, dst, src []byte) error {
	run := decompressors[codec]
	if run == nil {
		return fmt.Errorf("the compression %s (%d) is not supported", codec, codec)
	}
	if len(dst) == 0 {
		return nil
	}
	if err := run(dst, src); err != nil {
		return damaged("a page cannot be decompressed: %w", err)
	}
	return nil
}

func filled(dst []byte, n int, err error) error {
	if err == nil && n != len(dst) {
		return errWrongSize
	}
	return err
}

func unsnappy(dst, src []byte) error {
	if n, err := s2.DecodedLen(src); err != nil || n != len(dst) {
		return errWrongSize
	}
	_, err := s2.Decode(dst, src)
	return err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(maxPageBytes))
})

func unzstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return filled(dst, len(out), err)
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func gunzip(dst, src []byte) error {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return drain(dst, r)
}

// drain reads to the end of r, where its checksum is.
func drain(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return filled(dst, len(dst)+int(extra), err)
}

func unLZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	return filled(dst, n, err)
}

// unLZ4Legacy reads the codec that writers understood in two ways: as Hadoop's frames, each after
// its two big-endian sizes, or as one bare block.
func unLZ4Legacy(dst, src []byte) error {
	out, in := dst, src
	for len(in) >= 8 {
		size, compressed := int(binary.BigEndian.Uint32(in)), int(binary.BigEndian.Uint32(in[4:]))
		if size > len(out) || compressed > len(in)-8 || unLZ4(out[:size], in[8:][:compressed]) != nil {
			break
		}
		out, in = out[size:], in[8+compressed:]
	}
	if len(out) == 0 && len(in) == 0 {
		return nil
	}
	return unLZ4(dst, src)
}

// A compressor returns src compressed, in dst's memory if that suffices. It serves one goroutine.
type compressor func(dst, src []byte) ([]byte, error)

// A codec is a value of the compression option.
type codec struct {
	name string
	id   pq.CompressionCodec
	// The levels are all zero if there is no choice.
	minLevel, usualLevel, maxLevel int
	start                          func(level int) compressor
}

// codecs begins with the default.
var codecs = []codec{
	{name: "snappy", id: pq.Snappy, start: startSnappy},
	{name: "zstd", id: pq.Zstd, minLevel: -1 << 17, usualLevel: 1, maxLevel: 22, start: startZstd},
	{name: "gzip", id: pq.Gzip, minLevel: 1, usualLevel: 6, maxLevel: 9, start: startGzip},
	{name: "brotli", id: pq.Brotli, minLevel: 0, usualLevel: 4, maxLevel: 11, start: startBrotli},
	{name: "lz4", id: pq.Lz4Raw, start: startLZ4},
	{name: "lz4_raw", id: pq.Lz4Raw, start: startLZ4},
	{name: "uncompressed", id: pq.Uncompressed, start: startCopy},
	{name: "none", id: pq.Uncompressed, start: startCopy},
}

func startCopy(int) compressor {
	return func(dst, src []byte) ([]byte, error) { return append(dst[:0], src...), nil }
}

func startSnappy(int) compressor {
	return func(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst[:cap(dst)], src), nil }
}

func startZstd(level int) compressor {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
		zstd.WithZeroFrames(true), zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)))
	return func(dst, src []byte) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(src, dst[:0]), nil
	}
}

func startLZ4(int) compressor {
	c := new(lz4.Compressor)
	return func(dst, src []byte) ([]byte, error) {
		dst = slices.Grow(dst[:0], lz4.CompressBlockBound(len(src)))
		n, err := c.CompressBlock(src, dst[:cap(dst)])
		return dst[:n], err
	}
}

func startGzip(level int) compressor {
	w, _ := gzip.NewWriterLevel(nil, level) // the level has been checked
	return streaming(w)
}

func startBrotli(level int) compressor { return streaming(brotli.NewWriterLevel(nil, level)) }

type resettableWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func streaming(w resettableWriter) compressor {
	return func(dst, src []byte) ([]byte, error) {
		out := bytes.NewBuffer(dst[:0])
		w.Reset(out)
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	}
}
