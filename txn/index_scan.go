package txn

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/txn/internal/keyindex"
)

// mostFixedKeys is the number of keys above which a scan is about as quick as looking each up.
const mostFixedKeys = 256

// fixedKey returns a key for which the filters allow only a few values, and those, or else nil.
func fixedKey(s *schema, filters []column.Filter) (key int, values *column.Batch) {
	for key, def := range s.def.Keys {
		choices, combinations := make([][]column.Value, 0, 4), 1
		for _, index := range def.Columns {
			choice := fixedValues(filters, index)
			choices = append(choices, choice)
			combinations = min(combinations*len(choice), mostFixedKeys+1)
		}
		if combinations == 0 || combinations > mostFixedKeys {
			continue
		}
		values = column.NewBatch(len(choices))
		values.Len = combinations
		period := 1
		for i, choice := range choices {
			values.Columns[i].Reset(s.fields[def.Columns[i]].Type, combinations)
			for row := range combinations {
				values.Columns[i].SetValue(row, choice[row/period%len(choice)])
			}
			period *= len(choice)
		}
		return key, values
	}
	return 0, nil
}

// fixedValues returns the shortest list that the filters give of the values of a column that pass.
func fixedValues(filters []column.Filter, index int) (shortest []column.Value) {
	for _, filter := range filters {
		d := filter.Domain
		if d == nil || d.Null || filter.Columns[0] != index {
			continue
		}
		values := d.Values
		if values == nil && !d.Min.IsNull() && column.Compare(d.Min, d.Max) == 0 {
			values = []column.Value{d.Min}
		}
		if values != nil && (shortest == nil || len(values) < len(shortest)) {
			shortest = values
		}
	}
	return shortest
}

// A keyScan is one morsel of the rows that have some keys.
type keyScan struct{ rows atomic.Pointer[column.Batch] }

// scanKeys looks the keys up, fetches their rows in the order of the table, and applies the filters that are left.
func (r tableReader) scanKeys(ctx context.Context, key int, values *column.Batch, request column.ScanRequest) (column.Scan, error) {
	var ids []int64
	err := r.find(ctx, key, keyindex.KeysOf(values), nil, func(_ int, id int64) error {
		ids = append(ids, id)
		return nil
	})
	if err != nil || len(ids) == 0 {
		return new(keyScan), err
	}
	slices.SortFunc(ids, func(a, b int64) int {
		return cmp.Or(byOrder(r.table.part(partOf(a)), r.table.part(partOf(b))), cmp.Compare(a, b))
	})
	if columns := r.table.schema.def.Keys[key].Columns; len(request.Filters) == len(columns) {
		request.Filters = slices.DeleteFunc(slices.Clone(request.Filters), listsItsValues)
	}
	sieve, err := column.NewSieve(request)
	if err != nil {
		return nil, err
	}
	rows, err := r.fetch(slices.Compact(ids), sieve.Columns)
	if err != nil {
		return nil, err
	}
	rows, err = sieve.Apply(rows)
	if err == nil && rows.Rows() == rows.Len {
		rows.Live = nil
	}
	scan := new(keyScan)
	scan.rows.Store(rows)
	return scan, err
}

// listsItsValues reports whether a filter passes all rows that were found by its values.
func listsItsValues(f column.Filter) bool { return f.Exact && f.Domain.Values != nil }

func (s *keyScan) Parallelism() int                  { return 1 }
func (s *keyScan) Close() error                      { return nil }
func (s *keyScan) NewReader() (column.Reader, error) { return &keyReader{scan: s}, nil }

type keyReader struct {
	scan *keyScan
	rows *column.Batch
}

func (r *keyReader) NextMorsel() (int, bool, error) {
	r.rows = r.scan.rows.Swap(nil)
	return 0, r.rows != nil, nil
}

func (r *keyReader) Next() (*column.Batch, error) {
	rows := r.rows
	r.rows = nil
	return rows, nil
}
