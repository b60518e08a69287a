package fsst

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/column"
)

var words = strings.Fields(`the a stone path over ridge walker marks summit valley north weather under between
	morning granite lichen river crossing shelter compass übergang 峠 slowly quietly returns follows`)

// generators make one string each, of kinds that stress different parts.
var generators = map[string]func(r *rand.Rand) []byte{
	"prose": func(r *rand.Rand) (s []byte) {
		for range 3 + r.IntN(8) {
			s = append(append(s, words[r.IntN(len(words))]...), ' ')
		}
		return s
	},
	"ids":   func(r *rand.Rand) []byte { return fmt.Appendf(nil, "customer#%09d", r.IntN(1e6)) },
	"hex":   func(r *rand.Rand) []byte { return fmt.Appendf(nil, "%016x", r.Uint64()) },
	"noise": func(r *rand.Rand) []byte { return randomBytes(r.IntN(40), func() byte { return byte(r.Uint32()) }) },
	"extreme": func(r *rand.Rand) []byte {
		return randomBytes(r.IntN(20), func() byte { return -byte(r.IntN(5) / 3) })
	},
	"long":  func(r *rand.Rand) []byte { return bytes.Repeat([]byte(words[r.IntN(len(words))]), r.IntN(200)) },
	"empty": func(*rand.Rand) []byte { return nil },
}

func randomBytes(n int, next func() byte) []byte {
	s := make([]byte, n)
	for i := range s {
		s[i] = next()
	}
	return s
}

func stringsOf(kind string, seed uint64, n int) [][]byte {
	r, all := rand.New(rand.NewPCG(seed, 0)), make([][]byte, n)
	for i := range all {
		all[i] = generators[kind](r)
	}
	return all
}

func encodeAll(table *Table, all [][]byte) (encoded []byte, ranges []Range) {
	for _, s := range all {
		start := len(encoded)
		encoded = table.AppendEncoded(encoded, s)
		ranges = append(ranges, Range{uint32(start), uint32(len(encoded))})
	}
	return encoded, ranges
}

func TestRoundTripUnderAnyTable(t *testing.T) {
	for trainedOn := range generators {
		trained := Train(stringsOf(trainedOn, 1, 2000))
		table, rest, err := Parse(append(trained.AppendTo(nil), "rest"...))
		if err != nil || string(rest) != "rest" {
			t.Fatalf("%s: Parse left %q, %v", trainedOn, rest, err)
		}
		for kind := range generators {
			t.Run(trainedOn+"/"+kind, func(t *testing.T) {
				all := stringsOf(kind, 2, 300)
				encoded, ranges := encodeAll(trained, all)
				if again, _ := encodeAll(table, all); !bytes.Equal(again, encoded) {
					t.Fatal("the parsed table encodes differently")
				}
				checkBlock(t, table, encoded, bytes.Join(all, nil))
				slices.Reverse(all)
				slices.Reverse(ranges)
				checkEach(t, table, encoded, ranges, all)
			})
		}
	}
}

func checkBlock(t *testing.T, table *Table, encoded, want []byte) {
	for room := max(0, len(want)-80); room < len(want)+80; room++ {
		dst := make([]byte, room+80)
		n, err := table.Decode(dst[:room], encoded)
		switch {
		case slices.Max(dst[room:]) != 0:
			t.Fatalf("wrote past %d bytes", room)
		case room < len(want) && !errors.Is(err, errDamaged):
			t.Fatalf("%d bytes into %d: %v", len(want), room, err)
		case room >= len(want) && (err != nil || !bytes.Equal(dst[:n], want)):
			t.Fatalf("%d bytes into %d: got %d other bytes, %v", len(want), room, n, err)
		}
	}
}

func checkEach(t *testing.T, table *Table, encoded []byte, ranges []Range, want [][]byte) {
	dst := make([]byte, len(bytes.Join(want, nil)))
	if n, err := table.DecodeEach(dst, encoded, ranges); err != nil || n != len(dst) {
		t.Fatalf("decoded %d of %d bytes, %v", n, len(dst), err)
	}
	for i, r := range ranges {
		if got := dst[r.Start:r.End]; !bytes.Equal(got, want[i]) {
			t.Fatalf("string %d is %q, want %q", i, got, want[i])
		}
	}
}

