package elementary

import "math"

const (
	// π is nearly the sum of three float64s.
	piHi, piMid = 0x1.921fb54442d18p1, 0x1.1a62633145c07p-53
	piLo        = math.Pi - piHi - piMid
)

// An arc is some steps of the table, and the sine and the cosine less 1 of what is left.
type arc struct {
	steps        uint8
	sine, cosine float64
}

func reducible(x float64) bool { return math.Abs(x) < 0x1p40 && x != 0 }

func arcOf(x float64) arc {
	const share = 2.0 / turnSteps
	k := x*(1/(share*math.Pi)) + rounder
	steps := uint8(math.Float64bits(k))
	k = rounder - k
	r := math.FMA(k, share*piMid, math.FMA(k, share*piHi, x)) + k*(share*piLo)
	square := r * r
	return arc{steps, r + r*square*(-1.0/6+square*(1.0/120-square*(1.0/5040))), square * (-1.0/2 + square*(1.0/24-square*(1.0/720)))}
}

// sine returns the sine of an arc and some more steps.
func (t *Tables) sine(a arc, more uint8) float64 {
	sine, cosine := t.sines[a.steps+more], t.sines[a.steps+more+turnSteps/4].hi
	return sine.hi + (sine.lo + sine.hi*a.cosine + cosine*a.sine)
}

// Sin is math.Sin.
func (t *Tables) Sin(x float64) float64 {
	if !reducible(x) {
		return math.Sin(x)
	}
	return t.sine(arcOf(x), 0)
}

// Cos is math.Cos.
func (t *Tables) Cos(x float64) float64 {
	if !reducible(x) {
		return math.Cos(x)
	}
	return t.sine(arcOf(x), turnSteps/4)
}

// Tan is math.Tan.
func (t *Tables) Tan(x float64) float64 {
	if !reducible(x) {
		return math.Tan(x)
	}
	a := arcOf(x)
	return t.sine(a, 0) / t.sine(a, turnSteps/4)
}

// octants turn an angle of at most π/4 into the true one. The index has 1 for steep, and 2 for leftwards.
var octants = [4]struct{ hi, lo, sign float64 }{{0, 0, 1}, {piHi / 2, piMid / 2, -1}, {piHi, piMid, -1}, {piHi / 2, piMid / 2, 1}}

// fold mirrors a point into the first octant, and says where it was.
func fold(y, x float64) (small, large float64, octant uint64) {
	// The bits of positive floats are in their order, and integers are chosen between without a branch.
	rise, run := math.Float64bits(y)&^(1<<63), math.Float64bits(x)&^(1<<63)
	swap := (rise ^ run) & uint64(int64(run-rise)>>63)
	return math.Float64frombits(rise ^ swap), math.Float64frombits(run ^ swap), (run-rise)>>63 | math.Float64bits(x)>>63<<1
}

func unfold(angle float64, octant uint64, y float64) float64 {
	o := &octants[octant%4]
	return math.Copysign(o.hi+(o.lo+o.sign*angle), y)
}

// Atan2 is math.Atan2.
func (t *Tables) Atan2(y, x float64) float64 {
	small, large, octant := fold(y, x)
	if !(large > 1e-290 && large < 1e290) {
		return math.Atan2(y, x)
	}
	near := small/large + rounder/tangentSteps
	angle := t.angles[math.Float64bits(near)%(2*tangentSteps)]
	near -= rounder / tangentSteps
	r := math.FMA(-near, large, small) / (large + near*small)
	square := r * r
	return unfold(angle+(r+r*square*(-1.0/3+square*(1.0/5-square*(1.0/7)))), octant, y)
}

// Atan is math.Atan.
func (t *Tables) Atan(x float64) float64 { return t.Atan2(x, 1) }
