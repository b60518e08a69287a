package segment

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
)

// LoadOptions says how a segment is brought into memory.
type LoadOptions struct {
	// A few bytes can stand for millions of elements of lists. If those could not fit in a Limit that is not zero, loading
	// returns a *resource.MemoryError before it allocates.
	Limit int64
	// Slabs, which may be nil, has the memory for what the segment keeps.
	Slabs *resource.Slabs
	// References is needed only for a segment that has some.
	References References
	// Deferred puts off the pass over all blocks of a segment that MayDefer. It is then read as it is stored, and a
	// damaged value is an error of the read that meets it.
	Deferred bool
}

// MayDefer reports whether a segment has nothing but streams of numbers, and refers to no other.
func MayDefer(m *Meta, t column.Type) bool {
	class := t.Class()
	return m.Encoding != relatedName && (m.UsesDictionary || class == column.ClassInt || class == column.ClassWide || class == column.ClassFloat)
}

// Load validates the bytes that Build or Relate gave for a type, which read fills in.
func Load(m *Meta, t column.Type, options LoadOptions, read func(data []byte) error) (*Segment, error) {
	var data []byte
	if m.Zstd {
		data = resource.Alloc[byte](nil, m.Size)
		defer resource.Free(nil, data)
	} else {
		data = options.Slabs.Take(m.Size)
	}
	if err := read(data); err != nil {
		return nil, err
	}
	if m.Zstd && (len(data) == 0 || data[0] == wrapNone) {
		return nil, fmt.Errorf("%w: it is not the one that its row group describes", ErrDamaged)
	}
	options.Deferred = options.Deferred && MayDefer(m, t)
	return open(data, t, m.References, options)
}

// Open is Load for bytes that this process has built, and so sets no limit. The segment may keep data,
// which must not change.
func Open(data []byte, t column.Type) (*Segment, error) { return open(data, t, nil, LoadOptions{}) }

// OpenDeferred is Open for stored bytes of a segment that MayDefer. What is fetched from it does not refer to data.
func OpenDeferred(data []byte, t column.Type, limit int64) (*Segment, error) {
	return open(data, t, nil, LoadOptions{Limit: limit, Deferred: true})
}

func open(data []byte, t column.Type, references []Reference, options LoadOptions) (*Segment, error) {
	body, err := unwrap(data, options.Slabs)
	if err != nil {
		return nil, err
	}
	return parseBody(body, t, references, options)
}

func parseBody(body []byte, t column.Type, references []Reference, options LoadOptions) (*Segment, error) {
	c := compress.NewCursor(body)
	c.Slabs, c.Limit, c.Deferred, c.Late = options.Slabs, options.Limit, options.Deferred, new(compress.LateFault)
	rows := c.Count(MaxRows)
	root := parseNode(c, t, rows)
	if _, related := root.values.(unresolved); related {
		r := resolver{references: references, from: options.References, limit: options.Limit}
		if err := r.resolve(c, root); err != nil {
			return nil, err
		}
	}
	if !c.Require(rows > 0 && len(c.Rest()) == 0, "its length is wrong") {
		return nil, c.Err()
	}
	s := &Segment{root: root, late: c.Late}
	if c.Deferred {
		s.body = body
		c.Pin(0)
	}
	s.size = c.Footprint(len(body))
	return s, nil
}

// Deferred reports whether Prepared has work to do.
func (s *Segment) Deferred() bool { return s.body != nil }

// Prepared returns a Deferred segment as it would have loaded otherwise: with its blocks checked, a zone map for each, and
// slow encodings bit-packed. That costs about one scan, and pays from the second on.
func (s *Segment) Prepared(limit int64, slabs *resource.Slabs) (*Segment, error) {
	return parseBody(s.body, s.root.typ, nil, LoadOptions{Limit: limit, Slabs: slabs})
}

// A ReadError is damage that showed only when a column was read.
type ReadError struct {
	Column int
	Err    error
}

func (e *ReadError) Error() string { return e.Err.Error() }

func (e *ReadError) Unwrap() error { return e.Err }
