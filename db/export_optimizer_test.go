package db

import "github.com/cairn/cairn/query/optimize"

// SetOptimizer chooses how the connection's queries are optimized.
func (c *Conn) SetOptimizer(options optimize.Options) { c.optimizer = options }

// SetMaxRounds lowers the limit on recursion, which takes minutes to reach.
func (c *Conn) SetMaxRounds(rounds int) { c.maxRounds = rounds }
