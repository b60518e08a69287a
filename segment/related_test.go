package segment

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/column"
)

// builtGroup is the References of segments that Relate has been through.
type builtGroup []Built

func (builtGroup) Cached(int) *Segment { return nil }

func (g builtGroup) Read(slot int, data []byte) error {
	if slot >= len(g) || len(data) != len(g[slot].Data) {
		return ErrDamaged
	}
	copy(data, g[slot].Data)
	return nil
}

func (g builtGroup) load(slot int) (*Segment, error) {
	return Load(&g[slot].Meta, g[slot].Type, LoadOptions{Limit: 32 << 20, References: g}, func(data []byte) error { return g.Read(slot, data) })
}

func relateColumns(t testing.TB, options Options, columns ...*column.Vector) (g builtGroup) {
	for _, v := range columns {
		data, meta, err := new(Builder).Build(v.Type, []*column.Vector{v}, options)
		if err != nil {
			t.Fatal(err)
		}
		g = append(g, Built{data, meta, v.Type, options})
	}
	if err := new(Builder).Relate(g); err != nil {
		t.Fatal(err)
	}
	for slot := range g {
		var err error
		if g[slot].Meta, _, err = ParseMeta(g[slot].Meta.AppendBinary(nil), g[slot].Type); err != nil {
			t.Fatal(err)
		}
	}
	return g
}

func (g builtGroup) want(t *testing.T, slot int, want *column.Vector) {
	t.Helper()
	if g[slot].Meta.IsConstant() {
		return
	}
	s, err := g.load(slot)
	if err != nil {
		t.Fatal(err)
	}
	got, rows := new(column.Vector), new(selection)
	rows.reset(want.Len)
	rows.addRange(0, want.Len)
	s.root.read(got, rows)
	for row := range want.Len {
		if !got.Value(row).Identical(want.Value(row)) {
			t.Fatalf("slot %d of %s, row %d: got %v, want %v", slot, want.Type, row, got.Value(row), want.Value(row))
		}
	}
}

func TestRelationsAreFound(t *testing.T) {
	const rows = 6000
	r := rand.New(rand.NewPCG(1, 2))
	random := func(n int64) *column.Vector { return ints(column.BigInt, rows, func(int) int64 { return r.Int64N(n) }) }
	a, b, page, total := random(1<<30), random(1<<20), random(900), int64(0)
	scramble := func(n int64) int64 { return int64(rand.NewPCG(uint64(n), 1).Uint64()) }
	price, cost := column.NewVector(column.Double, rows), column.NewVector(column.Double, rows)
	for row := range rows {
		price.SetValue(row, column.NewFloat(column.Double, float64(b.Int(row))/100))
		cost.SetValue(row, column.NewFloat(column.Double, float64(b.Int(row)-r.Int64N(8))/100))
	}
	links := strs(rows, func(row int) string { return link(int(page.Int(row))) })
	for name, c := range map[string]struct {
		columns []*column.Vector
		saved   int // bits for each row, at least
	}{
		"difference":    {[]*column.Vector{a, ints(column.BigInt, rows, func(row int) int64 { return a.Int(row) + r.Int64N(16) })}, 25},
		"sum":           {[]*column.Vector{a, b, ints(column.BigInt, rows, func(row int) int64 { return a.Int(row) - b.Int(row) })}, 29},
		"mostly equal":  {[]*column.Vector{a, ints(column.BigInt, rows, func(row int) int64 { return a.Int(row) * min(r.Int64N(50), 1) })}, 27},
		"dependency":    {[]*column.Vector{links, ints(column.BigInt, rows, func(row int) int64 { return scramble(page.Int(row)) })}, 8},
		"running total": {[]*column.Vector{b, ints(column.BigInt, rows, func(row int) int64 { total += b.Int(row); return total })}, 19},
		"floats":        {[]*column.Vector{price, cost}, 16},
		"none":          {[]*column.Vector{a, b, page}, 0},
	} {
		g, saved := relateColumns(t, Options{}, c.columns...), 0
		for slot, v := range c.columns {
			g.want(t, slot, v)
			saved += len(relateColumns(t, Options{}, v)[0].Data) - len(g[slot].Data)
		}
		if 8*saved < c.saved*rows || c.saved == 0 && saved != 0 {
			t.Errorf("%s: %.1f bits are saved for each row", name, 8*float64(saved)/rows)
		}
	}
}

var relatedTypes = []column.Type{column.BigInt, column.Double, column.Varchar, column.HugeInt, column.Date, column.Float}

func forcedGroup(t testing.TB, r *rand.Rand, rows int) (builtGroup, []*column.Vector) {
	var columns []*column.Vector
	for _, typ := range relatedTypes {
		columns = append(columns, column.VectorOf(typ, shapedValues(r, typ, rows)...))
	}
	return relateColumns(t, Options{Encoding: relatedName}, columns...), columns
}

func TestForcedRelations(t *testing.T) {
	r, withReferences := rand.New(rand.NewPCG(3, 4)), 0
	for range 30 {
		g, columns := forcedGroup(t, r, 1+r.IntN(1+r.IntN(2500)))
		for slot, v := range columns {
			g.want(t, slot, v)
			withReferences += min(len(g[slot].Meta.References), 1)
		}
	}
	if withReferences < 30 {
		t.Errorf("only %d segments have references", withReferences)
	}
}

// FuzzRelated replaces one segment of a row group, which may be related, a reference or both.
func FuzzRelated(f *testing.F) {
	var groups []builtGroup
	for seed := range uint64(4) {
		g, _ := forcedGroup(f, rand.New(rand.NewPCG(seed, 5)), 150)
		for slot := range g {
			f.Add(uint8(seed), uint8(slot), g[slot].Data)
		}
		groups = append(groups, g)
	}
	f.Fuzz(func(t *testing.T, group, replaced uint8, data []byte) {
		g := slices.Clone(groups[int(group)%len(groups)])
		slot := int(replaced) % len(g)
		g[slot].Data, g[slot].Meta.Size, g[slot].Meta.Zstd = data, len(data), false
		for slot := range g {
			s, err := g.load(slot)
			if err == nil && numbersOf(s.root.values) != nil && s.root.typ.Class() != column.ClassBytes {
				v, rows := new(column.Vector), new(selection)
				rows.reset(s.root.rows)
				rows.addRange(0, s.root.rows)
				s.root.read(v, rows)
				checkSafe(t, v)
			}
		}
	})
}
