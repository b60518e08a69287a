package pgwire

import (
	"context"
	"errors"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/db/pgwire/internal/pgvalue"
)

// remoteRows is a result as it arrives: a source that can be scanned once, in one morsel, and its own scan and reader.
type remoteRows struct {
	client                  *Client
	schema                  column.Schema
	columns                 []int
	scanned, claimed, ended bool
}

func (r *remoteRows) Schema() column.Schema             { return r.schema }
func (*remoteRows) EstimateRows() int64                 { return column.BatchRows }
func (*remoteRows) Stats(int) column.Stats              { return column.Stats{} }
func (*remoteRows) Parallelism() int                    { return 1 }
func (r *remoteRows) NewReader() (column.Reader, error) { return r, nil }
func (*remoteRows) Close() error                        { return nil }

func (r *remoteRows) Scan(_ context.Context, request column.ScanRequest) (column.Scan, error) {
	if r.scanned || len(request.Filters) > 0 {
		return nil, errors.New("the rows from a server can be read once, as they are; filter them in the SQL")
	}
	r.scanned, r.columns = true, request.Columns
	return r, nil
}

func (r *remoteRows) NextMorsel() (number int, ok bool, _ error) {
	ok, r.claimed = !r.claimed, true
	return 0, ok, nil
}

// receive returns the next row, or nil at the end.
func (r *remoteRows) receive() ([]byte, error) {
	data, err := r.client.receive()
	r.ended = data == nil
	return data, err
}

// batchBytes cuts a batch of wide rows short.
const batchBytes = 4 << 20

func (r *remoteRows) Next() (*column.Batch, error) {
	values, rows := make([][]column.Value, len(r.schema)), 0
	for bytes := 0; !r.ended && rows < column.BatchRows && bytes < batchBytes; rows++ {
		data, err := r.receive()
		if err != nil {
			return nil, err
		} else if data == nil {
			break
		}
		row := pgvalue.NativeReader{Rest: data}
		for i, field := range r.schema {
			values[i] = append(values[i], row.Value(field.Type))
		}
		if bytes += len(data); row.Err != nil {
			return nil, row.Err
		}
	}
	if rows == 0 {
		return nil, nil
	}
	b := &column.Batch{Len: rows}
	for _, i := range r.columns {
		b.Columns = append(b.Columns, column.VectorOf(r.schema[i].Type, values[i]...))
	}
	return b, nil
}
