package db

import "github.com/cairn/cairn/query/engine"

// SetSwitches turns parts of the engine off for the connection's statements.
func (c *Conn) SetSwitches(switches engine.Switches) { c.switches = switches }
