package parquet

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
)

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("takes much memory")
	}
}

// A hollowFile is its head, zeros and its tail, of which only the two ends take memory.
type hollowFile struct {
	head, tail []byte
	zeros      int
}

func (h hollowFile) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	for start, part := range map[int][]byte{0: h.head, len(h.head) + h.zeros: h.tail} {
		if at := start - int(offset); at < len(p) && at+len(part) > 0 {
			copy(p[max(at, 0):], part[max(-at, 0):])
		}
	}
	return len(p), nil
}

func (h hollowFile) open() (*File, error) {
	return Open("test.parquet", h, int64(len(h.head)+h.zeros+len(h.tail)))
}

func TestFooterLimit(t *testing.T) {
	skipIfShort(t)
	schema, rows := oneColumn(integer(7))
	data := must(encode(t, schema, rows))
	// Bytes after the footer's struct count towards its length.
	padded := func(length int) (*File, error) {
		end := len(data) - trailerBytes
		zeros := length - int(binary.LittleEndian.Uint32(data[end:]))
		return hollowFile{data[:end], append(littleEndian(uint32(length)), magic...), zeros}.open()
	}
	requireRows(t, must(scanAll(t, must(padded(256<<20)).Source())), rows)
	_, err := padded(256<<20 + 1)
	requireError(t, err, "limit of 256 MiB")
}

// firstBatchOfPage reads from a file of one plain page, whose body is zeros after its start.
func firstBatchOfPage(t *testing.T, physical pq.Type, values, size int, start []byte) (*column.Batch, error) {
	header := pageHeader{Bytes: int32(size), CompressedBytes: int32(size), Data: thrift.New(dataHeader{Values: int32(values)})}
	meta := chunkMeta{Type: physical, DataPage: int64(len(magic)), Values: int64(values)}
	file := hollowFile{
		head: slices.Concat([]byte(magic), must(thrift.Marshal(&compact, &header)), start), zeros: size - len(start),
		tail: withFooter(nil, &footer{
			Schema:    []pq.SchemaElement{groupElement("schema", pq.Required, 1, nil), scalarElement(physical, 0, nil)},
			RowGroups: []rowGroup{{Rows: int64(values), Chunks: []chunk{{Meta: meta}}}},
		}),
	}
	source := must(file.open()).Source()
	scan := must(source.Scan(t.Context(), columntest.All(source)))
	t.Cleanup(func() { scan.Close() })
	reader := must(scan.NewReader())
	if _, _, err := reader.NextMorsel(); err != nil {
		return nil, err
	}
	return reader.Next()
}

func TestPageLimits(t *testing.T) {
	skipIfShort(t)
	t.Run("bytes", func(t *testing.T) {
		if b := must(firstBatchOfPage(t, pq.Int64, 1, 512<<20, []byte{7})); b.Columns[0].Int(0) != 7 {
			t.Errorf("got %s", b.Columns[0].Value(0))
		}
		_, err := firstBatchOfPage(t, pq.Int64, 1, 512<<20+1, nil)
		requireError(t, err, "limit of 512 MiB")
	})
	t.Run("values", func(t *testing.T) {
		if b := must(firstBatchOfPage(t, pq.Boolean, 1<<27, 1<<24, []byte{0b10})); b.Columns[0].Int(0) != 0 || b.Columns[0].Int(1) != 1 {
			t.Errorf("got %s and %s", b.Columns[0].Value(0), b.Columns[0].Value(1))
		}
		_, err := firstBatchOfPage(t, pq.Boolean, 1<<27+1, 1<<24+1, nil)
		requireError(t, err, "limit of 134217728")
	})
	t.Run("one value", func(t *testing.T) {
		blob := func(length int) (*column.Batch, error) {
			return firstBatchOfPage(t, pq.ByteArray, 1, 4+length, littleEndian(uint32(length)))
		}
		if got := len(must(blob(1<<28 - 1)).Columns[0].Bytes(0)); got != 1<<28-1 {
			t.Errorf("got %d bytes", got)
		}
		_, err := blob(1 << 28)
		requireError(t, err, "limit of 256 MiB")
	})
}

func TestFooterLimitWhenWriting(t *testing.T) {
	skipIfShort(t)
	write := func(nameBytes int) ([]byte, error) {
		return encode(t, column.Schema{{Name: strings.Repeat("n", nameBytes), Type: column.BigInt}}, nil)
	}
	footerBytes := func(data []byte) int { return int(binary.LittleEndian.Uint32(data[len(data)-trailerBytes:])) }
	// From 2 MiB to 256 MiB, the name's length takes the same room.
	longest := 256<<20 - (footerBytes(must(write(2<<20))) - 2<<20)
	data := must(write(longest))
	if got := footerBytes(data); got != 256<<20 {
		t.Errorf("got a footer of %d bytes", got)
	}
	must(openBytes(data))
	_, err := write(longest + 1)
	requireError(t, err, "limit of 256 MiB")
}

func TestPageLimitWhenWriting(t *testing.T) {
	skipIfShort(t)
	// A page holds whole rows, so one long list makes one long page.
	const items = 64
	letters := strings.Repeat("x", 8<<20+items) + strings.Repeat("y", items)
	write := func(itemBytes int) ([]byte, error) {
		list := make([]column.Value, items)
		for i := range list {
			list[i] = text(letters[len(letters)-i-itemBytes:][:itemBytes])
		}
		schema, rows := oneColumn(column.NewNested(column.List(column.Varchar), list))
		return encode(t, schema, rows)
	}
	source := must(openBytes(must(write(8<<20 - 5)))).Source()
	if got := must(scanAll(t, source))[0][0].Items(); len(got) != items || len(got[0].Text()) != 8<<20-5 {
		t.Errorf("got a list of %d", len(got))
	}
	_, err := write(8<<20 - 3)
	requireError(t, err, "limit of 512 MiB")
}

func TestCompressionLevelLimits(t *testing.T) {
	schema, rows := oneColumn(integer(7))
	for name, levels := range map[string][2]int{"zstd": {-1 << 17, 22}, "gzip": {1, 9}, "brotli": {0, 11}} {
		for i, level := range levels {
			requireRows(t, must(decodeAll(t, must(encode(t, schema, rows, "codec", name, compressionLevel, fmt.Sprint(level))))), rows)
			_, err := encode(t, schema, rows, "codec", name, compressionLevel, fmt.Sprint(level-1+2*i))
			requireError(t, err, fmt.Sprintf("from %d to %d", levels[0], levels[1]))
		}
	}
}
