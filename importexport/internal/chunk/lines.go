package chunk

import (
	"bytes"
	"fmt"
	"io"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

// Where every line feed ends a record and the text lies in the file as it is, a cut needs only a look
// at its surroundings. Workers then read their chunks at the same time, and lines are counted only
// when a message needs their number.

// A claim is the place of a chunk that was cut so.
type claim struct{ start, end int64 }

func (c *Reader) nextLines(dst *Chunk) (ok bool, err error) {
	c.mu.Lock()
	place := claim{c.offset, c.offset}
	if c.err == nil && !c.ended {
		place.end, c.err = c.lineEnd()
	}
	c.ended = c.ended || place.end == c.direct.Size()
	if err = c.err; err == nil && place.end > place.start {
		dst.Number, dst.Offset, dst.Last = len(c.claims), c.offset, c.ended
		c.claims, c.offset, ok = append(c.claims, place), place.end, true
	}
	c.mu.Unlock()
	dst.Data = dst.Data[:0]
	if !ok {
		return false, err
	}
	if dst.Data, err = c.readClaim(dst.Data, place); err == nil && dst.Last {
		dst.Data = endLine(dst.Data)
	}
	return err == nil, err
}

// lineEnd returns where the next chunk ends.
func (c *Reader) lineEnd() (int64, error) {
	var window [4 << 10]byte
	length := max(c.size-chunkSlack, 2)
	from := c.offset + int64(length-min(cutMargin, length/2))
	for at := from; at < c.direct.Size(); at += int64(len(window)) {
		n, err := c.direct.ReadAt(window[:min(int64(len(window)), c.direct.Size()-at)], at)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", c.name, err)
		}
		if found := bytes.IndexByte(window[:n], '\n'); found >= 0 && at+int64(found)-from <= int64(c.limit) {
			return at + int64(found) + 1, nil
		}
		if at+int64(n)-from > int64(c.limit) {
			c.claims = append(c.claims, claim{c.offset, from})
			return 0, &format.RowError{File: c.name, Line: c.countUpTo(len(c.claims)), Problem: LongRecord(c.limit)}
		}
	}
	return c.direct.Size(), nil
}

func (c *Reader) readClaim(data []byte, place claim) ([]byte, error) {
	length := int(place.end - place.start)
	if err := c.memory.Need(int64(max(0, length-cap(data)))); err != nil {
		return data, err
	}
	data = resource.Grow(c.memory, data[:0], max(c.size, length+chunkSlack))[:length]
	if _, err := io.ReadFull(io.NewSectionReader(c.direct, place.start, int64(length)), data); err != nil {
		return data[:0], fmt.Errorf("%s: %w", c.name, err)
	}
	return data, nil
}

// lineOf returns the line with which a chunk begins.
func (c *Reader) lineOf(chunk *Chunk) int64 {
	if !c.cutsLines() {
		return chunk.line
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.countUpTo(chunk.Number)
}

// countUpTo returns the line after that many claims. If it cannot read them, the next call of next fails.
func (c *Reader) countUpTo(claims int) int64 {
	if c.lines == nil {
		c.lines = []int64{c.line}
	}
	var data []byte
	for len(c.lines) <= claims {
		last := len(c.lines) - 1
		var err error
		if data, err = c.readClaim(data, c.claims[last]); err != nil {
			c.err = err
		}
		c.lines = append(c.lines, c.lines[last]+int64(bytes.Count(data, []byte{'\n'})))
	}
	resource.Free(c.memory, data)
	return c.lines[claims]
}

func (c *Reader) cutsLines() bool { return c.byLine && c.direct != nil }
