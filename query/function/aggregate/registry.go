package aggregate

var definitions = [][]definition{}
