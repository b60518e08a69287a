package arrow

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

// Batches are the rows of a result, as db.Rows gives them.
type Batches interface {
	Schema() column.Schema
	// NextBatch returns rows that are all live, or nil at the end.
	NextBatch() *column.Batch
	// Close returns the error that ended the rows, if any. It may be called again.
	Close() error
}

// NewReader returns the rows as record batches in memory from the allocator. Releasing it closes them.
// The columns that coded names become dictionary arrays.
func NewReader(rows Batches, allocator memory.Allocator, coded []string) array.RecordReader {
	r := &recordReader{rows: rows}
	r.recorder, r.err = newRecorder(rows.Schema(), coded, true, allocator, nil)
	r.Retain()
	return r
}

type recordReader struct {
	*recorder
	rows       Batches
	references atomic.Int64
	current    arrow.RecordBatch
	err        error
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *recordReader) Record() arrow.RecordBatch      { return r.current }
func (r *recordReader) Err() error                     { return r.err }
func (r *recordReader) Retain()                        { r.references.Add(1) }

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.drop()
		_ = r.rows.Close() // Err has told of a failure, to whoever read that far
	}
}

func (r *recordReader) drop() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}

func (r *recordReader) Next() bool {
	r.drop()
	if r.err != nil {
		return false
	}
	if batch := r.rows.NextBatch(); batch != nil {
		if r.err = convert.CheckJSONColumns(batch, r.rows.Schema()); r.err == nil {
			r.current, r.err = r.record(batch)
		}
	}
	if r.current == nil {
		r.err = errors.Join(r.err, r.rows.Close())
	}
	return r.current != nil
}

func (r *recorder) record(batch *column.Batch) (_ arrow.RecordBatch, err error) {
	defer catch(&err, "internal error")
	schema, columns := r.schema, make([]arrow.Array, len(batch.Columns))
	for i, v := range batch.Columns {
		var data arrow.ArrayData
		if t, coded := schema.Field(i).Type.(*arrow.DictionaryType); coded {
			data, err = r.dictionaries[i].newData(r.allocator, t, v)
		} else {
			data, err = newData(r.allocator, schema.Field(i).Type, v)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", textform.QuoteName(schema.Field(i).Name), err)
		}
		columns[i] = array.MakeFromData(data)
		data.Release()
		defer columns[i].Release()
	}
	return array.NewRecordBatch(schema, columns, int64(batch.Len)), nil
}

// An arrayBuilder has the parts of one array, which it releases.
type arrayBuilder struct {
	allocator memory.Allocator
	buffers   []*memory.Buffer
	children  []arrow.ArrayData
}

func addBuffer[T any](b *arrayBuilder, bytes int) []T {
	buffer := memory.NewResizableBuffer(b.allocator)
	buffer.Resize(bytes)
	b.buffers = append(b.buffers, buffer)
	return resource.Cast[T](buffer.Bytes())
}

func (b *arrayBuilder) release() {
	for _, buffer := range b.buffers {
		if buffer != nil {
			buffer.Release()
		}
	}
	for _, child := range b.children {
		child.Release()
	}
}

// newData copies a vector into the buffers of an Arrow array of type t.
func newData(allocator memory.Allocator, t arrow.DataType, v *column.Vector) (arrow.ArrayData, error) {
	if t.ID() == arrow.NULL {
		return array.NewData(t, v.Len, []*memory.Buffer{nil}, nil, v.Len, 0), nil
	}
	if err := format.CheckStandard(v); err != nil {
		return nil, err
	}
	if v.Type.Kind == column.KindInterval && t.ID() == arrow.STRING {
		text := new(column.Vector)
		format.Spell(text, v)
		v = text
	}
	b := &arrayBuilder{allocator: allocator}
	defer b.release()
	v = v.Flatten(new(column.Vector))
	nulls := b.addValidity(v)
	var err error
	switch v.Type.Class() {
	case column.ClassBytes, column.ClassList:
		err = b.addSpans(t, v)
	case column.ClassStruct:
		for i := 0; i < len(v.Children) && err == nil; i++ {
			err = b.addChild(t.(*arrow.StructType).Field(i).Type, v.Children[i])
		}
	case column.ClassInterval:
		err = b.addIntervals(v)
	default:
		b.addNumbers(t.(arrow.FixedWidthDataType), v)
	}
	if err != nil {
		return nil, err
	}
	return array.NewData(t, v.Len, b.buffers, b.children, nulls, 0), nil
}

