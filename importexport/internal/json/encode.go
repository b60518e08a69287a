package json

import (
	"bytes"
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/convert"
	"github.com/cairn/cairn/internal/jsonscan"
)

// appendOneLine appends valid JSON, in which a line break can only be white space.
func appendOneLine(dst, value []byte) []byte {
	if bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return append(dst, value...)
	}
	for _, c := range value {
		if c != '\n' && c != '\r' {
			dst = append(dst, c)
		}
	}
	return dst
}

func styleIn(zone *time.Location) convert.JSONStyle {
	return convert.JSONStyle{Zone: zone, Document: appendOneLine}
}

// A cell writes one value of a row, after its lead: a comma unless it is the first, and perhaps a key.
type cell struct {
	position int
	lead     []byte
	encode   column.Formatter
}

// cellsFor returns the cells of all fields but the one at omit.
func cellsFor(fields column.Schema, omit int, withKeys bool, zone *time.Location) (cells []cell) {
	for i, field := range fields {
		if i == omit {
			continue
		}
		c := cell{position: i, encode: styleIn(zone).Formatter(field.Type)}
		if len(cells) > 0 {
			c.lead = []byte{','}
		}
		if withKeys {
			c.lead = append(jsonscan.AppendQuoted(c.lead, []byte(field.Name)), ':')
		}
		cells = append(cells, c)
	}
	return cells
}

func appendCells(dst []byte, cells []cell, vectors []*column.Vector, row int) []byte {
	for _, c := range cells {
		dst = convert.AppendJSON(append(dst, c.lead...), c.encode, vectors[c.position], row)
	}
	return dst
}
