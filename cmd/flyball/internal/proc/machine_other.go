//go:build !linux

package proc

import "math"

func readPressure([]string) pressure { return pressure{} }
func taskRoom([]string) int64        { return math.MaxInt64 }
