package chunk

import (
	"context"
	"sync"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/resource"
)

// pageBytes is how much text a worker gathers before it waits for its turn to write.
const pageBytes = 8 << 20

// A Writer is the sink of a text format. It formats chunks in parallel, and writes them in turn.
type Writer struct {
	Out *format.Output
	// Head and Tail surround the rows.
	Head, Tail []byte
	// A row is its Fields and RowEnd. The first does without Separator bytes of its start.
	Fields    []Field
	RowEnd    string
	Separator int

	turns resource.Turns
	mu    sync.Mutex
	idle  []*page
}

// A page is what one call of Write works with.
type page struct {
	*typesetter
	text    []byte
	charged int64
}

// ChunkRows implements column.Sink.
func (w *Writer) ChunkRows() int { return 4 * column.BatchRows }

func (w *Writer) takePage() (p *page) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.idle) == 0 {
		return &page{typesetter: newTypesetter(w.Fields, w.RowEnd)}
	}
	p, w.idle = w.idle[len(w.idle)-1], w.idle[:len(w.idle)-1]
	return p
}

func (w *Writer) returnPage(p *page) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = append(w.idle, p)
}

// Write implements column.Sink.
func (w *Writer) Write(ctx context.Context, number int, rows column.Chunk) error {
	p := w.takePage()
	defer w.returnPage(p)
	rows = w.fill(p, rows)
	if err := w.turns.Wait(ctx, number); err != nil {
		return err
	}
	defer w.turns.Done()
	for len(p.text) > 0 {
		if err := w.writeHead(); err != nil {
			return err
		}
		if _, err := w.Out.Writer.Write(p.text[w.Separator:]); err != nil {
			return err
		}
		w.Separator = 0
		rows = w.fill(p, rows)
	}
	return nil
}

// fill formats batches until the page is full, and returns the others.
func (w *Writer) fill(p *page, rows column.Chunk) column.Chunk {
	const pagesPerLimit = 32
	full := format.BufferSize(w.Out.Memory, pageBytes, pagesPerLimit)
	for p.text = p.text[:0]; len(rows) > 0 && len(p.text) < full; rows = rows[1:] {
		p.text = p.appendBatch(p.text, rows[0])
	}
	held := int64(cap(p.text) + p.footprint())
	w.Out.Memory.Charge(held - p.charged)
	p.charged = held
	return rows
}

func (w *Writer) writeHead() (err error) {
	if len(w.Head) > 0 {
		_, err = w.Out.Writer.Write(w.Head)
		w.Head = nil
	}
	return err
}

// Finish implements column.Sink.
func (w *Writer) Finish(context.Context) error {
	w.Abort()
	w.Head = append(w.Head, w.Tail...)
	return w.writeHead()
}

// Abort implements column.Sink.
func (w *Writer) Abort() {
	for _, p := range w.idle {
		w.Out.Memory.Release(p.charged)
	}
	w.idle = nil
}

// FormulaStarts are the bytes with which a spreadsheet's formula may begin.
const FormulaStarts = "=+-@\t\r"
