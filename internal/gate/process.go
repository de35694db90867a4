package gate

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/internal/sensor"
)

// claims are those of all this process's gates.
var claims [governor.Resources]struct{ tasks, promised atomic.Int64 }

// Prepare takes the process's first readings in the background. They take a millisecond or two,
// which the first gate would otherwise wait for.
var Prepare = sync.OnceFunc(func() {
	go func() {
		sensor.Cores()
		sensor.ReadLevels(0)
	}()
})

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

func (process) Collections() int64 { return sensor.Collections() }

func (p process) Levels() (levels [governor.Resources]governor.Level, queued int) {
	if p.fake || p.light {
		if p.memoryLimit > 0 {
			m, _ := sensor.ReadMemory(p.memoryLimit)
			levels[governor.Memory] = governor.Level(m)
		}
		return levels, 0
	}
	l := sensor.ReadLevels(p.memoryLimit)
	return [...]governor.Level{
		governor.Memory:      governor.Level(l.Memory),
		governor.Descriptors: governor.Level(l.Descriptors),
		governor.Threads:     governor.Level(l.Threads),
	}, l.Queued
}

func (p process) Memory() (used, room int64, ok bool) {
	if (p.fake || p.light) && p.memoryLimit == 0 {
		return 0, 0, false
	}
	m, ok := sensor.ReadMemory(p.memoryLimit)
	return m.Used, m.Room, ok
}

func (process) Reserve(r governor.Resource, c governor.Claim) governor.Claim {
	return governor.Claim{Tasks: claims[r].tasks.Add(c.Tasks), Promised: claims[r].promised.Add(c.Promised)}
}

func (process) Collect() { sensor.Collect() }
