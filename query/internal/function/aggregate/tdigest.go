package aggregate

import (
	"math"
	"slices"
)

// A tDigest is Dunning and Ertl's merging t-digest: sorted centroids, each the mean of a run of neighbouring values. It
// uses the arcsine scale function: from the start of a run to its end, asin(√q) grows by at most digestAngle, where q
// is the fraction of the values that come before. So there are at most 2 × digestSize runs, and they are shortest at
// the extremes.
type tDigest struct {
	centroids       []centroid
	weight          float64 // of the centroids
	least, greatest float64
	// Values that have no mean are only counted.
	negativeInfinities, infinities, nans int
}

type centroid struct{ mean, weight float64 }

const (
	// digestSize trades memory for accuracy: a run in the middle has at most 0.6% of the values.
	digestSize  = 256
	digestAngle = math.Pi / 2 / digestSize
	digestBytes = 2*digestSize*16 + 128
)

var digestSine, digestCosine = math.Sincos(digestAngle)

func newDigest() *tDigest {
	return &tDigest{centroids: make([]centroid, 0, 2*digestSize+2), least: math.Inf(1), greatest: math.Inf(-1)}
}

func (d *tDigest) count() int { return d.negativeInfinities + int(d.weight) + d.infinities + d.nans }

// addSorted adds values of weight 1 in ascending order, with NaN last. It returns scratch, which it may have grown.
func (d *tDigest) addSorted(values, scratch []centroid) []centroid {
	for ; len(values) > 0 && math.IsInf(values[0].mean, -1); values = values[1:] {
		d.negativeInfinities++
	}
	for ; len(values) > 0 && math.IsNaN(values[len(values)-1].mean); values = values[:len(values)-1] {
		d.nans++
	}
	for ; len(values) > 0 && math.IsInf(values[len(values)-1].mean, 1); values = values[:len(values)-1] {
		d.infinities++
	}
	if len(values) == 0 {
		return scratch
	}
	return d.merge(&tDigest{centroids: values, weight: float64(len(values)), least: values[0].mean, greatest: values[len(values)-1].mean}, scratch)
}

// merge adds another digest. It returns scratch, which it may have grown.
func (d *tDigest) merge(other *tDigest, scratch []centroid) []centroid {
	d.negativeInfinities += other.negativeInfinities
	d.infinities += other.infinities
	d.nans += other.nans
	d.weight += other.weight
	d.least, d.greatest = min(d.least, other.least), max(d.greatest, other.greatest)

	all, theirs := slices.Grow(scratch[:0], len(d.centroids)+len(other.centroids)), other.centroids
	for _, ours := range d.centroids {
		for ; len(theirs) > 0 && theirs[0].mean < ours.mean; theirs = theirs[1:] {
			all = append(all, theirs[0])
		}
		all = append(all, ours)
	}
	all = append(all, theirs...)

	d.centroids = d.centroids[:0]
	for rest, before := all, 0.0; len(rest) > 0; {
		run, taken := meanOfRun(rest, d.endOfRun(before)-before)
		d.centroids, rest, before = append(d.centroids, run), rest[taken:], before+run.weight
	}
	return all
}

// endOfRun returns how much weight may lie before the end of a run, given what lies before its start.
func (d *tDigest) endOfRun(before float64) float64 {
	sine, cosine := math.Sqrt(before/d.weight), math.Sqrt(1-before/d.weight)
	if cosine <= digestSine {
		return d.weight
	}
	sine = sine*digestCosine + cosine*digestSine
	return sine * sine * d.weight
}

// meanOfRun joins the first centroid with as many more as stay within some weight.
func meanOfRun(centroids []centroid, room float64) (run centroid, taken int) {
	// Distances from the first keep the mean of equal values exact.
	first, weight, distances := centroids[0].mean, centroids[0].weight, 0.0
	for taken = 1; taken < len(centroids) && weight+centroids[taken].weight <= room; taken++ {
		weight += centroids[taken].weight
		distances += (centroids[taken].mean - first) * centroids[taken].weight
	}
	mean := first + distances/weight
	if last := centroids[taken-1].mean; mean > last { // by rounding or overflow
		mean = first/2 + last/2
	}
	return centroid{mean, weight}, taken
}

// nth estimates the value that has n before it. Each centroid stands in the middle of its run.
func (d *tDigest) nth(n int) float64 {
	n -= d.negativeInfinities
	switch {
	case n < 0:
		return math.Inf(-1)
	case n >= int(d.weight)+d.infinities:
		return math.NaN()
	case n >= int(d.weight):
		return math.Inf(1)
	case n == 0:
		return d.least
	case n == int(d.weight)-1:
		return d.greatest
	}
	wanted, before := float64(n), 0.0
	lo, loPlace, hi, hiPlace := d.least, 0.0, d.greatest, d.weight-1
	for _, c := range d.centroids {
		place := before + (c.weight-1)/2
		if place >= wanted {
			hi, hiPlace = c.mean, place
			break
		}
		lo, loPlace, before = c.mean, place, before+c.weight
	}
	weight := (wanted - loPlace) / (hiPlace - loPlace)
	return min(max(lo*(1-weight)+hi*weight, lo), hi)
}
