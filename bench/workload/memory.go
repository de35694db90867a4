package workload

import (
	"runtime"
	"time"
)

// Hold allocates and touches size bytes, and keeps them for d.
func Hold(size int, d time.Duration) {
	buf := make([]byte, size)
	// An untouched page costs no memory.
	for i := 0; i < size; i += 4096 {
		buf[i] = 1
	}
	time.Sleep(d)
	runtime.KeepAlive(buf)
}
