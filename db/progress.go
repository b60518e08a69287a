package db

import (
	"context"

	"github.com/cairn/cairn/internal/resource"
)

// WithProgress returns a context for a statement, [DB.Check] or [DB.Vacuum], and a function that any
// goroutine may call to learn how far that work is, in rows read or rewritten. Both counts are
// estimates, and the total may grow. Work that follows the last row, such as a sort, is not counted.
func WithProgress(ctx context.Context) (_ context.Context, progress func() (done, total int64)) {
	ctx, meter := resource.WithMeter(ctx)
	return ctx, meter.Read
}