// addValidity returns the number of NULLs in a flat vector.
func (b *arrayBuilder) addValidity(v *column.Vector) int {
	if v.Nulls == nil {
		b.buffers = append(b.buffers, nil)
		return 0
	}
	valid := addBuffer[byte](b, (v.Len+7)/8)
	for i, null := range resource.Cast[byte](v.Nulls)[:len(valid)] {
		valid[i] = ^null
	}
	return v.Len - bitutil.CountSetBits(valid, 0, v.Len)
}

func (b *arrayBuilder) addChild(t arrow.DataType, v *column.Vector) error {
	child, err := newData(b.allocator, t, v)
	if err == nil {
		b.children = append(b.children, child)
	}
	return err
}

func (b *arrayBuilder) addSpans(t arrow.DataType, v *column.Vector) error {
	spans, offsets, total := column.Values[column.Span](v), addBuffer[int32](b, 4*(v.Len+1)), 0
	offsets[0] = 0
	for row, span := range spans {
		if !v.IsNull(row) {
			total += span.Len()
		}
		offsets[row+1] = int32(total)
	}
	if total > math.MaxInt32 {
		return errors.New("a batch of values passes the 2 GiB of an Arrow array")
	}
	if v.Type.Class() == column.ClassBytes {
		heap := addBuffer[byte](b, total)
		for row, span := range spans {
			copy(heap[offsets[row]:offsets[row+1]], span.In(v.Heap))
		}
		return nil
	}
	return b.addChild(t.(arrow.ListLikeType).Elem(), column.ListElements(make([]column.Span, v.Len), 0, v))
}

func (b *arrayBuilder) addIntervals(v *column.Vector) error {
	out := addBuffer[arrow.MonthDayNanoInterval](b, 16*v.Len)
	for row, in := range column.Values[column.IntervalValue](v) {
		if out[row] = (arrow.MonthDayNanoInterval{Months: in.Months, Days: in.Days, Nanoseconds: in.Micros * 1000}); out[row].Nanoseconds/1000 != in.Micros && !v.IsNull(row) {
			return fmt.Errorf("%s has more hours than Arrow's interval holds; cast it to VARCHAR", column.NewInterval(in).SQL())
		}
	}
	return nil
}

type number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

func convertEach[D, S number](dst []D, src []S) {
	for i, value := range src[:len(dst)] {
		dst[i] = D(value)
	}
}

// addNumbers adds the data buffer of a flat vector of fixed width, narrowing the values to the width of Arrow's type.
func (b *arrayBuilder) addNumbers(t arrow.FixedWidthDataType, v *column.Vector) {
	out, ints := addBuffer[byte](b, (v.Len*t.BitWidth()+7)/8), column.Values[int64](v)
	switch width := t.BitWidth(); {
	case t.ID() == arrow.BOOL:
		clear(out)
		for row, value := range ints {
			out[row/8] |= byte(value&1) << (row % 8)
		}
	case t.ID() == arrow.FLOAT32:
		convertEach(resource.Cast[float32](out), column.Values[float64](v))
	case t.ID() == arrow.FIXED_SIZE_BINARY:
		for row, id := range column.Values[column.Int128](v) {
			*(*[16]byte)(out[16*row:]) = id.UUID()
		}
	case t.ID() == arrow.UINT64:
		for row, value := range column.Values[column.Int128](v) {
			resource.Cast[uint64](out)[row] = value.Lo
		}
	case width == 128:
		words := resource.Cast[uint64](out)
		for row := range v.Len {
			value := v.Wide(row)
			words[2*row], words[2*row+1] = value.Lo, uint64(value.Hi)
		}
	case width == 64:
		copy(out, column.Values[uint8](v))
	case width == 32:
		convertEach(resource.Cast[int32](out), ints)
	case width == 16:
		convertEach(resource.Cast[int16](out), ints)
	default:
		convertEach(out, ints)
	}
}
