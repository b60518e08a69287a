package function

import (
	"math"
	"slices"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/vecops"
	"github.com/cairn/cairn/simd"
)

const (
	// maxMemoSpread bounds the numbers, and maxMemoCodes the codes, that a table of results covers.
	maxMemoSpread = 1 << 15
	maxMemoCodes  = 1 << 22
	// maxMemoBytes is the size at which remembered strings are dropped.
	maxMemoBytes = 32 << 20
	// A memo may have this many slots for each row seen so far. More would cost more to clear than they save.
	valueSlotsPerRow, bitSlotsPerRow = 4, 64
	// memoLimitDivisor keeps the memos of one query within a sixteenth of the memory limit.
	memoLimitDivisor = 16
	// minMemoRows keeps small queries from setting one up at all.
	minMemoRows = 16
)

// A memo memoizes a function whose only varying argument is dictionary-encoded, or a number in a small range: it
// computes the result once for each distinct value, and looks it up for each row. Slot i stands for the code or number
// first+i. Several varying arguments with small dictionaries are combined into one number.
type memo struct {
	// key is the batch's varying argument, or the combined one.
	key      *column.Vector
	combined column.Vector
	digits   []memoDigit // by argument
	codes    []uint16

	dict  column.DictionaryID
	first int64
	slots int
	seen  int // rows met under this dictionary

	unknown bitmap.Mask
	// marked has the slots that pass a predicate, or for which another function gives NULL.
	marked  bitmap.Mask
	anyNull bool
	// table has numbers, the bits of floats, or codes of strings; lo and hi bound the integers.
	// While the strings are few, their codes are in small instead.
	table   []uint64
	small   []uint8
	lo, hi  int64
	strings *memoStrings
	text    bool
	result  column.Dictionary

	memory  *resource.Account
	charged int64

	pending []uint32
	mask    bitmap.Mask
	args    []*column.Vector
}

// memoises reports whether in.memo will serve these arguments, and makes it ready if so.
func (in *Invoker) memoises(args []*column.Vector, rows int) bool {
	class := in.f.Result.Class()
	if in.f.Volatile || rows < minMemoRows && in.memo == nil || class != column.ClassInt && class != column.ClassFloat && class != column.ClassBytes {
		return false
	}
	varying, last, coded := 0, -1, true
	for i, v := range args {
		if in.fixed.has(i) {
			continue
		}
		if !v.HasOffsets() || in.f.SeesNulls && v.Nulls != nil {
			return false
		}
		varying, last, coded = varying+1, i, coded && v.Form == column.Coded
	}
	if varying == 0 || varying > 1 && !coded {
		return false
	}
	if in.memo == nil {
		in.memo = &memo{text: class == column.ClassBytes}
		if in.env != nil {
			in.memo.memory = in.env.Memos
		}
	}
	m := in.memo
	if m.key = args[last]; varying > 1 && !m.combine(in, args) {
		return false
	}
	return m.cover(m.key, in.isPredicate())
}

// cover gives every code or number of v a slot. It reports false if the table would be large compared with the rows
// seen so far, or memory is short. Another dictionary, or a range that starts elsewhere, empties the memo.
func (m *memo) cover(v *column.Vector, predicate bool) bool {
	first, slots := m.first, m.slots
	if v.Form == column.Coded {
		if v.Dict.ID() != m.dict {
			m.dict, m.seen = v.Dict.ID(), 0
			m.forget()
		}
		first, slots = 0, max(m.slots, v.Dict.Entries().Len)
	} else if lo, hi := v.Base, v.Max(); slots == 0 || lo < first || hi >= first+int64(slots) {
		if v.Spread > maxMemoSpread || lo < math.MinInt64/4 || hi > math.MaxInt64/4 {
			return false
		}
		if slots > 0 { // the range has moved, so leave room for it to move on
			lo, hi = min(lo, first)-int64(slots/2), max(hi, first+int64(slots))+int64(slots/2)
		}
		if hi-lo > 4*maxMemoSpread {
			return false
		}
		first, slots = lo, int(hi-lo)+1
	}
	m.seen += v.Len
	if slots == 0 || predicate && slots > m.seen*bitSlotsPerRow ||
		!predicate && (slots > m.seen*valueSlotsPerRow || slots > maxMemoCodes) {
		return false
	}
	if first != m.first || m.strings != nil && len(m.strings.entries.Heap) > maxMemoBytes {
		m.forget()
	}
	if !m.reserve(slots, predicate) {
		return false
	}
	m.first = first
	if slots > m.slots {
		m.extend(slots, predicate)
	}
	return true
}

