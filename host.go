package flyball

import (
	"time"

	"github.com/flyball-go/flyball/internal/config"
	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/sensor"
)

// A Host measures tasks that run outside this process, such as child processes. Its
// methods are called often and under the limiter's lock, so they must be quick.
type Host interface {
	// CPU returns the CPU time that the tasks have used so far and the cores that
	// they may use, or false if that is unknown.
	CPU() (used time.Duration, cores float64, ok bool)

	// Room returns the most tasks that fit at once, and what would run out.
	Room() (tasks int, reason string)

	// Memory returns the bytes that the tasks hold, and those that one more is
	// expected to add. Either is 0 if it is unknown.
	Memory() (used, perTask int64)
}

// WithHost has the limiter read h in place of this process's own figures. The
// host's Room then bounds the limit, as the guards otherwise do.
func WithHost(h Host) Option {
	return config.Require(h != nil, "needs a Host, not nil",
		config.Tuning("WithHost", func(c *gate.Config) { c.Host = h }))
}

// A Machine is what the system offers to this process and its children together,
// within the limits of its cgroup and that cgroup's ancestors. It is for a [Host].
type Machine struct {
	Cores      float64  // whatever GOMAXPROCS is; it may be less than 1
	FreeMemory int64    // bytes, with the page cache counted as free; math.MaxInt64 if unknown
	Cgroups    []string // on Linux, the directories of the cgroups that bind it, its own first
}

// ReadMachine returns the machine's state now. It may read several files.
func ReadMachine() Machine { return Machine(sensor.ReadMachine()) }
