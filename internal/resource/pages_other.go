//go:build !linux

package resource

func adviseHugePages([]byte) {}

func releasePages([]byte) {}

func populateHugePages([]byte) {}

// WithdrawAdvice does nothing, since only Linux is asked for huge pages.
func WithdrawAdvice() {}
