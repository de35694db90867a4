package workload

import (
	"runtime"
	"time"
)

func hold(size int, d time.Duration) {
	buf := make([]byte, size)
	// An untouched page costs no memory.
	for i := 0; i < size; i += 4096 {
		buf[i] = 1
	}
	time.Sleep(d)
	runtime.KeepAlive(buf)
}
