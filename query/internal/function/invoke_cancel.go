package function

import "github.com/cairn/cairn/column"

// cancelCheckBytes is how much text a kernel gets between two checks for cancellation. The slowest take about 10 ms for
// it.
const cancelCheckBytes = 256 << 10

// Stopped returns the context's error once the execution has been cancelled. env may be nil.
func (env *Env) Stopped() error {
	if env == nil || env.Context == nil {
		return nil
	}
	return env.Context.Err()
}

// interruptible marks a kernel whose time grows with its strings, so that the Invoker may call it several times for one
// batch and check for cancellation in between. It must touch only c.rows, and add to what it has done for earlier rows.
func (k kernel) interruptible() kernel {
	k.isInterruptible = true
	return k
}

// runInterruptibly runs a kernel on the call's rows. An interruptible one gets long strings a few at a time.
func (in *Invoker) runInterruptibly(run func() error) error {
	if !in.isInterruptible {
		return run()
	}
	all, long := in.rows, in.mayBeLong()
	defer func() { in.rows = all }()
	for rest := all; len(rest) > 0; rest = rest[len(in.rows):] {
		if err := in.env.Stopped(); err != nil {
			return err
		}
		if long {
			in.rows = in.rowsUntilCheck(rest)
		}
		if err := run(); err != nil {
			return err
		}
	}
	return nil
}

// mayBeLong is a cheap test of whether a batch could have more than cancelCheckBytes of text. The size of the heap
// would miss one long string that all rows share, so the first row's length counts too.
func (c *call) mayBeLong() bool {
	for arg, v := range c.args {
		if v.Type.Class() == column.ClassBytes && len(c.rows) > 1 &&
			max(len(v.Heap), c.texts(arg).spans[c.rows[0]].Len()*len(c.rows)) > cancelCheckBytes {
			return true
		}
	}
	return false
}

// rowsUntilCheck returns the first rows, up to the one at which the strings of some argument pass cancelCheckBytes.
func (c *call) rowsUntilCheck(rows []uint16) []uint16 {
	for arg, v := range c.args {
		if v.Type.Class() != column.ClassBytes {
			continue
		}
		spans, bytes := c.texts(arg).spans, 0
		for i, row := range rows {
			bytes += spans[row].Len()
			if bytes > cancelCheckBytes {
				rows = rows[:i+1]
				break
			}
		}
	}
	return rows
}
