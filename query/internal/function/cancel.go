package function

import "github.com/cairn/cairn/column"

// pieceBytes is how much text a kernel gets between two looks at the context. The slowest take about 10 ms for it.
const pieceBytes = 256 << 10

// Stopped returns the context's error once the execution has been cancelled. env may be nil.
func (env *Env) Stopped() error {
	if env == nil || env.Context == nil {
		return nil
	}
	return env.Context.Err()
}

// piecewise marks a kernel whose time grows with its strings. It must touch only c.rows, and add to what it has done
// for earlier rows of the batch.
func (k kernel) piecewise() kernel {
	k.takesPieces = true
	return k
}

// inPieces runs a kernel on the call's rows. One that takes pieces gets long strings a few at a time.
func (in *Invoker) inPieces(run func() error) error {
	if !in.takesPieces {
		return run()
	}
	all, long := in.rows, in.mayBeLong()
	defer func() { in.rows = all }()
	for rest := all; len(rest) > 0; rest = rest[len(in.rows):] {
		if err := in.env.Stopped(); err != nil {
			return err
		}
		if long {
			in.rows = in.firstPiece(rest)
		}
		if err := run(); err != nil {
			return err
		}
	}
	return nil
}

// mayBeLong spares ordinary batches the sum of their lengths. The first row shows a string that all rows share.
func (c *call) mayBeLong() bool {
	for arg, v := range c.args {
		if v.Type.Class() == column.ClassBytes && len(c.rows) > 1 &&
			max(len(v.Heap), c.texts(arg).spans[c.rows[0]].Len()*len(c.rows)) > pieceBytes {
			return true
		}
	}
	return false
}

// firstPiece cuts rows off where the strings of some argument pass pieceBytes.
func (c *call) firstPiece(rows []uint16) []uint16 {
	for arg, v := range c.args {
		if v.Type.Class() != column.ClassBytes {
			continue
		}
		spans, bytes := c.texts(arg).spans, 0
		for i, row := range rows {
			if bytes += spans[row].Len(); bytes > pieceBytes {
				rows = rows[:i+1]
				break
			}
		}
	}
	return rows
}