// reserve charges for that many slots and the strings so far, if the account has room.
func (m *memo) reserve(slots int, predicate bool) bool {
	bytes := int64(slots) / 4
	if !predicate {
		bytes += 8 * int64(slots)
	}
	if m.strings != nil {
		bytes += int64(m.strings.entries.Footprint())
	}
	if more := resource.HeapCost(bytes) - m.charged; more > 0 {
		if limit := m.memory.Limit(); limit > 0 && m.memory.Used()+more > limit/memoLimitDivisor || m.memory.Need(more) != nil {
			return false
		}
		m.memory.Charge(more)
		m.charged += more
	}
	return true
}

func (m *memo) forget() {
	m.slots, m.unknown, m.marked, m.table, m.small = 0, m.unknown[:0], m.marked[:0], m.table[:0], m.small[:0]
	m.lo, m.hi, m.anyNull, m.strings, m.result = math.MaxInt64, math.MinInt64, false, nil, nil
}

func (m *memo) extend(slots int, predicate bool) {
	if m.slots == 0 {
		m.forget()
	}
	words := bitmap.Words(slots) - len(m.unknown)
	m.unknown = append(m.unknown, make(bitmap.Mask, words)...)
	m.marked = append(m.marked, make(bitmap.Mask, words)...)
	m.unknown.SetRange(m.slots, slots)
	if m.text && len(m.table) == 0 {
		m.small = append(m.small, make([]uint8, slots-m.slots)...)
	} else if !predicate {
		m.table = append(m.table, make([]uint64, slots-m.slots)...)
	}
	m.slots = slots
}

// learn computes the slots that the live rows need and that are unknown.
func (m *memo) learn(in *Invoker, args []*column.Vector, live bitmap.Mask) error {
	v := m.key
	start := int(v.Base - m.first)
	end := int(min(uint64(start)+v.Spread, uint64(m.slots-1))) + 1
	if end-start <= 64*v.Len && !m.unknown[start>>6:bitmap.Words(end)].Any() {
		return nil
	}
	m.pending = m.pending[:0]
	// Computing a small range whole spares later batches the search for unknown slots. A function
	// that can fail must not meet entries that no row uses.
	if !in.f.Fallible && end-start <= min(m.seen/4, 2*column.BatchRows) {
		limits := limitsOf(v.Type)
		for slot := start &^ 63; slot < min(m.slots, (end+63)&^63); slot++ {
			if limits.has(m.first + int64(slot)) {
				m.want(slot)
			}
			m.unknown.Clear(slot)
		}
	} else {
		m.mask = append(m.mask[:0], live...)
		v.KeepInSet(m.mask, m.first, m.unknown)
		m.wantRows(v, m.mask)
	}
	if len(m.pending) == 0 {
		return nil
	}
	err := m.computePending(in, args)
	if err != nil {
		m.forget()
	}
	return err
}

func (m *memo) want(slot int) {
	if m.unknown.Has(slot) {
		m.unknown.Clear(slot)
		m.pending = append(m.pending, uint32(slot))
	}
}

// wantRows is want for the slots of some rows. It has no branch, since repeats come in no pattern.
func (m *memo) wantRows(v *column.Vector, rows bitmap.Mask) {
	slots := slices.Grow(m.pending, v.Len)[:v.Len]
	column.ConvertOffsets(slots, v, uint32(v.Base-m.first))
	unknown, count := m.unknown, 0
	for _, slot := range slots[:simd.Compact(slots, slots, rows)] {
		slots[count] = slot
		count += int(unknown.Bit(int(slot)))
		unknown.Clear(int(slot))
	}
	m.pending = slots[:count]
}

// computePending makes a batch of the arguments that the pending slots stand for, runs the kernel on it, and records
// the results.
func (m *memo) computePending(in *Invoker, args []*column.Vector) error {
	rows, inputs := len(m.pending), grown(&m.args, len(args))
	var numbers []uint32
	if m.digits != nil {
		numbers = slices.Clone(m.pending)
	}
	for i, v := range args {
		switch {
		case in.fixed.has(i):
			inputs[i].Slice(v, 0, rows)
		case numbers != nil:
			column.Gather(inputs[i], v.Dict.Entries(), m.takeDigit(numbers, m.digits[i].base))
			inputs[i].Type = v.Type
		case v.Form == column.Coded:
			column.Gather(inputs[i], v.Dict.Entries(), m.pending)
			inputs[i].Type = v.Type
			prefetch(inputs[i], vecops.AllPositions(min(rows, column.BatchRows)))
		default:
			column.WrapNarrow(inputs[i], v.Type, m.pending, m.first, uint64(m.slots-1))
		}
	}
	if !in.isPredicate() {
		err := in.computeFlat(inputs, rows, nil)
		if err == nil {
			m.store(in.out)
		}
		return err
	}
	m.mask = m.mask.Filled(rows)
	err := in.testFlat(inputs, rows, m.mask)
	for row := range m.mask.Rows() {
		m.marked.Set(int(m.pending[row]))
	}
	return err
}

