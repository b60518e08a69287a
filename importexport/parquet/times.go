package parquet

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/calendar"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/simd"
)

// convertMoments turns the stored numbers of a date or timestamp into those that its type holds.
func (l *leaf) convertMoments(values []int64) error {
	lo, hi := simd.MinMaxInt64(values)
	if least, greatest := l.typ.FiniteRange(); least <= lo && hi <= greatest {
		return l.convertFinite(values)
	}
	// DuckDB writes infinity as the greatest number in any unit. For -infinity some write its negation, and others the least.
	for i, n := range values {
		if sign := l.typ.InfinitySign(n); sign != 0 {
			values[i] = sign * l.typ.Infinity()
		} else if err := l.convertFinite(values[i : i+1]); err != nil {
			return err
		} else if least, _ := l.typ.FiniteRange(); values[i] < least {
			return l.outOfRange()
		}
	}
	return nil
}

func (l *leaf) convertFinite(values []int64) error {
	if l.localTo == nil {
		return l.toMicroseconds(values)
	}
	for i, n := range values {
		offset := calendar.ZoneOffset(l.localTo, time.Unix(0, n).Unix()) * int64(time.Second)
		values[i] += offset
		if (values[i] < n) != (offset < 0) {
			return l.outOfRange()
		}
	}
	return nil
}

func (l *leaf) toMicroseconds(values []int64) error {
	switch factor := l.unit.Microseconds(); {
	case l.unit == time.Nanosecond:
		l.dropNanoseconds(values)
	case factor > 1:
		if lo, hi := simd.MinMaxInt64(values); lo < math.MinInt64/factor || hi > math.MaxInt64/factor {
			return l.outOfRange()
		}
		simd.Scale(resource.Cast[uint64](values), resource.Cast[uint64](values), uint64(factor), 0)
	}
	return nil
}

// dropNanoseconds rounds down to microseconds.
func (l *leaf) dropNanoseconds(values []int64) {
	var dropped int64
	for i, v := range values {
		values[i] = v/1000 + v%1000>>63
		dropped |= v % 1000
	}
	if dropped != 0 {
		l.note(fmt.Sprintf("column %s has nanoseconds, which were dropped: %s holds microseconds", l.label(), l.typ))
	}
}

// int96At returns the nanoseconds since midnight, and the days since 1970, of a value.
func int96At(data []byte, i int) (nanoseconds, days int64) {
	const julianDayOf1970 = 2440588
	data = data[i*int96Bytes:]
	return int64(binary.LittleEndian.Uint64(data)), int64(int32(binary.LittleEndian.Uint32(data[8:]))) - julianDayOf1970
}

// convertInt96 lets its arithmetic wrap, which undoes the overflow with which Spark writes the last years of its range.
func (l *leaf) convertInt96(dst []int64, data []byte) {
	for i := range dst {
		dst[i], _ = int96At(data, i)
	}
	l.dropNanoseconds(dst)
	for i := range dst {
		_, days := int96At(data, i)
		dst[i] += days * calendar.MicrosPerDay
	}
}

func (l *leaf) convertInt96Nanoseconds(dst []int64, data []byte) error {
	const nanosecondsPerDay = 1000 * calendar.MicrosPerDay
	for i := range dst {
		nanoseconds, days := int96At(data, i)
		sum, _ := column.Int128From(days).Mul(column.Int128From(nanosecondsPerDay))
		sum, _ = sum.Add(column.Int128From(nanoseconds))
		var fits bool
		if dst[i], fits = sum.Int64(); !fits || l.typ.InfinitySign(dst[i]) != 0 {
			return fmt.Errorf("a time on %s is out of range for %s", column.NewInt(column.Date, days), l.typ)
		}
	}
	return nil
}

// hasNanoseconds reports whether a leaf is a timestamp that is stored more finely than its type holds.
func (l *leaf) hasNanoseconds() bool {
	return l.typ.IsTimestamp() && (l.physical == pq.Int96 || l.unit == time.Nanosecond)
}

// keepNanoseconds makes such a leaf a TIMESTAMP_NS. An instant is then read on the clock of a zone.
func (l *leaf) keepNanoseconds(zone *time.Location) {
	if l.typ.Kind == column.KindTimestampTZ && zone != nil && zone != time.UTC {
		l.localTo, l.unordered = zone, true
	}
	l.typ, l.unit = column.TimestampNS, 0
}

// nanosecondLeaves returns the leaves to read as TIMESTAMP_NS: those that go into such a column and, of
// those that go into none, the INT96s that need it.
func (f *File) nanosecondLeaves(ctx context.Context, set readSettings) map[int]bool {
	if !slices.ContainsFunc(f.leaves, (*leaf).hasNanoseconds) {
		return nil
	}
	chosen := make(map[int]bool)
	var visit func(n *node, target column.Type)
	visit = func(n *node, target column.Type) {
		for i, child := range n.children {
			visit(child, typeAt(target.Children(), target.Children().Index(n.typ.Children()[i].Name)))
		}
		if l := n.leaf; l != nil && l.hasNanoseconds() {
			// Spark writes INT96 by default, and has no nanoseconds to look for.
			mayNeed := l.physical == pq.Int96 && !target.IsTimestamp() && set.metadata[sparkSchemaKey] == ""
			if target.Kind == column.KindTimestampNS || mayNeed && f.needsNanoseconds(ctx, l, set.in.Memory) {
				chosen[l.index] = true
			}
		}
	}
	names := make([]string, len(f.fields))
	for i, field := range f.fields {
		names[i] = field.Name
	}
	for i, target := range set.in.TargetsOf(names) {
		visit(f.columns[i], typeAt(set.in.Target, target))
	}
	return chosen
}

func typeAt(fields column.Schema, index int) column.Type {
	if index < 0 {
		return column.Null
	}
	return fields[index].Type
}

// needsNanoseconds reports whether the first values of an INT96 leaf have some, and all lie in the range of TIMESTAMP_NS.
// If the leaf cannot be read it says no, and leaves the error to the scan that wants it.
func (f *File) needsNanoseconds(ctx context.Context, l *leaf, memory *resource.Account) (needed bool) {
	handle, err := f.stored.Open()
	if err != nil {
		return false
	}
	defer handle.Close()
	w := &workspace{file: handle, size: f.stored.Size, account: memory, arena: resource.NewArena(memory), partArena: resource.NewArena(memory)}
	defer w.arena.Free()
	defer w.partArena.Free()
	defer resource.Recover(&err)
	trial, seen, found := *l, 0, false
	trial.typ = column.TimestampNS
	r := newLeafReader(&trial, w, false)
	for g := range f.footer.RowGroups {
		group := &f.footer.RowGroups[g]
		r.start(group)
		for left := group.Rows; left > 0; left -= column.BatchRows {
			v, err := r.read(min(left, column.BatchRows))
			if err != nil || ctx.Err() != nil {
				return false
			}
			for row := 0; row < v.Len && !found; row++ {
				if !v.IsNull(row) {
					seen, found = seen+1, v.Int(row)%1000 != 0
				}
			}
			if !found && seen >= column.BatchRows {
				return false
			}
		}
	}
	return found
}
