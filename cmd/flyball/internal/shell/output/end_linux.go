package output

import (
	"os"

	"golang.org/x/sys/unix"
)

// A readEnd is a pipe's bare descriptor, unknown to Go's poller.
type readEnd int

func pipe() (readEnd, *os.File, error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return 0, nil, os.NewSyscallError("pipe", err)
	}
	_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETFL, unix.O_NONBLOCK) // it can't fail on a new pipe
	return readEnd(fds[0]), os.NewFile(uintptr(fds[1]), "pipe"), nil
}

// file hands r over to the poller.
func (r readEnd) file() *os.File { return os.NewFile(uintptr(r), "pipe") }

// finish passes what is in the pipe to write. If no writer is left, it closes r and reports true.
func (r readEnd) finish(write func([]byte)) bool {
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	for range largePipe / blockSize {
		n, err := unix.Read(int(r), block[:])
		if err != nil {
			break
		} else if n == 0 {
			_ = unix.Close(int(r))
			return true
		}
		write(block[:n])
	}
	return false
}
