package watch

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipe returns one that keeps writes apart, where the kernel can.
func pipe() (r, w *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_DIRECT); err != nil {
		return os.Pipe()
	}
	// Each write takes a page, and the scheduler is locked while it writes a line.
	_, _ = unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, 1<<20)
	return os.NewFile(uintptr(ends[0]), "stderr"), os.NewFile(uintptr(ends[1]), "stderr"), nil
}
