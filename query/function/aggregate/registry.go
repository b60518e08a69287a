package aggregate

var definitions = [][]definition{counts, sums, extremes, picks}
