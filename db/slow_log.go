package db

import "time"

// logIfSlow logs a statement that has taken long, not counting the time for which its reader held it up. It leaves out the
// parameters, and the error too, which may quote them.
func (c *Conn) logIfSlow(st *statement, took, waited time.Duration, err error) {
	if took >= c.options.SlowStatement {
		c.options.Logger.Warn("slow statement", "sql", st.text(), "duration", took, "admission_wait", waited, "failed", err != nil)
	}
}
