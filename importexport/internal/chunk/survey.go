package chunk

import (
	"context"
	"errors"

	"github.com/cairn/cairn/internal/resource"
)

// sampleBytes is how much of a table's files types are first inferred from.
const sampleBytes = 1 << 20

// SampleBytes returns the sample of each of that many files.
func SampleBytes(files, least int) int { return max(sampleBytes/files, least) }

// A Survey is a pass over a file that gathers evidence of its types.
type Survey struct {
	// Bytes is about how much is read, or zero for all.
	Bytes int
	// TextBytes is about how long the text is.
	TextBytes int64
	Threads   int
	// Start returns what one worker calls for each chunk, to count its rows, and what it calls last.
	Start func() (visit func(*Chunk) (rows int64), finish func())
}

// Run closes the reader, and reports whether it read all. After a sample it sets rows to an estimate for the file.
func (s Survey) Run(ctx context.Context, chunks *Reader, rows *int64) (ended bool, err error) {
	workers := min(s.Threads, int(s.TextBytes)/chunks.Size+1)
	if s.Bytes > 0 {
		workers, chunks.Size = 1, min(chunks.Size, s.Bytes)
	}
	err = resource.Parallel(ctx, workers, func(ctx context.Context, _ int) error {
		var c Chunk
		visit, finish := s.Start()
		defer func() {
			finish()
			resource.Free(chunks.memory, c.Data)
		}()
		for ctx.Err() == nil {
			if ok, err := chunks.Next(&c); !ok {
				return err
			}
			if found := visit(&c); s.Bytes > 0 {
				if *rows = found; !c.Last {
					*rows = found * s.TextBytes / int64(len(c.Data))
				}
				return nil
			}
		}
		return ctx.Err()
	})
	return chunks.Ended(), errors.Join(err, chunks.Close())
}
