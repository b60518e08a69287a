package main

import (
	"fmt"
	"log"
	"math/bits"
	"slices"
)

const vectorBytes = 16

// A vector is a register. Its first use as an operand frees it, unless it is held.
type vector int

type registerState uint8

const (
	free registerState = iota
	temporary
	held
)

var vectors [32]registerState

func freeRegisters() { usedScalars, vectors = 0, [32]registerState{} }

func newVector() vector {
	v := slices.Index(vectors[:], free)
	if v < 0 {
		log.Fatal("out of vector registers")
	}
	vectors[v] = temporary
	return vector(v)
}

func (v vector) hold() vector {
	vectors[v] = held
	return v
}

// last lets the next use of a held register free it.
func (v vector) last() vector {
	vectors[v] = temporary
	return v
}

func use(operands ...vector) {
	for _, v := range operands {
		if vectors[v] == temporary {
			vectors[v] = free
		}
	}
}

func load(from scalar, offset int) vector {
	v := newVector()
	emit("FMOVQ %d(%s), F%d", offset, from, v)
	return v
}

func (v vector) store(to scalar, offset int) {
	emit("FMOVQ F%d, %d(%s)", v, offset, to)
	use(v)
}

// low returns the first 64 bits.
func (v vector) low() scalar {
	use(v)
	return compute("VMOV V%d.D[0]", v)
}

// literal returns a held register with the given halves.
func literal(low, high uint64) vector {
	v := newVector()
	emit("VMOVQ $%#x, $%#x, V%d", low, high, v)
	return v.hold()
}

func zero() vector {
	v := newVector()
	emit("VMOVI $0, V%d.B16", v)
	return v.hold()
}

// rowBits has, in each byte, the bit that stands for that row in a byte of a mask.
func rowBits() vector { return literal(0x8040201008040201, 0x8040201008040201) }

// lane is a lane's size in bytes.
type lane int

const (
	byteLane = lane(1)
	wordLane = lane(8)
)

var allLanes = []lane{1, 2, 4, 8}

func (l lane) log2() int      { return bits.TrailingZeros(uint(l)) }
func (l lane) bits() int      { return 8 * int(l) }
func (l lane) layout() string { return []string{"B16", "H8", "S4", "D2"}[l.log2()] }

// broadcast returns a held register with r in every lane.
func (l lane) broadcast(r scalar) vector {
	v := newVector()
	emit("VDUP %s, V%d.%s", r, v, l.layout())
	return v.hold()
}

// An instruction takes two registers. Those that Go's assembler lacks have their encoding, with
// zeros for the registers and, unless they are for floats, the lane.
type instruction struct {
	name     string
	encoding uint32
	float    bool
}

var (
	add         = instruction{name: "VADD"}
	sub         = instruction{name: "VSUB"}
	addPairs    = instruction{name: "VADDP"}
	equal       = instruction{name: "VCMEQ"}
	shareBits   = instruction{name: "VCMTST"}
	least       = instruction{name: "VUMIN"}
	greatest    = instruction{name: "VUMAX"}
	zipLow      = instruction{name: "VZIP1"}
	zipHigh     = instruction{name: "VZIP2"}
	evenLanes   = instruction{name: "VUZP1"}
	multiply    = instruction{name: "MUL", encoding: 0x4e209c00} // not for 64 bits
	above       = instruction{name: "CMHI", encoding: 0x6e203400}
	notBelow    = instruction{name: "CMHS", encoding: 0x6e203c00}
	shiftLeft   = instruction{name: "USHL", encoding: 0x6e204400} // to the right by a negative count
	floatAdd    = instruction{"FADD", 0x4e60d400, true}
	floatSub    = instruction{"FSUB", 0x4ee0d400, true}
	floatMul    = instruction{"FMUL", 0x6e60dc00, true}
	floatDiv    = instruction{"FDIV", 0x6e60fc00, true}
	floatEqual  = instruction{"FCMEQ", 0x4e60e400, true}
	floatNoLess = instruction{"FCMGE", 0x6e60e400, true}
)

// into emits dst = a op b.
func (l lane) into(dst vector, op instruction, a, b vector) {
	use(a, b)
	text := fmt.Sprintf("%s V%d.%[5]s, V%[3]d.%[5]s, V%[4]d.%[5]s", op.name, b, a, dst, l.layout())
	if op.encoding == 0 {
		emit("%s", text)
		return
	}
	if !op.float {
		op.encoding |= uint32(l.log2()) << 22
	}
	emit("WORD $%#x // %s", op.encoding|uint32(b<<16|a<<5|dst), text)
}

// apply returns a op b.
func (l lane) apply(op instruction, a, b vector) vector {
	dst := newVector()
	l.into(dst, op, a, b)
	return dst
}

func and(a, b vector) vector { return byteLane.apply(instruction{name: "VAND"}, a, b) }
func or(a, b vector) vector  { return byteLane.apply(instruction{name: "VORR"}, a, b) }
func xor(a, b vector) vector { return byteLane.apply(instruction{name: "VEOR"}, a, b) }

// blend returns the bits of a where those of choice are set, and else those of b.
func blend(choice, a, b vector) vector {
	byteLane.into(choice.hold(), instruction{name: "VBSL"}, a, b)
	return choice.last()
}

// accumulate adds each pair of v's lanes to a lane of total, which has twice their size.
func (l lane) accumulate(total, v vector) {
	emit("WORD $%#x // UADALP V%d.%s, V%d.%s", 0x6e206800|l.log2()<<22|int(v<<5|total), v, l.layout(), total, (2 * l).layout())
	use(v)
}

// fold combines all lanes of v into the low bits of a general register.
func (l lane) fold(v vector, combine func(a, b vector) vector) scalar {
	for bytes := vectorBytes / 2; bytes >= int(l); bytes /= 2 {
		rotated := newVector()
		emit("VEXT $%d, V%d.B16, V%[2]d.B16, V%d.B16", bytes, v, rotated)
		v = combine(v, rotated)
	}
	return v.low()
}

// resize turns the registers of 16 rows into those of another lane. It widens each lane with the
// same lane of what padding returns.
func (l lane) resize(rows []vector, to lane, padding func(vector) vector) []vector {
	var next []vector
	switch {
	case l < to:
		for _, v := range rows {
			pad := padding(v.hold())
			next = append(next, l.apply(zipLow, v, pad), l.apply(zipHigh, v.last(), pad))
		}
		return (2 * l).resize(next, to, padding)
	case l > to:
		for pair := range slices.Chunk(rows, 2) {
			next = append(next, (l/2).apply(evenLanes, pair[0], pair[1]))
		}
		return (l / 2).resize(next, to, padding)
	}
	return rows
}

// sixteenRows collects the registers of a group of 16 rows, which get asks for by their byte offset.
func (l lane) sixteenRows(group int, get func(at int) vector) (rows []vector) {
	for i := range int(l) {
		rows = append(rows, get((group*int(l)+i)*vectorBytes))
	}
	return rows
}

func (v vector) set(from vector) {
	emit("VMOV V%d.B16, V%d.B16", from, v)
	use(from)
}
