package zoneinfo

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEveryZoneLoadsInAnyCase(t *testing.T) {
	index, err := zones()
	if err != nil || len(index) < 500 {
		t.Fatalf("%d zones: %v", len(index), err)
	}
	for name := range index {
		lower, err := Load(name)
		upper, _ := Load(strings.ToUpper(name))
		if err != nil || lower != upper || !strings.EqualFold(lower.String(), name) {
			t.Errorf("%s gives %v and %v: %v", name, lower, upper, err)
		}
	}
}

func TestMachineHasNoSay(t *testing.T) {
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	other, err := fs.ReadFile(files, "Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "Japan"), other, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ZONEINFO", folder)
	zone, err := Load("japan")
	if err != nil {
		t.Fatal(err)
	}
	if _, offset := time.Unix(0, 0).In(zone).Zone(); offset != 9*3600 || zone.String() != "Japan" {
		t.Errorf("%s is %d seconds ahead", zone, offset)
	}
	for _, name := range []string{"", "Local", "localtime", "posixrules", "right/UTC", "Europe", "../UTC"} {
		if _, err := Load(name); err == nil {
			t.Errorf("%q is taken for a zone", name)
		}
	}
}
