package arrow

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/textform"
)

// maxDictionaryBytes keeps offsets within the 32 bits of Arrow's strings.
const maxDictionaryBytes = 1<<31 - 1

// A recorder turns batches into records.
type recorder struct {
	schema    *arrow.Schema
	allocator memory.Allocator
	// dictionaries has those of the columns that become dictionary arrays. With any, a recorder serves one goroutine.
	dictionaries map[int]*dictionary
}

func newRecorder(schema column.Schema, coded []string, nativeIntervals bool, allocator memory.Allocator, account *resource.Account) (*recorder, error) {
	r, fields := &recorder{allocator: allocator, dictionaries: map[int]*dictionary{}}, fieldsFor(schema, nativeIntervals)
	var err error
	for _, name := range coded {
		switch i := schema.Index(name); {
		case i < 0 || schema[i].Type.Kind != column.KindVarchar && schema[i].Type.Kind != column.KindBlob:
			err = fmt.Errorf("%s cannot be a dictionary array: there is no VARCHAR or BLOB column of that name", textform.QuoteName(name))
		case r.dictionaries[i] == nil:
			r.dictionaries[i] = &dictionary{Dict: dict.New(dict.Options{Account: account, MaxBytes: maxDictionaryBytes}), offsets: []int32{0}}
			fields[i].Type = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: fields[i].Type}
		}
	}
	r.schema = arrow.NewSchema(fields, nil)
	return r, err
}

// A dictionary has the strings that a column has had so far. It only grows, so that a code keeps its
// meaning from batch to batch, and all batches share its memory on the Go heap.
type dictionary struct {
	*dict.Dict
	offsets []int32
	values  *array.Data
}

func (d *dictionary) newData(allocator memory.Allocator, t *arrow.DictionaryType, v *column.Vector) (arrow.ArrayData, error) {
	b := &arrayBuilder{allocator: allocator}
	defer b.release()
	nulls := b.addValidity(v.Flatten(new(column.Vector)))
	if fits, err := d.Encode(v, addBuffer[uint32](b, 4*v.Len)); !fits {
		return nil, errors.Join(err, errors.New("its distinct values pass the 2 GiB of an Arrow dictionary"))
	}
	if d.values == nil || d.values.Len() < d.Len() {
		snapshot, err := d.Snapshot(d.Len())
		if err != nil {
			return nil, err
		}
		entries := snapshot.Entries()
		for _, span := range column.Values[column.Span](entries)[len(d.offsets)-1:] {
			d.offsets = append(d.offsets, int32(span.End()))
		}
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(resource.Cast[byte](d.offsets)), memory.NewBufferBytes(entries.Heap)}
		d.values = array.NewData(t.ValueType, entries.Len, buffers, nil, 0, 0)
	}
	return array.NewDataWithDictionary(t, v.Len, b.buffers, nulls, 0, d.values), nil
}
