package importexport

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/importexport/internal/arrow"
	"github.com/cairn/cairn/importexport/internal/format"
)

// A signature tells a kind of binary file by its first bytes or by its extension.
type signature struct {
	start      string
	extensions []string
	// format is nil for a kind that Cairn does not read, of which the advice says what it is and what to do.
	format *format.Format
	advice string
}

const (
	zipStart   = "PK\x03\x04"
	workbook   = "a spreadsheet workbook, which Cairn neither reads nor writes; use a CSV file in UTF-8 for each sheet, which spreadsheets save and open"
	compressed = " compressed, which Cairn neither reads nor writes; use a plain file or one with gzip or zstd, such as through a pipe"
)

var signatures = []signature{
	{start: "PAR1\x15", format: format.Parquet},
	{start: "ARROW1\x00\x00", format: arrow.Format},
	{start: "\xff\xff\xff\xff", format: arrow.Stream},
	{start: "\xd0\xcf\x11\xe0", extensions: []string{"xlsx", "xlsm", "xlsb", "xls", "ods"}, advice: workbook},
	{start: zipStart, extensions: []string{"zip"}, advice: "a ZIP archive, which Cairn neither reads nor writes; use the files in it, unpacked or piped from unzip -p"},
	{start: "7z\xbc\xaf\x27\x1c", extensions: []string{"7z", "rar", "tar", "tgz"}, advice: "an archive, which Cairn neither reads nor writes; use the files in it, unpacked"},
	{start: "\xfd7zXZ\x00", extensions: []string{"xz"}, advice: "xz" + compressed},
	{start: "\x04\x22\x4d\x18", extensions: []string{"lz4"}, advice: "LZ4" + compressed},
}

// signatureOf returns the signature that a file's bytes have, or the zero one. An error in reading will come again.
func signatureOf(name string, open func() (format.Handle, error)) signature {
	handle, err := open()
	if err != nil {
		return signature{}
	}
	defer handle.Close()
	return signatureAtStart(name, io.NewSectionReader(handle, 0, math.MaxInt64))
}

func signatureAtStart(name string, file io.Reader) signature {
	var head [64]byte
	n, _ := io.ReadFull(file, head[:]) // a short file has a short start
	start := string(head[:n])
	// A workbook is a ZIP archive, whose first member usually has one of these names.
	isWorkbook := func(member string) bool { return strings.Contains(start, member) }
	if strings.HasPrefix(start, zipStart) &&
		(signatureNamed(name).advice == workbook || slices.ContainsFunc([]string{"[Content_Types]", "_rels/", "docProps/", "xl/", "mimetype"}, isWorkbook)) {
		return signature{advice: workbook}
	}
	return findSignature(func(s signature) bool { return strings.HasPrefix(start, s.start) })
}

func (disk fileSystem) signatureOf(name string) signature {
	if info, err := disk.stat(name); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return signature{}
	}
	file, err := disk.read(name)
	if err != nil {
		return signature{}
	}
	defer file.Close()
	return signatureAtStart(name, file)
}

func signatureNamed(name string) signature {
	extension, _ := splitExtension(name)
	return findSignature(func(s signature) bool { return slices.Contains(s.extensions, extension) })
}

func findSignature(matches func(signature) bool) signature {
	if i := slices.IndexFunc(signatures, matches); i >= 0 {
		return signatures[i]
	}
	return signature{}
}

// refuse returns why a file with the signature cannot be in a format, or nil if it can.
func (s signature) refuse(name string, f *format.Format) error {
	switch {
	case s.advice != "":
		return fmt.Errorf("%s: the file is %s", name, s.advice)
	case s.format != nil && !sameReader(s.format, f):
		return fmt.Errorf("%s: the file is in the format %s, not %s; set the format", name, s.format.Name, f.Name)
	}
	return nil
}
