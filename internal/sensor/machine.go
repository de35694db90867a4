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

// MemoryCeiling returns the size that the machine and the cgroups would let
// some processes reach, given that they now hold own. Page cache counts as free.
func MemoryCeiling(own int64) (int64, bool) { return memoryCeiling(own) }
