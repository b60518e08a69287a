package fsst

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSearchesAgreeWithDecodedStrings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(alphabet string, most int) []byte {
		text := make([]byte, r.IntN(most+1))
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		return text
	}
	var sample, texts [][]byte
	for range 640 {
		sample, texts = append(sample, random("aab\x00", 30)), append(texts, random([]string{"aab\x00", "aaaabb\x00\xfe", "aaaabb\x00\xff\xfe"}[r.IntN(3)], 1<<r.IntN(8)))
	}
	table, src, starts := Train(sample), []byte(nil), []uint32{0}
	for _, text := range texts {
		src = table.AppendEncoded(src, text)
		starts = append(starts, uint32(len(src)))
	}
	if !Whole(src, starts) || Whole([]byte{1, escape, escape, escape}, []uint32{0, 4}) {
		t.Error("Whole is wrong")
	}
	if !Whole([]byte{0x90, escape, escape}, []uint32{0, 3}) || Whole([]byte{0x90, escape}, []uint32{0, 2}) {
		t.Error("Whole takes a high code for an escape")
	}
	for _, text := range texts[:200] {
		n := min(len(text), 1+r.IntN(1+r.IntN(MaxNeedle)))
		for i, search := range []struct {
			keep   func([]uint64, []byte, []uint32, []byte)
			plain  func(text, part []byte) bool
			needle []byte
		}{
			{table.KeepPrefix, bytes.HasPrefix, text[:n]},
			{table.KeepSuffix, bytes.HasSuffix, text[len(text)-n:]},
			{table.KeepContaining, bytes.Contains, text[(len(text)-n)/2:][:n]},
		} {
			if n == 0 {
				continue
			}
			mask := slices.Repeat([]uint64{^uint64(2)}, len(texts)/64)
			search.keep(mask, src, starts, search.needle)
			for row, other := range texts {
				if got := mask[row/64]>>(row%64)&1 == 1; got != (row%64 != 1 && search.plain(other, search.needle)) {
					t.Fatalf("search %d for %q in %q gives %v", i, search.needle, other, got)
				}
			}
		}
	}
}
