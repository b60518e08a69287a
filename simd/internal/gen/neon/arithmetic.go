package main

// stepLen is the number of values in one step of the element-wise kernels.
const stepLen = 32

func arithmeticKernels() {
	convertKernel()
	multipliable := allLanes[:3]
	for _, k := range []struct {
		name  string
		op    instruction
		lanes []lane
	}{{"add", add, allLanes}, {"sub", sub, allLanes}, {"mul", multiply, multipliable}} {
		kernel(k.name, "size int, dst, a, b *byte, steps int, add uint64", "")
		eachLane("size", k.lanes, func(l lane) {
			constant := l.broadcast(argument("add"))
			elementWise(l, []string{"a", "b"}, func(in []vector) vector { return l.apply(add, l.apply(k.op, in[0], in[1]), constant) })
		})
	}
	kernel("scale", "size int, dst, a *byte, steps int, factor, add uint64", "")
	eachLane("size", multipliable, func(l lane) {
		factor, constant := l.broadcast(argument("factor")), l.broadcast(argument("add"))
		elementWise(l, []string{"a"}, func(in []vector) vector { return l.apply(add, l.apply(multiply, in[0], factor), constant) })
	})
	kernel("mulAdd", "size int, dst, a, b *byte, steps int, factor uint64", "")
	eachLane("size", multipliable, func(l lane) {
		factor := l.broadcast(argument("factor"))
		elementWise(l, []string{"a", "b"}, func(in []vector) vector { return l.apply(add, l.apply(multiply, in[0], factor), in[1]) })
	})
	kernel("float", "operator int, dst, a, b *float64, steps int", "")
	for i, op := range []instruction{floatAdd, floatSub, floatMul, floatDiv} {
		onlyIf("operator", int("+-*/"[i]), func() {
			elementWise(wordLane, []string{"a", "b"}, func(in []vector) vector { return wordLane.apply(op, in[0], in[1]) })
		})
	}
	emit("RET")
}

// elementWise stores the formula of the named inputs in dst.
func elementWise(l lane, names []string, formula func(inputs []vector) vector) {
	var sources []scalar
	for _, name := range names {
		sources = append(sources, argument(name))
	}
	dst := argument("dst")
	repeat(argument("steps"), func() {
		for at := 0; at < stepLen*int(l); at += vectorBytes {
			var inputs []vector
			for _, source := range sources {
				inputs = append(inputs, load(source, at))
			}
			formula(inputs).store(dst, at)
		}
		advance(stepLen*int(l), append(sources, dst)...)
	})
}

func convertKernel() {
	kernel("convert", "to, from int, dst, src *byte, steps int, add uint64", "")
	eachLane("to", allLanes, func(to lane) {
		eachLane("from", allLanes, func(from lane) {
			dst, src, constant, zeros := argument("dst"), argument("src"), to.broadcast(argument("add")), zero()
			emit("// %d to %d bits", from.bits(), to.bits())
			repeat(argument("steps"), func() {
				for group := range stepLen / 16 {
					rows := from.sixteenRows(group, func(at int) vector { return load(src, at) })
					for i, v := range from.resize(rows, to, func(vector) vector { return zeros }) {
						to.apply(add, v, constant).store(dst, (group*int(to)+i)*vectorBytes)
					}
				}
				advance(stepLen*int(from), src)
				advance(stepLen*int(to), dst)
			})
		})
	})
}
