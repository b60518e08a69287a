// Package zoneinfo looks up time zones in a copy of the IANA Time Zone Database that is built in.
// time.LoadLocation prefers the machine's files and $ZONEINFO even to time/tzdata, so with it the
// same query could give different answers on two machines.
package zoneinfo

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"
)

// archive is release 2025c, which is in the public domain. To update it, copy lib/time/zoneinfo.zip
// from a Go distribution, and change the release here and in docs/sql.md.
//
//go:embed zoneinfo.zip
var archive string

type loader func() (*time.Location, error)

// zones has a loader for each name in lower case.
var zones = sync.OnceValues(func() (map[string]loader, error) {
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	index := make(map[string]loader, len(files.File))
	for _, file := range files.File {
		index[strings.ToLower(file.Name)] = sync.OnceValues(func() (*time.Location, error) {
			data, err := fs.ReadFile(files, file.Name)
			if err != nil {
				return nil, err
			}
			return time.LoadLocationFromTZData(file.Name, data)
		})
	}
	return index, nil
})

// Load returns the zone with a name, in any letter case. The zone's own name is spelled as IANA does.
func Load(name string) (*time.Location, error) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	index, err := zones()
	if err != nil {
		return nil, err
	}
	// A file may name a zone in every row, so the name is folded without an allocation.
	folded := append(make([]byte, 0, 64), name...)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c | 0x20
		}
	}
	if load := index[string(folded)]; load != nil {
		return load()
	}
	return nil, fmt.Errorf("unknown time zone %q", name)
}
