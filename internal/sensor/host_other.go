//go:build !linux && !darwin && !windows

package sensor

func cpuQuota() (float64, bool)         { return 0, false }
func residentMemory() (int64, bool)     { return 0, false }
func memoryCeiling(int64) (int64, bool) { return 0, false }
func threadCeiling(int64) int64         { return unlimited }
func cgroupDirs() []string              { return nil }
