package importexport_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport"
)

// smallArrow returns three rows with each feature whose size the metadata states: key-value pairs, children,
// a dictionary and variadic buffers.
func smallArrow(t testing.TB, stream bool, options ...ipc.Option) []byte {
	notes := arrow.NewMetadata([]string{"k"}, []string{"v"})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "l", Type: arrow.ListOf(arrow.FixedWidthTypes.Boolean), Nullable: true, Metadata: notes},
		{Name: "d", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: &arrow.FixedSizeBinaryType{ByteWidth: 3}}},
		{Name: "v", Type: arrow.BinaryTypes.StringView},
	}, &notes)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"l": [true], "d": "YWJj", "v": "too long to be inline"}, {"l": null, "d": "YWJj", "v": ""}, {"l": [false, true], "d": "ZGVm", "v": "x"}]`))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	var w interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
	options = append(options, ipc.WithSchema(schema))
	if stream {
		w = ipc.NewWriter(&file, options...)
	} else {
		w, err = ipc.NewFileWriter(&file, options...)
	}
	if err := errors.Join(err, w.Write(record), w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func readArrow(t *testing.T, file []byte) error {
	table, err := importexport.Read(t.Context(), bytes.NewReader(file), column.FileSpec{Format: "arrow"})
	if err != nil {
		return err
	}
	defer table.Close()
	return importexport.Write(t.Context(), io.Discard, column.FileSpec{Format: "csv"}, table)
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// readDamagedArrow accepts an error or other values, since Arrow has no checksums, but no large allocation.
func readDamagedArrow(t *testing.T, what string, file []byte) {
	before := allocatedBytes()
	err := readArrow(t, file)
	if grown := allocatedBytes() - before; grown > 32<<20 {
		t.Errorf("%s: %d bytes took %d MiB, and gave the error %v", what, len(file), grown>>20, err)
	}
}

func TestDamagedArrowTakesLittleMemory(t *testing.T) {
	for name, file := range map[string][]byte{
		"file": smallArrow(t, false), "stream": smallArrow(t, true),
		"zstd": smallArrow(t, false, ipc.WithZstd()), "lz4": smallArrow(t, true, ipc.WithLZ4()),
	} {
		if err := readArrow(t, file); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for at := range file {
			for _, flip := range []byte{0x04, 0xc0} {
				damaged := slices.Clone(file)
				damaged[at] ^= flip
				readDamagedArrow(t, fmt.Sprintf("%s, byte %d ^ %#x", name, at, flip), damaged)
			}
		}
	}
}

func TestArrowStreamsEndToEndAreRefused(t *testing.T) {
	stream := smallArrow(t, true)
	if err := readArrow(t, slices.Concat(stream, stream)); err == nil || !strings.Contains(err.Error(), "more follows the end marker") {
		t.Errorf("got %v", err)
	}
}

func FuzzDamagedArrow(f *testing.F) {
	f.Add(smallArrow(f, false))
	f.Add(smallArrow(f, true))
	f.Fuzz(func(t *testing.T, file []byte) { readDamagedArrow(t, "the input", file) })
}
