package txn

import (
	"context"
	"sync"

	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/txn/internal/keyindex"
	"github.com/cairn/cairn/txn/internal/store"
)

// A keySort merges the entries of indexes and runs in the order of their hashes. If they do not fit in its memory it
// makes several passes, each over a range of hashes. A pass reads only its own pages of a run, but all of each index.
type keySort struct {
	tableReader
	members []route
	shape   keyindex.Shape
	runs    []covered // have the entries of some of the members
	workers int
	bytes   int // for the entries of one pass
}

// mostSortBytes bounds a pass whatever the memory limit, since fresh memory costs about as much as reading the indexes twice more.
const mostSortBytes = 256 << 20

func (r tableReader) newKeySort(members []route, runs []covered, workers, bytes int) *keySort {
	return &keySort{r, members, keyindex.ShapeOf(entriesOf(members), len(members)), runs, workers, min(bytes, mostSortBytes)}
}

// eachSlice visits the slices of the result, concurrently.
func (s *keySort) eachSlice(ctx context.Context, visit func(*keyindex.Slice) error) error {
	passes := s.shape.Entries*keyindex.EntryBytes/s.bytes + 1
	step := (s.shape.Slices() + passes - 1) / passes
	for first := 0; first < s.shape.Slices(); first += step {
		if err := s.pass(ctx, first, min(first+step, s.shape.Slices()), visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *keySort) pass(ctx context.Context, first, end int, visit func(*keyindex.Slice) error) error {
	sorter := keyindex.NewSorter(&s.shape, first, end, s.db.memory)
	defer sorter.Free()
	loose, err := s.addRuns(ctx, sorter)
	if err != nil {
		return err
	}
	var adding sync.Mutex
	err = resource.ForEach(ctx, s.workers, len(s.members), func(_, member int) error {
		route := s.members[member]
		if loose[route.part] != member {
			return nil
		}
		defer resource.Share()
		return s.withIndex(route, func(index *keyindex.Index) {
			adding.Lock()
			defer adding.Unlock()
			sorter.AddIndex(index, member)
		})
	})
	if err != nil {
		return err
	}
	return resource.ForEach(ctx, s.workers, end-first, func(_, task int) error {
		defer resource.Share()
		slice := sorter.Take(first + task)
		defer slice.Free()
		return visit(slice)
	})
}

// addRuns returns the number of each member that the runs do not cover, and -1 for the others.
func (s *keySort) addRuns(ctx context.Context, sorter *keyindex.Sorter) (loose map[*part]int, _ error) {
	loose = make(map[*part]int, len(s.members))
	for member, route := range s.members {
		loose[route.part] = member
	}
	for _, c := range s.runs {
		numbers := make([]int, len(c.routes))
		for i, route := range c.routes {
			if numbers[i] = -1; route.part != nil {
				numbers[i], loose[route.part] = loose[route.part], -1
			}
		}
		first, end := sorter.PagesOf(&c.shape)
		if err := s.eachPage(ctx, c.keyRun, first, end, func(p keyindex.Page) error { return sorter.AddPage(p, numbers) }); err != nil {
			return nil, err
		}
	}
	return loose, nil
}

// withIndex lends out the index of a route without adding it to the cache.
func (r tableReader) withIndex(route route, use func(*keyindex.Index)) error {
	if route.key.held != nil {
		use(route.key.held)
		return nil
	}
	data := resource.Alloc[byte](r.db.memory, route.key.size)
	defer resource.Free(r.db.memory, data)
	index, err := r.view(route.part).readIndexInto(data, route.key)
	if err != nil {
		route.part.unreadable.Store(true)
		return err
	}
	use(index)
	return nil
}

// writeRun stores the result, whose members must be in the order of a run's.
func (s *keySort) writeRun(ctx context.Context, key uint64, loader *store.Loader) (*keyRun, error) {
	run := &keyRun{key: key, slices: make([]uint64, s.shape.Slices())}
	run.setShape(s.shape)
	for _, route := range s.members {
		run.members = append(run.members, route.part.indexSegment(route.key))
	}
	err := s.eachSlice(ctx, func(slice *keyindex.Slice) (err error) {
		arena := resource.NewArena(s.db.memory)
		defer arena.Free()
		run.slices[slice.Number], err = loader.Add(slice.Pages(arena))
		return err
	})
	if err != nil {
		return nil, err
	}
	return run, loader.Finish()
}
