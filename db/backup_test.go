package db_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cairn/cairn/db"
)

func streamed(t testing.TB, store *db.DB, since []byte) []byte {
	var stream bytes.Buffer
	var earlier io.Reader
	if since != nil {
		earlier = bytes.NewReader(since)
	}
	if mark := must(store.BackupTo(t.Context(), &stream, earlier))(t); !bytes.HasPrefix(stream.Bytes(), mark) {
		t.Error("the mark is not the start of the stream")
	}
	return stream.Bytes()
}

func restore(t testing.TB, path string, streams ...[]byte) error {
	var chain []io.Reader
	for _, stream := range streams {
		chain = append(chain, bytes.NewReader(stream))
	}
	return db.Restore(t.Context(), path, nil, chain...)
}

// withHeader edits the header of a stream, and gives it a checksum that holds.
func withHeader(stream []byte, old, edited string) []byte {
	start := bytes.IndexByte(stream, '\n') + 5
	end := start + int(binary.BigEndian.Uint32(stream[start-4:]))
	header := bytes.Replace(stream[start:end], []byte(old), []byte(edited), 1)
	mark := append(binary.BigEndian.AppendUint32(slices.Clone(stream[:start-4]), uint32(len(header))), header...)
	sum := sha256.Sum256(mark)
	return slices.Concat(mark, sum[:], stream[end+len(sum):])
}

func TestStreamedBackups(t *testing.T) {
	store := must(db.Open(filepath.Join(t.TempDir(), "db"), nil))(t)
	defer closeChecked(t, store)
	must(store.Exec(t.Context(), "CREATE TABLE t AS SELECT i, hash(i) AS h FROM range(300000) r(i); CREATE TABLE notes AS SELECT repeat(i::VARCHAR, 50) FROM range(2000) r(i)"))(t)
	whole := streamed(t, store, nil)
	must(store.Exec(t.Context(), "INSERT INTO t VALUES (-1, 0)"))(t)
	first := streamed(t, store, whole)
	must(store.Exec(t.Context(), "DELETE FROM t WHERE i < 1000"))(t)
	second := streamed(t, store, first)
	if len(whole) < 2<<20 || len(first)+len(second) > 8<<10 {
		t.Errorf("the backup takes %d bytes, and increments of a few rows %d and %d", len(whole), len(first), len(second))
	}
	must(store.Exec(t.Context(), "VACUUM"))(t)
	third := streamed(t, store, second)

	for want, chain := range map[string][][]byte{"300000": {whole}, "300001": {whole, first}, "299000": {slices.Concat(whole, first), second, third}} {
		path := filepath.Join(t.TempDir(), "restored")
		check(t, restore(t, path, chain...))
		restored := must(db.Open(path, nil))(t)
		wantRows(t, restored, want, "SELECT count(*) FROM t")
		// It now goes its own way, with the file names that its original uses for other contents.
		must(restored.Exec(t.Context(), "UPDATE t SET h = 1; VACUUM"))(t)
		diverged := filepath.Join(t.TempDir(), "diverged")
		check(t, restore(t, diverged, whole, first, second, third, streamed(t, restored, third)))
		closeChecked(t, restored)
		restored = must(db.Open(diverged, nil))(t)
		wantRows(t, restored, want, "SELECT sum(h) FROM t")
		closeChecked(t, restored)
	}

	flipped := func(at int) []byte {
		damaged := slices.Clone(whole)
		damaged[at] ^= 1
		return damaged
	}
	for _, c := range []struct {
		want  string
		chain [][]byte
	}{
		{"no backup was given", nil},
		{"backup 1 of the chain: it is an increment", [][]byte{first, whole}},
		{"backup 2 of the chain: it is a whole backup", [][]byte{whole, whole}},
		{"the order is wrong, or one is missing", [][]byte{whole, second, first}},
		{"the order is wrong, or one is missing", [][]byte{whole, first, third}},
		{"backup 1 of the chain: it is cut short", [][]byte{nil}},
		{"it is cut short", [][]byte{whole[:100]}},
		{"it is cut short", [][]byte{whole[:len(whole)/2]}},
		{"backup 2 of the chain: it is cut short", [][]byte{whole, first[:len(first)-1]}},
		{"backup 2 of the chain: it does not start with", [][]byte{slices.Concat(whole, []byte("more"))}},
		{"its header is damaged", [][]byte{flipped(60)}},
		{"do not match their checksum", [][]byte{flipped(len(whole) / 2)}},
		{"no file of a database", [][]byte{withHeader(whole, `"Name":"`, `"Name":"../`)}},
		{"no file of a database", [][]byte{withHeader(whole, `"Name":"marker.`, `"Name":"marker.manifest./../../`)}},
		{"has format 9", [][]byte{withHeader(whole, `"Format":2`, `"Format":9`)}},
	} {
		parent := t.TempDir()
		wantError(t, restore(t, filepath.Join(parent, "restored"), c.chain...), c.want)
		if left := must(os.ReadDir(parent))(t); len(left) > 0 {
			t.Errorf("after %q, %v is left", c.want, left)
		}
	}
	taken := t.TempDir()
	check(t, os.WriteFile(filepath.Join(taken, "mine"), nil, 0o600))
	wantError(t, restore(t, taken, whole), "not empty")
}

func TestRestoreLeavesADamagedDatabaseForSalvage(t *testing.T) {
	folder := t.TempDir()
	path, restored := filepath.Join(folder, "db"), filepath.Join(folder, "restored")
	store := must(db.Open(path, nil))(t)
	must(store.Exec(t.Context(), "CREATE TABLE t AS SELECT hash(i) FROM range(200000) r(i)"))(t)
	check(t, store.Close())
	for _, name := range must(filepath.Glob(filepath.Join(path, "*.sst")))(t) {
		if data := must(os.ReadFile(name))(t); len(data) > 1<<20 {
			data[100] ^= 1
			check(t, os.WriteFile(name, data, 0o600))
		}
	}
	store = must(db.Open(path, &db.Options{ReadOnly: true}))(t)
	defer store.Close()
	wantAs[*db.DamageError](t, restore(t, restored, streamed(t, store, nil)))
	if _, err := db.Open(restored, nil); err == nil {
		t.Error("what is left opens as a database")
	}
	if report := must(db.Salvage(t.Context(), restored, filepath.Join(folder, "saved"), nil))(t); report.Rows["t"] != 200000-65536 {
		t.Errorf("salvage finds %v", report.Rows)
	}
}

func TestVacuumSaysWhatItCouldNotErase(t *testing.T) {
	store := open(t, "CREATE TABLE t AS FROM range(10000) r(i)")
	conn := store.Conn()
	defer conn.Close()
	reader := must(store.Begin(t.Context(), nil))(t)
	must(conn.Exec(t.Context(), "SET lock_timeout = '10ms'; DELETE FROM t WHERE i = 5"))(t)
	notes := func() []string { return must(conn.Query(t.Context(), "VACUUM"))(t).FileReport().Notes }
	if got := notes(); len(got) != 1 {
		t.Errorf("VACUUM beside a reader has the notes %q", got)
	}
	_, err := conn.Exec(t.Context(), "VACUUM (ERASE)")
	wantIs(t, err, db.ErrNotErased)
	go func() { _ = reader.Rollback() }() // it cannot fail
	check(t, store.Erase(t.Context()))
	if got := notes(); len(got) != 0 {
		t.Errorf("VACUUM alone has the notes %q", got)
	}
}
