package gate

import (
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/sensor"
)

var epoch = time.Now()

// Now is the time since the program began. It reads one clock where time.Now reads two.
func Now() time.Duration { return time.Since(epoch) }

// Fake reports whether now was read in a testing/synctest bubble, whose clock
// starts in the year 2000.
func Fake(now time.Duration) bool { return now < 0 }

// reserved is the memory that this process's gates have promised to tasks.
var reserved atomic.Int64

// process is the sensors of this process. Under fake time it reads nothing
// unasked, so that users' tests don't depend on the machine.
type process struct {
	memoryLimit int64
	fakeTime    bool
}

func (p process) CPU() (time.Duration, float64, bool) {
	if p.fakeTime {
		return 0, 0, false
	}
	used, ok := sensor.CPUTime()
	return used, sensor.Cores(), ok
}

func (p process) Memory() (used, room int64, ok bool) {
	if p.fakeTime && p.memoryLimit == 0 {
		return 0, 0, false
	}
	m, ok := sensor.ReadMemory(p.memoryLimit)
	return m.Used, m.Room, ok
}

func (process) Reserve(bytes int64) int64 { return reserved.Add(bytes) }
