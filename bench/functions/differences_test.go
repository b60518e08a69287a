//go:build cgo

package functions

func excused(call, got, want string) bool { return false }
