package main

func keepKernels() {
	laneKernel("keepRange", "mask *uint64, words int, values *byte, lo, span uint64", "", func(l lane) {
		values, inside := argument("values"), rangeTest(l)
		keepRows(l, argument("words"), []scalar{values}, func(at int) vector { return inside(load(values, at)) })
	})
	pairKernel("keepEqual", func(l lane, a, b vector) vector { return l.apply(equal, a, b) })
	pairKernel("keepLess", func(l lane, a, b vector) vector { return l.apply(above, b, a) })

	kernel("keepFloatRange", "mask *uint64, words int, values *float64, lo, hi, keepNaN uint64", "")
	const l = wordLane
	values := argument("values")
	lo, hi, keepNaN := l.broadcast(argument("lo")), l.broadcast(argument("hi")), l.broadcast(argument("keepNaN"))
	keepRows(l, argument("words"), []scalar{values}, func(at int) vector {
		v := load(values, at).hold()
		inside := and(l.apply(floatNoLess, v, lo), l.apply(floatNoLess, hi, v))
		return blend(l.apply(floatEqual, v.last(), v), inside, keepNaN)
	})
	emit("RET")
}

func rangeTest(l lane) func(vector) vector {
	lo, span := l.broadcast(argument("lo")), l.broadcast(argument("span"))
	return func(v vector) vector { return l.apply(notBelow, span, l.apply(sub, v, lo)) }
}

func pairKernel(name string, test func(l lane, a, b vector) vector) {
	laneKernel(name, "mask *uint64, words int, a, b *byte, want uint64", "", func(l lane) {
		a, b, invert := argument("a"), argument("b"), l.broadcast(compute("SUB $1, %s", argument("want")))
		keepRows(l, argument("words"), []scalar{a, b}, func(at int) vector { return xor(test(l, load(a, at), load(b, at)), invert) })
	})
}

// keepRows narrows each word of the mask by a test of its rows, and moves the inputs along.
func keepRows(l lane, words scalar, inputs []scalar, test func(at int) vector) {
	mask, weights := argument("mask"), rowBits()
	repeat(words, func() {
		word, skip := compute("MOVD (%s)", mask), newLabel("empty")
		if inputs != nil { // otherwise the test itself moves along, and must run
			emit("CBZ %s, %s", word, skip)
		}
		emit("AND %s, %s", l.testWord(weights, test), word)
		emit("MOVD %s, (%s)", word, mask)
		place(skip)
		advance(8, mask)
		advance(64*int(l), inputs...)
	})
}

// testWord gathers a bit from each of the lanes that test gives for 64 rows, which must be all
// ones or all zeros. NEON has no instruction for that, so each row adds its weight to a byte.
func (l lane) testWord(weights vector, test func(at int) vector) scalar {
	weighted := func(group int) vector { return and(l.resize(l.sixteenRows(group, test), byteLane, nil)[0], weights) }
	pairs := func(a, b vector) vector { return byteLane.apply(addPairs, a, b) }
	fours := pairs(pairs(weighted(0), weighted(1)), pairs(weighted(2), weighted(3)))
	return pairs(fours, fours).low()
}

// searchKernel finds the first 64 offsets, below end, among which two bytes stand a gap apart.
func searchKernel() {
	kernel("candidates", "haystack *byte, from, end, gap int, first, last uint64", "at int, offsets uint64")
	const l = byteLane
	at, end, weights := argument("from"), argument("end"), rowBits()
	firsts, lasts := l.broadcast(argument("first")), l.broadcast(argument("last"))
	heads := compute("ADD %s, %s", at, argument("haystack"))
	tails := compute("ADD %s, %s", heads, argument("gap"))
	scan, done := newLabel("scan"), newLabel("done")
	place(scan)
	offsets := l.testWord(weights, func(at int) vector {
		return and(l.apply(equal, load(heads, at), firsts), l.apply(equal, load(tails, at), lasts))
	})
	emit("CBNZ %s, %s", offsets, done)
	advance(64, at, heads, tails)
	emit("CMP %s, %s", end, at)
	emit("BLT %s", scan)
	place(done)
	setResult("at", at)
	setResult("offsets", offsets)
	emit("RET")
}

func prefetchKernel() {
	kernel("prefetch", "table *byte, stride int, indexes *uint32, n int", "")
	table, stride, indexes := argument("table"), argument("stride"), argument("indexes")
	repeat(argument("n"), func() {
		offset := compute("MUL %s, %s", stride, compute("MOVWU.P 4(%s)", indexes))
		emit("PRFM (%s), PLDL1KEEP", compute("ADD %s, %s", table, offset))
	})
	emit("RET")
}
