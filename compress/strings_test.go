package compress

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func stringsOf(texts []string) Strings {
	s := Strings{Starts: []uint32{0}}
	for _, text := range texts {
		s.Data = append(s.Data, text...)
		s.Starts = append(s.Starts, uint32(len(s.Data)))
	}
	return s
}

func prose(r *rand.Rand, rows, words int) []string {
	vocabulary := generate(200, func(int) string { return fmt.Sprintf("%x", r.Uint64()>>r.IntN(48)) })
	return generate(rows, func(int) string {
		return strings.Join(generate(r.IntN(words), func(int) string { return vocabulary[r.IntN(1+r.IntN(len(vocabulary)))] }), " ")
	})
}

func stringLists(r *rand.Rand) [][]string {
	noise := func(int) string { return string(generate(r.IntN(40), func(int) byte { return byte(r.Uint32()) })) }
	return [][]string{
		nil, {""}, {"a"}, make([]string, 3000), prose(r, 300, 8), prose(r, 2, 3000), generate(100, noise),
		slices.Sorted(slices.Values(prose(r, 300, 4))), {strings.Repeat("\x00", 2*phraseSamplePart), "", strings.Repeat("\x00", 33)},
	}
}

func TestStringsInEveryForm(t *testing.T) {
	for i, texts := range stringLists(rand.New(rand.NewPCG(1, 2))) {
		for form := range (FrontCoded | InPhrases) + 1 {
			want := stringsOf(texts)
			c := NewCursor(AppendStrings(nil, want, form, Options{}))
			got := ParseStrings(c, len(texts), form)
			if c.Err() != nil || len(c.Rest()) > 0 || !bytes.Equal(got.Data, want.Data) || !slices.Equal(got.Starts, want.Starts) {
				t.Errorf("list %d in form %d came back changed: %v", i, form, c.Err())
			}
		}
	}
}

func TestStringFormsSaveSpace(t *testing.T) {
	size := func(texts []string, form StringForm) int {
		return len(AppendStrings(nil, stringsOf(texts), form, Options{}))
	}
	// A word takes about eleven bytes, and has seven and a half bits of information.
	if texts := prose(rand.New(rand.NewPCG(3, 4)), 5000, 12); 6*size(texts, InPhrases) > size(texts, 0) {
		t.Errorf("prose of %d bytes takes %d in phrases", size(texts, 0), size(texts, InPhrases))
	}
	if texts := generate(5000, func(row int) string { return fmt.Sprintf("customer#%09d", row) }); size(texts, FrontCoded) > 2*len(texts) {
		t.Errorf("%d sorted names take %d bytes", len(texts), size(texts, FrontCoded))
	}
}

func FuzzParseStrings(f *testing.F) {
	for _, texts := range stringLists(rand.New(rand.NewPCG(5, 6))) {
		for form := range (FrontCoded | InPhrases) + 1 {
			texts = texts[:min(len(texts), 40)]
			f.Add(AppendStrings(nil, stringsOf(texts), form, Options{}), uint8(len(texts)), uint8(form))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, count, form uint8) {
		c := NewCursor(data)
		c.Limit = 8 << 20
		s := ParseStrings(c, int(count), StringForm(form))
		if c.Err() == nil && (s.Len() != int(count) || !slices.IsSorted(s.Starts) || int(s.Starts[count]) != len(s.Data)) {
			t.Fatalf("%d bytes have the starts %v", len(s.Data), s.Starts)
		}
	})
}
