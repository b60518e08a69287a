package main

func reduceKernels() {
	laneKernel("sum", "values *byte, mask *uint64, words int", "total uint64", sum)
	laneKernel("minMax", "values *byte, steps int, flip uint64", "lo, hi uint64", minMax)

	kernel("sumFloat", "sums *[16]float64, values *float64, mask *uint64, words int", "")
	var sums [8]vector
	for i := range sums {
		sums[i] = zero()
	}
	eachSelected(wordLane, func(rows []vector) {
		for i, v := range rows {
			wordLane.into(sums[i], floatAdd, sums[i], v)
		}
	})
	out := argument("sums")
	for i, v := range sums {
		v.store(out, i*vectorBytes)
	}
	emit("RET")
}

// eachSelected emits take for each 16 rows, with those that the mask leaves out as zeros.
// A nil mask selects every row.
func eachSelected(l lane, take func(rows []vector)) {
	values, mask, words := argument("values"), argument("mask"), argument("words")
	masked, done := newLabel("masked"), newLabel("summed")
	emit("LSL $2, %s", words)
	next := func() []vector {
		defer advance(16*int(l), values)
		return l.sixteenRows(0, func(at int) vector { return load(values, at) })
	}
	emit("CBNZ %s, %s", mask, masked)
	repeat(words, func() { take(next()) })
	emit("B %s", done)

	place(masked)
	weights, byteOfRow := rowBits(), literal(0, 0x0101010101010101)
	repeat(words, func() {
		spread := lane(2).broadcast(compute("MOVHU.P 2(%s)", mask)).last()
		emit("VTBL V%d.B16, [V%d.B16], V%[2]d.B16", byteOfRow, spread)
		selected := byteLane.resize([]vector{byteLane.apply(shareBits, spread, weights)}, l, func(v vector) vector { return v })
		rows := next()
		for i := range rows {
			rows[i] = and(rows[i], selected[i])
		}
		take(rows)
	})
	place(done)
}

func sum(l lane) {
	totals := []vector{zero(), zero()} // two chains hide the latency of adding
	eachSelected(l, func(rows []vector) {
		size := l
		for ; size < 4; size *= 2 {
			wider := zero()
			for _, v := range rows {
				size.accumulate(wider, v)
			}
			rows = []vector{wider.last()}
		}
		for i, v := range rows {
			if total := totals[i%2]; size == wordLane {
				size.into(total, add, total, v)
			} else {
				size.accumulate(total, v)
			}
		}
	})
	plus := func(a, b vector) vector { return wordLane.apply(add, a, b) }
	setResult("total", wordLane.fold(plus(totals[0], totals[1]), plus))
}

func minMax(l lane) {
	values, flip := argument("values"), l.broadcast(argument("flip"))
	extreme := func(op instruction) func(a, b vector) vector {
		return func(a, b vector) vector {
			switch {
			case l < wordLane:
				return l.apply(op, a, b)
			case op == least:
				return blend(l.apply(above, b.hold(), a.hold()), a, b)
			}
			return blend(l.apply(above, a.hold(), b.hold()), a, b)
		}
	}
	lo, hi := xor(load(values, 0), flip).hold(), xor(load(values, 0), flip).hold()
	repeat(argument("steps"), func() {
		for at := 0; at < stepLen*int(l); at += vectorBytes {
			v := xor(load(values, at), flip).hold()
			lo.set(extreme(least)(lo, v))
			hi.set(extreme(greatest)(hi, v))
			use(v.last())
		}
		advance(stepLen*int(l), values)
	})
	setResult("lo", l.fold(lo, extreme(least)))
	setResult("hi", l.fold(hi, extreme(greatest)))
}
