package chunk

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/importexport/internal/format"
	"github.com/cairn/cairn/internal/textform"
)

const (
	defaultChunkBytes  = 4 << 20
	defaultRecordBytes = 128 << 20
)

// EncodingAdvice describes text that is not UTF-8.
const EncodingAdvice = "the text is not UTF-8; set encoding, such as 'windows-1252' or 'utf-16'"

// Settings are the options that all text formats share.
type Settings struct {
	// RecordBytes is the size of the longest record.
	RecordBytes int

	chunkBytes int
	encoding   encoding.Encoding // nil for UTF-8
}

// ReadSettings reads those options.
func ReadSettings(o *format.Options) Settings {
	return Settings{
		RecordBytes: sizeOption(o, defaultRecordBytes, "max_line_size", "maximum_line_size", "maximum_object_size"),
		chunkBytes:  sizeOption(o, defaultChunkBytes, "buffer_size"),
		encoding:    encodingOption(o),
	}
}

func sizeOption(o *format.Options, fallback int64, names ...string) int {
	size := o.Int(fallback, names...)
	if size < 1 || size > column.MaxValueBytes {
		o.Fail(names[0], "must be from 1 to %d bytes", column.MaxValueBytes)
	}
	return int(size)
}

func encodingOption(o *format.Options) encoding.Encoding {
	name := strings.ToLower(o.Text("utf-8", "encoding"))
	if name == "utf-8" || name == "utf8" {
		return nil
	}
	named, err := htmlindex.Get(strings.Replace(name, "latin-", "latin", 1))
	if err != nil {
		o.Fail("encoding", "must be a name such as utf-8, utf-16, latin-1, windows-1250 or shift_jis, not %s", textform.QuoteText(name))
	}
	return named
}

// Decoded returns the settings for text that is UTF-8 already.
func (s Settings) Decoded() Settings {
	s.encoding = nil
	return s
}
