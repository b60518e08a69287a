package txn

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// A schema is a table's definition, with the ids and the state that go with it. It is immutable.
type schema struct {
	def     *catalog.TableDef
	fields  column.Schema
	members map[int][]*catalog.Member // of the struct columns
	layout  *layout
	columns []tableColumn
	keys    []uint64 // the id of each of def.Keys
	// rules changes with a new constraint that storage cannot hold the rows of concurrent writers against.
	rules uint64
	// converted counts the columns that have been computed anew since the database was opened. conversions has the last few,
	// which one transaction made, for the writers that began before it committed.
	converted   int
	conversions []*conversion
	// verifiers has one for each CHECK that has been added since the database was opened.
	verifiers []*verifier
	// declared and declaredFields leave out the hidden columns, as queries see the table.
	declared       *catalog.TableDef
	declaredFields column.Schema
}

type tableColumn struct {
	fill       column.Value // the value in parts that are older than the column
	dictionary *dictionary
	identity   *identity
	widened    bool // since the database was opened, so parts may have a narrower type
}

// edited returns a copy whose lists the caller may change. It must then call derive.
func (s *schema) edited() *schema {
	c := *s
	c.def, c.columns, c.keys = s.def.Clone(), slices.Clone(s.columns), slices.Clone(s.keys)
	return &c
}

func (s *schema) allColumns() []int {
	all := make([]int, len(s.columns))
	for i := range all {
		all[i] = i
	}
	return all
}

func (s *schema) uses(d *dictionary) bool {
	return slices.ContainsFunc(s.columns, func(c tableColumn) bool { return c.dictionary == d })
}

// A layout lists columns by id, in the order of a part's slots. Ids outlast renames and drops.
type layout struct {
	ids   []uint64
	slots map[uint64]int
}

func newLayout(ids []uint64) *layout {
	l := &layout{ids: ids, slots: make(map[uint64]int, len(ids))}
	for slot, id := range ids {
		l.slots[id] = slot
	}
	return l
}

// find returns the slot of the column that has that slot in other, or -1.
func (l *layout) find(other *layout, slot int) int {
	if l == other {
		return slot
	}
	if slot, ok := l.slots[other.ids[slot]]; ok {
		return slot
	}
	return -1
}

// An identity numbers the rows of a column. All versions share it, so no number is given twice.
type identity struct{ last atomic.Int64 }

func (c *identity) reserve(def catalog.ColumnDef, n int) (int64, error) {
	_, greatest := def.Type.Range()
	limit, fits := greatest.Int64()
	if !fits {
		limit = math.MaxInt64
	}
	for {
		last := c.last.Load()
		if last > limit-int64(n) {
			return 0, sqlstate.SequenceLimitExceeded.Errorf("identity column %s has reached the greatest %s", textform.QuoteName(def.Name), def.Type)
		}
		if c.last.CompareAndSwap(last, last+int64(n)) {
			return last + 1, nil
		}
	}
}

// pass makes later numbers greater than one that was written.
func (c *identity) pass(number int64) {
	for last := c.last.Load(); last < number && !c.last.CompareAndSwap(last, number); {
		last = c.last.Load()
	}
}
