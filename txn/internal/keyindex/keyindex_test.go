package keyindex

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
)

// keysFrom returns the integers from first up to end.
func keysFrom(first, end int) *Keys {
	v := column.NewVector(column.BigInt, end-first)
	for i := range v.Len {
		column.Values[int64](v)[i] = int64(first + i)
	}
	return KeysOf(&column.Batch{Len: v.Len, Columns: []*column.Vector{v}})
}

func TestIndexFindsEachRowAfterStorage(t *testing.T) {
	keys := keysFrom(-500, 2500)
	index, err := Parse(New(keys).Data, 3000)
	if err != nil {
		t.Fatal(err)
	}
	for row, hash := range keys.Hashes() {
		if got := slices.Collect(index.Candidates(hash)); !slices.Equal(got, []int{row}) {
			t.Fatalf("row %d is found at %v", row, got)
		}
	}
	if _, err := Parse(index.Data, 2999); err == nil {
		t.Error("a position past the rows is accepted")
	}
	column.Values[int64](keys.Batch.Columns[0])[7] = 0
	repeated := KeysOf(keys.Batch)
	if row, found := New(repeated).Duplicate(repeated); !found || row != 7 {
		t.Errorf("the repeated key is found at %d, %v", row, found)
	}
}

func TestSweepMatchesKeysWithPositions(t *testing.T) {
	found := 0
	err := NewSweep(keysFrom(900, 1100)).Match(New(keysFrom(1000, 2000)), func(row, position int) error {
		if found++; 900+row != 1000+position {
			t.Errorf("row %d is matched with position %d", row, position)
		}
		return nil
	})
	if err != nil || found != 100 {
		t.Errorf("the sweep finds %d keys: %v", found, err)
	}
}

func TestBloomFilterHasFewFalsePositives(t *testing.T) {
	hashes := keysFrom(0, 10_000).Hashes()
	filter := NewBloom(slices.Concat(hashes, hashes, hashes)).Folded()
	if slices.ContainsFunc(hashes, func(hash uint64) bool { return !filter.MayHave(hash) }) {
		t.Error("a key is missing")
	}
	others := slices.DeleteFunc(keysFrom(10_000, 30_000).Hashes(), func(hash uint64) bool { return !filter.MayHave(hash) })
	if len(others) > 200 || len(filter) > 4096 {
		t.Errorf("%d of 20,000 other keys pass a filter of %d words", len(others), len(filter))
	}
}
