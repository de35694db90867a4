//go:build !linux

package proc

import "math"

func readPressure([]string) pressure { return pressure{} }
func taskRoom([]string) int64        { return math.MaxInt64 }
func runnable() (n int, ok bool)     { return 0, false }
func swapped() (in, out int64)       { return 0, 0 }
