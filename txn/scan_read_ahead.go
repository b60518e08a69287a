package txn

import "sync"

const (
	// Each read that has waited lets a scan ask for segmentsPerWait ahead, except for the first few, which may be chance.
	// So a scan from the device seldom waits, and one from the system's cache seldom pays for a hint.
	fewDeviceReads, segmentsPerWait = 3, 8
	// partsAhead is how far a scan reads ahead of each of its readers.
	partsAhead = 3
)

// readAhead overlaps a scan's reading with its work. While the scan has to wait for the device, each segment that it misses in
// the cache makes it ask for the same column of the next parts. So only the columns that rows have survived to need are read.
type readAhead struct {
	scan        *tableScan
	deviceReads int64 // the store's, when the scan began

	mu    sync.Mutex
	spent int64       // segments
	asked map[int]int // by column: the part up to which it has been asked for
}

// missed does nothing on a nil readAhead.
func (a *readAhead) missed(v *partView, index int) {
	if a == nil {
		return
	}
	first, end := a.claim(index, (v.db.store.DeviceReads()-a.deviceReads-fewDeviceReads)*segmentsPerWait)
	for i := first; i < end; i++ {
		p := a.scan.parts[i].part
		if slot := p.slot(v.table.schema, index); p.sealed() && slot >= 0 && !p.metas[slot].IsConstant() && !v.db.cache.Has(p.segmentID(slot)) {
			v.db.store.ReadAhead(p.segmentID(slot), p.metas[slot].Size)
		}
	}
}

// claim returns the parts of which a column is to be asked for now, given how many segments the scan has earned in all.
func (a *readAhead) claim(index int, earned int64) (first, end int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if earned <= a.spent {
		return 0, 0
	}
	if a.asked == nil {
		a.asked = map[int]int{}
	}
	first, end = a.scan.unclaimed(partsAhead)
	first = max(first, a.asked[index])
	a.asked[index], a.spent = max(end, first), a.spent+int64(max(end-first, 0))
	return first, end
}

// unclaimed returns the next parts, so many for each reader.
func (s *tableScan) unclaimed(each int) (first, end int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.claimedParts, min(s.claimedParts+each*len(s.readers), len(s.parts))
}
