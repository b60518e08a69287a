package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestCompactEndsWhileADamagedFileKeepsFailing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s, err := Open(path, Options{})
	must(t, err)
	must(t, s.Recover())
	defer func() { _ = s.Close() }() // it may report the damage
	flush := func() {
		set(t, s, "key", 10_000)
		must(t, s.write(s.flush))
	}
	// The first file may move down at once. The next ones stay in level 0 until there are enough to compact.
	for s.db.Metrics().Levels[0].TablesCount == 0 || s.db.Metrics().Compact.NumInProgress > 0 {
		flush()
	}
	files, err := filepath.Glob(filepath.Join(path, "*.sst"))
	must(t, err)
	file, err := os.OpenFile(files[len(files)-1], os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte("damage"), 5_000)
	must(t, err)
	must(t, file.Close())
	for range 5 {
		flush()
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = s.Compact(ctx)
	if _, ok := errors.AsType[*DamageError](err); !ok {
		t.Errorf("Compact gives %v", err)
	}
	if s.failures.retryDelay() == 0 {
		t.Error("the failing compaction is repeated without a pause")
	}
	set(t, s, "later", 1)
}
