package db_test

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/query"
)

// A bucket has files that can seek but not read at an offset, as gocloud's do. It counts the bytes that are read.
type bucket struct {
	fstest.MapFS
	read atomic.Int64
}

type object struct {
	fs.File
	io.Seeker
	read *atomic.Int64
}

func (o object) Read(p []byte) (int, error) {
	n, err := o.File.Read(p[:min(len(p), 1000)])
	o.read.Add(int64(n))
	return n, err
}

func (b *bucket) Open(name string) (fs.File, error) {
	file, err := b.MapFS.Open(name)
	if seeker, ok := file.(io.Seeker); ok {
		return object{file, seeker, &b.read}, nil
	}
	return file, err
}

func TestFilesOfAnyFileSystem(t *testing.T) {
	wide := filepath.Join(t.TempDir(), "wide.parquet")
	must(open(t, "").Export(t.Context(), query.SQL("SELECT n, sha256(n::VARCHAR) AS padding FROM range(60000) r(n)"), wide, nil))(t)
	files := fstest.MapFS{
		"wide.parquet":       {Data: must(os.ReadFile(wide))(t)},
		"logs/day=1/a.csv":   {Data: []byte("n\n1\n2\n")},
		"logs/day=2/b.csv":   {Data: []byte("n\n3\n")},
		"logs/day=2/_marker": {},
	}
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	check(t, packer.AddFS(files))
	check(t, packer.Close())
	remote := &bucket{MapFS: files}

	for name, system := range map[string]fs.FS{"map": files, "bucket": remote, "zip": must(zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len())))(t)} {
		t.Run(name, func(t *testing.T) {
			store := must(db.Open(db.InMemory, &db.Options{FS: system}))(t)
			defer store.Close()
			wantRows(t, store, "1799970000", "SELECT sum(n) FROM 'wide.parquet'")
			wantRows(t, store, "6", "SELECT sum(n) FROM './logs/*/*.csv'")
			wantRows(t, store, "9", "SELECT sum(n * day) FROM 'logs'")
			for _, sql := range []string{"COPY (SELECT 1) TO 'out.csv'", "EXPORT DATABASE 'dump'", "FROM '" + wide + "'", "FROM '../wide.parquet'"} {
				if _, err := store.Exec(t.Context(), sql); err == nil {
					t.Errorf("%s succeeds", sql)
				}
			}
			guest := must(store.RestrictedConn(db.Rights{}))(t)
			defer guest.Close()
			_, err := guest.Exec(t.Context(), "FROM 'wide.parquet'")
			wantError(t, err, "cannot reach files")

			other := open(t, "")
			must(other.Import(t.Context(), "logs", []string{"logs"}, &db.FileOptions{FS: system}))(t)
			wantRows(t, other, "6", "SELECT sum(n) FROM logs")
		})
	}
	if read, size := remote.read.Load(), int64(len(files["wide.parquet"].Data)); read == 0 || read > size/3 {
		t.Errorf("one narrow column cost %d of the file's %d bytes", read, size)
	}
}
