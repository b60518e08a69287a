package txn

import (
	"math/bits"
	"slices"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// bloomIndex is the skipping index of CREATE INDEX: a Bloom filter, which serves = and IN.
type bloomIndex struct{}

// mostBloomValues is the number of values above which one of them gets through nearly every filter.
const mostBloomValues = 512

func (bloomIndex) name() string { return "Bloom filter" }

func (bloomIndex) build(values *column.Batch) []byte {
	return resource.Cast[byte](keyindex.NewBloom(keyindex.KeysOf(values).Hashes()).Folded())
}

func (bloomIndex) wellFormed(data []byte) bool {
	return len(data) >= 8 && bits.OnesCount(uint(len(data))) == 1
}

func (bloomIndex) test(t column.Type, index int, filters []column.Filter) func(data []byte) bool {
	values := fixedValues(filters, index)
	if len(values) == 0 || len(values) > mostBloomValues {
		return nil
	}
	v := column.NewVector(t, len(values))
	for row, value := range values {
		v.SetValue(row, value)
	}
	hashes := keyindex.KeysOf(&column.Batch{Len: v.Len, Columns: []*column.Vector{v}}).Hashes()
	return func(data []byte) bool {
		return slices.ContainsFunc(hashes, keyindex.Bloom(resource.Cast[uint64](data)).MayHave)
	}
}
