package dict

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
)

func vectorOf(rows int, value func(row int) string) *column.Vector {
	v := column.NewVector(column.Varchar, rows)
	for row := range rows {
		v.SetAppended(row, append(v.Heap, value(row)...))
	}
	return v
}

func texts(values ...string) *column.Vector {
	return vectorOf(len(values), func(row int) string { return values[row] })
}

func numbered(from, to int) *column.Vector {
	return vectorOf(to-from, func(row int) string { return fmt.Sprint("value ", from+row) })
}

func coded(dictionary column.Dictionary, codes ...uint32) *column.Vector {
	v := new(column.Vector)
	column.WrapNarrow(v, column.BigInt, codes, 0, uint64(dictionary.Entries().Len-1))
	v.SetDictionary(column.Varchar, dictionary)
	return v
}

func snapshotOf(t testing.TB, d *Dict, length int) column.Dictionary {
	s, err := d.Snapshot(length)
	if err != nil {
		panic(err)
	}
	if s.Entries().Len != length {
		t.Errorf("a snapshot of %d entries has %d", length, s.Entries().Len)
	}
	return s
}

// encode checks that each code leads back to its string. Any goroutine may call it.
func encode(t testing.TB, d *Dict, v *column.Vector) []uint32 {
	t.Helper()
	codes := make([]uint32, v.Len)
	if ok, err := d.Encode(v, codes); !ok || err != nil {
		t.Errorf("Encode: %v, %v", ok, err)
		return nil
	}
	s := snapshotOf(t, d, d.Len())
	for row, code := range codes {
		if v.IsNull(row) {
			continue
		}
		found, ok := s.Lookup(v.Bytes(row))
		if !ok || found != code || !bytes.Equal(s.Entries().Bytes(int(code)), v.Bytes(row)) {
			t.Errorf("%q has code %d, and Lookup gives %d, %v", v.Bytes(row), code, found, ok)
			break
		}
	}
	return codes
}

// A memoryStore keeps chunks as the real store would.
type memoryStore struct {
	sync.Mutex
	chunks []Chunk // in the order of their keys
	reads  int     // of chunks
}

func (m *memoryStore) ReadFrom(code int, read func([]byte) (bool, error)) error {
	m.Lock()
	defer m.Unlock()
	first := len(m.chunks) - 1
	for first >= 0 && (m.chunks[first].From > code || m.chunks[first].To <= code) {
		first--
	}
	for i := first; i >= 0 && i < len(m.chunks); i++ {
		m.reads++
		if more, err := read(m.chunks[i].Data); !more || err != nil {
			return err
		}
	}
	return nil
}

func (m *memoryStore) save(t testing.TB, d *Dict, from int) {
	to := d.Len()
	chunks, err := d.Chunks(from, to)
	if err != nil {
		t.Error(err)
	}
	m.Lock()
	m.chunks = append(m.chunks, chunks...)
	slices.SortFunc(m.chunks, func(a, b Chunk) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	m.Unlock()
	d.MarkStored(to)
}

func TestEncodeEveryForm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		values := columntest.RandomValues(r, column.Varchar, 1+r.IntN(500))
		if round%5 == 0 {
			values = slices.Repeat(values[:1], 70)
		}
		for _, v := range columntest.Forms(column.Varchar, values) {
			d, distinct := New(Options{}), map[string]bool{}
			for row := range v.Len {
				if !v.IsNull(row) {
					distinct[string(v.Bytes(row))] = true
				}
			}
			if first := encode(t, d, v); !slices.Equal(first, encode(t, d, v)) || d.Len() != len(distinct) {
				t.Fatalf("form %d: %d entries for %d strings, or the codes changed", v.Form, d.Len(), len(distinct))
			}
		}
	}
}

func TestEncodeTellsSimilarShortStringsApart(t *testing.T) {
	r, d := rand.New(rand.NewPCG(1, 2)), New(Options{})
	for range 3 {
		encode(t, d, vectorOf(5000, func(int) string {
			s := make([]byte, r.IntN(27))
			if at := r.IntN(27); at < len(s) {
				s[at] = 1
			}
			return string(s)
		}))
	}
	if d.Len() != 27*28/2 {
		t.Errorf("%d entries", d.Len())
	}
}

