package segment

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
)

func TestQuickSegments(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	skewed := strs(MaxRows, func(int) string {
		text := make([]rune, 6)
		for i := range text {
			text[i] = '0' + rune(r.ExpFloat64()*30)
		}
		return string(text)
	})
	walk := ints(column.BigInt, MaxRows, func(row int) int64 { return int64(row/4*7919%2500) + r.Int64N(30) })
	for _, c := range []struct {
		v        *column.Vector
		encoding string
		wrapping byte
	}{{skewed, fsstName, wrapHuffman}, {walk, bitpackName, wrapNone}} {
		data, meta, err := new(Builder).Build(c.v.Type, []*column.Vector{c.v}, Options{Quick: true})
		if err != nil || meta.Encoding != c.encoding || data[0] != c.wrapping {
			t.Fatalf("got %s in wrapping %d, want %s in %d: %v", meta.Encoding, data[0], c.encoding, c.wrapping, err)
		}
		if _, err := Open(data[:len(data)-1], c.v.Type); !errors.Is(err, ErrDamaged) {
			t.Errorf("a segment that is cut short gives %v", err)
		}
		s, err := Open(data, c.v.Type)
		if err != nil {
			t.Fatal(err)
		}
		for pass := range 2 { // strings are measured for the second
			got, rows := new(column.Vector), new(selection)
			rows.addRange(0, blockLen)
			for range MaxRows / blockLen {
				s.root.read(got, rows)
			}
			for row := range blockLen {
				if column.Compare(got.Value(row), c.v.Value(row)) != 0 {
					t.Fatalf("pass %d, row %d: got %v, want %v", pass, row, got.Value(row), c.v.Value(row))
				}
			}
		}
	}
}

func TestDamagedListLengthsTakeNoMemory(t *testing.T) {
	lists := func(data []byte, length int64, sum int) []byte {
		data, _ = compress.AppendInts(append(data, layoutLists, 0), []int64{length}, compress.Options{})
		return compress.AppendCount(data, sum)
	}
	data := lists(lists([]byte{wrapNone, 1}, maxElements, 1), 0, 0)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Open(data, column.List(column.List(column.BigInt)))
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrDamaged) || taken > 1<<20 {
		t.Errorf("took %d bytes and gave %v", taken, err)
	}
}
