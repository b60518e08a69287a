package dict

import "sync"

// scansPerIndex is about how many scans of the entries take as long as building their hash index, if all have one length.
const scansPerIndex = 8

// scannedCodes has the answers of the lookups that came before there was an index. They stay true, since adding an entry builds it.
type scannedCodes struct {
	mu    sync.Mutex
	codes map[string]uint32
}

// find returns the code of value, or absent. A filter asks for only a few strings, so the first are found by scanning.
func (r *resident) find(value []byte) uint32 {
	if t := r.table.Load(); t.slots == nil {
		if code, ok := r.scanned.find(t, value); ok {
			return code
		}
	}
	return r.indexed().find(value, hashOf(value))
}

// find reports false once it has made all its scans.
func (s *scannedCodes) find(t *table, value []byte) (code uint32, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if code, ok = s.codes[string(value)]; ok || len(s.codes) == scansPerIndex {
		return code, ok
	}
	code = absent
	for i, span := range t.spans {
		if span.Len() == len(value) && string(span.In(t.heap)) == string(value) {
			code = uint32(i)
			break
		}
	}
	if s.codes == nil {
		s.codes = map[string]uint32{}
	}
	s.codes[string(value)] = code
	return code, true
}
