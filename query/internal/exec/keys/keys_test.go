package keys

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/dict"
	"github.com/cairn/cairn/internal/columntest"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/function/aggregate"
)

// A keyMaker draws batches of keys in changing forms, whose integers drift, so that layouts change.
type keyMaker struct {
	*rand.Rand
	types []column.Type
	drift int64
}

func newKeyMaker(seed int) *keyMaker {
	m := &keyMaker{Rand: rand.New(rand.NewPCG(7, uint64(seed)))}
	all := slices.Concat(columntest.ScalarTypes, columntest.NestedTypes, slices.Repeat([]column.Type{column.BigInt, column.Boolean}, 8))
	for range 1 + m.IntN(3) {
		m.types = append(m.types, all[m.IntN(len(all))])
	}
	m.drift = []int64{0, 2, 300, 1 << 40}[m.IntN(4)]
	return m
}

// batch also returns a text for each row, which is equal where the keys are.
func (m *keyMaker) batch() (vectors []*column.Vector, texts []string, live bitmap.Mask) {
	texts = make([]string, 1+m.IntN(300))
	for _, t := range m.types {
		values := columntest.RandomValues(m.Rand, t, len(texts))
		if t.Kind == column.KindBigInt && m.drift > 0 {
			base, nulls := m.Int64N(2*m.drift)-m.drift, m.IntN(4) == 0
			for i := range values {
				if !nulls || !values[i].IsNull() {
					values[i] = column.NewInt(t, base+m.Int64N(3))
				}
			}
		}
		forms, constant := columntest.Forms(t, values), new(column.Vector)
		constant.Broadcast(forms[0], 0, len(texts))
		v := append(forms, constant)[m.IntN(len(forms)+1)]
		var spelled column.Vector
		spelled.ResetToOrderKeys(v)
		for row := range texts {
			texts[row] += string(spelled.Bytes(row))
		}
		vectors = append(vectors, v)
	}
	live = live.Filled(len(texts))
	live.ClearRange(0, m.IntN(2)*m.IntN(len(texts)))
	return vectors, texts, live
}

func TestTableGivesEqualKeysOneGroup(t *testing.T) {
	for seed := range 300 {
		m, memory := newKeyMaker(seed), resource.NewAccount(0)
		codec := NewCodec(memory, m.types, 1+seed%2)
		table, encoder := NewTable(memory, codec.Numbers()), codec.NewEncoder()
		groupOf, partOf := map[string]uint32{}, map[uint32]uint8{}
		for range 8 {
			vectors, texts, live := m.batch()
			var rows aggregate.Rows
			numbers, parts := encoder.Encode(vectors, live), make([]uint8, len(texts))
			table.Assign(numbers, len(texts), live, &rows)
			new(Partitioner).Partition(parts, vectors)
			for row, group := range rows.Groups() {
				if known, ok := groupOf[texts[row]]; live.Has(row) == (group == 0) || ok && group != 0 && known != group {
					t.Fatalf("seed %d, %v: row %d has group %d", seed, m.types, row, group)
				}
				if group != 0 {
					groupOf[texts[row]], partOf[group] = group, parts[row]
				}
			}
		}
		if table.Len() != len(groupOf) {
			t.Fatalf("seed %d, %v: %d groups, want %d", seed, m.types, table.Len(), len(groupOf))
		}
		decodable := !slices.ContainsFunc(m.types, func(t column.Type) bool { return !Decodable(t) })
		for text, group := range groupOf {
			vectors, decoded := encoder.Decode(table.NewCursor().Keys([]uint32{group})), ""
			var part [1]uint8
			new(Partitioner).Partition(part[:], vectors)
			for _, v := range vectors {
				var spelled column.Vector
				spelled.ResetToOrderKeys(v)
				decoded += string(spelled.Bytes(0))
			}
			if part[0] != partOf[group] || decodable && decoded != text {
				t.Fatalf("seed %d, %v: group %d comes back changed", seed, m.types, group)
			}
		}
		table.Free()
		if codec.Free(); memory.Used() != 0 {
			t.Fatalf("seed %d: %d bytes stay charged", seed, memory.Used())
		}
	}
}

