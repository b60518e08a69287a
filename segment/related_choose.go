package segment

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
)

const (
	// A relation must save minRelatedBits for each row, or minKeyedBits if loading it hashes keys: that takes about
	// 10 ns a row. Both shrink with the rows, as decode costs do. It must also save one byte in referenceBytesPerSaved of the references that
	// it makes a first query read.
	minRelatedBits, minKeyedBits = 1, 2
	referenceBytesPerSaved       = 32
	// A shorter row group has too little to learn from, and to save.
	minRelatedRows = 1 << 10
)

// A Built is a segment as Build gave it, with what it was built from.
type Built struct {
	Data    []byte
	Meta    Meta
	Type    column.Type
	Options Options
}

// A relatable is a segment cut around its stream of numbers, and the relation that has been chosen for it.
type relatable struct {
	layout                 byte
	nulls                  bitmap.Mask
	before, numbers, after []byte // numbers is nil if it has no such stream
	// onlyReference marks one that is mostly a dictionary, which each offer would compress again.
	onlyReference bool
	chosen        *offer
}

// An offer is a segment encoded with a relation.
type offer struct {
	slot       int
	references []int
	data       []byte
	saved      float64 // bytes, less the price of the references
}

// Relate encodes again those segments of a row group, given by slot, that others predict well. Quick ones are left
// alone unless their encoding is forced.
func (b *Builder) Relate(segments []Built) error {
	forced := func(s Built) bool { return s.Options.forcedOn(s.Type) == relatedName }
	free := func(s Built) bool {
		return s.Meta.Settled && s.Meta.Rows >= minRelatedRows && s.Options.forcedOn(s.Type) == ""
	}
	if !slices.ContainsFunc(segments, forced) && (len(segments) < 2 || !slices.ContainsFunc(segments, free)) {
		return nil
	}
	defer b.arena.Free()
	columns, finder, err := b.sampleNumbers(segments)
	if err != nil {
		return err
	}
	var offers []*offer
	for slot, s := range segments {
		if c := &columns[slot]; c.numbers == nil || c.onlyReference || !forced(s) && !free(s) {
			continue
		}
		made, err := b.makeOffers(segments, columns, finder, slot, forced(s))
		if err != nil {
			return err
		}
		offers = append(offers, made...)
		resource.Share()
	}
	slices.SortStableFunc(offers, func(a, b *offer) int { return cmp.Compare(b.saved, a.saved) })
	for _, o := range offers {
		if c := &columns[o.slot]; c.chosen == nil {
			if c.chosen = o; !referencesAreSound(columns) {
				c.chosen = nil
			}
		}
	}
	applyOffers(segments, columns)
	return nil
}

// sampleNumbers cuts up the segments that have numbers, and reads the first of those.
func (b *Builder) sampleNumbers(segments []Built) ([]relatable, *compress.RelationFinder, error) {
	columns, samples, unseen := make([]relatable, len(segments)), make([][]int64, len(segments)), make([]float64, len(segments))
	all := b.int64s(MaxRows)
	for slot, s := range segments {
		if s.Meta.IsConstant() || s.Type.IsNested() || s.Meta.Encoding == phrasesName {
			continue
		}
		body, err := unwrap(s.Data, nil)
		if err != nil {
			return nil, nil, err
		}
		c, r := compress.NewCursor(body), relatable{}
		values := all[:c.Count(MaxRows)]
		r.layout, r.nulls = parseHeader(c, len(values))
		start := c.Rest()
		if !seekNumbers(c, r.layout, len(values)) {
			continue
		}
		numbers := c.Rest()
		if compress.ParseValues(c, values); c.Err() != nil {
			return nil, nil, c.Err()
		}
		r.before, r.numbers, r.after = start[:len(start)-len(numbers)], numbers[:len(numbers)-len(c.Rest())], c.Rest()
		if len(r.before) > smallDictionaryBytes && s.Options.forcedOn(s.Type) != relatedName {
			r = relatable{numbers: slices.Clone(r.numbers), onlyReference: true}
		}
		columns[slot], samples[slot], unseen[slot] = r, b.int64s(min(len(values), compress.RelationSampleRows)), compress.UnseenShare(values)
		copy(samples[slot], values)
	}
	return columns, compress.NewRelationFinder(samples, unseen), nil
}

