package sensor

import (
	"runtime"
	"time"
)

// The readings in this file are for work that runs in child processes, which
// this process's Go runtime does not bind. Most read files on every call.

// MachineCores is [Cores] without GOMAXPROCS: the tightest of the machine's
// cores, the affinity mask and the cgroups' quotas.
func MachineCores() float64 {
	cores := float64(runtime.NumCPU())
	if quota, ok := quotaCache.get(wallClock(), cpuQuota); ok {
		return min(cores, quota)
	}
	return cores
}

// MemoryCeiling returns the size that the machine and the cgroups would let
// some processes reach, given that they now hold own. Page cache counts as free.
func MemoryCeiling(own int64) (int64, bool) { return memoryCeiling(own) }

// Pressure is running totals, which mean something only as differences. Those
// that can't be read are 0.
type Pressure struct {
	CPU    time.Duration // for which some task was waiting for a core
	Memory time.Duration // for which every busy task was waiting for memory
	Idle   time.Duration // of all the machine's cores together
}

// ReadPressure returns the kernel's stall totals (PSI) for this process's
// cgroup, or else for the machine. Only Linux keeps them.
func ReadPressure() Pressure { return readPressure() }

// TaskRoom returns how many more processes and threads RLIMIT_NPROC and the
// cgroups' pids.max allow, and whether anything is known to bound them.
func TaskRoom() (int64, bool) {
	room := taskRoom()
	return room, room != unlimited
}
