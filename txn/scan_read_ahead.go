package txn

import "sync"

const (
	// fewDeviceReads may be chance. After more, a scan takes its segments to be on the device.
	fewDeviceReads = 3
	// partsAhead is how far a scan reads ahead of each of its readers.
	partsAhead = 3
)

// readAhead overlaps a scan's reading with its work. Once the scan has had to wait for the device, each segment that it misses in
// the cache makes it ask for the same column of the next parts. So only the columns that rows have survived to need are read.
type readAhead struct {
	scan        *tableScan
	deviceReads int64 // the store's, when the scan began

	mu    sync.Mutex
	asked map[int]int // by column: the part up to which it has been asked for
}

// missed does nothing on a nil readAhead.
func (a *readAhead) missed(v *partView, index int) {
	if a == nil || v.db.store.DeviceReads()-a.deviceReads <= fewDeviceReads {
		return
	}
	first, end := a.scan.unclaimed(partsAhead)
	a.mu.Lock()
	if a.asked == nil {
		a.asked = map[int]int{}
	}
	first, a.asked[index] = max(first, a.asked[index]), max(end, a.asked[index])
	a.mu.Unlock()
	for i := first; i < end; i++ {
		p := a.scan.parts[i].part
		if slot := p.slot(v.table.schema, index); p.sealed() && slot >= 0 && !p.metas[slot].IsConstant() && !v.db.cache.Has(p.segmentID(slot)) {
			v.db.store.ReadAhead(p.segmentID(slot), p.metas[slot].Size)
		}
	}
}

// unclaimed returns the next parts, so many for each reader.
func (s *tableScan) unclaimed(each int) (first, end int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.claimedParts, min(s.claimedParts+each*len(s.readers), len(s.parts))
}
