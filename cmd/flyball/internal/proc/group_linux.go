package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// groupAttr also has the kernel kill the job's leader if the command dies, which
// covers a job that the warden has yet to hear of. That follows the thread that
// forked, and Go ends a thread only when a goroutine exits while locked to it,
// which nothing in the command does.
func groupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("jobs", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "jobs"), nil
}

// pollUntil waits in Go's poller for a child to exit, until done agrees. It reports
// false if the kernel is older than 5.10 or descriptors are short.
func pollUntil(pid int, done func() bool) bool {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return false
	}
	f := os.NewFile(uintptr(fd), "pidfd")
	defer f.Close()
	if fd > fileLimit()/2 {
		return false
	}
	conn, err := f.SyscallConn()
	return err == nil && conn.Read(func(uintptr) bool { return done() }) == nil
}
