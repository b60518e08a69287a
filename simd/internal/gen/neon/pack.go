package main

const (
	blockLen = 1024
	// rowBytes is the size of a row of a packed block, and of the registers that it is packed in.
	rowBytes = 32
)

func packKernels() {
	laneKernel("unpack", "dst, src *byte, base uint64, width int", "", func(l lane) {
		reader, dst, base := newRowReader(l), argument("dst"), l.broadcast(argument("base"))
		down := l.apply(sub, reader.widths, reader.laneBits).hold()
		repeat(compute("MOVD $%d", blockLen*int(l)/rowBytes), func() {
			for at := 0; at < rowBytes; at += vectorBytes {
				l.apply(add, l.apply(shiftLeft, reader.next(at), down), base).store(dst, at)
			}
			advance(rowBytes, dst)
		})
	})
	laneKernel("keepPackedRange", "mask *uint64, src *byte, width int, lo, span uint64", "", func(l lane) {
		reader, inside := newRowReader(l), rangeTest(l)
		keepRows(l, compute("MOVD $%d", blockLen/64), nil, func(at int) vector { return inside(reader.next(at % rowBytes)) })
	})
}

// A rowReader walks a packed block without branches. It reads the register in which a row's fields
// end, and that in which they start, which may be the same one.
type rowReader struct {
	lane
	src, width, start, first, last scalar // start counts bits down a lane
	widths, laneBits, lastBit      vector
	// up moves the end of a field to the top of its lane, and down brings in the register before.
	up, down vector
}

func newRowReader(l lane) rowReader {
	width := argument("width")
	return rowReader{
		lane: l, src: argument("src"), width: width, start: compute("MOVD $0"), first: newScalar(), last: newScalar(),
		widths: l.broadcast(width), laneBits: l.broadcast(compute("MOVD $%d", l.bits())), lastBit: l.broadcast(compute("MOVD $%d", l.bits()-1)),
		up: zero(), down: zero(),
	}
}

// next returns the half of a row at that offset, and moves to the next row for a first half. The
// fields are aligned to the top of their lanes, with rubbish below them.
func (r rowReader) next(at int) vector {
	if at == 0 {
		r.locate(r.first, r.start)
		emit("ADD %s, %s", r.width, r.start)
		emit("SUB $1, %s, %s", r.start, r.last)
		r.locate(r.last, r.last)
		byteLane.into(r.up, instruction{name: "VAND"}, r.apply(sub, r.up, r.widths), r.lastBit)
		r.into(r.down, sub, r.up, r.laneBits)
	}
	return or(r.apply(shiftLeft, load(r.last, at), r.up), r.apply(shiftLeft, load(r.first, at), r.down))
}

// locate sets address to that of the register which holds the bit.
func (r rowReader) locate(address, bit scalar) {
	emit("LSR $%d, %s, %s", r.log2()+3, bit, address)
	emit("ADD %s<<5, %s, %[1]s", address, r.src)
}
