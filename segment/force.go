package segment

import (
	"sync/atomic"

	"github.com/cairn/cairn/column"
)

var forcedEverywhere atomic.Pointer[string]

// ForceEverywhere forces an encoding, in the whole process, on every column that it suits and that
// names none. It is for tests, to show that no answer depends on the encoding.
func ForceEverywhere(encoding string) (undo func()) {
	forcedEverywhere.Store(&encoding)
	return func() { forcedEverywhere.Store(nil) }
}

func (o *Options) forcedOn(t column.Type) string {
	if name := forcedEverywhere.Load(); name != nil && o.Encoding == "" && CheckEncoding(*name, t) == nil {
		return *name
	}
	return o.Encoding
}
