//go:build !linux

package resource

func adviseHugePages([]byte) {}

func releasePages([]byte) {}
