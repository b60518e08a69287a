package compress

import (
	"github.com/cairn/cairn/internal/resource"
)

// Strings is a list of byte strings, end to end.
type Strings struct {
	Data []byte
	// Starts has the place in Data of each string, and of the end.
	Starts []uint32
}

// Len returns the number of strings.
func (s Strings) Len() int { return len(s.Starts) - 1 }

// At returns a string.
func (s Strings) At(i int) []byte { return s.Data[s.Starts[i]:s.Starts[i+1]] }

// A StringForm says how AppendStrings stores a list. The numbers are stored. With no flag it is:
//
//	ints of the lengths, the bytes
type StringForm uint8

const (
	// FrontCoded leaves out the bytes with which a string begins as the one before it does.
	FrontCoded StringForm = 1 << iota
	// InPhrases spells the bytes that are left with a vocabulary.
	InPhrases
)

// maxStringBytes bounds the strings of one list together.
const maxStringBytes = 1<<31 - 1

// AppendStrings appends a list in a form, which the caller must store.
func AppendStrings(dst []byte, s Strings, form StringForm, options Options) []byte {
	options.Force = ""
	switch {
	case form&FrontCoded != 0:
		return appendFrontCoded(dst, s, form&^FrontCoded, options)
	case form&InPhrases != 0:
		return appendPhrases(dst, s)
	}
	lengths := borrow[int64](s.Len())
	defer release(lengths)
	for i := range lengths {
		lengths[i] = int64(s.Starts[i+1] - s.Starts[i])
	}
	dst, _ = AppendInts(dst, lengths, options)
	return append(dst, s.Data...)
}

// ParseStrings reads that many strings that AppendStrings wrote. The result may be used only if c has no fault.
func ParseStrings(c *Cursor, count int, form StringForm) Strings {
	switch {
	case !c.Require(form <= FrontCoded|InPhrases, "its strings have an unknown form"):
		return Strings{}
	case form&FrontCoded != 0:
		return parseFrontCoded(c, count, form&^FrontCoded)
	case form&InPhrases != 0:
		return parsePhrases(c, count)
	}
	starts := ParseStarts(c, count, maxStringBytes)
	if c.err != nil {
		return Strings{}
	}
	return Strings{c.Pin(int(starts[count])), starts}
}

// ParseStarts reads ints of lengths, and returns their running sums from zero, none above limit.
func ParseStarts(c *Cursor, rows, limit int) []uint32 {
	lengths := Temporary(c, ParseInts, rows)
	if !c.Require(lengths.Base >= 0 && lengths.Max() <= int64(limit), "a length is out of range") {
		return nil
	}
	starts, total := takeStarts(c, rows), 0
	buffer := borrow[int64](BlockLen)
	defer release(buffer)
	whole := make([]BlockSelection, 1)
	for start := 0; start < rows; start += BlockLen {
		whole[0] = BlockSelection{Block: start / BlockLen, Rows: min(BlockLen, rows-start)}
		lengths.ReadValues(buffer, whole)
		ends := starts[start+1:][:whole[0].Rows]
		for i, length := range buffer[:len(ends)] {
			total += int(length)
			ends[i] = uint32(total)
		}
	}
	c.Require(total <= limit, "the lengths add up to too much")
	return starts
}

func takeStarts(c *Cursor, rows int) []uint32 {
	c.Hold(4 * (rows + 1))
	return resource.Cast[uint32](c.Slabs.Take(4 * (rows + 1)))
}
