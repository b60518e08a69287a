package db

import "github.com/cairn/cairn/query/optimize"

// SetOptimizer chooses how the connection's queries are optimized.
func (c *Conn) SetOptimizer(options optimize.Options) { c.optimizer = options }
