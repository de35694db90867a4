package governor

import "time"

// Sensors read the machine. A reading that can't be taken reports false, and
// the governor goes by throughput alone.
type Sensors interface {
	// CPU returns the CPU time used so far, and the cores available.
	CPU() (used time.Duration, cores float64, ok bool)

	// Collections returns how many times garbage has been collected.
	Collections() int64

	// Levels returns the state of each resource, and how many goroutines may be waiting to run.
	Levels() (levels [Resources]Level, queued int)

	// Memory returns the bytes in use and the room, as Levels has them.
	Memory() (used, room int64, ok bool)

	// Reserve adds to the claims on a resource, and returns their total.
	Reserve(Resource, Claim) Claim

	// Collect asks for garbage to be found, if none has been since the last call.
	Collect()
}

// A Host runs tasks outside this process. It is flyball.Host, which describes it.
type Host interface {
	CPU() (used time.Duration, cores float64, ok bool)
	Room() (tasks int, reason string)
	Memory() (used, perTask int64)
}

// A cpuSensor is Sensors or a Host.
type cpuSensor interface {
	CPU() (used time.Duration, cores float64, ok bool)
}

// cpuReading is the least time between readings of CPU time, each a system call.
const cpuReading = time.Millisecond

// cpuMeter measures the CPU use of a round.
type cpuMeter struct {
	sensor   cpuSensor
	from, to struct{ at, used time.Duration }
	cores    float64
	busy     float64
	valid    bool

	collections int64 // by the latest reading
}

func (m *cpuMeter) restart(now time.Duration) {
	m.read(now)
	m.from = m.to
}

// read returns the cores kept busy since restart, and the cores available.
func (m *cpuMeter) read(now time.Duration) (busy, cores float64) {
	if m.valid && now-m.to.at < cpuReading {
		return m.busy, m.cores
	}
	used, cores, ok := m.sensor.CPU()
	if !ok {
		return 0, 0
	}
	m.to.at, m.to.used, m.cores = now, used, cores
	if own, ok := m.sensor.(Sensors); ok && m.valid { // a short job is spared it
		m.collections = own.Collections()
	}
	if m.valid {
		m.busy = float64(used-m.from.used) / float64(now-m.from.at)
	} else {
		m.from, m.valid = m.to, true
	}
	return m.busy, m.cores
}
