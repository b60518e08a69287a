package function

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// freeBytes is how large the result for a batch may be without a charge.
const freeBytes = 512 << 10

// A Budget charges for the large results of one statement's functions, until the statement ends. A nil Budget allows all.
type Budget struct {
	Account *resource.Account
	// Workers is how many Invokers of one function can be in use at a time.
	Workers int
	// Most, unless zero, is the largest result that it allows.
	Most  int
	whole *Budget // which it draws on, or nil

	mu      sync.Mutex
	charged map[*Scalar]int
}

// SmallResults is a Budget that refuses all that would have to be charged.
var SmallResults = &Budget{Account: resource.NewAccount(1), Workers: 1}

// DrawOn makes b one worker's view of another budget, so that it can have a Most of its own.
func (b *Budget) DrawOn(whole *Budget) { b.Account, b.whole = whole.Account, whole }

// grow charges for more bytes of a result, which then has that size. Invokers come and go, as in each round of a
// recursion, so a function pays for no more of them than can be in use.
func (b *Budget) grow(f *Scalar, more, size int) error {
	if b.Most > 0 && size > b.Most {
		return &resource.MemoryError{Needed: int64(size), Limit: int64(b.Most)}
	}
	if b.whole != nil {
		return b.whole.grow(f, more, size)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if more = min(more, b.Workers*size-b.charged[f]); more <= 0 {
		return nil
	}
	cost := resource.HeapCost(more)
	if err := b.Account.Need(cost); err != nil {
		return err
	}
	if b.charged == nil {
		b.charged = map[*Scalar]int{}
	}
	b.charged[f] += more
	b.Account.Charge(cost)
	return nil
}

// reserve charges for a result of that size, unless that has been done, or returns a *resource.MemoryError.
// A kernel that can make much from little calls it before it takes the memory.
func (c *call) reserve(bytes int) error {
	bytes -= freeBytes
	if bytes <= c.reserved || c.env == nil || c.env.Results == nil {
		return nil
	}
	err := c.env.Results.grow(c.f, bytes-c.reserved, bytes)
	if err == nil {
		c.reserved = bytes
	}
	return err
}

// FirstValue returns the first row of a vector, if there is room for its elements as Values, which are far larger.
func (env *Env) FirstValue(v *column.Vector) (column.Value, error) {
	if bytes := partsOf(v, 0) * int(unsafe.Sizeof(column.Value{})); bytes > 8*freeBytes && env != nil && env.Results != nil {
		if err := env.Results.Account.Need(resource.HeapCost(bytes)); err != nil {
			return column.Value{}, err
		}
	}
	return v.Value(0), nil
}

// partsOf counts the values within a row.
func partsOf(v *column.Vector, row int) (count int) {
	if v.Form == column.Constant {
		row = 0
	}
	if v.Type.Class() != column.ClassList {
		for _, field := range v.Children {
			count += 1 + partsOf(field, row)
		}
		return count
	}
	list, elements := column.Values[column.Span](v)[row], v.Children[0]
	for at := list.Start(); elements.Type.IsNested() && at < list.End(); at++ {
		count += partsOf(elements, at)
	}
	return count + list.Len()
}

func outOfMemory(err error) bool {
	_, is := errors.AsType[*resource.MemoryError](err)
	return is
}
