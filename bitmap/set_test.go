package bitmap

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSetAgreesWithMask(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var set *Set
	want := New(MaxSetRows)
	for _, added := range []int{0, 1, 100, 1000, 100_000} {
		positions := make([]uint16, added)
		for i := range positions {
			positions[i] = uint16(r.Uint32())
			want.Set(int(positions[i]))
		}
		older, olderCount := set, set.Count()
		data, err := set.With(positions).AppendBinary(nil)
		if err != nil {
			t.Fatal(err)
		}
		if set, err = ParseSet(data); err != nil || older.Count() != olderCount || set.Count() != want.Count() {
			t.Fatalf("%d positions, not %d: %v", set.Count(), want.Count(), err)
		}
		if _, err := ParseSet(data[:len(data)-1]); err == nil {
			t.Error("a set that is cut short was accepted")
		}
		live := Mask(nil).Filled(40_000)
		set.ClearIn(live)
		var listed []uint16
		for row := range MaxSetRows {
			if set.Has(row) != want.Has(row) || row < 40_000 && live.Has(row) == want.Has(row) {
				t.Fatalf("row %d is wrong", row)
			}
			if want.Has(row) {
				listed = append(listed, uint16(row))
			}
		}
		if !slices.Equal(set.AppendPositions(nil), listed) {
			t.Fatal("the positions are wrong")
		}
	}
}
