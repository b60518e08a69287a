package json

import (
	"context"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/chunk"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/jsonscan"
)

// batchCells keeps the batches of very wide tables small.
const batchCells = 256 << 10

// A source is one file of a table.
type source struct {
	*table
	chunk.Body
	number  int
	framing framing
	kind    rowKind
}

func (s *source) Schema() column.Schema { return s.schema }

func (s *source) Scan(ctx context.Context, request column.ScanRequest) (column.Scan, error) {
	return s.ScanWith(ctx, request, s.newReader)
}

func (s *source) newReader(cursor *chunk.Cursor, sieve *column.Sieve) (column.Reader, func()) {
	t := s.table
	r := &reader{source: s, chunk: cursor, sieve: sieve, decoder: decoder{table: t}, vectors: make([]*column.Vector, len(t.schema))}
	r.root = r.newNode(t.row, "")
	r.batch.SetWidth(len(sieve.Columns))
	for i, c := range sieve.Columns {
		r.vectors[c] = r.batch.Columns[i]
	}
	for i, n := range r.root.children {
		switch {
		case r.vectors[i] != nil:
		case t.in.Reject != nil && n.declared: // which rows are bad must not depend on the columns asked for
			r.vectors[i] = new(column.Vector)
		default:
			n.route = skipRoute
		}
	}
	return r, func() {}
}

type reader struct {
	decoder
	source *source
	sieve  *column.Sieve
	root   *node
	// vectors has one for each of the table's columns, or nil. positions has the columns of rows without keys.
	vectors   []*column.Vector
	positions []*node

	chunk  *chunk.Cursor
	cursor rowCursor
	batch  column.Batch
	live   bitmap.Mask
}

func (r *reader) NextMorsel() (int, bool, error) {
	r.cursor = rowCursor{framing: r.source.framing, chunk: &r.chunk.Chunk}
	return r.chunk.NextMorsel()
}

// Next decodes a batch of rows. A rejected row keeps its place in the vectors, and is cleared in the mask of live rows.
func (r *reader) Next() (*column.Batch, error) {
	room := min(column.BatchRows, batchCells/len(r.vectors))
	for i, v := range r.vectors {
		if v != nil {
			v.Reset(r.schema[i].Type, room)
		}
	}
	rows, rejected := 0, false
	for ; rows < room && r.cursor.next(); rows++ {
		end := r.readRow(rows)
		r.markAbsent(rows)
		if end == r.cursor.end {
			continue
		}
		if err := r.reject(rows); err != nil {
			return nil, err
		}
		if !rejected {
			rejected, r.live = true, r.live.Filled(room)
		}
		r.live.Clear(rows)
	}
	if r.cursor.fault != "" {
		return nil, r.chunk.Locate(&format.RowError{Problem: r.cursor.fault}, min(r.cursor.start, len(r.chunk.Data)-1))
	}
	if rows == 0 {
		return nil, nil
	}
	for _, v := range r.vectors {
		if v != nil {
			v.Resize(rows)
		}
	}
	r.dropRepeatedKeys(r.root.children, r.vectors)
	if r.repeated {
		r.in.Note(r.source.File.Name + ": where an object repeats a key, the last value was kept")
	}
	r.batch.Len, r.batch.Live = rows, nil
	if rejected {
		r.live.ClearRange(rows, room)
		r.batch.Live = r.live[:bitmap.Words(rows)]
	}
	return r.sieve.Apply(&r.batch)
}

// readRow decodes the row at the cursor, which is an object, an array of columns or a bare value. It returns where that
// ends, or failed.
func (r *reader) readRow(row int) int {
	data, at, kind := r.chunk.Data[:r.cursor.end], r.cursor.start, r.source.kind
	if kind == keyed && data[at] == '{' {
		return r.object(r.root, r.vectors, row, data, at)
	}
	r.root.objects++
	position := 0
	element := func(_ []byte, at int) int {
		n := r.nodeAt(position)
		position++
		if n == nil {
			return r.refuse(r.root, "the row has more values than the table has columns")
		}
		if at = r.value(n, r.vectors[n.position], row, data, at); at == failed {
			r.column = n.name
		}
		n.visited = r.root.objects
		return at
	}
	switch {
	case kind == bare:
		at = element(nil, at)
	case data[at] == 'n':
		at = jsonscan.WordEnd(data, at, "null")
	case kind == positional && data[at] == '[':
		at = r.Items(data, at, element)
	default:
		r.problem = "the row is of another kind than those around it; set records=false to keep each row as JSON, or ignore_errors=true"
		return failed
	}
	r.root.nullUnvisited(r.vectors, row)
	return at
}

// dropRepeatedKeys leaves the last entry for each key in the maps of some vectors, at any depth.
func (r *reader) dropRepeatedKeys(nodes []*node, vectors []*column.Vector) {
	for i, n := range nodes {
		v := vectors[i]
		if v == nil || !n.IsNested() {
			continue
		}
		r.dropRepeatedKeys(n.children, v.Children)
		if n.Kind == column.KindMap {
			entries := v.Children[0].Len
			_ = n.maps.Repair(v) // it fails only for a NULL key, which JSON cannot spell
			r.repeated = r.repeated || v.Children[0].Len < entries
		}
	}
}

func (r *reader) markAbsent(row int) {
	for i, member := range r.sparse {
		if v := r.vectors[len(r.root.children)+i]; v != nil {
			column.Values[int64](v)[row] = min(r.root.objects-r.root.children[member].visited, 1)
		}
	}
}

func (r *reader) nodeAt(position int) *node {
	if position == len(r.positions) {
		r.positions = append(r.positions, r.root.byKey[string(r.source.positionKey(position))])
	}
	return r.positions[position]
}

// reject describes the current row, and leaves it out if that was asked for.
func (r *reader) reject(row int) error {
	start, record := r.cursor.start, r.chunk.Data[r.cursor.start:r.cursor.end]
	bad := &format.RowError{Column: r.column, Problem: r.problem, Record: string(record)}
	switch {
	case skip(record, 0, 0) != len(record) || r.problem == "":
		problem, at := describeSyntax(record)
		bad.Column, bad.Problem, start = "", problem, start+at
		if r.in.Reject == nil {
			bad.Problem += "; set ignore_errors=true to leave the row out"
		}
	case r.widen:
		bad.Cause = column.ErrSchemaWidened
	}
	r.problem, r.column, r.widen = "", "", false
	if bad = r.chunk.Locate(bad, start); bad.Cause != nil || r.in.Reject == nil {
		return bad
	}
	for _, v := range r.vectors {
		if v != nil {
			v.SetNull(row)
		}
	}
	return r.in.Reject(bad)
}
