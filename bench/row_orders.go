package main

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/db"
	sqlengine "github.com/cairn/cairn/query/engine"
)

// rowOrders runs each kind of OPTIMIZE on the real tables. It needs no peer.
type rowOrders struct{}

// run loads each table once, and optimizes a fresh copy by each method, so that every method starts from the file's
// order.
func (rowOrders) run(h *harness, name string) (*report, error) {
	tables, err := realTables()
	if tables == nil {
		return nil, err
	}
	r := h.newFigures(name, "segments after OPTIMIZE, as a share of their size in the file's order", "table", "kB")
	var statements []string
	for _, order := range sqlengine.RowOrders() {
		r.Figures.Header, statements = append(r.Figures.Header, order), append(statements, "OPTIMIZE o USING "+order)
	}
	r.Figures.Header, statements = append(r.Figures.Header, "no method"), append(statements, "OPTIMIZE o")
	return r, h.withScratchDB(func(s scratchDB) error {
		return s.use(func(store *db.DB) error {
			for _, t := range tables {
				loaded, err := segmentBytes(store, t.load(h.scale), "t")
				figures := []float64{loaded / 1e3}
				for i := 0; i < len(statements) && err == nil; i++ {
					var bytes float64
					bytes, err = segmentBytes(store, "CREATE OR REPLACE TABLE o AS FROM t; "+statements[i]+"; CHECKPOINT", "o")
					figures = append(figures, bytes/loaded)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", t.Name, err)
				}
				r.Figures.add(t.Name, figures...)
			}
			return nil
		})
	})
}

// segmentBytes runs statements, and returns the size of a table's segments after them.
func segmentBytes(store *db.DB, sql, table string) (float64, error) {
	if _, err := store.Exec(context.Background(), sql); err != nil {
		return 0, err
	}
	bytes, err := queryNumber(store, "SELECT sum(bytes)::BIGINT FROM cairn_segments('"+table+"')")
	return float64(bytes), err
}
