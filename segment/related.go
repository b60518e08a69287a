package segment

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress"
	"github.com/cairn/cairn/internal/resource"
)

// Most layouts have one stream with a number for each row: the integers, the codes, or the digits of decimal floats. A
// related segment holds those numbers as the errors of a prediction from the numbers of other segments of its row group,
// its references. Only loading needs them: it puts the stream back, and the cache holds the result like any segment.
//
//	the layout, its bytes before the stream, its bytes after it, what compress.AppendRelated writes

// A Reference is a segment without which another cannot be loaded. It is named by the slot that it was written with,
// and must be kept even when its own column is dropped or replaced.
type Reference struct{ Slot, Size int }

// maxReferences bounds the segments that loading one reads beside it, directly or through others.
const maxReferences = 4

// References gives a related segment its references, by slot.
type References interface {
	// Cached returns one that is in memory, or nil.
	Cached(slot int) *Segment
	// Read fills in the stored bytes of one.
	Read(slot int, data []byte) error
}

// unresolved stands for the values of a related segment until a resolver has parsed them.
type unresolved struct{ values }

// A resolver restores the values of one related segment, and of the references beneath it.
type resolver struct {
	references []Reference
	from       References
	limit      int64

	arena  resource.Arena
	values map[int][]int64 // by slot; nil while it is being loaded
}

// resolve parses the rest of a related node, and encodes its values again in the form that is quick to scan.
func (r *resolver) resolve(c *compress.Cursor, n *node) error {
	defer r.arena.Free()
	r.values = map[int][]int64{}
	layout, before, after := c.Byte(), c.Sized(), c.Sized()
	values, err := r.parse(c, n.rows)
	if err != nil || !c.Require(layout != layoutRelated, "its layout is wrong") {
		return cmp.Or(err, c.Err())
	}
	plain := append(append(resource.Take[byte](&r.arena, len(before)+9*n.rows)[:0], layout, 0), before...)
	plain, _ = compress.AppendInts(plain, values, compress.Options{Quick: true})
	plain = append(append(c.Slabs.Take(len(plain) + len(after))[:0], plain...), after...)
	kept := compress.NewCursor(plain)
	kept.Limit, kept.Late = r.limit, c.Late
	n.values = parseNode(kept, n.typ, n.rows).values
	c.Hold(kept.Footprint(len(plain)))
	return kept.Err()
}

func (r *resolver) parse(c *compress.Cursor, rows int) ([]int64, error) {
	relation := compress.ParseRelation(c)
	if !c.Require(rows > 0, "its length is wrong") {
		return nil, c.Err()
	}
	for _, slot := range relation.Columns() {
		if err := r.load(c, slot, rows); err != nil {
			return nil, err
		}
	}
	values := resource.Take[int64](&r.arena, rows)
	compress.ParseRelated(c, values, relation, func(slot int) []int64 { return r.values[slot] })
	return values, c.Err()
}

// load makes r.values have a reference of the segment that is being read with from.
func (r *resolver) load(referrer *compress.Cursor, slot, rows int) error {
	values, begun := r.values[slot]
	i := slices.IndexFunc(r.references, func(other Reference) bool { return other.Slot == slot })
	if values != nil || !referrer.Require(i >= 0 && !begun, "it refers to a segment that it cannot have") {
		return referrer.Err()
	}
	r.values[slot] = nil
	values, err := r.readValues(r.references[i], rows)
	r.values[slot] = values
	return err
}

// readValues goes by the layout of a reference, and not by its type, since its column may be gone.
func (r *resolver) readValues(reference Reference, rows int) ([]int64, error) {
	values := resource.Take[int64](&r.arena, rows)
	if s := r.from.Cached(reference.Slot); s != nil && s.root.rows == rows && numbersOf(s.root.values) != nil {
		numbersOf(s.root.values).ReadAll(values)
		return values, s.late.Err()
	}
	data := resource.Take[byte](&r.arena, reference.Size)
	if err := r.from.Read(reference.Slot, data); err != nil {
		return nil, err
	}
	body, err := unwrap(data, nil)
	if err != nil {
		return nil, err
	}
	c := compress.NewCursor(body)
	c.Limit = r.limit
	const mismatch = "a segment that it refers to does not match it"
	c.Require(c.Count(MaxRows) == rows, mismatch)
	layout, _ := parseHeader(c, rows)
	if layout == layoutRelated {
		_, _, _ = c.Byte(), c.Sized(), c.Sized()
		return r.parse(c, rows)
	}
	if c.Require(seekNumbers(c, layout, rows), mismatch) {
		compress.ParseValues(c, values)
	}
	return values, c.Err()
}

// seekNumbers moves from the start of some values to their stream of numbers, and reports false if they have none.
func seekNumbers(c *compress.Cursor, layout byte, rows int) bool {
	switch layout {
	case layoutLocalDictionary:
		parseEntries(c, column.Blob, c.Count(rows), layout)
		return true
	case layoutFloats:
		return compress.SeekDigits(c)
	}
	return layout == layoutIntegers || layout == layoutCodes
}

// numbersOf returns the stream that seekNumbers finds, once it is parsed, or nil.
func numbersOf(v values) *compress.Ints {
	switch x := v.(type) {
	case integers:
		return x.Ints
	case codes:
		return x.Ints
	case *localDictionary:
		return x.codes.Ints
	case floats:
		if decimals, ok := x.Floats.(*compress.Decimals); ok {
			return decimals.Digits()
		}
	}
	return nil
}
