package store

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/record"
)

// Our reader must find what Pebble's writers wrote, with records that end at every distance from the end of a block.
func TestRecordFilesOfPebble(t *testing.T) {
	type recordWriter interface {
		WriteRecord([]byte) (int64, error)
		io.Closer
	}
	log := func(offsets bool) func(io.Writer) recordWriter {
		return func(w io.Writer) recordWriter {
			return record.NewLogWriter(w, 7, record.LogWriterConfig{WriteWALSyncOffsets: func() bool { return offsets }})
		}
	}
	random := rand.NewChaCha8([32]byte{})
	for kind, newWriter := range []func(io.Writer) recordWriter{func(w io.Writer) recordWriter { return record.NewWriter(w) }, log(false), log(true)} {
		for short := range 45 {
			var data bytes.Buffer
			w, records := newWriter(&data), [][]byte{make([]byte, recordBlockBytes-short), make([]byte, 3*recordBlockBytes), make([]byte, 1)}
			for _, r := range records {
				_, _ = random.Read(r)
				if _, err := w.WriteRecord(r); err != nil {
					t.Fatal(err)
				}
			}
			if err := w.Close(); err != nil {
				t.Fatal(err)
			}
			file := recordFile{data.Bytes(), uint32(min(kind, 1) * 7)}
			if run := file.readFrom(0); !slices.EqualFunc(run.records, records, bytes.Equal) || run.stop != data.Len() || run.closed != (kind > 0) {
				t.Fatalf("writer %d, %d short of a block: %d records up to byte %d of %d", kind, short, len(run.records), run.stop, data.Len())
			}
			file.data[2*recordBlockBytes] ^= 1
			run := file.readFrom(0)
			if at, resumes := file.resumeAfter(run); len(run.records) != 1 || !resumes || len(file.readFrom(at).records) != 1 {
				t.Fatalf("writer %d, %d short of a block: the record after a damaged one is not found", kind, short)
			}
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, name := range []string{"format1/MANIFEST-000001", "format1/000005.log"} {
		data, err := os.ReadFile("../../testdata/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
		for _, edit := range (recordFile{data: data}).readFrom(0).records {
			f.Add(edit)
		}
	}
	f.Add(syncedLengths{{"000002.log", 70}}.encode(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range []recordFile{{data, 0}, {data, 5}} {
			run := file.readFrom(0)
			at, resumes := file.resumeAfter(run)
			if run.end > run.stop || run.stop > len(data) || resumes && at < run.stop || file.torn(run) && run.closed {
				t.Errorf("the run is %+v, and resumes at %d", run, at)
			}
		}
		if edit, err := parseEdit(data); err == nil {
			newManifest().applyEdit(edit)
		}
		parseSynced(data)
	})
}
