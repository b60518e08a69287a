package exec

import (
	"context"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/exec/keys"
	"github.com/cairn/cairn/query/expr"
	"github.com/cairn/cairn/query/plan"
)

// A joinTable is the right side of a join.
type joinTable struct {
	// rows has the payload, then the numbers of the keys.
	rows  *relation
	codec *keys.Codec
	index *keys.Index // nil if no row can match
	sets  []*keys.Set
	// filters lets the scans of the left side drop rows that have no match.
	filters    []sideFilter
	hasNullKey bool
}

func (t *joinTable) free() {
	for _, set := range t.sets {
		set.Free()
	}
	if t.index != nil {
		t.index.Free()
	}
	t.codec.Free()
	t.rows.free()
}

// encodeKeys returns an operator in which the input's last columns, which are keys, have become numbers.
func (x *execution) encodeKeys(input *operator, codec *keys.Codec, keyCount int) *operator {
	kept := len(input.columns) - keyCount
	columns := slices.Clone(input.columns[:kept])
	for range codec.Numbers() {
		columns = append(columns, x.privateColumn(column.BigInt))
	}
	stage := func(_ int, next push) (push, error) {
		encoder, out := codec.NewEncoder(), new(column.Batch)
		return func(b *column.Batch) error {
			out.Len, out.Live = b.Len, b.Live
			out.Columns = append(append(out.Columns[:0], b.Columns[:kept]...), encoder.Encode(b.Columns[kept:], b.Live)...)
			return next(out)
		}, nil
	}
	return &operator{columns: columns, rows: input.rows, run: func(ctx context.Context, filters []sideFilter, to *outlet) error {
		return input.run(ctx, filters, to.through(stage))
	}}
}

func (j *join) build(ctx context.Context, filters []sideFilter) (t *joinTable, err error) {
	x := j.x
	t = &joinTable{codec: keys.NewCodec(x.memory, typesOf(j.rightKeys), x.workersFor(int(j.right.rows)))}
	keyed := x.compute(j.right, append(expr.Columns(j.payload), j.rightKeys...))
	if t.rows, err = x.materialize(ctx, x.encodeKeys(keyed, t.codec, len(j.rightKeys)), filters); err != nil {
		t.codec.Free()
		return nil, err
	}
	in := keys.IndexInput{Numbers: t.rows.Columns[len(j.payload):], Rows: t.rows.Len, KeysOnly: j.needsNoPairs()}
	for i, v := range in.Numbers {
		in.Numbers[i] = v.Narrowed(new(column.Vector))
	}
	in.Valid = j.rowsThatCanMatch(t.codec, in)
	t.hasNullKey = in.Valid != nil
	if in.Rows == 0 || in.Valid != nil && !in.Valid.Any() {
		return t, nil
	}
	for key, left := range j.leftKeys {
		number := in.Numbers[t.codec.FirstNumber(key)]
		only, c := len(in.Numbers) == 1, sameNumbers(left)
		filtered := c != nil && j.dropsUnmatchedLeft()
		if j.nullsEqual[key] && number.Nulls != nil || !only && !filtered {
			continue
		}
		set := keys.NewSet(x.memory, number, in.Valid, j.left.rows)
		if t.sets = append(t.sets, set); only {
			in.Set = set
		}
		if filtered {
			t.filters = append(t.filters, sideFilter{c.ID, keyFilter(c.Of, t.codec.Only(key), set)})
		}
	}
	t.index = keys.NewIndex(x.memory, in)
	return t, nil
}

// needsNoPairs reports whether it is enough to know which left rows have their key on the right.
func (j *join) needsNoPairs() bool {
	return j.on == nil && j.test == nil && (j.kind == plan.Semi || j.kind == plan.Anti || j.kind == plan.Mark)
}

// rowsThatCanMatch returns nil if that is all of them.
func (j *join) rowsThatCanMatch(codec *keys.Codec, in keys.IndexInput) (valid bitmap.Mask) {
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

func keyFilter(t column.Type, codec *keys.Codec, set *keys.Set) column.Filter {
	f := column.Filter{NewMatcher: func() (column.Matcher, error) {
		return &keyMatcher{encoder: codec.NewEncoder(), set: set}, nil
	}}
	if t.Class() != column.ClassInt {
		return f
	}
	f.Domain = &column.Domain{Min: column.NewInt(t, set.Min), Max: column.NewInt(t, set.Max)}
	if f.Exact = set.Full(); !f.Exact {
		for _, key := range set.Members(maxListedKeys) {
			f.Domain.Values = append(f.Domain.Values, column.NewInt(t, key))
		}
	}
	return f
}

// A keyMatcher keeps the rows whose key may be in a set. The join tests them again, so it
// rests while it finds little to drop.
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
