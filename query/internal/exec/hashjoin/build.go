package hashjoin

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/query/internal/exec/keys"
	"github.com/cairn/cairn/query/internal/exec/pipeline"
	"github.com/cairn/cairn/query/internal/exec/spill"
	"github.com/cairn/cairn/query/internal/expr"
	"github.com/cairn/cairn/query/internal/plan"
)

// A buildTable is the build side of a join, indexed by key.
type buildTable struct {
	// rows has the payload, then the numbers of the keys.
	rows   *spill.Relation
	codec  *keys.Codec
	index  *keys.Index // nil if no row can match
	ranges *rangeIndex // nil unless the condition has inequalities, and the keys many rows
	sets   []*keys.Set
	// filters lets the scans of the left side drop rows that have no match.
	filters    []pipeline.RuntimeFilter
	hasNullKey bool
	// coded has, for each column of the payload, what makes its coded form; or nil if it is to have none.
	coded []func() *column.Vector
}

func (t *buildTable) free() {
	for _, set := range t.sets {
		set.Free()
	}
	if t.index != nil {
		t.index.Free()
	}
	if t.ranges != nil {
		t.ranges.arena.Free()
	}
	t.codec.Free()
	t.rows.Free()
}

// bytesPerRow is a guess at what an index needs: a bitmap takes less, and a hash table up to twice that.
func (j *hashJoin) bytesPerRow() int {
	const indexBytes = 32
	if len(j.inequalities()) > 0 {
		return indexBytes + rangeBytesPerRow
	}
	return indexBytes
}

// encode returns the payload of each batch, and then the numbers of its keys, in memory from into.
func (j *hashJoin) encode(ctx context.Context, batches column.Chunk, codec *keys.Codec, into *spill.Arenas) error {
	encoders := make([]*keys.Encoder, j.x.WorkersFor(batches.Rows()))
	arenas := make([]*resource.Arena, len(encoders))
	for i := range encoders {
		encoders[i], arenas[i] = codec.NewEncoder(), into.NewArena(j.x.Memory)
	}
	plain := !slices.ContainsFunc(j.rightKeys, func(key expr.Expr) bool { return key.Type().Class() != column.ClassInt })
	return resource.ForEach(ctx, len(encoders), len(batches), func(worker, i int) error {
		var numbers column.Batch
		numbers.Project(batches[i], j.keyPositions)
		if !plain {
			numbers.Columns = encoders[worker].Encode(numbers.Columns, nil)
			numbers = *numbers.Clone(arenas[worker])
		}
		batches[i] = &column.Batch{Len: numbers.Len, Columns: slices.Concat(batches[i].Columns[:len(j.payload)], numbers.Columns)}
		return j.x.Memory.Err()
	})
}

// buildRows makes a relation of the right side, whose memory it frees.
func (j *hashJoin) buildRows(ctx context.Context, right *spill.Collection, codec *keys.Codec) (*spill.Relation, error) {
	defer right.Arenas.Free()
	batches, err := spill.Load(ctx, j.x, right, &right.Arenas)
	if err == nil {
		err = j.encode(ctx, batches, codec, &right.Arenas)
	}
	if err != nil {
		return nil, err
	}
	return spill.Concat(ctx, j.x, slices.Concat(j.payload, slices.Repeat([]*expr.Column{{Of: column.BigInt}}, codec.Numbers())), batches)
}

