package worker

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/internal/testhook"
)

// Measure returns what some work cost the process.
func Measure(work func()) Usage {
	resetPeak()
	cpu, start := CPUTime(), time.Now()
	tasks := testhook.TimeTasks(work)
	return Usage{Wall: time.Since(start), CPU: CPUTime() - cpu, Peak: peakBytes(), SerialShare: tasks.Serial.Seconds() / tasks.Total.Seconds()}
}

// CPUTime returns the processor time that the process has used.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// resetPeak makes Linux start its high-water mark of resident memory again.
func resetPeak() { _ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) }

func peakBytes() int64 { return statusBytes("VmHWM:") }

// ResidentBytes returns the process's resident memory now, or zero on systems other than Linux.
func ResidentBytes() int64 { return statusBytes("VmRSS:") }

func statusBytes(field string) int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), field)
	var kibibytes int64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10
}
