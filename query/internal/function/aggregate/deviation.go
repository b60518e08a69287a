package aggregate

import (
	"math"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/query/internal/function"
	"github.com/cairn/cairn/simd"
)

// resolveDeviation resolves mad, the median of the distances from the median.
func resolveDeviation(args []function.Arg) (*Func, error) {
	if len(args) != 1 {
		return nil, nil
	}
	t, result := args[0].Type, column.Interval
	switch {
	case t.Kind == column.KindDecimal || t.Kind == column.KindFloat:
		result = t
	case isNumber(args[0]):
		t, result = column.Double, column.Double
	case !t.IsMoment():
		return nil, nil
	case t.Kind != column.KindTime && t.Kind != column.KindTimestampTZ:
		t = column.Timestamp
	}
	median, distances := quantileOf([]function.Arg{{Type: t}}, []float64{0.5}, false, true), t
	if t.IsMoment() {
		distances = column.HugeInt
	}
	return holistic(Func{Params: []column.Type{t}, Result: result}, func(l *valueLists, group uint32) column.Value {
		middle := median.ofList(l, group)
		if middle.IsNull() {
			return column.NullOf(result)
		}
		lo, hi, weight := l.middleDistances(group, middle)
		if t.Class() == column.ClassFloat {
			return between(column.NewFloat(t, simd.FloatFromKey(int64(lo.Lo))), column.NewFloat(t, simd.FloatFromKey(int64(hi.Lo))), weight, t)
		}
		distance := between(column.NewWide(distances, lo), column.NewWide(distances, hi), weight, distances)
		if !t.IsMoment() {
			return distance
		}
		days, micros := divided(distance.Wide(), calendar.MicrosPerDay)
		return column.NewInterval(column.IntervalValue{Days: int32(days), Micros: micros})
	}), nil
}

// middleDistances returns the two distances from a value between which the median one lies. Those of floats are keys.
func (l *valueLists) middleDistances(group uint32, from column.Value) (lo, hi column.Int128, weight float64) {
	blocks := [][]int64{l.lists[group]}
	if long := l.long[group]; long != nil {
		blocks = append(blocks, long.blocks...)
	}
	if l.held != nil {
		return l.middleWideDistances(blocks[0], from.Wide())
	}
	var buffer [256]int64
	distances := longList{memory: l.memory}
	defer distances.free()
	for _, block := range blocks {
		for len(block) > 0 {
			part := buffer[:copy(buffer[:], block)]
			block = block[len(part):]
			toDistances(part, from)
			if len(blocks) == 1 && distances.length == 0 && len(block) == 0 {
				below, weight := positionOf(len(part), 0.5, true)
				item, next := neighboursIn(l.memory, part, below, below+int(math.Ceil(weight)))
				return fromDistance(item, from), fromDistance(next, from), weight
			}
			distances.add(part)
		}
	}
	below, weight := positionOf(distances.length, 0.5, true)
	item, next := distances.neighbours(below, below+int(math.Ceil(weight)))
	return fromDistance(item, from), fromDistance(next, from), weight
}

// toDistances replaces items by numbers that sort as their distances do. One between integers may need all 64 bits.
func toDistances(items []int64, from column.Value) {
	if from.Type.Class() == column.ClassFloat {
		middle := from.Float()
		for i, item := range items {
			items[i] = simd.FloatKey(math.Abs(simd.FloatFromKey(item) - middle))
		}
		return
	}
	middle := from.Int()
	for i, item := range items {
		items[i] = (max(item, middle) - min(item, middle)) ^ math.MinInt64
	}
}

func fromDistance(item int64, from column.Value) column.Int128 {
	if from.Type.Class() == column.ClassFloat {
		return column.Int128From(item)
	}
	return column.Int128{Lo: uint64(item ^ math.MinInt64)}
}

// middleWideDistances walks outwards from the middle of rows of held that are sorted, and so meets the distances in order.
func (l *valueLists) middleWideDistances(rows []int64, from column.Int128) (lo, hi column.Int128, weight float64) {
	below, weight := positionOf(len(rows), 0.5, true)
	distance := func(at int) column.Int128 {
		if at < 0 || at == len(rows) {
			return column.Int128{Hi: math.MaxInt64}
		}
		a, b := l.held.Wide(int(rows[at])), from
		if a.Compare(b) < 0 {
			a, b = b, a
		}
		if d, fits := a.Sub(b); fits {
			return d
		}
		return column.Int128{Hi: math.MaxInt64}
	}
	left, right := below, below+1
	for rank := 0; rank <= below+int(math.Ceil(weight)); rank++ {
		if hi = distance(left); hi.Compare(distance(right)) <= 0 {
			left--
		} else {
			hi, right = distance(right), right+1
		}
		if rank == below {
			lo = hi
		}
	}
	return lo, hi, weight
}