func TestStringsKeepTheCodesOfTheirDictionaryAmongManyOthers(t *testing.T) {
	numbered := func(from, to int) *column.Vector {
		v := column.NewVector(column.Varchar, to-from)
		for row := range v.Len {
			v.SetBytes(row, fmt.Append(nil, "a string that is too long for the cache of short ones: ", from+row))
		}
		return v
	}
	const known, all = 100, 1000
	base, coded := dict.New(dict.Options{}), new(column.Vector)
	coded.ResetNarrow(column.Varchar, known, column.Lane32, 0, known-1)
	if _, err := base.Encode(numbered(0, known), column.Values[uint32](coded)); err != nil {
		t.Fatal(err)
	}
	snapshot, _ := base.Snapshot(known)
	coded.SetDictionary(column.Varchar, snapshot)

	codec := NewCodec(resource.NewAccount(0), []column.Type{column.Varchar}, 2)
	encoder := codec.NewEncoder()
	encoder.Encode([]*column.Vector{coded}, nil)
	encoder.Encode([]*column.Vector{numbered(known, all/2)}, nil)
	strings := numbered(0, all)
	numbers := encoder.Encode([]*column.Vector{strings}, nil)
	if !codec.columns[0].strings.baseShared.Load() || numbers[0].Max() != all-1 {
		t.Fatalf("the base is not shared, or %d strings have codes up to %d", all, numbers[0].Max())
	}
	decoded := codec.NewEncoder().Decode(numbers)[0]
	for row := range all {
		if code := numbers[0].Int(row); row < known && code != coded.Int(row) || !bytes.Equal(decoded.Bytes(row), strings.Bytes(row)) {
			t.Fatalf("string %d has code %d, which gives %q", row, code, decoded.Bytes(row))
		}
	}
}

func TestIndexFindsAllRowsWithAKey(t *testing.T) {
	for seed := range 400 {
		m := newKeyMaker(seed)
		codec := NewCodec(nil, m.types, 1)
		encoder := codec.NewEncoder()
		vectors, texts, valid := m.batch()
		in := IndexInput{Rows: len(texts), Valid: valid}
		for _, number := range encoder.Encode(vectors, nil) {
			in.Numbers = append(in.Numbers, number.Clone(nil).Narrowed(new(column.Vector)))
		}
		if len(in.Numbers) == 1 {
			valid.AndNot(in.Numbers[0].Nulls)
			lo, hi := in.Numbers[0].TightBounds()
			in.Set = NewSet(nil, lo, hi, in.Rows, 1000)
			in.Set.Add(in.Numbers[0], valid)
		}
		rowsOf := map[string][]uint32{}
		for row := range valid.Rows() {
			rowsOf[texts[row]] = append(rowsOf[texts[row]], uint32(row))
		}
		in.Workers = 1 + seed%5
		index, err := NewIndex(t.Context(), nil, in)
		if err != nil {
			t.Fatal(err)
		}
		prober := index.NewProber()
		for range 5 {
			live := bitmap.Mask(nil).Filled(len(texts))
			prober.Find(encoder.Lookup(vectors, live), len(texts), live)
			found := make([][]uint32, len(texts))
			rows, ids := prober.Hits(live)
			for i, row := range rows {
				if found[row] = ids[i : i+1]; index.Unique() {
					index.ToRows(found[row])
				} else {
					starts, listed := index.Lists()
					found[row] = listed[starts[ids[i]]:starts[ids[i]+1]]
				}
			}
			for row, text := range texts {
				if !slices.Equal(found[row], rowsOf[text]) {
					t.Fatalf("seed %d, %v: row %d matches %v, want %v", seed, m.types, row, found[row], rowsOf[text])
				}
			}
			vectors, texts, _ = m.batch()
		}
	}
}

func TestCancelledTableStopsGrowingButTakesRows(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	memory, r := resource.NewAccount(0).ChildFor(ctx), rand.New(rand.NewPCG(1, 2))
	table, keys := NewTable(memory, 1), new(column.Vector)
	insert := func(batches int) {
		for range batches {
			keys.Reset(column.BigInt, column.BatchRows)
			for row := range keys.Len {
				column.Values[int64](keys)[row] = int64(r.Uint64())
			}
			table.Insert([]*column.Vector{keys}, keys.Len, nil)
		}
	}
	insert(20)
	before := len(table.hashed.slots)
	cancel()
	insert(200)
	if table.Len() != 220*column.BatchRows || len(table.hashed.slots) > before {
		t.Errorf("%d groups in %d slots, which were %d", table.Len(), len(table.hashed.slots), before)
	}
	if table.Free(); memory.Used() != 0 {
		t.Errorf("%d bytes stay charged", memory.Used())
	}
}
