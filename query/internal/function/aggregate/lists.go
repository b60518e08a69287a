package aggregate

import "github.com/cairn/cairn/internal/resource"

// groupLists has a list for each group.
type groupLists[T any] struct {
	memory  *resource.Account
	arena   *resource.Arena
	lists   [][]T
	fetched T
}

// listHeaderBytes is what a group costs on the Go heap, with the collector's headroom.
const listHeaderBytes = 48

func newGroupLists[T any](memory *resource.Account) groupLists[T] {
	return groupLists[T]{memory: memory, arena: resource.NewArena(memory)}
}

func (l *groupLists[T]) Grow(groups int) {
	if more := groups - len(l.lists); more > 0 {
		l.memory.Charge(int64(more) * listHeaderBytes)
		l.lists = append(l.lists, make([][]T, more)...)
	}
}

func (l *groupLists[T]) Free() {
	l.memory.Release(int64(len(l.lists)) * listHeaderBytes)
	l.arena.Free()
	l.lists = nil
}

// fetch prefetches the ends of some groups' lists. Reading them in a tight loop lets the cache misses overlap.
func (l *groupLists[T]) fetch(groups []uint32) {
	const cachedLists = 16 << 10
	for i := 0; i < len(groups) && len(l.lists) > cachedLists; i++ {
		if list := l.lists[groups[i]]; len(list) > 0 {
			l.fetched = list[len(list)-1]
		}
	}
}

// extend lengthens a group's list, and returns the new items.
func (l *groupLists[T]) extend(group uint32, more int) []T {
	list := &l.lists[group]
	n := len(*list)
	if n+more > cap(*list) {
		grown := resource.Take[T](l.arena, max(n+more, 2*n))
		copy(grown, *list)
		*list = grown
	}
	*list = (*list)[:n+more]
	return (*list)[n:]
}
