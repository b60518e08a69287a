package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func distanceKernels() {
	sumOfTerms("dot", "a[i]*b[i]", func(a VecVirtual, b Mem) VecVirtual { return apply(VMULPD, b, a) })
	sumOfTerms("squaredDistance", "(a[i]-b[i])^2", func(a VecVirtual, b Mem) VecVirtual {
		difference := apply(VSUBPD, b, a)
		return apply(VMULPD, difference, difference)
	})
}

// sumOfTerms emits a kernel that takes 16 pairs of floats a step.
func sumOfTerms(name, formula string, term func(a VecVirtual, b Mem) VecVirtual) {
	kernel(name, "(sums *[16]float64, a, b *float64, steps int)", "sets sums[j] to the sum of "+formula+" over i%16 == j.")
	a, b, sums := pointer("a"), pointer("b"), []VecVirtual{zeroVector(), zeroVector(), zeroVector(), zeroVector()}
	repeat(argument("steps"), func() {
		for i, sum := range sums {
			VADDPD(term(load(a.Offset(i*registerBytes)), b.Offset(i*registerBytes)), sum, sum)
		}
		advance(a, len(sums)*registerBytes)
		advance(b, len(sums)*registerBytes)
	})
	out := pointer("sums")
	for i, sum := range sums {
		VMOVUPD(sum, out.Offset(i*registerBytes))
	}
	leave()
}
