package sensor

import (
	"os"

	"golang.org/x/sys/unix"
)

func readPressure() Pressure { return host.pressure() }

func taskRoom() int64 {
	room := host.cgroupTaskRoom()
	var limit unix.Rlimit
	// The kernel does not hold root to the limit.
	if uid := os.Getuid(); uid != 0 && unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil && limit.Cur < maxNumber {
		room = min(room, host.userTaskRoom(uid, int64(limit.Cur)))
	}
	return room
}
