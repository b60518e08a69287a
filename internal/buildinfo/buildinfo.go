// Package buildinfo tells which release of Cairn a program was built with.
package buildinfo

import (
	"reflect"
	"runtime/debug"
	"strings"
)

type marker struct{}

// Version returns the version of Cairn's module, or "(devel)" if the build has not recorded one.
func Version() string {
	module := strings.TrimSuffix(reflect.TypeFor[marker]().PkgPath(), "/internal/buildinfo")
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
