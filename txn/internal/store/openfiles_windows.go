package store

// processFileLimit is the number of handles that Windows gives a process.
func processFileLimit() int { return 1 << 24 }
