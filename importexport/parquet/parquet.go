// Package parquet reads and writes Apache Parquet files. Package importexport finds the files and
// is the usual way to use it; [Open] gives a file's metadata, and chosen row groups.
//
// Pages are decoded here, straight into vectors. The parquet-go library supplies the Thrift codec,
// the schema's vocabulary, bit packing and Bloom filters.
package parquet

import (
	"context"
	"strconv"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
)

// Format is Parquet, for package importexport.
var Format = &format.Format{Name: "parquet", Extensions: []string{"parquet", "parq", "pq"}, Open: openAll, Create: create}

func openAll(ctx context.Context, in *format.Input) ([]column.Source, error) {
	set := readSettings{binaryAsString: in.Options.Bool(false, "binary_as_string"), note: in.Note, in: in}
	chosen := rowGroupsOption(in)
	if err := in.Options.Err(); err != nil {
		return nil, err
	}
	sources := make([]column.Source, len(in.Files))
	for i, stored := range in.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f, err := open(ctx, stored, set)
		if err != nil {
			return nil, err
		}
		if chosen == nil {
			sources[i] = f.Source()
		} else if sources[i], err = f.RowGroups(chosen...); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// rowGroupsOption returns nil if all row groups are to be read.
func rowGroupsOption(in *format.Input) []int {
	const name = "row_groups"
	texts := in.Options.Texts(name)
	if texts == nil {
		return nil
	}
	if len(in.Files) > 1 {
		in.Options.Fail(name, "serves one file, and there are %d", len(in.Files))
	}
	indexes := make([]int, len(texts))
	for i, text := range texts {
		var err error
		if indexes[i], err = strconv.Atoi(text); err != nil {
			in.Options.Fail(name, "must list whole numbers, not %s", column.QuoteText(text))
		}
	}
	return indexes
}
