package gate

import (
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/sensor"
)

// reserved is the memory that this process's gates have promised to tasks.
var reserved atomic.Int64

// process is the sensors of this process. Under fake time it reads nothing
// unasked, so that users' tests don't depend on the machine.
type process struct {
	memoryLimit int64
	light       bool
	*clock
}

func (p process) CPU() (time.Duration, float64, bool) {
	if p.fake {
		return 0, 0, false
	}
	used, ok := sensor.CPUTime()
	return used, sensor.Cores(), ok
}

func (p process) Memory() (used, room int64, ok bool) {
	if (p.fake || p.light) && p.memoryLimit == 0 {
		return 0, 0, false
	}
	m, ok := sensor.ReadMemory(p.memoryLimit)
	return m.Used, m.Room, ok
}

func (process) Reserve(bytes int64) int64 { return reserved.Add(bytes) }
