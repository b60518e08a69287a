package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A fileKind is a family of Pebble's numbered files.
type fileKind struct{ prefix, suffix string }

var (
	logFiles      = fileKind{suffix: ".log"}
	sstableFiles  = fileKind{suffix: ".sst"}
	manifestFiles = fileKind{prefix: "MANIFEST-"}
	optionsFiles  = fileKind{prefix: "OPTIONS-"}
)

// A marker is an empty file whose name is a prefix, a serial number, a dot and a value.
const (
	manifestMarker = "marker.manifest."
	versionMarker  = "marker.format-version."
)

func (k fileKind) name(number uint64) string {
	return fmt.Sprintf("%s%06d%s", k.prefix, number, k.suffix)
}

func (k fileKind) number(name string) (uint64, bool) {
	name, begins := strings.CutPrefix(name, k.prefix)
	name, ends := strings.CutSuffix(name, k.suffix)
	if !begins || !ends {
		return 0, false
	}
	number, err := strconv.ParseUint(name, 10, 64)
	return number, err == nil
}

func (k fileKind) has(name string) bool {
	_, ok := k.number(name)
	return ok
}

// among returns the numbers of the files of this kind, ascending.
func (k fileKind) among(names []string) (numbers []uint64) {
	for _, name := range names {
		if number, ok := k.number(name); ok {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// newestMarker returns the file name and the value of a marker, or empty strings.
func newestMarker(names []string, prefix string) (file, value string) {
	var newest uint64
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			digits, text, _ := strings.Cut(rest, ".")
			if serial, err := strconv.ParseUint(digits, 10, 64); err == nil && serial >= newest {
				newest, file, value = serial, name, text
			}
		}
	}
	return file, value
}
