package db

import (
	"time"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/internal/gostruct"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
	"github.com/cairn/cairn/internal/textform"
)

// Rows is the result of a statement, for one goroutine to read. The query runs only a little ahead of
// the reader, and holds its snapshot and memory until the last row is read, Close is called or its
// context ends. If Rows that nobody reads hold half the memory limit, further ones are refused with [ErrTooManyOpenRows].
type Rows struct {
	schema  column.Schema
	zone    *time.Location
	changed int64
	tags    gostruct.Tags
	threads int         // for turning the rows into Go values
	report  *FileReport // filled when the statement ends

	ready  []*column.Batch  // come before those of the stream
	stream *stream          // nil if the statement has ended
	ticket *resource.Ticket // counts the batches; may be nil
	batch  *column.Batch
	row    int
	err    error

	scanners []gobind.ColumnScanner // made for the first long batch that is scanned
}

// Schema returns the names and types of the columns. It is empty if the statement has no result.
func (r *Rows) Schema() column.Schema { return r.schema }

// Zone returns the connection's time zone, in which a TIMESTAMPTZ is to be shown.
func (r *Rows) Zone() *time.Location {
	if r.zone == nil {
		return time.UTC
	}
	return r.zone
}

// RowsChanged returns how many rows the statement inserted, updated, deleted or exported.
func (r *Rows) RowsChanged() int64 { return r.changed }

// Next moves to the next row, and reports whether there is one. After false, see Err.
func (r *Rows) Next() bool {
	if r.row++; r.batch != nil && r.row < r.batch.Len {
		return true
	}
	return r.NextBatch() != nil
}

// NextBatch returns the next rows by column, or nil at the end. They are the caller's to keep, but
// not to change. It skips what Next has left of the batch before.
func (r *Rows) NextBatch() *column.Batch {
	if r.batch != nil && r.ticket != nil {
		r.ticket.Drop(heapBytes(r.batch))
	}
	r.batch, r.row = nil, 0
	if r.await(); len(r.ready) > 0 {
		r.batch, r.ready[0], r.ready = r.ready[0], nil, r.ready[1:]
	} else {
		r.releaseTicket()
	}
	return r.batch
}

func (r *Rows) releaseTicket() {
	if r.ticket != nil {
		r.ticket.Close()
		r.ticket = nil
	}
}

// await returns when a batch is ready or the statement has ended.
func (r *Rows) await() {
	if len(r.ready) > 0 || r.stream == nil {
		return
	}
	if b, ok := <-r.stream.batches; ok {
		r.ready = append(r.ready, b)
		return
	}
	r.err, r.stream = r.stream.err, nil
}

func inColumn(name string, err error) error {
	return sqlstate.DatatypeMismatch.Errorf("column %s: %w", textform.QuoteName(name), err)
}

// Err returns the error that ended the rows early, if any.
func (r *Rows) Err() error { return r.err }

// Close stops the query and frees what it holds. It returns Err, and may be called again.
func (r *Rows) Close() error {
	if r.stream != nil {
		r.stream.stop(nil)
	}
	r.releaseTicket()
	r.ready, r.stream, r.batch, r.scanners = nil, nil, nil, nil
	return r.err
}
