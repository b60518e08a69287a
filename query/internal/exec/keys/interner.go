package keys

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// concurrentShards is a power of two.
const concurrentShards = 16

// An interner gives each distinct string of a key column a dense code. If the first vector that it
// meets is coded, that dictionary is its base: those codes stand, and other strings follow them.
type interner struct {
	memory *resource.Account

	adopted sync.Once
	base    column.Dictionary
	baseLen uint32
	// baseShared says that the shards have the base's strings too, so that other strings need only one lookup.
	sharing, baseShared atomic.Bool

	next   atomic.Uint32
	shards []shard

	located sync.Once
	places  []place // by code, from baseLen

	mu           sync.Mutex
	translations []*[]uint32
}

type place struct{ shard, record uint32 }

func newInterner(memory *resource.Account, workers int) *interner {
	in := &interner{memory: memory, shards: make([]shard, 1)}
	if workers > 1 {
		in.shards = make([]shard, concurrentShards)
	}
	return in
}

func (in *interner) adopt(v *column.Vector) {
	in.adopted.Do(func() {
		if v.Form == column.Coded && v.Dict.Unique() {
			in.base, in.baseLen = v.Dict, uint32(v.Dict.Entries().Len)
			in.next.Store(in.baseLen)
		}
	})
}

// shareBase copies the base's strings into the shards, under their codes. Until it is done, encoders find those in the
// base, and so never add one themselves.
func (in *interner) shareBase() {
	if !in.sharing.CompareAndSwap(false, true) {
		return
	}
	for code := range in.baseLen {
		value := in.base.Entries().Bytes(int(code))
		hash := xxh3.Hash(value)
		s := &in.shards[in.shardOf(hash)]
		s.mu.Lock()
		s.reserve(in.memory, 1)
		record := s.add(in.memory, value)
		*s.find(value, uint32(hash)), s.added[len(s.added)-1].code = slot{uint32(hash), record}, code
		s.setCode(record, code)
		s.mu.Unlock()
	}
	in.baseShared.Store(true)
}

func (in *interner) shardOf(hash uint64) int { return int(hash>>32) & (len(in.shards) - 1) }

func (in *interner) free() {
	for i := range in.shards {
		in.shards[i].free(in.memory)
	}
	for _, translation := range in.translations {
		resource.Free(in.memory, *translation)
	}
	resource.Free(in.memory, in.places)
	in.shards, in.translations, in.places = nil, nil, nil
}

// A query is one string to be found in a shard.
type query struct {
	span column.Span
	hash uint32
	row  uint32
}

// absent is the code of a string that was never encoded.
const absent = ^uint32(0)

// resolve sets codes[q.row] for each query. It adds the new strings, or else takes no lock.
func (in *interner) resolve(s *shard, heap []byte, queries []query, codes []uint32, add bool) {
	if add {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reserve(in.memory, len(queries))
	} else if len(s.added) == 0 {
		for _, q := range queries {
			codes[q.row] = absent
		}
		return
	}
	known := len(s.added)
	for now := range slices.Chunk(queries, overlappedQueries) {
		s.prefetch(now)
		for _, q := range now {
			value := q.span.In(heap)
			found := s.find(value, q.hash)
			if found.record == 0 && add {
				*found = slot{q.hash, s.add(in.memory, value)}
			}
			codes[q.row] = found.record
		}
	}
	// The new strings take their codes together, since the workers contend for the counter.
	if fresh := s.added[known:]; len(fresh) > 0 {
		first := in.next.Add(uint32(len(fresh))) - uint32(len(fresh))
		for i := range fresh {
			fresh[i].code = first + uint32(i)
			s.setCode(fresh[i].record, fresh[i].code)
		}
	}
	for _, q := range queries {
		codes[q.row] = s.codeOf(codes[q.row])
	}
}

func (in *interner) locate() {
	in.places = resource.Alloc[place](in.memory, int(in.next.Load()-in.baseLen))
	for i := range in.shards {
		for _, a := range in.shards[i].added {
			if a.code >= in.baseLen {
				in.places[a.code-in.baseLen] = place{uint32(i), a.record}
			}
		}
	}
}

// decode makes out the strings with some codes, which stay codes if the base has them all.
func (in *interner) decode(out *column.Vector, t column.Type, codes *column.Vector) {
	if in.baseLen > 0 && in.next.Load() == in.baseLen && codes.Base >= 0 && codes.Max() < int64(in.baseLen) {
		out.Alias(codes)
		out.SetDictionary(t, in.base)
		return
	}
	in.located.Do(in.locate)
	out.Reset(t, codes.Len)
	// The strings lie all over the shards. Finding many before copying any lets their cache misses overlap.
	var values [64][]byte
	for start := 0; start < codes.Len; start += len(values) {
		found := values[:min(len(values), codes.Len-start)]
		for i := range found {
			switch code := uint32(codes.Int(start + i)); {
			case codes.IsNull(start + i):
				found[i] = nil
			case code < in.baseLen:
				found[i] = in.base.Entries().Bytes(int(code))
			default:
				at := in.places[code-in.baseLen]
				found[i] = in.shards[at.shard].valueOf(at.record)
			}
		}
		for i, value := range found {
			out.SetBytes(start+i, value)
		}
	}
	if codes.Nulls != nil {
		copy(out.OwnNulls(), codes.Nulls)
	}
}
