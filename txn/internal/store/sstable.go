package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/cairn/cairn/internal/resource"
)

// This file reads sstables one by one, with no Pebble store around them.

// A change is a write to a key, or the removal of the keys from key up to value.
type change struct {
	kind       pebble.InternalKeyKind
	seq        uint64
	key, value []byte
}

func (c change) sets() bool {
	return c.kind == pebble.InternalKeyKindSet || c.kind == pebble.InternalKeyKindSetWithDelete
}

func (d directory) withSSTable(number uint64, work func(*sstable.Reader) error) (err error) {
	defer resource.Recover(&err)
	file, err := d.fs.Open(d.join(sstableFiles.name(number)))
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(checkedSSTable{file})
	if err != nil {
		return cmp.Or(err, file.Close())
	}
	options := new(pebble.Options)
	options.EnsureDefaults()
	reader, err := sstable.NewReader(context.Background(), readable, options.MakeReaderOptions())
	if err != nil {
		return cmp.Or(err, readable.Close())
	}
	defer reader.Close()
	return work(reader)
}

type direction bool

const (
	forward  direction = true
	backward direction = false
)

// errEnough ends a visit early.
var errEnough = errors.New("enough")

// eachPoint visits the writes within a span, up to the first block that cannot be read. The slices are
// valid during the call.
func eachPoint(reader *sstable.Reader, span Span, way direction, visit func(change) error) error {
	points, err := reader.NewIter(sstable.NoTransforms, span.Start, span.End, sstable.AssertNoBlobHandles)
	if err != nil {
		return err
	}
	defer points.Close()
	point, step := points.SeekGE(span.Start, 0), points.Next
	if way == backward {
		point, step = points.SeekLT(span.End, 0), points.Prev
	}
	for ; point != nil; point = step() {
		value, _, err := point.Value(nil)
		if err == nil {
			err = visit(change{point.Kind(), uint64(point.SeqNum()), point.K.UserKey, value})
		}
		if err != nil {
			return err
		}
	}
	return points.Error()
}

// rangeDeletes returns the removals of spans in an sstable.
func rangeDeletes(reader *sstable.Reader) (changes []change, _ error) {
	spans, err := reader.NewRawRangeDelIter(context.Background(), sstable.NoFragmentTransforms, sstable.NoReadEnv)
	if spans == nil || err != nil {
		return nil, err
	}
	defer spans.Close()
	span, err := spans.First()
	for ; span != nil; span, err = spans.Next() {
		changes = append(changes, change{pebble.InternalKeyKindRangeDelete, uint64(span.LargestSeqNum()), bytes.Clone(span.Start), bytes.Clone(span.End)})
	}
	return changes, err
}

var (
	allKeys     = Span{[]byte{0}, []byte{segmentPrefix + 1}}
	recordKeys  = Span{[]byte{0}, []byte{segmentPrefix}}
	segmentKeys = Span{[]byte{segmentPrefix}, []byte{segmentPrefix + 1}}
)

// edgeKey returns the first or the last key that an sstable writes, or nil if there is none.
func (d directory) edgeKey(number uint64, way direction) (key []byte, err error) {
	err = d.withSSTable(number, func(reader *sstable.Reader) error {
		return eachPoint(reader, allKeys, way, func(c change) error {
			key = bytes.Clone(c.key)
			return errEnough
		})
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return key, err
}