func TestCompresses(t *testing.T) {
	for kind, ratio := range map[string]float64{"prose": 4, "ids": 3.3, "hex": 1.8, "noise": 0.9} {
		all := stringsOf(kind, 1, 20000)
		table := Train(all)
		encoded, _ := encodeAll(table, all)
		if got := float64(len(bytes.Join(all, nil))) / float64(len(encoded)); got < ratio {
			t.Errorf("%s shrinks %.2f times, want %.2f", kind, got, ratio)
		}
		if !bytes.Equal(table.AppendTo(nil), Train(all).AppendTo(nil)) {
			t.Errorf("%s: training twice gave two tables", kind)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	table := Train(stringsOf("prose", 1, 500))
	stored, dst := table.AppendTo(nil), make([]byte, 1000)
	failures := map[string]error{}
	for n := range stored {
		_, _, failures[fmt.Sprint("table cut at ", n)] = Parse(stored[:n])
	}
	_, _, failures["too many symbols"] = Parse(bytes.Repeat([]byte{200}, 10000))
	for n := range 20 {
		src := append(make([]byte, n), escape)
		_, failures[fmt.Sprint("escape last at ", n)] = table.Decode(dst, src)
		_, failures[fmt.Sprint("escape ends range at ", n)] = table.DecodeEach(dst, append(src, dst[:9]...), []Range{{0, uint32(n + 1)}})
	}
	_, failures["range backwards"] = table.DecodeEach(dst, stored, []Range{{2, 1}})
	_, failures["range outside"] = table.DecodeEach(dst, stored[:4], []Range{{2, 5}})
	for name, err := range failures {
		if !errors.Is(err, errDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzTable takes any bytes as a table, and what follows it both as a string and as codes.
func FuzzTable(f *testing.F) {
	for kind := range generators {
		sample := stringsOf(kind, 1, 50)
		f.Add(append(Train(sample).AppendTo(nil), sample[0]...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		table, rest, err := Parse(data)
		if err != nil {
			return
		}
		checkBlock(t, table, table.AppendEncoded(nil, rest), rest)
		fast, exact := make([]byte, MaxSymbolLen*len(rest)+Slack), make([]byte, MaxSymbolLen*len(rest))
		n, err := table.Decode(fast, rest)
		m, exactErr := table.decodeExactly(exact, 0, rest)
		if !errors.Is(err, exactErr) || !bytes.Equal(fast[:n], exact[:m]) {
			t.Fatalf("got %q, %v, want %q, %v", fast[:n], err, exact[:m], exactErr)
		}
	})
}

func Benchmark(b *testing.B) {
	for _, kind := range []string{"prose", "hex"} {
		all := stringsOf(kind, 1, 8192)
		table, size := Train(all), len(bytes.Join(all, nil))
		encoded, ranges := encodeAll(table, all)
		dst, scratch := make([]byte, 2*size+Slack), slices.Clone(ranges)
		run := func(name string, size int, work func()) {
			b.Run(kind+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					work()
				}
			})
		}
		run("Train", SampleBytes, func() { Train(all) })
		run("Encode", size, func() {
			out := dst[:0]
			for _, s := range all {
				out = table.AppendEncoded(out, s)
			}
		})
		run("Decode", size, func() { _, _ = table.Decode(dst, encoded) })
		run("DecodeEach", size, func() { _, _ = table.DecodeEach(dst, encoded, scratch[:copy(scratch, ranges)]) })
	}
}

func TestAppendEachMatchesAppendEncoded(t *testing.T) {
	var pairs []symbol // so that no byte is free to end the strings
	for b := range 128 {
		pairs = append(pairs, symbol{uint64(2*b | (2*b+1)<<8), 2})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []int{2, 7, 256} {
		var heap []byte
		var spans []column.Span
		var all [][]byte
		for i := range 5000 {
			length := random.IntN(40)
			if i%97 == 0 {
				length = random.IntN(2 * longestStaged)
			}
			s := randomBytes(length, func() byte { return byte(random.IntN(alphabet)) })
			spans, heap, all = append(spans, column.NewSpan(len(heap), len(s))), append(heap, s...), append(all, s)
		}
		for _, table := range []*Table{Train(all), Train(all[1:2]), newTable(pairs)} {
			want, ranges := encodeAll(table, all)
			lengths := make([]int64, len(spans))
			if got := table.AppendEach(nil, lengths, spans, heap); !bytes.Equal(got, want) {
				t.Fatalf("alphabet of %d: the codes differ", alphabet)
			}
			for i, r := range ranges {
				if lengths[i] != int64(r.End-r.Start) {
					t.Fatalf("alphabet of %d: string %d has %d codes, not %d", alphabet, i, lengths[i], r.End-r.Start)
				}
			}
			decoded := make([]byte, MaxSymbolLen*len(want))
			if _, err := table.DecodeEach(decoded, want, ranges); err != nil {
				t.Fatal(err)
			}
			for i, r := range ranges {
				if !bytes.Equal(decoded[r.Start:r.End], all[i]) {
					t.Fatalf("alphabet of %d: string %d comes back changed", alphabet, i)
				}
			}
		}
	}
}
