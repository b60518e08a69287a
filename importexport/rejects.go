package importexport

import (
	"encoding/csv"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/importexport/internal/chunk"
)

// rejects counts the bad rows of the latest scan and, if it has a path, lists them in a CSV file.
type rejects struct {
	disk  fileSystem
	path  string
	count atomic.Int64

	mu     sync.Mutex
	scans  int
	file   *pendingFile
	writer *csv.Writer
}

func (r *rejects) wouldReplace(name string) bool {
	if r.path == "" {
		return false
	}
	own, ownErr := r.disk.stat(r.path)
	other, err := r.disk.stat(name)
	return ownErr == nil && err == nil && os.SameFile(own, other)
}

func (r *rejects) begin() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.scans == 0 {
		r.count.Store(0)
	}
	if r.scans == 0 && r.path != "" {
		if r.file, err = createPending(r.disk, r.path); err != nil {
			return err
		}
		r.writer = csv.NewWriter(r.file)
		err = r.writer.Write([]string{"file", "line", "column", "error", "record"})
	}
	r.scans++
	return err
}

func (r *rejects) add(bad *RowError) error {
	r.count.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writer == nil {
		return nil
	}
	return r.writer.Write([]string{asText(bad.File), strconv.FormatInt(bad.Line, 10), asText(bad.Column), asText(bad.Problem), asText(bad.Record)})
}

// asText keeps a spreadsheet, in which people read such a list, from taking a field for a formula.
func asText(field string) string {
	if field != "" && strings.IndexByte(chunk.FormulaStarts, field[0]) >= 0 {
		return "'" + field
	}
	return field
}

func (r *rejects) end() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scans--
	if r.scans > 0 || r.writer == nil {
		return nil
	}
	r.writer.Flush()
	err := r.writer.Error()
	r.writer = nil
	if err == nil {
		err = r.file.commit()
	}
	if err != nil {
		r.file.discard()
	}
	return err
}