// store records the results for the pending slots. Strings become codes of a dictionary that keeps its id as it grows,
// so that later operators can go on working with codes.
func (m *memo) store(results *column.Vector) {
	if m.text && m.strings == nil {
		m.strings = newMemoStrings(results.Type)
	}
	words := column.Values[uint64](results)
	for row, slot := range m.pending {
		if results.IsNull(row) {
			m.marked.Set(int(slot))
			m.anyNull = true
			continue
		}
		word := words[row]
		if m.text {
			word = uint64(m.strings.code(column.Span(word).In(results.Heap)))
		}
		m.set(slot, word)
	}
	if !m.text {
		return
	}
	id, entries := vecops.NewDictionaryID(), new(column.Vector)
	if m.result != nil {
		id = m.result.ID()
	}
	entries.Alias(m.strings.entries)
	m.result = vecops.NewDictionary(id, entries)
}

func (m *memo) set(slot uint32, word uint64) {
	m.lo, m.hi = min(m.lo, int64(word)), max(m.hi, int64(word))
	if len(m.small) > 0 {
		if word < fewStrings {
			m.small[slot] = uint8(word)
			return
		}
		m.table = append(m.table, make([]uint64, len(m.small))...)
		simd.Convert(m.table, m.small, 0)
		m.small = m.small[:0]
	}
	m.table[slot] = word
}

// match is Invoker.match through the memo.
func (m *memo) match(in *Invoker, args []*column.Vector, keep bitmap.Mask) error {
	if err := m.learn(in, args, keep); err != nil {
		return err
	}
	m.key.KeepInSet(keep, m.first, m.marked)
	return nil
}

// values makes in.out from the memo.
func (m *memo) values(in *Invoker, args []*column.Vector, live bitmap.Mask) error {
	if err := m.learn(in, args, live); err != nil {
		return err
	}
	v, out, t := m.key, in.out, in.f.Result
	table := m.table[min(int(v.Base-m.first), len(m.table)):]
	switch {
	case m.lo > m.hi: // no row has had a value yet
		out.Reset(t, v.Len)
		blank(out)
	case len(m.small) > 0:
		out.ResetNarrow(t, v.Len, column.Lane8, 0, uint64(m.hi))
		lookUpBytes(column.Values[uint8](out), v, m.small[v.Base-m.first:], 0, uint64(m.hi))
		out.SetDictionary(t, m.result)
	case t.Class() == column.ClassFloat:
		out.Reset(t, v.Len)
		lookUp(column.Values[uint64](out), v, table, 0, math.MaxUint64)
	default:
		spread := uint64(m.hi - m.lo)
		out.ResetNarrow(t, v.Len, column.LaneFor(spread), m.lo, spread)
		switch out.Lane {
		case column.Lane8:
			lookUpBytes(column.Values[uint8](out), v, table, uint64(m.lo), spread)
		case column.Lane16:
			lookUp(column.Values[uint16](out), v, table, uint64(m.lo), spread)
		case column.Lane32:
			lookUp(column.Values[uint32](out), v, table, uint64(m.lo), spread)
		default:
			lookUp(column.Values[uint64](out), v, table, uint64(m.lo), spread)
		}
		if m.result != nil {
			out.SetDictionary(t, m.result)
		}
	}
	if m.anyNull {
		v.KeepInSet(live, m.first, m.marked)
		if live.Any() {
			out.Nulls = live
		}
	}
	return nil
}

// lookUp sets each row to its entry in table, less base. Capping that at spread makes the rows
// of unknown slots safe.
func lookUp[T, E simd.Lane](out []T, v *column.Vector, table []E, base, spread uint64) {
	switch v.Lane {
	case column.Lane8:
		lookUpLane(out, column.Values[uint8](v), table, base, spread)
	case column.Lane16:
		lookUpLane(out, column.Values[uint16](v), table, base, spread)
	case column.Lane32:
		lookUpLane(out, column.Values[uint32](v), table, base, spread)
	default:
		lookUpLane(out, column.Values[uint64](v), table, base, spread)
	}
}

// lookUpBytes is lookUp, in a register if v has few values.
func lookUpBytes[E simd.Lane](out []uint8, v *column.Vector, table []E, base, spread uint64) {
	var few simd.Table
	if v.Lane != column.Lane8 || v.Spread >= uint64(len(few)) {
		lookUp(out, v, table, base, spread)
		return
	}
	for i, entry := range table[:min(len(table), len(few))] {
		few[i] = uint8(min(uint64(entry)-base, spread))
	}
	simd.Lookup(out, column.Values[uint8](v), &few)
}

func lookUpLane[T, S, E simd.Lane](out []T, offsets []S, table []E, base, spread uint64) {
	out = out[:len(offsets)]
	for i, offset := range offsets {
		out[i] = T(min(uint64(table[offset])-base, spread))
	}
}
