package segment

import (
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/compress/fsst"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/resource"
)

// A textReader reads one column for a reader that may need less than whole strings.
type textReader struct {
	need column.TextNeed
	// The starts of strings repeat far more than the strings do. Until they have filled this dictionary they leave as
	// codes, so that functions and groupings handle each once.
	starts *dict.Dict
	full   bool
	flat   *column.Vector
}

// maxStartsBytes keeps the dictionary of a textReader in the processor's cache.
const maxStartsBytes = 128 << 10

func (r *textReader) read(v *column.Vector, in *input, rows *selection) {
	need := r.need
	var x *texts
	if need != column.WholeTexts && in.root != nil {
		x, _ = in.root.values.(*texts)
		if local, ok := in.root.values.(*localDictionary); ok && need == column.TextLengths && local.readLengths(v, in.root.typ, rows) {
			in.root.readNulls(v, rows)
			return
		}
	}
	// Measuring reads the whole segment, which does not pay for a few rows.
	if x == nil || need == column.TextLengths && rows.count < blockLen/4 {
		in.read(v, rows)
		return
	}
	t := in.root.typ
	switch {
	case need == column.TextLengths:
		v.Reset(t, rows.count)
		x.readLengths(v, rows)
	case r.full || r.starts == nil && rows.count < blockLen:
		v.Reset(t, rows.count)
		x.readStarts(v, rows, int(need))
	default:
		if r.starts == nil {
			r.starts, r.flat = dict.New(dict.Options{MaxBytes: maxStartsBytes}), new(column.Vector)
		}
		r.flat.Reset(t, rows.count)
		x.readStarts(r.flat, rows, int(need))
		if r.full = !r.encode(v); r.full {
			v.Alias(r.flat)
		}
	}
	in.root.readNulls(v, rows)
}

// encode makes v the codes of r.flat, and reports false if the dictionary has no room.
func (r *textReader) encode(v *column.Vector) bool {
	v.ResetNarrow(r.flat.Type, r.flat.Len, column.Lane32, 0, 0)
	if fits, err := r.starts.Encode(r.flat, column.Values[uint32](v)); !fits || err != nil {
		return false
	}
	snapshot, err := r.starts.Snapshot(r.starts.Len())
	v.Spread = uint64(r.starts.Len() - 1)
	v.SetDictionary(r.flat.Type, snapshot)
	return err == nil
}

// readLengths gives strings of zeros that are as long as the real ones. A span that starts at zero is its length.
func (x *texts) readLengths(v *column.Vector, rows *selection) {
	lengths, longest := x.lengths(), int64(0)
	lengths.ReadValues(column.Values[int64](v), rows.blocks)
	for i := range rows.blocks {
		_, hi := lengths.Bounds(rows.blocks[i].Block)
		longest = max(longest, hi)
	}
	clear(v.GrowHeap(int(longest)))
}

// readLengths gives codes of blank entries. It reports false if the real ones are at hand.
func (x *localDictionary) readLengths(v *column.Vector, t column.Type, rows *selection) bool {
	encoded := x.encoded.Load()
	if encoded != nil {
		x.codes.read(v, t, rows)
		v.SetDictionary(t, encoded.blanks())
	}
	return encoded != nil
}

// readStarts decodes that many characters of each string.
func (x *texts) readStarts(v *column.Vector, rows *selection, characters int) {
	ranges := x.rangesOf(rows)
	defer resource.Free(nil, ranges)
	total := x.table.DecodeStarts(v.GrowHeap(fsst.StartsRoom(rows.count, characters)), x.data, ranges, characters)
	v.Heap = v.Heap[:total]
	setSpans(column.Values[column.Span](v), ranges)
}

func setSpans(spans []column.Span, ranges []fsst.Range) {
	for i, r := range ranges {
		spans[i] = column.NewSpan(int(r.Start), int(r.End-r.Start))
	}
}
