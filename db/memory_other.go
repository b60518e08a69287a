//go:build !linux && !darwin && !windows

package db

func systemMemory() int64 { return assumedMemory }
