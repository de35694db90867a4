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

// hasWriter reports whether any process holds the other end of the pipe r.
func hasWriter(r *os.File) bool {
	events, open := poll(r, unix.POLLIN)
	return open && events&unix.POLLHUP == 0
}

// Unread reports whether f is a pipe whose reader has gone.
func Unread(f *os.File) bool {
	events, _ := poll(f, unix.POLLOUT)
	return events&(unix.POLLERR|unix.POLLHUP) != 0
}

// poll returns the events that f has now, and whether it is open.
func poll(f *os.File, wanted int16) (events int16, open bool) {
	conn, err := f.SyscallConn()
	if err == nil {
		err = conn.Control(func(fd uintptr) {
			fds := []unix.PollFd{{Fd: int32(fd), Events: wanted}}
			_, _ = unix.Poll(fds, 0) // a failure leaves no events
			events = fds[0].Revents
		})
	}
	return events, err == nil
}

// ErrClosedPipe is what a write to such a pipe gives.
const ErrClosedPipe = unix.EPIPE
