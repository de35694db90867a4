//go:build !linux

package sensor

func readPressure() Pressure { return Pressure{} }
func taskRoom() int64        { return unlimited }
