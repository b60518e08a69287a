package importexport

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/arrow"
	"github.com/cairn/cairn/importexport/internal/csv"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/internal/json"
	_ "github.com/cairn/cairn/importexport/parquet" // completes format.Parquet
	"github.com/cairn/cairn/internal/textform"
)

// formats has a line for each format. The first serves names without an extension.
var formats = []*format.Format{
	csv.Format,
	format.Parquet,
	json.Format,
	json.Lines,
	arrow.Format,
	arrow.Stream,
}

var compressedExtensions = map[string]format.Compression{"gz": format.Gzip, "zst": format.Zstd, "zstd": format.Zstd, "bz2": format.Bzip2}

// splitExtension returns a name's extension in lower case, looking past one that names a compression.
func splitExtension(name string) (extension string, compression format.Compression) {
	name = strings.ToLower(name)
	last := filepath.Ext(name)
	compression, compressed := compressedExtensions[strings.TrimPrefix(last, ".")]
	if !compressed {
		return strings.TrimPrefix(last, "."), format.None
	}
	return strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(name, last)), "."), compression
}

// formatNamed returns the format with a name or extension in lower case, or nil.
func formatNamed(name string) *format.Format {
	for _, f := range formats {
		if f.Name == name || slices.Contains(f.Extensions, name) {
			return f
		}
	}
	return nil
}

func formatNames() string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.Name
	}
	return strings.Join(names, ", ")
}

// declaredFormat returns the format that a spec asks for, or nil if it leaves that to the extension.
func declaredFormat(spec column.FileSpec, options *format.Options) (*format.Format, error) {
	name := spec.Format
	if name == "" {
		name = options.Text("", "format")
	}
	f := formatNamed(strings.ToLower(name))
	if f == nil && name != "" {
		return nil, fmt.Errorf("unknown file format %s; the formats are %s", textform.QuoteText(name), formatNames())
	}
	return f, nil
}

// sameReader reports whether the files of two formats can be read as either.
func sameReader(a, b *format.Format) bool {
	twins := map[*format.Format]*format.Format{json.Format: json.Lines, arrow.Format: arrow.Stream}
	return a == b || twins[a] == b || twins[b] == a
}

// formatOf returns the format that a file's extension names.
func formatOf(name string) (*format.Format, error) {
	extension, _ := splitExtension(name)
	if extension == "" {
		return formats[0], nil
	}
	if f := formatNamed(extension); f != nil {
		return f, nil
	}
	if err := signatureNamed(name).refuse(name, nil); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s: the extension names no format; set the format to one of %s", name, formatNames())
}

func compressionOption(options *format.Options) format.Compression {
	choice := options.Choice([]string{"auto", "none", "uncompressed", "gzip", "zstd", "bzip2"}, "compression")
	if choice == "uncompressed" {
		return format.None
	}
	return format.Compression(choice)
}
