package dict

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// storedInPieces has the entries numbered(0, entries), in chunks that overlap and lie within each other.
func storedInPieces(t *testing.T, entries int) *memoryStore {
	store, d, r := new(memoryStore), New(Options{}), rand.New(rand.NewPCG(1, 2))
	for d.Len() < entries {
		from := d.Len()
		encode(t, d, numbered(from, min(entries, from+1+r.IntN(1<<r.IntN(12)))))
		store.save(t, d, max(0, from-r.IntN(2)*r.IntN(600)))
	}
	return store
}

func TestGatherKeepsToTheBudgetOfItsCache(t *testing.T) {
	const entries, budget = 50000, 256 << 10
	store, account, r := storedInPieces(t, entries), resource.NewAccount(0), rand.New(rand.NewPCG(3, 4))
	d := New(Options{Account: account, Stored: entries, Store: store, Pages: NewPageCache(account, budget)})
	gather := func(codes ...int) (reads int) {
		reads = store.reads
		var requests []Request
		for row, code := range codes {
			requests = append(requests, NewRequest(uint32(code), row))
		}
		v := column.NewVector(column.Varchar, len(codes))
		if err := d.Gather(v, requests); err != nil {
			t.Fatal(err)
		}
		for row, code := range codes {
			if string(v.Bytes(row)) != fmt.Sprint("value ", code) {
				t.Fatalf("code %d gives %q", code, v.Bytes(row))
			}
		}
		return store.reads - reads
	}
	for range 1000 {
		code := r.IntN(entries)
		if first, again := gather(code), gather(code, code); first > 1 || again > 0 || account.Used() > budget {
			t.Fatalf("code %d took %d reads and then %d, and %d bytes are held", code, first, again, account.Used())
		}
	}
	if reads := gather(r.Perm(entries)...); reads > len(store.chunks) || d.Resident() || account.Used() == 0 {
		t.Errorf("all entries took %d reads of %d chunks, and %d bytes are held", reads, len(store.chunks), account.Used())
	}
	if d.Close(); account.Used() != 0 {
		t.Errorf("%d bytes leaked", account.Used())
	}
}

func TestSearchReadsOnlyWhatItIsAskedAbout(t *testing.T) {
	const entries = 50000
	store := storedInPieces(t, entries)
	search := New(Options{Stored: entries, Store: store}).NewSearch([][]byte{[]byte("none"), []byte("value 30001"), []byte("value 7")})
	for _, step := range []struct {
		from, to, mostReads int
		want                []int64
	}{
		{30000, 30002, 2, []int64{30001}},
		{30001, 30002, 0, []int64{30001}},
		{0, entries, len(store.chunks) + 10, []int64{7, 30001}},
		{5, 40000, 0, []int64{7, 30001}},
	} {
		store.reads = 0
		if got, err := search.Codes(step.from, step.to); err != nil || !slices.Equal(got, step.want) || store.reads > step.mostReads {
			t.Errorf("from %d to %d: %v, %v in %d reads", step.from, step.to, got, err, store.reads)
		}
	}
}

func TestLoadWithinReadsNoFurtherTwice(t *testing.T) {
	const entries = 50000
	store := storedInPieces(t, entries)
	d := New(Options{Stored: entries, Store: store})
	for _, mostReads := range []int{len(store.chunks) / 2, 0} {
		store.reads = 0
		if ok, err := d.LoadWithin(10 * entries); ok || err != nil || store.reads > mostReads {
			t.Errorf("too little room: %v, %v after %d reads", ok, err, store.reads)
		}
	}
	size, err := d.Bytes()
	if err != nil || d.Resident() {
		t.Fatalf("measuring: %v", err)
	}
	for _, room := range []int64{size - 1, size} {
		if ok, err := d.LoadWithin(room); ok != (room == size) || err != nil {
			t.Errorf("%d bytes within %d: %v, %v", size, room, ok, err)
		}
	}
	if encode(t, d, numbered(0, entries)); d.Len() != entries {
		t.Errorf("%d entries", d.Len())
	}
}

func TestDropUnstoredGivesCodesOutUnderANewID(t *testing.T) {
	var store memoryStore
	account := resource.NewAccount(0)
	d := New(Options{Account: account, Store: &store})
	encode(t, d, texts("kept"))
	store.save(t, d, 0)
	encode(t, d, numbered(0, 5000))
	before := snapshotOf(t, d, d.Len())
	if d.DropUnstored(); d.Len() != 1 || account.Used() > 100 || d.ID() == before.ID() {
		t.Fatalf("%d entries and %d bytes are left", d.Len(), account.Used())
	}
	if codes := encode(t, d, coded(before, 0, 9)); !slices.Equal(codes, []uint32{0, 1}) || string(before.Entries().Bytes(1)) != "value 0" {
		t.Errorf("the codes are %v, and the old snapshot has %q", codes, before.Entries().Bytes(1))
	}
}

func FuzzChunk(f *testing.F) {
	f.Add(newChunk(3, 5, []byte("\x01\x02abc")).Data)
	f.Add(newChunk(0, 200, make([]byte, 200)).Data)
	f.Fuzz(func(t *testing.T, chunk []byte) {
		var p page
		if p.decode(chunk) != nil {
			return
		}
		total := 0
		for code := p.from; code < p.to(); code++ {
			total += len(p.entry(code))
		}
		if total != len(p.text) {
			t.Errorf("the entries have %d of %d bytes", total, len(p.text))
		}
	})
}

func TestLoadingInParallelGivesEveryEntryInOrder(t *testing.T) {
	const entries = 150_000
	store := storedInPieces(t, entries)
	d := New(Options{Stored: entries, Store: store, Threads: 3})
	if fits, err := d.LoadWithin(1 << 20); fits || err != nil {
		t.Fatalf("the entries fit in too little: %v, %v", fits, err)
	}
	snapshot, err := d.Snapshot(entries)
	if err != nil {
		t.Fatal(err)
	}
	for code := range entries {
		if got := string(snapshot.Entries().Bytes(code)); got != fmt.Sprint("value ", code) {
			t.Fatalf("code %d gives %q", code, got)
		}
	}
	store.chunks = slices.DeleteFunc(store.chunks, func(c Chunk) bool { return c.From <= entries/2 && entries/2 < c.To })
	if _, err := New(Options{Stored: entries, Store: store, Threads: 3}).Snapshot(entries); !errors.Is(err, ErrDamaged) {
		t.Errorf("without a chunk, loading gives %v", err)
	}
}

func TestLoadingInParallelTakesEntriesThatAreLongerThanItsSample(t *testing.T) {
	const long, entries = 3000, 100_000
	values := numbered(0, entries)
	for code := range long {
		values.SetBytes(code, fmt.Appendf(nil, "%1000d", code))
	}
	store, written := new(memoryStore), New(Options{})
	encode(t, written, values)
	store.save(t, written, 0)
	snapshot, err := New(Options{Stored: entries, Store: store, Threads: 2}).Snapshot(entries)
	for code := range entries {
		if err != nil || string(snapshot.Entries().Bytes(code)) != string(values.Bytes(code)) {
			t.Fatalf("code %d is wrong: %v", code, err)
		}
	}
}
