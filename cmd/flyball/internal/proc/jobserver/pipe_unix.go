//go:build unix

package jobserver

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

type pipe struct {
	read, write int
	own         bool // opened here, not inherited
}

func open(a address) (*pipe, bool) {
	if a.fifo == "" {
		return &pipe{read: a.read, write: a.write}, isEnd(a.read, unix.O_RDONLY) && isEnd(a.write, unix.O_WRONLY)
	}
	var stat unix.Stat_t
	if unix.Stat(a.fifo, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return nil, false
	}
	fd, err := unix.Open(a.fifo, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	return &pipe{read: fd, write: fd, own: true}, err == nil
}

// isEnd reports whether fd is an inherited end of a pipe. Make may have closed
// the real one, and its number may now be a file of ours.
func isEnd(fd, mode int) bool {
	if fd <= 2 { // make gives negative numbers to commands that are not to take part
		return false
	}
	var stat unix.Stat_t
	onExec, errExec := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	flags, errFlags := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	access := flags & unix.O_ACCMODE
	return errors.Join(errExec, errFlags, unix.Fstat(fd, &stat)) == nil && onExec&unix.FD_CLOEXEC == 0 &&
		stat.Mode&unix.S_IFMT == unix.S_IFIFO && (access == mode || access == unix.O_RDWR)
}

func (p *pipe) inherited() []int {
	if p.own {
		return nil
	}
	return []int{p.read, p.write}
}

func (p *pipe) readable(patience time.Duration) bool {
	fds := []unix.PollFd{{Fd: int32(p.read), Events: unix.POLLIN}}
	n, _ := unix.Poll(fds, int(patience.Milliseconds()))
	if n > 0 && fds[0].Revents&unix.POLLIN == 0 {
		time.Sleep(patience) // a broken pipe must not make the caller spin
	}
	return fds[0].Revents&unix.POLLIN != 0
}

func (p *pipe) take() (byte, bool) {
	var token [1]byte
	n, _ := unix.Read(p.read, token[:])
	return token[0], n == 1
}

func (p *pipe) put(token byte) error {
	for {
		if _, err := unix.Write(p.write, []byte{token}); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (p *pipe) close() error {
	if p.own {
		return unix.Close(p.read)
	}
	return nil
}