func TestEncodeCodedVectors(t *testing.T) {
	d, other := New(Options{}), New(Options{})
	encode(t, other, texts("a", "b", "c"))
	check := func(v *column.Vector, want ...uint32) {
		t.Helper()
		if got := encode(t, d, v); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	check(coded(snapshotOf(t, other, 3), 2, 2, 0), 0, 0, 1)
	encode(t, other, texts("d"))
	check(coded(snapshotOf(t, other, 4), 3, 0, 2), 2, 1, 0)
	check(coded(snapshotOf(t, d, 3), 2, 1), 2, 1)
	check(coded(vecops.NewDictionary(vecops.NewDictionaryID(), texts("x", "a", "x")), 0, 1, 2), 3, 1, 3)
}

func TestCapAddsAllOrNothing(t *testing.T) {
	d := New(Options{MaxBytes: 30})
	encode(t, d, texts("aa", "aa", "aa", "bb", "aa"))
	tooMany := texts("cc", "aa", "d")
	for _, v := range []*column.Vector{tooMany, coded(vecops.NewDictionary(vecops.NewDictionaryID(), tooMany), 0, 1, 2)} {
		if ok, err := d.Encode(v, make([]uint32, 3)); ok || err != nil || d.Len() != 2 {
			t.Fatalf("past the cap: %v, %v, %d entries", ok, err, d.Len())
		}
	}
	encode(t, d, texts("ee", "ee", "bb"))
	if size, err := d.Bytes(); size != 30 || err != nil {
		t.Errorf("Bytes: %d, %v", size, err)
	}
}

func TestSnapshotsStayAsTheyWere(t *testing.T) {
	d := New(Options{})
	encode(t, d, numbered(0, 10))
	early := snapshotOf(t, d, 5)
	encode(t, d, numbered(0, 5000))
	if _, ok := early.Lookup([]byte("value 5")); ok || string(early.Entries().Bytes(4)) != "value 4" {
		t.Error("the snapshot changed")
	}
	if _, err := d.Snapshot(5001); !errors.Is(err, ErrDamaged) {
		t.Errorf("a snapshot past the end: %v", err)
	}
}

func TestStoreEvictAndLoad(t *testing.T) {
	var store memoryStore
	account := resource.NewAccount(0)
	d := New(Options{Account: account, Store: &store})
	encode(t, d, texts(""))
	store.save(t, d, 0)
	encode(t, d, numbered(0, 60000))
	store.save(t, d, 1)
	encode(t, d, texts(strings.Repeat("long", headBytes), "last"))
	before := snapshotOf(t, d, d.Len())
	if d.Evict() || account.Used() != d.Footprint() || account.Used() < int64(before.Entries().Footprint()) {
		t.Fatalf("unstored entries were evicted, or %d bytes are charged wrongly", account.Used())
	}
	store.save(t, d, 59990) // overlapping
	size := 0
	for _, chunk := range store.chunks {
		size += len(chunk.Data)
	}
	if size > 100000 {
		t.Errorf("stored in %d bytes", size)
	}
	if !d.Evict() || len(before.Ranks()) != d.Len() || account.Used() != 0 || store.reads != 0 {
		t.Fatalf("after eviction: %d bytes charged, %d reads", account.Used(), store.reads)
	}
	for _, again := range []*Dict{d, New(Options{Account: account, Stored: d.Len(), Store: &store})} {
		after := snapshotOf(t, again, d.Len()).Entries()
		if !bytes.Equal(after.Heap, before.Entries().Heap) || !slices.Equal(column.Values[column.Span](after), column.Values[column.Span](before.Entries())) {
			t.Error("the entries changed")
		}
		unindexed := account.Used()
		if encode(t, again, numbered(0, 9)); account.Used() <= unindexed {
			t.Error("the index was built before it was needed")
		}
		if again.Close(); account.Used() != 0 {
			t.Errorf("%d bytes leaked", account.Used())
		}
	}
}

func TestFewLookupsBuildNoIndex(t *testing.T) {
	var store memoryStore
	written := New(Options{Store: &store})
	encode(t, written, numbered(0, 1000))
	store.save(t, written, 0)
	d := New(Options{Stored: 1000, Store: &store})
	s, unindexed := snapshotOf(t, d, 1000), d.Footprint()
	for i := range 2 * scansPerIndex {
		for range 2 {
			if code, ok := s.Lookup(fmt.Append(nil, "value ", 997+i)); ok != (i < 3) || ok && int(code) != 997+i {
				t.Errorf("lookup %d gives %d, %t", i, code, ok)
			}
		}
		if indexed := d.Footprint() > unindexed; indexed != (i >= scansPerIndex) {
			t.Errorf("after %d strings, whether there is an index is %t", i+1, indexed)
		}
	}
}

func TestDamagedStore(t *testing.T) {
	chunkOf := func(v *column.Vector, from int) []byte {
		var store memoryStore
		d := New(Options{})
		encode(t, d, v)
		store.save(t, d, from)
		return store.chunks[0].Data
	}
	refused := func(name string, stored int, chunks ...[]byte) {
		t.Helper()
		var store memoryStore
		for _, chunk := range chunks {
			store.chunks = append(store.chunks, Chunk{To: stored, Data: chunk})
		}
		d := New(Options{Stored: stored, Store: &store})
		_, loadErr := d.Snapshot(1)
		_, searchErr := d.NewSearch([][]byte{{}}).Codes(0, stored)
		gatherErr := d.Gather(column.NewVector(column.Varchar, 2), []Request{NewRequest(0, 0), NewRequest(uint32(stored-1), 1)})
		for _, err := range []error{loadErr, searchErr, gatherErr, d.Verify()} {
			if !errors.Is(err, ErrDamaged) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	for _, entries := range []int{3, 300} {
		chunk := chunkOf(numbered(0, entries), 0)
		for n := range chunk {
			refused(fmt.Sprint("cut at ", n), entries, chunk[:n])
		}
		refused("trailing byte", entries, append(slices.Clone(chunk), 1))
		refused("too few", entries+1, chunk)
		refused("gap", entries, chunkOf(numbered(0, entries), 1))
	}
	refused("huge count", 1, []byte{0, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f, plainBody, 0})

	first := newChunk(0, 2, []byte("\x01\x01ab"))
	for want, second := range map[string]Chunk{"disagree on entry 1": newChunk(1, 3, []byte("\x01\x01xc")), "entry 2 is there twice": newChunk(2, 3, []byte("\x01a"))} {
		err := New(Options{Stored: 3, Store: &memoryStore{chunks: []Chunk{first, second}}}).Verify()
		if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestConcurrentLoadersReadersAndEviction(t *testing.T) {
	var store memoryStore
	account := resource.NewAccount(0)
	d, source := New(Options{Account: account, Store: &store}), New(Options{})
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for step := range 60 {
				v := numbered(step*100, step*100+300)
				if worker%2 == 0 {
					codes := encode(t, source, v)
					v = coded(snapshotOf(t, source, source.Len()), codes...)
				}
				encode(t, d, v)
				s := snapshotOf(t, d, d.Len())
				checkRanks(t, s)
				if worker == 0 {
					store.save(t, d, d.Stored())
					d.Evict()
				}
			}
		})
	}
	group.Wait()
	if d.Close(); d.Len() != 6200 || account.Used() != 0 {
		t.Errorf("%d entries, %d bytes leaked", d.Len(), account.Used())
	}
}

func checkRanks(t *testing.T, s column.Dictionary) {
	order := invert(s.Ranks())
	for i := 1; i < s.Entries().Len; i++ {
		if a, b := s.Entries().Bytes(int(order[i-1])), s.Entries().Bytes(int(order[i])); bytes.Compare(a, b) >= 0 {
			t.Errorf("%q is ranked before %q", a, b)
			return
		}
	}
}

func TestRanksFollowGrowth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	d := New(Options{})
	random := func(int) string {
		s := []byte(strings.Repeat("prefix", []int{0, 1, 30}[r.IntN(3)]))
		for range r.IntN(8) {
			s = append(s, "\x00a\xff"[r.IntN(3)])
		}
		return string(s)
	}
	for range 150 {
		encode(t, d, vectorOf(r.IntN(1<<r.IntN(9)), random))
		checkRanks(t, snapshotOf(t, d, d.Len()-r.IntN(4)/3*r.IntN(d.Len()+1)))
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, distinct := range []int{100, 100000} {
		b.Run(fmt.Sprint(distinct), func(b *testing.B) {
			d, r := New(Options{}), rand.New(rand.NewPCG(1, 2))
			v := vectorOf(1<<18, func(int) string { return fmt.Sprintf("id%010d", r.IntN(distinct)) })
			codes := encode(b, d, v)
			for b.Loop() {
				_, _ = d.Encode(v, codes)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*v.Len), "ns/row")
		})
	}
}
