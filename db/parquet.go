package db

import (
	"os"

	"github.com/cairn/cairn/importexport/parquet"
)

// ParquetMetadata is the schema, row groups, column chunks and statistics of a Parquet file.
type ParquetMetadata = parquet.Metadata

// InspectParquet reads the footer of a Parquet file. The path is not confined to Options.Files.
func InspectParquet(path string) (*ParquetMetadata, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	opened, err := parquet.Open(path, file, info.Size())
	if err != nil {
		return nil, err
	}
	return opened.Metadata(), nil
}

// IsParquet reports whether a path has one of Parquet's extensions.
func IsParquet(path string) bool {
	return parquet.HasExtension(path)
}
