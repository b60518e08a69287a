package segment

import (
	"slices"

	"github.com/cairn/cairn/column"
)

// This file cuts the batches of wide rows by their bytes, before they are decoded.

// decodedBytes estimates what the strings and lists of some rows take in a vector. Codes count as nothing.
func (n *node) decodedBytes(start, end int) (bytes int) {
	const fsstRatio, elementBytes = 2, 8
	switch x := n.values.(type) {
	case *texts:
		return fsstRatio * int(x.starts[end]-x.starts[start])
	case *shredded:
		return x.decodedBytes(start, end)
	case *pathReader:
		return x.decodedBytes(start, end)
	case *gathered:
		return x.rowBytes * (end - start)
	case *lists:
		first, last := int(x.starts[start]), int(x.starts[end])
		return elementBytes*(last-first) + x.elements.decodedBytes(first, last)
	case structs:
		for _, field := range x {
			bytes += field.decodedBytes(start, end)
		}
	}
	return bytes
}

func decodedBytes(inputs []*input, start, end int) (bytes int) {
	for _, in := range inputs {
		if in.root != nil {
			bytes += in.root.decodedBytes(start, end) + decodedBytes(in.fields, start, end)
		}
	}
	return bytes
}

// limitBytes follows start. It has batches cut by bytes if some whole batch of the inputs would take more than most.
func (b *batcher) limitBytes(inputs []*input, most int) {
	if !slices.ContainsFunc(inputs, (*input).slowToDecode) || decodedBytes(inputs, 0, b.rows) <= most {
		return
	}
	for start := 0; start < b.rows; start += column.BatchRows {
		if decodedBytes(inputs, start, min(start+column.BatchRows, b.rows)) > most {
			b.wide, b.mostBytes, b.row = inputs, most, 0
			return
		}
	}
}

// nextWide fills an empty batch row by row.
func (b *batcher) nextWide() bool {
	for bytes := 0; b.row < b.rows && b.count < column.BatchRows && bytes < b.mostBytes; b.row++ {
		if b.live.Has(b.row) {
			b.addRow(b.row)
			bytes += decodedBytes(b.wide, b.row, b.row+1)
		}
	}
	b.whole, b.survivors = false, b.count
	return b.count > 0
}
