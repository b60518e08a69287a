//go:build !linux

package importexport

import "os"

func writeBack(file *os.File, _ int64) error { return file.Sync() }
