package db

import (
	"github.com/cairn/cairn/internal/gobind"
	"github.com/cairn/cairn/internal/resource"
	"github.com/cairn/cairn/internal/sqlstate"
)

// fewestScannedRows repay the setting up of scanners, which a lookup would not.
const fewestScannedRows = 16

// Scan stores the current row, one column in each target, as [column.Value.Store] does.
func (r *Rows) Scan(targets ...any) (err error) {
	defer resource.Recover(&err)
	switch {
	case r.batch == nil:
		return sqlstate.InvalidParameterValue.New("there is no row to scan: call Next first")
	case len(targets) != len(r.schema):
		return sqlstate.InvalidParameterValue.Errorf("the result has %d columns, but Scan was given %d targets", len(r.schema), len(targets))
	}
	if r.scanners == nil && r.batch.Len >= fewestScannedRows {
		r.scanners = make([]gobind.ColumnScanner, len(targets))
	}
	for i, target := range targets {
		if r.scanners != nil && r.scanners[i].Scan(target, r.batch.Columns[i], r.row) {
			continue
		}
		if err := r.batch.Columns[i].Value(r.row).Store(target); err != nil {
			return inColumn(r.schema[i].Name, err)
		}
	}
	return nil
}
