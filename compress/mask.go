package compress

import "github.com/cairn/cairn/bitmap"

// AppendMask appends a mask of that many rows, as a stream of zeros and ones.
func AppendMask(dst []byte, mask bitmap.Mask, rows int) []byte {
	return appendMask(dst, mask, rows, plan{})
}

func appendMask(dst []byte, mask bitmap.Mask, rows int, p plan) []byte {
	flags := borrow[uint8](rows)
	defer release(flags)
	clear(flags)
	for row := range mask.Rows() {
		flags[row] = 1
	}
	return appendStream(dst, flags, p)
}

// ParseMask reads what AppendMask wrote. It is nil after a fault.
func ParseMask(c *Cursor, rows int) bitmap.Mask {
	flags := Temporary(c, parseStream[uint8], rows)
	if !c.Allot(rows / 8) {
		return nil
	}
	mask := bitmap.Mask(nil).Filled(rows)
	c.Hold(8 * len(mask))
	for block := range blockCount(rows) {
		flags.Keep(BlockMask(mask, block), block, 1, 1)
	}
	return mask
}
