package dict

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/cairn/cairn/internal/resource"
)

// stretchBytes is about what a worker decodes ahead. It repays the seek, and stays in the processor's cache.
const stretchBytes = 512 << 10

// eachPageInParallel is eachPage from the first entry on. Workers decode stretches of pages, and visit them in turn.
// The entries are expected to take entrySize each, which is zero if they are too few to share out.
func (d *Dict) eachPageInParallel(length int, entrySize float64, visit func(p *page, first, end int) error) error {
	if entrySize == 0 || d.options.Threads < 2 {
		return d.eachPage(0, length, visit)
	}
	// Appending takes about a quarter of the time, so more workers would only wait.
	const mostWorkers = 4
	stretch := int(stretchBytes/entrySize) + 1
	var next atomic.Int64
	var turns resource.Turns
	return resource.Parallel(context.Background(), min(d.options.Threads, mostWorkers), func(ctx context.Context, _ int) error {
		var ahead pagesAhead
		for turn := int(next.Add(1) - 1); turn*stretch < length; turn = int(next.Add(1) - 1) {
			for from, to := turn*stretch, min((turn+1)*stretch, length); from < to; {
				var err error
				if from, err = ahead.fill(d, from, to); err == nil {
					err = turns.Wait(ctx, turn)
				}
				if err == nil {
					err = ahead.flush(visit)
				}
				if err != nil {
					return err
				}
			}
			turns.Done()
		}
		return nil
	})
}

// pagesAhead are decoded pages that wait for their turn. Past count they are spare.
type pagesAhead struct {
	pages []pageRange
	count int
}

type pageRange struct {
	page
	first, end int
}

var errEnoughAhead = errors.New("the entries are longer than expected")

// fill decodes the entries from one up to another, or fewer if they take too much, and returns where it has stopped.
func (a *pagesAhead) fill(d *Dict, from, to int) (int, error) {
	bytes := 0
	err := d.eachPage(from, to, func(p *page, first, end int) error {
		if a.count == len(a.pages) {
			a.pages = append(a.pages, pageRange{})
		}
		kept := &a.pages[a.count]
		kept.page, *p, kept.first, kept.end = *p, kept.page, first, end
		a.count, from, bytes = a.count+1, end, bytes+len(kept.text)
		if bytes > 2*stretchBytes {
			return errEnoughAhead
		}
		return nil
	})
	if errors.Is(err, errEnoughAhead) {
		return from, nil
	}
	return from, err
}

func (a *pagesAhead) flush(visit func(p *page, first, end int) error) error {
	waiting := a.pages[:a.count]
	a.count = 0
	for i := range waiting {
		if err := visit(&waiting[i].page, waiting[i].first, waiting[i].end); err != nil {
			return err
		}
	}
	return nil
}
