package importexport

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/arrow"
	"github.com/cairn/cairn/importexport/csv"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/importexport/json"
	"github.com/cairn/cairn/importexport/parquet"
)

// formats has a line for each format. The first serves names without an extension.
var formats = []*format.Format{
	csv.Format,
	parquet.Format,
	json.Format,
	json.Lines,
	arrow.Format,
	arrow.Stream,
}

var compressedExtensions = map[string]format.Compression{"gz": format.Gzip, "zst": format.Zstd, "zstd": format.Zstd}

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
		return nil, fmt.Errorf("unknown file format %s; the formats are %s", column.QuoteText(name), formatNames())
	}
	return f, nil
}

// formatOf returns the one format that the extensions of some files name.
func formatOf(names ...string) (*format.Format, error) {
	var first *format.Format
	for _, name := range names {
		f := formats[0]
		if extension, _ := splitExtension(name); extension != "" {
			f = formatNamed(extension)
		}
		switch {
		case f == nil:
			return nil, fmt.Errorf("%s: the extension names no format; set the format to one of %s", name, formatNames())
		case first == nil:
			first = f
		case f != first:
			return nil, fmt.Errorf("%s and %s are in different formats; choose one with a pattern such as *.%s", names[0], name, f.Extensions[0])
		}
	}
	return first, nil
}

func compressionOption(options *format.Options) format.Compression {
	choice := options.Choice([]string{"auto", "none", "uncompressed", "gzip", "zstd"}, "compression")
	if choice == "uncompressed" {
		return format.None
	}
	return format.Compression(choice)
}
