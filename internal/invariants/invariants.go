// Package invariants switches on assertions that cost too much for ordinary builds. The build tag "invariants"
// does that, and so does -race. Assertions are for our own mistakes; a user's gets an error.
package invariants

import "fmt"

// Check panics if an assertion has found a fault. Guard the call with Enabled, so that it is compiled away.
func Check(what string, fault error) {
	if fault != nil {
		panic(fmt.Sprintf("broken invariant in %s: %v", what, fault))
	}
}

// poisonByte makes implausible numbers, spans and floats.
const poisonByte = 0xdb

// Poison overwrites a buffer whose contents must not be read, so that code which reads them gives wrong answers in tests.
func Poison(buffer []byte) {
	if !Enabled || len(buffer) == 0 {
		return
	}
	buffer[0] = poisonByte
	for done := 1; done < len(buffer); {
		done += copy(buffer[done:], buffer[:done])
	}
}
