// Command gen writes the AVX2 and AVX-512 kernels of package simd. It is a module of its
// own, so that avo stays out of users' builds. Run it with go generate.
//
// A kernel that serves several lane types takes the lane's size in bytes as its
// first argument, and jumps to a body made for that size. Kernels trust their
// arguments: the Go callers check every length, and pass only positive counts.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	packKernels()
	keepKernels()
	setKernels()
	arithmeticKernels()
	reduceKernels()
	selectKernels()
	searchKernel()
	logKernel()
	fillKernel()
	digitsKernel()
	distanceKernels()
	wideKernels()
	Generate()
}

// kernel starts the function nameKernel.
func kernel(name, signature, doc string) {
	TEXT(name+"Kernel", 0, "func"+signature)
	Doc(name + "Kernel " + doc)
	Pragma("noescape")
}

func leave() {
	VZEROUPPER()
	RET()
}

func argument(name string) GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

func pointer(name string) Mem { return Mem{Base: argument(name)} }

func advance(p Mem, bytes int) { ADDQ(U32(bytes), p.Base) }

func zeroed() GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func copyOf(value Op) GPVirtual {
	r := GP64()
	MOVQ(value, r)
	return r
}

func load(from Mem) VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

func zeroVector() VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

// apply emits a three-operand instruction into a fresh register. As in Go
// assembly, operands come in the reverse of Intel's order: the result is a op b.
func apply(instruction func(...Op), b, a Op) VecVirtual {
	v := YMM()
	instruction(b, a, v)
	return v
}

// variadic adapts the instructions that avo declares with exactly three operands.
func variadic(instruction func(a, b, c Op)) func(...Op) {
	return func(ops ...Op) { instruction(ops[0], ops[1], ops[2]) }
}

var labels int

func newLabel(name string) LabelRef {
	labels++
	return LabelRef(fmt.Sprint(name, labels))
}

func place(label LabelRef) { Label(string(label)) }

func here(name string) LabelRef {
	label := newLabel(name)
	place(label)
	return label
}

// repeat emits a loop that runs body count times, at least once, and uses count up.
func repeat(count Register, body func()) {
	top := here("loop")
	body()
	DECQ(count)
	JNZ(top)
}

// unless emits body behind a conditional jump that skips it.
func unless(jump func(Op), body func()) {
	skip := newLabel("skip")
	jump(skip)
	body()
	place(skip)
}

// table defines n constants of the given lane size.
func table(name string, l lane, n int, entry func(i int) uint64) Mem {
	data := GLOBL(name, RODATA|NOPTR)
	for i := 0; i < n; i += 8 / int(l) {
		var word uint64
		for j := range 8 / int(l) {
			word |= entry(i+j) << (j * l.bits())
		}
		DATA(i*int(l), U64(word))
	}
	return data
}

func addressOf(data Mem) GPVirtual {
	r := GP64()
	LEAQ(data, r)
	return r
}
