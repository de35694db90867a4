package sensor

import "runtime"

// A Machine has the fields of flyball.Machine, which describes them.
type Machine struct {
	Cores      float64
	FreeMemory int64
	Cgroups    []string
}

// ReadMachine is for work in child processes, which this process's Go runtime does not bind.
func ReadMachine() Machine {
	m := Machine{Cores: withinQuota(runtime.NumCPU()), FreeMemory: unlimited, Cgroups: cgroupDirs()}
	if free, ok := memoryCeiling(0); ok {
		m.FreeMemory = max(free, 0)
	}
	return m
}
