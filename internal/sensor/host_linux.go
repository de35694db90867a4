package sensor

import "os"

var host = newProcFS(os.DirFS("/"))

func cpuQuota() (float64, bool)             { return host.cpuQuota(), true }
func residentMemory() (int64, bool)         { return host.residentMemory() }
func memoryCeiling(own int64) (int64, bool) { return host.memoryCeiling(own) }
func threadCeiling(own int64) int64         { return host.threadCeiling(own) }
func cgroupDirs() []string                  { return host.cgroups().dirs() }
