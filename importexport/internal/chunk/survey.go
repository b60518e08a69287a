package chunk

import (
	"context"
	"errors"

	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

const (
	// sampleBytes is how much of a table's files types are first inferred from.
	sampleBytes = 1 << 20
	// HeadBytes is how much of a file is first read for its layout, and the least that is sampled.
	HeadBytes = 64 << 10
)

// A Survey is a pass over a file that gathers evidence of its types.
type Survey struct {
	Body *Body
	// Start returns what one worker calls for each chunk, to count its rows, and what it calls last.
	Start func() (visit func(*Chunk) (rows int64), finish func())
}

// RunSurveys samples the files of a table and then, if inconclusive says so, reads them whole.
// It reports whether every row was seen, and leaves each body with an estimate of its rows.
func RunSurveys(ctx context.Context, in *format.Input, surveys []Survey, inconclusive func() bool) (exact bool, err error) {
	exact = true
	for _, s := range surveys {
		ended, err := s.run(ctx, in, max(sampleBytes/len(surveys), HeadBytes))
		if err != nil {
			return false, err
		}
		exact = exact && ended
	}
	if exact || !inconclusive() {
		return exact, nil
	}
	for _, s := range surveys {
		if _, err := s.run(ctx, in, 0); err != nil {
			return false, err
		}
	}
	return true, nil
}

// run reads about that many bytes, or all if zero, and reports whether that was all.
func (s Survey) run(ctx context.Context, in *format.Input, bytes int) (ended bool, err error) {
	body := s.Body
	chunks, err := body.open(in.Memory)
	if err != nil {
		return false, err
	}
	workers := min(in.Threads, int(body.Size)/chunks.size+1)
	if bytes > 0 {
		workers, chunks.size = 1, min(chunks.size, bytes)
	}
	err = resource.Parallel(ctx, workers, func(ctx context.Context, _ int) error {
		var c Chunk
		visit, finish := s.Start()
		defer func() {
			finish()
			resource.Free(in.Memory, c.Data)
		}()
		for ctx.Err() == nil {
			if ok, err := chunks.next(&c); !ok {
				return err
			}
			if found := visit(&c); bytes > 0 {
				body.Rows = found
				if !c.Last {
					body.Rows = found * body.Size / int64(len(c.Data))
				}
				return nil
			}
		}
		return ctx.Err()
	})
	return chunks.Ended(), errors.Join(err, chunks.Close())
}
