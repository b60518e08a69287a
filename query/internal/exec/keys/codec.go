// Package keys finds equal keys for grouping and joining.
//
// A Codec turns key columns of any type into numbers: vectors of int64s that are equal where the
// keys are. A layout packs a row's numbers into as few bits as their bounds allow. A Table numbers
// the distinct packed keys, an Index finds the rows that have one, and a Set only tests for them.
package keys

import (
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// A Codec holds what the workers of one operator must agree on: the numbers given to strings.
type Codec struct {
	memory  *resource.Account
	columns []codecColumn
	numbers int
}

type codecColumn struct {
	t       column.Type
	first   int // its first number
	strings *interner
}

// NewCodec returns a codec for keys of those types, which that many workers will use.
func NewCodec(memory *resource.Account, types []column.Type, workers int) *Codec {
	c := &Codec{memory: memory, columns: make([]codecColumn, len(types))}
	for i, t := range types {
		c.columns[i] = codecColumn{t: t, first: c.numbers}
		c.numbers++
		if t.Class() == column.ClassWide {
			c.numbers++
		} else if t.Class() > column.ClassFloat {
			c.columns[i].strings = newInterner(memory, workers)
		}
	}
	return c
}

// Decodable reports whether Decode restores keys of a type. The others have several spellings of one
// value, such as 1 day and 24 hours.
func Decodable(t column.Type) bool { return t.Class() != column.ClassInterval && !t.IsNested() }

// Numbers returns how many numbers make a key.
func (c *Codec) Numbers() int { return c.numbers }

// FirstNumber returns the position of the number that tells most about a key column, and has its NULLs.
func (c *Codec) FirstNumber(key int) int { return c.columns[key].first }

// Only returns a codec for one of the key columns, which gives the same numbers. It is not freed.
func (c *Codec) Only(key int) *Codec {
	only := NewCodec(c.memory, []column.Type{c.columns[key].t}, 1)
	only.columns[0].strings = c.columns[key].strings
	return only
}

// Fork returns an empty codec for one worker that prefers the same dictionaries. Encoding must be over.
func (c *Codec) Fork(memory *resource.Account) *Codec {
	fork := &Codec{memory: memory, columns: slices.Clone(c.columns), numbers: c.numbers}
	for i, col := range c.columns {
		if col.strings != nil {
			fork.columns[i].strings = newInterner(memory, 1)
			if col.strings.base != nil {
				fork.columns[i].strings.adopt(&column.Vector{Form: column.Coded, Dict: col.strings.base})
			}
		}
	}
	return fork
}

// Free gives back the codec's memory, and that of its encoders.
func (c *Codec) Free() {
	for _, col := range c.columns {
		if col.strings != nil {
			col.strings.free()
		}
	}
}

// An Encoder uses a codec on one goroutine. Its results are valid until its next call.
type Encoder struct {
	codec    *Codec
	numbers  *column.Batch
	decoded  *column.Batch
	strings  []stringEncoder
	flat     column.Vector
	spelling column.Vector
}

// NewEncoder returns an encoder for one goroutine.
func (c *Codec) NewEncoder() *Encoder {
	e := &Encoder{codec: c, numbers: column.NewBatch(c.numbers), strings: make([]stringEncoder, len(c.columns))}
	for i, col := range c.columns {
		e.strings[i].shared = col.strings
	}
	return e
}

// Interned returns how many strings the codec holds that are in no dictionary, and in how many rows
// this encoder has seen such strings.
func (e *Encoder) Interned() (strings, rows int) {
	for i := range e.strings {
		strings, rows = strings+e.strings[i].interned, max(rows, e.strings[i].seen)
	}
	return strings, rows
}

// KeyBytes returns the average length of the keys that this encoder has interned.
func (e *Encoder) KeyBytes() (bytes int) {
	for i := range e.strings {
		bytes += e.strings[i].hashedBytes / max(e.strings[i].hashed, 1)
	}
	return bytes
}

// Encode returns the numbers of some keys, as BIGINT vectors. A nil live means all rows.
func (e *Encoder) Encode(keys []*column.Vector, live bitmap.Mask) []*column.Vector {
	return e.encode(keys, live, true)
}

// Lookup is Encode after all encoding is over. It clears in live some rows whose keys were never encoded.
func (e *Encoder) Lookup(keys []*column.Vector, live bitmap.Mask) []*column.Vector {
	return e.encode(keys, live, false)
}

func (e *Encoder) encode(keys []*column.Vector, live bitmap.Mask, add bool) []*column.Vector {
	for i, key := range keys {
		out := e.numbers.Columns[e.codec.columns[i].first:]
		switch key.Type.Class() {
		case column.ClassInt:
			out[0].Alias(key)
			out[0].Type = column.BigInt
		case column.ClassWide:
			splitWide(out[0], out[1], key, &e.flat)
		case column.ClassFloat:
			out[0].ResetToFloatKeys(key.Flatten(&e.flat))
		case column.ClassBytes:
			e.strings[i].encode(out[0], key, live, add)
		default:
			e.spelling.ResetToOrderKeys(key)
			e.strings[i].encode(out[0], &e.spelling, live, add)
		}
	}
	return e.numbers.Columns
}

// splitWide gives the low half, and what the high half adds to its sign: zero for any int64.
func splitWide(low, excess, key, scratch *column.Vector) {
	if key.Form == column.Narrow {
		low.Alias(key)
		low.Type = column.BigInt
		excess.ResetConstant(column.NewInt(column.BigInt, 0), key.Len)
		return
	}
	key = key.Flatten(scratch)
	low.Reset(column.BigInt, key.Len)
	excess.Reset(column.BigInt, key.Len)
	lows, excesses := column.Values[int64](low), column.Values[int64](excess)
	for i, v := range column.Values[column.Int128](key) {
		lows[i], excesses[i] = int64(v.Lo), v.Hi-int64(v.Lo)>>63
	}
	if key.Nulls != nil {
		copy(low.OwnNulls(), key.Nulls)
		for row := range key.Nulls.Rows() {
			excesses[row] = 0
		}
	}
}

// Decode undoes Encode for Narrow numbers, after all encoding is over. Keys that are not Decodable
// come out as BLOBs, which stand for them in Encode and in a Partitioner.
func (e *Encoder) Decode(numbers []*column.Vector) []*column.Vector {
	if e.decoded == nil {
		e.decoded = column.NewBatch(len(e.codec.columns))
	}
	for i, col := range e.codec.columns {
		out, number := e.decoded.Columns[i], numbers[col.first]
		switch class := col.t.Class(); {
		case !Decodable(col.t):
			col.strings.decode(out, column.Blob, number)
		case class == column.ClassBytes:
			col.strings.decode(out, col.t, number)
		case class == column.ClassFloat:
			out.Reset(col.t, number.Len)
			for row := range number.Len {
				column.Values[float64](out)[row] = simd.FloatFromKey(number.Int(row))
			}
			out.Nulls = number.Nulls
		case class == column.ClassWide && (numbers[col.first+1].Base != 0 || numbers[col.first+1].Spread != 0):
			out.Reset(col.t, number.Len)
			for row := range number.Len {
				low := number.Int(row)
				column.Values[column.Int128](out)[row] = column.Int128{Lo: uint64(low), Hi: numbers[col.first+1].Int(row) + low>>63}
			}
			out.Nulls = number.Nulls
		default:
			out.Alias(number)
			out.Type = col.t
		}
	}
	return e.decoded.Columns
}
