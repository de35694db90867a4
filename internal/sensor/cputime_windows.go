package sensor

import (
	"syscall"
	"time"
)

// currentProcess is the pseudo handle that GetCurrentProcess returns.
const currentProcess = ^syscall.Handle(0)

func cpuTime() (time.Duration, bool) {
	var created, exited, kernel, user syscall.Filetime
	if syscall.GetProcessTimes(currentProcess, &created, &exited, &kernel, &user) != nil {
		return 0, false
	}
	return span(kernel) + span(user), true
}

// span reads t as a length of time. Filetime.Nanoseconds would take it for a date.
func span(t syscall.Filetime) time.Duration {
	return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100 * time.Nanosecond
}