// build indexes the right side. For each key that is a column of the left side it also makes a runtime filter, if the
// kind of join allows: a bitmap or a Bloom filter of the build keys. An exact bitmap of the only key serves as the
// index too.
func (j *hashJoin) build(ctx context.Context, right *spill.Collection) (t *buildTable, err error) {
	x := j.x
	rows, _ := right.Size()
	t = &buildTable{codec: keys.NewCodec(x.Memory, pipeline.TypesOf(j.rightKeys), x.WorkersFor(rows))}
	if t.rows, err = j.buildRows(ctx, right, t.codec); err != nil {
		t.codec.Free()
		return nil, err
	}
	t.prepareCodes(len(j.payload), x.Memory)
	in := keys.IndexInput{Numbers: t.rows.Columns[len(j.payload):], Rows: rows, KeysOnly: j.needsNoPairs(), Workers: x.WorkersFor(rows)}
	for i, v := range in.Numbers {
		in.Numbers[i] = v.Narrowed(new(column.Vector))
	}
	in.Valid = j.rowsThatCanMatch(t.codec, in)
	t.hasNullKey = in.Valid != nil || j.otherPartitionsHaveNull
	if in.Rows == 0 || in.Valid != nil && !in.Valid.Any() {
		return t, nil
	}
	for key, left := range j.leftKeys {
		number := in.Numbers[t.codec.FirstNumber(key)]
		only, c := len(in.Numbers) == 1, pipeline.SameNumbers(left)
		filtered := c != nil && j.node.RuntimeFilter && j.kind.DropsUnmatchedLeft() && !j.isPartition
		if j.nullsEqual[key] && number.Nulls != nil || !only && !filtered {
			continue
		}
		lo, hi := number.TightBounds()
		set := keys.NewSet(x.Memory, lo, hi, rows, j.left.Rows)
		set.Add(number, in.Valid)
		t.sets = append(t.sets, set)
		if only {
			in.Set = set
		}
		if filtered {
			t.filters = append(t.filters, pipeline.RuntimeFilter{Column: c.ID, Filter: keyFilter(c.Of, t.codec.Only(key), set)})
		}
	}
	if t.index, err = keys.NewIndex(ctx, x.Memory, in); err == nil {
		t.ranges, err = j.newRangeIndex(ctx, t)
	}
	if err != nil {
		t.free()
		return nil, err
	}
	return t, nil
}

// needsNoPairs reports whether it is enough to know which left rows have their key on the right.
func (j *hashJoin) needsNoPairs() bool {
	return j.on == nil && j.test == nil && j.oneMatchIsEnough()
}

func (j *hashJoin) oneMatchIsEnough() bool {
	return j.kind == plan.Semi || j.kind == plan.Anti || j.kind == plan.Mark
}

// rowsThatCanMatch returns nil if that is all of them.
func (j *hashJoin) rowsThatCanMatch(codec *keys.Codec, in keys.IndexInput) (valid bitmap.Mask) {
	for key, nullsEqual := range j.nullsEqual {
		if nulls := in.Numbers[codec.FirstNumber(key)].Nulls; !nullsEqual && nulls.Any() {
			if valid == nil {
				valid = valid.Filled(in.Rows)
			}
			valid.AndNot(nulls)
		}
	}
	return valid
}

// maxListedKeys is the most keys that a filter lists, for a scan to skip blocks or use an index by.
const maxListedKeys = 256

// keyFilter returns the runtime filter for a set of keys. For integers it has their range too, by which a scan can
// skip row groups from their zone maps.
func keyFilter(t column.Type, codec *keys.Codec, set *keys.Set) column.Filter {
	f := column.Filter{NewMatcher: func() (column.Matcher, error) {
		return &keyMatcher{encoder: codec.NewEncoder(), set: set}, nil
	}}
	if t.Class() != column.ClassInt {
		return f
	}
	f.Domain = &column.Domain{Min: column.NewInt(t, set.Min), Max: column.NewInt(t, set.Max)}
	f.Exact = set.Full()
	if !f.Exact {
		for _, key := range set.Members(maxListedKeys) {
			f.Domain.Values = append(f.Domain.Values, column.NewInt(t, key))
		}
	}
	return f
}

// A keyMatcher keeps the rows whose key may be in a set. The join tests them again, so after a batch with a
// selectivity above 15/16 it saves its work and lets the next keyMatcherRestBatches through untested.
type keyMatcher struct {
	encoder *keys.Encoder
	set     *keys.Set
	scratch column.Vector
	resting int
}

const keyMatcherRestBatches = 15

func (m *keyMatcher) Match(b *column.Batch, keep bitmap.Mask) error {
	if m.resting > 0 {
		m.resting--
		return nil
	}
	before := keep.Count()
	m.set.Keep(m.encoder.Lookup(b.Columns, keep)[0], keep, &m.scratch)
	if before > 64 && keep.Count() > before-before/16 {
		m.resting = keyMatcherRestBatches
	}
	return nil
}
