//go:build unix

package output

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// ready reads what is in a pipe now, and never waits.
type ready struct{ *os.File }

func (r ready) Read(p []byte) (n int, err error) {
	conn, err := r.SyscallConn()
	if err == nil {
		err = conn.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), p) })
	}
	if err != nil || n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}

// Unread reports whether f is a pipe whose reader has gone.
func Unread(f *os.File) (gone bool) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
			_, err := unix.Poll(fds, 0)
			gone = err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		})
	}
	return gone
}

// ErrClosedPipe is what a write to such a pipe gives.
const ErrClosedPipe = unix.EPIPE
