package exec

import "github.com/cairn/cairn/query/internal/plan"

// piecesOf returns what EXCLUDE leaves of the i-th place's frame, in order. Any piece may be empty.
func (p *places) piecesOf(f frame, i int, exclude plan.Exclusion) [3]frame {
	if exclude == plan.ExcludeNothing {
		return [3]frame{f}
	}
	current := frame{p.first + i, p.first + i + 1}
	hole, kept := current, frame{}
	if exclude != plan.ExcludeCurrentRow {
		hole = p.peersOf(i)
	}
	if exclude == plan.ExcludeTies {
		kept = current
	}
	return [3]frame{f.within(frame{f.start, hole.start}), f.within(kept), f.within(frame{hole.end, f.end})}
}

func (f frame) within(other frame) frame {
	start := max(f.start, other.start)
	return frame{start, max(start, min(f.end, other.end))}
}
