package segment

import (
	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// matchEntries applies a filter on one column to each entry of its local dictionary, and keeps the rows by their codes.
// The entries lie end to end, so one substring search runs over many.
func (s *Scanner) matchEntries(f *filter, root *node, x *localDictionary) error {
	entries, v := x.dictionary.Entries(), f.args.Columns[0]
	passed := bitmap.Mask(resource.Alloc[uint64](nil, bitmap.Words(entries.Len))).Filled(entries.Len)
	defer resource.Free(nil, passed)
	for start := 0; start < entries.Len; start += column.BatchRows {
		end := min(start+column.BatchRows, entries.Len)
		v.Slice(entries, start, end)
		f.args.Len = v.Len
		if err := f.matcher.Match(&f.args, passed[start/64:bitmap.Words(end)]); err != nil {
			return err
		}
	}
	var passingNulls bitmap.Mask
	if root.nulls != nil {
		v.ResetConstant(column.NullOf(root.typ), 1)
		f.args.Len = 1
		verdict := bitmap.Mask{1}
		if err := f.matcher.Match(&f.args, verdict); err != nil {
			return err
		}
		if verdict.Any() {
			passingNulls = resource.Alloc[uint64](nil, len(s.live))
			copy(passingNulls, s.live)
			defer resource.Free(nil, passingNulls)
			passingNulls.And(root.nulls)
		}
		s.live.AndNot(root.nulls)
	}
	if !passed.Any() {
		clear(s.live)
	}
	b := &s.batches
	for b.start(s.live, s.group.Rows(), denseForTest); b.next(); b.applyVerdicts() {
		x.read(v, root.typ, &b.selection)
		v.KeepInSet(b.verdicts(), 0, passed)
	}
	s.live.Or(passingNulls)
	return nil
}
