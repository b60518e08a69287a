//go:build !linux

package importexport

import "os"

func writeBack(file *os.File) error { return file.Sync() }
