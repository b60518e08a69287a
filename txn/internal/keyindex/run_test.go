package keyindex

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/resource"
)

type testRun struct {
	Shape
	pages [][]byte
}

// sortRun makes a run in some passes.
func sortRun(t testing.TB, shape Shape, passes int, add func(*Sorter), visit func(*Slice)) *testRun {
	run, memory := &testRun{Shape: shape}, resource.NewAccount(0)
	for pass := range passes {
		first, end := pass*shape.Slices()/passes, (pass+1)*shape.Slices()/passes
		sorter := NewSorter(&run.Shape, first, end, memory)
		add(sorter)
		for number := first; number < end; number++ {
			slice := sorter.Take(number)
			visit(slice)
			run.pages = append(run.pages, slice.Pages(nil)...)
			slice.Free()
		}
		sorter.Free()
	}
	if bytes := len(slices.Concat(run.pages...)); memory.Used() != 0 || bytes != shape.Bytes() {
		t.Fatalf("%d bytes are still charged, and the pages have %d of %d", memory.Used(), bytes, shape.Bytes())
	}
	return run
}

func (run *testRun) matches(hashes []uint64) (matches []Match) {
	for probes := AppendProbes(nil, hashes); len(probes) > 0; {
		number, n := run.NextPage(probes)
		page := run.Page(number, run.pages[number])
		matches, probes = page.AppendMatches(matches, probes[:n]), probes[n:]
	}
	SortMatches(matches)
	return matches
}

func TestMergedRunsLeadToEachRow(t *testing.T) {
	for _, rows := range []int{1, 50, 3000, 1 << 16} {
		var indexes []*Index
		for member := range 20 {
			indexes = append(indexes, New(keysFrom(member*rows, (member+1)*rows)))
		}
		// The first run has members 0 to 4. The second drops 0, and puts the others behind 5 to 19.
		first := sortRun(t, ShapeOf(5*rows, 5), 1, func(s *Sorter) {
			for member, index := range indexes[:5] {
				s.AddIndex(index, member)
			}
		}, func(*Slice) {})
		indexes = slices.Concat(indexes[5:], indexes[1:5])
		second := sortRun(t, ShapeOf(19*rows, 19), 3, func(s *Sorter) {
			for member, index := range indexes[:15] {
				s.AddIndex(index, member)
			}
			for number, end := s.PagesOf(&first.Shape); number < end; number++ {
				if err := s.AddPage(first.Page(number, first.pages[number]), []int{-1, 15, 16, 17, 18}); err != nil {
					t.Fatal(err)
				}
			}
		}, func(*Slice) {})

		digests := make([]uint64, len(indexes))
		for number, data := range second.pages {
			if page := second.Page(number, data); second.CheckPage(data) != nil || page.AddDigests(digests) != nil {
				t.Fatalf("page %d is refused", number)
			}
		}
		for member, index := range indexes {
			if digests[member] != index.Digest() {
				t.Fatalf("with %d rows, member %d has other entries than its index", rows, member)
			}
		}
		found := second.matches(keysFrom(2*rows, 3*rows).Hashes())
		if !slices.IsSortedFunc(found, func(a, b Match) int { return int(a>>32) - int(b>>32) }) {
			t.Errorf("the matches of %d keys are out of order", rows)
		}
		right := slices.DeleteFunc(slices.Clone(found), func(m Match) bool { return m.Member() != 16 || m.Position() != m.Probe() })
		if dropped := second.matches(keysFrom(0, rows).Hashes()); len(right) != rows || len(found)-rows+len(dropped) > rows/1000 {
			t.Errorf("of %d keys, %d are found among %d matches, and %d that were dropped", rows, len(right), len(found), len(dropped))
		}
	}
}

func TestCollisionsAndSkew(t *testing.T) {
	// Every member has the same keys, so buckets are far from even.
	const rows, members = 10, 300
	keys, pairs := keysFrom(0, rows), 0
	run := sortRun(t, ShapeOf(rows*members, members), 2, func(s *Sorter) {
		for member := range members {
			s.AddIndex(New(keys), member)
		}
	}, func(slice *Slice) {
		_ = slice.Collisions(func(a, b Entry) error {
			if pairs++; a.Position() != b.Position() || a.Member() == b.Member() {
				t.Fatalf("%x and %x collide", a, b)
			}
			return nil
		})
	})
	if found := len(run.matches(keys.Hashes())); pairs != rows*members*(members-1)/2 || found != rows*members {
		t.Errorf("%d pairs collide, and %d rows are found", pairs, found)
	}
}

func FuzzPage(f *testing.F) {
	keys := keysFrom(0, 600)
	run := sortRun(f, ShapeOf(600, 3), 1, func(s *Sorter) { s.AddIndex(New(keys), 2) }, func(*Slice) {})
	f.Add(run.pages[0])
	f.Add(run.pages[1][:len(run.pages[1])-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if run.CheckPage(data) != nil {
			return
		}
		page, entries := run.Page(0, data), 0
		page.each(func(uint64, int, int) { entries++ })
		if matches := page.AppendMatches(nil, []Probe{0}); run.pageBytes(entries) != len(data) || len(matches) > entries {
			t.Errorf("%d bytes give %d entries and %d matches", len(data), entries, len(matches))
		}
	})
}