// makeOffers encodes a segment with each likely relation, and returns the results that pay.
func (b *Builder) makeOffers(segments []Built, columns []relatable, finder *compress.RelationFinder, slot int, forced bool) (offers []*offer, err error) {
	m, c := &segments[slot].Meta, &columns[slot]
	alone := 8 * float64(min(m.Size, len(c.numbers))) / float64(m.Rows)
	weight := float64(m.Rows) / MaxRows
	var relations []compress.Relation
	if forced {
		relations = append(finder.Find(slot, alone, 2*64), compress.Relation{Follows: true})
	} else if alone > minRelatedBits*weight {
		relations = finder.Find(slot, alone, alone+1) // the estimates know nothing of runs
	}
	var arena resource.Arena
	defer arena.Free()
	valuesOf := func(slot int) []int64 {
		values := resource.Take[int64](&arena, m.Rows)
		compress.ParseValues(compress.NewCursor(columns[slot].numbers), values)
		return values
	}
	for _, relation := range relations {
		b.out = compress.AppendCount(append(b.out[:0], wrapNone), m.Rows)
		b.writeHeader(layoutRelated, &metaBuilder{Meta: *m, nulls: c.nulls})
		b.out = compress.AppendSized(compress.AppendSized(append(b.out, c.layout), c.before), c.after)
		b.out = compress.AppendRelated(b.out, valuesOf(slot), relation, valuesOf)
		arena.Free()
		data, wrapped, err := appendWrapped(nil, b.out[1:], false, false)
		if err != nil {
			return nil, err
		}
		if !wrapped {
			data = slices.Clone(b.out)
		}
		o := &offer{slot: slot, references: relation.Columns(), data: data, saved: float64(m.Size - len(data))}
		for _, reference := range o.references {
			o.saved -= float64(segments[reference].Meta.Size) / referenceBytesPerSaved
			if reference > slot { // of two columns that predict each other, the first is more often read alone
				o.saved -= float64(m.Size) / referenceBytesPerSaved
			}
		}
		if forced && len(o.references) == 0 {
			o.saved = -maxBytes // the last resort, since it uses no other column
		}
		least := float64(minRelatedBits)
		if len(relation.Keys) > 0 {
			least = minKeyedBits
		}
		if forced || 8*o.saved >= least*weight*float64(m.Rows) {
			offers = append(offers, o)
		}
	}
	return offers, nil
}

// referencesOf returns all the segments that loading one would read beside it. With a cycle they include itself.
func referencesOf(columns []relatable, slot int) (slots []int) {
	for i := -1; i < len(slots); i++ {
		if i >= 0 {
			slot = slots[i]
		}
		if chosen := columns[slot].chosen; chosen != nil {
			for _, reference := range chosen.references {
				if !slices.Contains(slots, reference) {
					slots = append(slots, reference)
				}
			}
		}
	}
	return slots
}

func referencesAreSound(columns []relatable) bool {
	for slot := range columns {
		if slots := referencesOf(columns, slot); len(slots) > maxReferences || slices.Contains(slots, slot) {
			return false
		}
	}
	return true
}

func applyOffers(segments []Built, columns []relatable) {
	for slot, c := range columns {
		if s := &segments[slot]; c.chosen != nil {
			s.Data, s.Meta.Size, s.Meta.Zstd, s.Meta.Encoding = c.chosen.data, len(c.chosen.data), c.chosen.data[0] != wrapNone, relatedName
		}
	}
	for slot := range columns {
		for _, reference := range referencesOf(columns, slot) {
			segments[slot].Meta.References = append(segments[slot].Meta.References, Reference{reference, segments[reference].Meta.Size})
		}
	}
}
