package txn

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/internal/catalog"
	"github.com/cairn/cairn/internal/columntest"
)

// A slowDisk makes every read wait, and counts the bytes that were asked for ahead.
type slowDisk struct {
	vfs.FS
	mu                     sync.Mutex
	hints                  []hint
	hinted, read, foreseen int64
}

type hint struct {
	name       string
	start, end int64
}

type slowFile struct {
	vfs.File
	name string
	disk *slowDisk
}

func (d *slowDisk) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := d.FS.Open(name, options...)
	if err != nil {
		return nil, err
	}
	return slowFile{file, name, d}, nil
}

func (f slowFile) Prefetch(start, length int64) error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.disk.hints, f.disk.hinted = append(f.disk.hints, hint{f.name, start, start + length}), f.disk.hinted+length
	return nil
}

func (f slowFile) ReadAt(p []byte, start int64) (int, error) {
	time.Sleep(200 * time.Microsecond)
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if length := int64(len(p)); length > 16<<10 { // which leaves out index blocks
		f.disk.read += length
		if slices.ContainsFunc(f.disk.hints, func(h hint) bool { return h.name == f.name && h.start <= start && start+length <= h.end }) {
			f.disk.foreseen += length
		}
	}
	return f.File.ReadAt(p, start)
}

func TestScanFromASlowDiskAsksForItsColumnAhead(t *testing.T) {
	const groupRows, groups = 16 << 10, 12
	disk := &slowDisk{FS: vfs.NewMem()}
	db := open(t, "db", Options{fs: disk.FS, groupRows: groupRows})
	rows := make([]row, groups*groupRows)
	for i := range rows {
		rows[i] = pair(scatteredKey(i), scatteredKey(-i))
	}
	must(t, exec(db, create(pairs("t", false)), insert("t", rows...)))
	must(t, db.Close())

	db = open(t, "db", Options{fs: disk, noMerges: true})
	disk.read = 0
	must(t, onTable("t", func(table catalog.Table) error {
		got, err := columntest.Scan(ctx, table, column.ScanRequest{Columns: []int{1}})
		if err == nil && len(got) != len(rows) {
			t.Errorf("the scan gives %d rows of %d", len(got), len(rows))
		}
		return err
	})(begin(t, db, TxOptions{ReadOnly: true})))
	if disk.read < 8*int64(len(rows))*7/8 || disk.foreseen < disk.read/2 || disk.hinted > disk.read*5/4 {
		t.Errorf("the scan has read %d bytes, of which %d were among the %d that it had asked for", disk.read, disk.foreseen, disk.hinted)
	}
}
