package db

import (
	"context"
	"iter"

	"github.com/cairn/cairn/internal/gobind"
)

// InsertSeq is [Insert] for more structs than should be in memory at once. It ranges over them once,
// and inserts them a chunk at a time, so what they point at must not be reused for later ones.
// They become durable and visible when tx commits. After an error tx has the chunks before the one
// that failed, and should be rolled back. A sequence may be spent once it is read, so [DB.Update] does
// not run the transaction again after a conflict, but returns the *ConflictError.
func InsertSeq[T any](ctx context.Context, tx *Tx, table string, items iter.Seq[T]) error {
	tx.inner.ForbidRetry()
	return gobind.InChunks(items, tagsOf(tx), func(chunk []T) error { return Insert(ctx, tx, table, chunk) })
}
