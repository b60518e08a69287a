package sort

import "github.com/cairn/cairn/internal/resource"

// WalkBytes is the memory that Walk takes for each cell.
const WalkBytes = 16

const none = -1

type link struct{ before, after int32 }

// Walk is the Multiple Lists heuristic, a cheap search for nearest neighbours. It keeps the rows in
// one sorted list for each rotation of the columns. From each row it goes to whichever of its
// neighbours in those lists differs in the fewest columns.
//
// There are as many rows as each column has codes, which count from zero in the order of the values.
// The rows must come sorted by the columns. The result belongs to arena.
func Walk(arena *resource.Arena, columns [][]uint32) []uint32 {
	width, rows := len(columns), len(columns[0])
	links, cells := linkRotations(arena, columns), resource.Take[uint32](arena, width*rows)
	for c, codes := range columns {
		for row, code := range codes {
			cells[row*width+c] = code
		}
	}
	path := resource.Take[uint32](arena, rows)
	at := 0
	for step := range path {
		path[step] = uint32(at)
		next, least := none, width+1
		for list, l := range links[at*width:][:width] {
			if l.before != none {
				links[int(l.before)*width+list].after = l.after
			}
			if l.after != none {
				links[int(l.after)*width+list].before = l.before
			}
			for _, other := range [...]int{int(l.after), int(l.before)} {
				if other == none || other == next {
					continue
				}
				if d := distance(cells[at*width:][:width], cells[other*width:][:width]); d < least {
					next, least = other, d
				}
			}
		}
		at = next
	}
	return path
}

func distance(a, b []uint32) (differing int) {
	for i := range a {
		differing += int(min(a[i]^b[i], 1))
	}
	return differing
}

// linkRotations returns each row's links, list after list. A stable sort of one list by its last
// column gives the next.
func linkRotations(arena *resource.Arena, columns [][]uint32) []link {
	width, rows := len(columns), len(columns[0])
	links, starts := resource.Take[link](arena, width*rows), resource.Take[int32](arena, rows+1)
	order, spare := resource.Take[int32](arena, rows), resource.Take[int32](arena, rows)
	for row := range order {
		order[row] = int32(row)
	}
	for list := range width {
		if list > 0 {
			countingSort(spare, order, columns[width-list], starts)
			order, spare = spare, order
		}
		before := int32(none)
		for _, row := range order {
			links[int(row)*width+list] = link{before, none}
			if before != none {
				links[int(before)*width+list].after = row
			}
			before = row
		}
	}
	return links
}

func countingSort(dst, src []int32, codes []uint32, starts []int32) {
	clear(starts)
	for _, code := range codes {
		starts[code+1]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for _, row := range src {
		dst[starts[codes[row]]] = row
		starts[codes[row]]++
	}
}
