//go:build !linux

package importexport

import "os"

func startWriting(*os.File) {}

func dropCached(*os.File, int64) {}
