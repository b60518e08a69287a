package txn

import (
	"slices"

	"github.com/cairn/cairn/internal/catalog"
)

// Moving even one row loads all the other columns of its row group. So an update of a few rows in each of many row groups
// that the cache lacks is quicker as revisions. Loading would serve later updates too, so a row group is revised like this only
// until that has cost as much as loading it (the ski-rental rule).

// Costs are in bytes of segments that could be loaded in the same time. Revising a column of 6-bit numbers takes about 15 ns a row,
// and loading about 2 ns a byte.
const (
	revisedValueCost = 4
	revisedByteCost  = 8
	// leastSparedPerRow, for each row of a full row group, pays for the sstable that revisions need and a few moved rows do not.
	leastSparedPerRow = 64
)

func (r *reviser) Foresee(rowIDs []int64) {
	spared := 0
	for i := 0; i < len(rowIDs) && len(rowIDs) > 1; i++ {
		if p := r.table.part(partOf(rowIDs[i])); r.mayRevise(p) {
			spared += max(r.loadSpared(p), 0)
		}
	}
	r.sparesLoads = spared >= leastSparedPerRow*r.tx.db.limits.groupRows
}

// loadSpared returns how much more it costs to load the other columns of a row group than to revise it once more.
func (r *reviser) loadSpared(p *part) int {
	s, uncached := r.table.schema, 0
	for index := range s.withMembers {
		if slot := p.slot(s, index); slot >= 0 && !r.assigns(index) && !r.tx.db.cache.Has(p.segmentID(slot)) {
			uncached += p.metas[slot].Size
		}
	}
	return uncached - p.spentOnFewRows - r.revisionCost(p)
}

func (r *reviser) revisionCost(p *part) (cost int) {
	s := r.table.schema
	for index := range s.withMembers {
		if !r.assigns(index) {
			continue
		}
		cost += revisedValueCost * p.rows
		if slot := p.slot(s, index); slot >= 0 {
			cost += revisedByteCost * p.metas[slot].Size
		}
	}
	return cost
}

// assigns takes a column, or a member of one.
func (r *reviser) assigns(index int) bool {
	i, _ := catalog.SplitIndex(index)
	return slices.Contains(r.columns, i)
}
