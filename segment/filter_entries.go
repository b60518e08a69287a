package segment

import (
	"math/bits"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// matchEntries applies a filter on one column to each entry of its local dictionary, and keeps the rows by their codes.
func (s *Scanner) matchEntries(f *filter, root *node, x *localDictionary) error {
	passed, v := bitmap.Mask(resource.Alloc[uint64](nil, bitmap.Words(x.count))).Filled(x.count), f.args.Columns[0]
	defer resource.Free(nil, passed)
	if err := s.testEntries(f, root.typ, x.entries, passed); err != nil {
		return err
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
	if ranges, few := rangesOf(f.domain.scratch[:0], passed); few {
		f.domain.scratch = ranges
		f.domain.keepRanges(s.live, x.codes.Ints, ranges, true)
	} else {
		b := &s.batches
		for b.start(s.live, s.group.Rows(), denseForTest); b.next(); b.applyVerdicts() {
			x.codes.read(v, column.BigInt, &b.selection)
			v.KeepInSet(b.verdicts(), 0, passed)
		}
	}
	s.live.Or(passingNulls)
	return nil
}

// rangesOf appends the runs of a mask of codes, if they are few enough to be tested on packed values.
func rangesOf(ranges []intRange, codes bitmap.Mask) (_ []intRange, few bool) {
	for w, word := range codes {
		for word != 0 {
			first := bits.TrailingZeros64(word)
			length := bits.TrailingZeros64(^(word >> first))
			ranges = appendMember(ranges, int64(64*w+first))
			if ranges[len(ranges)-1].hi += int64(length - 1); len(ranges) > maxPackedRanges {
				return ranges, false
			}
			word &^= 1<<(first+length) - 1
		}
	}
	return ranges, true
}

// testEntries clears those that fail. Decoded ones lie end to end, so one substring search runs over many.
func (s *Scanner) testEntries(f *filter, t column.Type, e *entries, passed bitmap.Mask) error {
	if encoded := e.encodedFor(f); encoded != nil {
		in := input{root: &node{typ: t, rows: e.count, values: encoded}, rows: e.count}
		return s.test(f, candidates{[]*input{&in}, passed, e.count})
	}
	plain, v := e.dictionary().Entries(), f.args.Columns[0]
	for start := 0; start < plain.Len; start += column.BatchRows {
		end := min(start+column.BatchRows, plain.Len)
		v.Slice(plain, start, end)
		f.args.Len = v.Len
		if err := f.matcher.Match(&f.args, passed[start/64:bitmap.Words(end)]); err != nil {
			return err
		}
	}
	return nil
}
