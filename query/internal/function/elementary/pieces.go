package elementary

import "math"

const pieceSteps = 128

// pieces has a function's Taylor series at each step from -1/2 to 1/2.
type pieces [2 * pieceSteps][8]float64

// expand fills in the series. coefficient gives the nth at a centre, given those before it.
func (p *pieces) expand(coefficient func(centre, n float64, before []float64) float64) {
	for i := -pieceSteps / 2; i <= pieceSteps/2; i++ {
		series := &p[uint8(i)]
		for n := range series {
			series[n] = coefficient(float64(i)/pieceSteps, float64(n), series[:n])
		}
	}
}

func (p *pieces) at(x float64) float64 {
	near := x + rounder/pieceSteps
	c, r := &p[uint8(math.Float64bits(near))], x-(near-rounder/pieceSteps)
	square := r * r
	return c[0] + r*((c[1]+r*c[2])+square*((c[3]+r*c[4])+square*(c[5]+r*c[6]+square*c[7])))
}

// asinCoefficient follows from (1 - x²) y″ = x y′.
func asinCoefficient(centre, n float64, before []float64) float64 {
	switch n {
	case 0:
		return math.Asin(centre)
	case 1:
		return 1 / math.Sqrt(1-centre*centre)
	}
	last := before[len(before)-2:]
	return ((n-1)*(2*n-3)*centre*last[1] + (n-2)*(n-2)*last[0]) / ((1 - centre*centre) * n * (n - 1))
}

func atanhCoefficient(centre, n float64, _ []float64) float64 {
	if n == 0 {
		return math.Atanh(centre)
	}
	return (math.Pow(1-centre, -n) - math.Pow(-1-centre, -n)) / (2 * n)
}

// Asin is math.Asin.
func (t *Tables) Asin(x float64) float64 {
	switch {
	case x == 0:
		return x
	case x*x <= 0.25:
		return t.asin.at(x)
	}
	return math.Copysign(piHi/2-(t.acosNearOne(math.Abs(x))-piMid/2), x)
}

// Acos is math.Acos.
func (t *Tables) Acos(x float64) float64 {
	switch {
	case x*x <= 0.25:
		return piHi/2 - (t.asin.at(x) - piMid/2)
	case x < 0:
		return piHi - (t.acosNearOne(-x) - piMid)
	}
	return t.acosNearOne(x)
}

func (t *Tables) acosNearOne(x float64) float64 { return 2 * t.asin.at(math.Sqrt((1-x)/2)) }

// Atanh is math.Atanh.
func (t *Tables) Atanh(x float64) float64 {
	switch {
	case x == 0:
		return x
	case x*x <= 0.25:
		return t.atanh.at(x)
	}
	if ratio := (1 + x) / (1 - x); ordinary(ratio) {
		return t.log(ratio).hi / 2
	}
	return math.Atanh(x)
}
