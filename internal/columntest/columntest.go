// Package columntest helps to test code that makes or takes vectors.
package columntest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/cairn/cairn/bitmap"
	"github.com/cairn/cairn/column"
)

// Corpus returns a path in the folder of public test files: the one that CAIRN_CORPUS names, or else
// the one beside the repository. Where that is absent the test is skipped, or fails in CI.
func Corpus(t testing.TB, parts ...string) string {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	root := cmp.Or(os.Getenv("CAIRN_CORPUS"), filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "shared", "corpus"))
	if _, err := os.Stat(root); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("the corpus is needed in CI: %v", err)
		}
		t.Skipf("no corpus: %v", err)
	}
	return filepath.Join(append([]string{root}, parts...)...)
}

// Rows returns the live rows of a batch.
func Rows(b *column.Batch) [][]column.Value {
	var rows [][]column.Value
	for row := range b.LiveCopy(nil).Rows() {
		values := make([]column.Value, len(b.Columns))
		for i, v := range b.Columns {
			values[i] = v.Value(row)
		}
		rows = append(rows, values)
	}
	return rows
}

// Batch returns rows as flat vectors.
func Batch(schema column.Schema, rows [][]column.Value) *column.Batch {
	b := &column.Batch{Len: len(rows)}
	for i, field := range schema {
		v := column.NewVector(field.Type, len(rows))
		for row, values := range rows {
			v.SetValue(row, values[i])
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

// All returns the request for every column of a source.
func All(source column.Source) column.ScanRequest {
	var request column.ScanRequest
	for i := range source.Schema() {
		request.Columns = append(request.Columns, i)
	}
	return request
}

// Scan reads a source with one reader.
func Scan(ctx context.Context, source column.Source, request column.ScanRequest) (rows [][]column.Value, err error) {
	scan, err := source.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	defer scan.Close()
	reader, err := scan.NewReader()
	for more := true; more && err == nil; {
		_, more, err = reader.NextMorsel()
		for more && err == nil {
			var b *column.Batch
			if b, err = reader.Next(); b == nil {
				break
			}
			rows = append(rows, Rows(b)...)
		}
	}
	return rows, err
}

// Write gives rows to a sink, chunk by chunk, and finishes or aborts it.
func Write(ctx context.Context, sink column.Sink, schema column.Schema, rows [][]column.Value) (err error) {
	for number := 0; len(rows) > 0 && err == nil; number++ {
		var chunk column.Chunk
		for left := min(sink.ChunkRows(), len(rows)); left > 0; {
			n := min(left, column.BatchRows)
			chunk = append(chunk, Batch(schema, rows[:n]))
			rows, left = rows[n:], left-n
		}
		err = sink.Write(ctx, number, chunk)
	}
	if err == nil {
		err = sink.Finish(ctx)
	}
	if err != nil {
		sink.Abort()
	}
	return err
}

// DomainFilter returns the exact filter that keeps a domain, with a matcher that is slow and plain.
func DomainFilter(index int, domain *column.Domain) column.Filter {
	return column.Filter{
		Columns: []int{index}, Domain: domain, Exact: true,
		NewMatcher: func() (column.Matcher, error) { return domainMatcher{domain}, nil },
	}
}

type domainMatcher struct{ domain *column.Domain }

func (m domainMatcher) Match(b *column.Batch, keep bitmap.Mask) error {
	for row := range keep.Rows() {
		v := b.Columns[0].Value(row)
		if m.domain.Overlap(column.Stats{Min: v, Max: v, NoNulls: !v.IsNull(), OnlyNulls: v.IsNull()}) != column.OverlapAll {
			keep.Clear(row)
		}
	}
	return nil
}
