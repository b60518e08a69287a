// Package parquet reads and writes Apache Parquet files. Package importexport finds the files and
// is the usual way to use it; [Open] gives a file's metadata, and chosen row groups.
//
// Pages are decoded here, straight into vectors. The parquet-go library supplies the Thrift codec,
// the schema's vocabulary, bit packing and Bloom filters.
package parquet

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/textform"
)

func init() {
	format.Parquet.Open, format.Parquet.Create, format.Parquet.Describe = openAll, create, describers
}

// HasExtension reports whether a path ends in one of Parquet's extensions, in any letter case.
func HasExtension(path string) bool {
	return slices.Contains(format.Parquet.Extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
}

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
			in.Options.Fail(name, "must list whole numbers, not %s", textform.QuoteText(text))
		}
	}
	return indexes
}
