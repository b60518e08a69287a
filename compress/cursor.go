package compress

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
)

// ErrDamaged is wrapped by every error about bytes that no encoder wrote.
var ErrDamaged = sqlstate.DataCorrupted.New("damaged segment")

// A Cursor reads untrusted bytes. After the first fault it returns zeros, so a parser checks Err
// only before it relies on what it has read.
type Cursor struct {
	// Slabs, which may be nil, has memory for the large things that parsers keep.
	Slabs *resource.Slabs
	// Limit, unless zero, bounds the memory that Allot grants.
	Limit int64
	// Late takes the faults that reading the parsed results finds. It may be nil if they are not read.
	Late *LateFault
	// Deferred has ParseInts leave the blocks as they are, to be checked when they are read.
	Deferred bool

	data []byte
	err  error

	depth    int
	allotted int64
	costs
}

// costs are the memory that the parsed results keep alive, and the time that it takes to decode them.
type costs struct {
	held       int     // bytes allocated
	pinned     bool    // something refers to the cursor's data
	decodeCost float64 // of all values, in bits; see registered.decodeCost
}

// NewCursor returns a cursor at the start of data. What is parsed from it may refer to data.
func NewCursor(data []byte) *Cursor { return &Cursor{data: data} }

// Err returns the first fault.
func (c *Cursor) Err() error { return c.err }

// Rest returns the bytes that have not been read.
func (c *Cursor) Rest() []byte { return c.data }

// Require records a fault unless ok, and reports whether all is still well.
func (c *Cursor) Require(ok bool, fault string) bool {
	if !ok && c.err == nil {
		c.data, c.err = nil, fmt.Errorf("%w: %s", ErrDamaged, fault)
	}
	return c.err == nil
}

// Allot must be called before an allocation that the length of the data does not bound, since a few bytes can stand for
// millions of values. If the total passes Limit, it records a *resource.MemoryError and returns false.
func (c *Cursor) Allot(bytes int) bool {
	const modest = 512 << 10 // a word for each row of a row group
	if bytes > modest && c.err == nil {
		c.allotted += int64(bytes)
		if c.Limit > 0 && c.allotted > c.Limit {
			c.data, c.err = nil, &resource.MemoryError{Needed: c.allotted, Limit: c.Limit, Total: c.Limit}
		}
	}
	return c.err == nil
}

// Hold counts memory that a parser has allocated and keeps.
func (c *Cursor) Hold(bytes int) { c.held += bytes }

// Footprint returns the memory that the parsed results keep alive, if the cursor's data had that size.
func (c *Cursor) Footprint(dataBytes int) int { return c.held + dataBytes*bit(c.pinned) }

// Temporary calls a parser whose result will not be kept, and so does not count.
func Temporary[R any](c *Cursor, parse func(c *Cursor, rows int) R, rows int) R {
	before := c.costs
	result := parse(c, rows)
	c.costs = before
	return result
}

// Pin is Bytes for a parser that keeps them.
func (c *Cursor) Pin(n int) []byte {
	c.pinned = true
	return c.Bytes(n)
}

// Bytes returns the next n bytes, or nil after a fault.
func (c *Cursor) Bytes(n int) []byte {
	if !c.Require(uint(n) <= uint(len(c.data)), "it ends too soon") {
		return nil
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

// padded is Pin, with eight more bytes of any value after them, so that words can be loaded anywhere.
func (c *Cursor) padded(n int) []byte {
	const padding = 8
	all := c.data
	taken := c.Pin(n)
	if len(all) >= len(taken)+padding {
		return all[:len(taken)+padding]
	}
	c.Hold(n)
	return slices.Concat(taken, make([]byte, padding))
}

// Byte returns the next byte.
func (c *Cursor) Byte() byte {
	if taken := c.Bytes(1); taken != nil {
		return taken[0]
	}
	return 0
}

// Uint returns the next unsigned varint.
func (c *Cursor) Uint() uint64 {
	v, n := binary.Uvarint(c.data)
	if !c.Require(n > 0, "a number is cut short") {
		return 0
	}
	c.data = c.data[n:]
	return v
}

// Int returns the next signed varint.
func (c *Cursor) Int() int64 {
	v := c.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Count returns the next unsigned varint, which must not be above limit.
func (c *Cursor) Count(limit int) int {
	v := c.Uint()
	if !c.Require(v <= uint64(limit), "a count is out of range") {
		return 0
	}
	return int(v)
}

// Sized returns bytes that AppendSized wrote.
func (c *Cursor) Sized() []byte { return c.Bytes(c.Count(len(c.data))) }

// AppendCount appends what Count reads.
func AppendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

// AppendSized appends data after its length.
func AppendSized[S string | []byte](dst []byte, data S) []byte {
	return append(AppendCount(dst, len(data)), data...)
}

// Take returns zeroed memory that a parser keeps, or nil if Allot refuses it.
func (c *Cursor) Take(bytes int) []byte {
	if !c.Allot(bytes) {
		return nil
	}
	c.Hold(bytes)
	return c.Slabs.Take(bytes)
}

// Passing calls a parser whose result is only an input to what is kept. Its memory neither counts nor comes from the
// slabs, which it would keep alive.
func Passing[R any](c *Cursor, parse func() R) R {
	before, slabs := c.costs, c.Slabs
	c.Slabs = nil
	result := parse()
	c.costs, c.Slabs = before, slabs
	return result
}
