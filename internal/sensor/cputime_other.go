//go:build !unix && !windows

package sensor

import "time"

func cpuTime() (time.Duration, bool) { return 0, false }
