package pipeline

import (
	"context"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/resource"
)

// shortRows is the most that a statement may scan and still count as short: two row groups, or one and a tail.
const shortRows = 2 << 16

// ExpectScan notes, while the statement is compiled, that it may scan that many rows.
func (x *Execution) ExpectScan(rows int64) { x.scanRows += rows }

// AdmitScan waits for admission before a scan reads that many rows, of those that were expected. A statement is
// admitted once, so its other scans count towards the choice of a lane.
func (x *Execution) AdmitScan(ctx context.Context, rows, expected int64) error {
	switch {
	case rows <= column.BatchRows:
		return nil
	case x.scanRows-expected+rows <= shortRows:
		return x.admit(ctx, resource.Short)
	}
	return x.admit(ctx, resource.Long)
}

func (x *Execution) admit(ctx context.Context, lane resource.Lane) error {
	if x.Ticket.Admitted() {
		return nil
	}
	resource.Vacate()
	defer resource.Occupy()
	return x.Ticket.Enter(ctx, lane)
}
