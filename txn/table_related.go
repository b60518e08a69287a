package txn

import (
	"slices"

	"github.com/cairn/cairn/segment"
	"github.com/cairn/cairn/txn/internal/store"
)

// A segment may be coded against others of its row group, its references. They are always among those that were written
// with it, under the row group's own id. A reference outlives its column: dropping or updating that leaves the segment
// where it is, until the row group is rewritten. The row group then no longer counts as settled, so that will happen.

// relate codes the columns of a new row group against each other, where that pays. Fields of structs take no part.
func (l *load) relate(s *schema, p *part, segments [][]byte) error {
	built := make([]segment.Built, len(s.columns))
	for slot := range built {
		def := &s.def.Columns[slot]
		built[slot] = segment.Built{Data: segments[slot], Meta: p.metas[slot], Type: def.Type, Options: segment.Options{Encoding: def.Encoding}}
	}
	builder := builders.Get().(*segment.Builder)
	defer builders.Put(builder)
	if err := builder.Relate(built); err != nil {
		return err
	}
	for slot, b := range built {
		segments[slot], p.metas[slot] = b.Data, b.Meta
	}
	return nil
}

func (p *part) referenceID(slot int) store.SegmentID { return store.Segment(p.id, slot) }

// storedReferences is the segment.References of a part.
type storedReferences struct {
	*partView
	useCache bool
}

func (r storedReferences) Cached(slot int) *segment.Segment {
	if !r.useCache {
		return nil
	}
	entry, _ := r.db.cache.Get(r.part.referenceID(slot))
	return entry.segment
}

func (r storedReferences) Read(slot int, data []byte) error {
	return r.db.store.ReadSegmentInto(data, r.part.referenceID(slot))
}

// refersTo reports whether a segment is a reference of one of the part's.
func (p *part) refersTo(id store.SegmentID) bool {
	for slot := range p.metas {
		if slices.ContainsFunc(p.metas[slot].References, func(r segment.Reference) bool { return p.referenceID(r.Slot) == id }) {
			return true
		}
	}
	return false
}

// keepsLostReference reports whether a part holds on to a segment that is no longer that of a column.
func (p *part) keepsLostReference(s *schema) bool {
	for slot := range p.layout.ids {
		for _, r := range p.metas[slot].References {
			if !p.hasColumnIn(s, p.referenceID(r.Slot)) {
				return true
			}
		}
	}
	return false
}

func (p *part) hasColumnIn(s *schema, id store.SegmentID) bool {
	for slot := range p.layout.ids {
		if p.segmentID(slot) == id {
			return s.layout.find(p.layout, slot) >= 0
		}
	}
	return false
}
