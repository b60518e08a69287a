// Package testhook has the switches with which tests and the harness change or watch how another package behaves.
// They are here so that no program outside the module can reach them.
package testhook

import "sync/atomic"

var forcedEncoding atomic.Value

// ForceEncoding forces an encoding, in the whole process, on every column that it suits and that
// names none. Tests use it to show that no answer depends on the encoding.
func ForceEncoding(name string) (undo func()) {
	forcedEncoding.Store(name)
	return func() { forcedEncoding.Store("") }
}

// ForcedEncoding returns the encoding that a test has forced, or else the empty string.
func ForcedEncoding() string {
	name, _ := forcedEncoding.Load().(string)
	return name
}
