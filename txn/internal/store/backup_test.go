package store

import (
	"bytes"
	"context"
	"io"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FuzzRestore gives a stream a sound mark, so that the fuzzer gets past its checksum.
func FuzzRestore(f *testing.F) {
	f.Add("000001.sst", int64(3), int64(0), []byte("abc"))
	f.Add("../MANIFEST-000001", int64(-1), int64(1), []byte(streamMagic+"\x00\x00\x00\x02{}"))
	f.Fuzz(func(t *testing.T, name string, size, kept int64, rest []byte) {
		m, err := backupHeader{Format: currentFormat, Files: []backupFile{{Name: name, Size: size, Kept: kept}}}.seal()
		if err != nil {
			t.Fatal(err)
		}
		for _, stream := range [][]byte{rest, append(m.encoded, rest...)} {
			fs := vfs.NewMem()
			err := Restore(context.Background(), fs, "/restored", []io.Reader{bytes.NewReader(stream)}, func() error { return errCutShort })
			if left, _ := fs.List("/"); err == nil || len(left) > 0 {
				t.Errorf("Restore returns %v, and leaves %q", err, left)
			}
		}
	})
}
