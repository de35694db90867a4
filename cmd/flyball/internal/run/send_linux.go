package run

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
)

// pipeSize is what a pipe of blocks holds. More wakes both ends less often, but
// a user's pipes share 64 MiB, past which new ones get two pages.
const pipeSize = 256 << 10

// widen gives f that size, if it is a pipe.
func widen(f *os.File) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) }) // a narrow one works too
	}
}

// send writes part to w. A pipe is lent the file's pages, with no copy.
func send(w *os.File, part inputs.Part) (sent int64, err error) {
	conn, err := w.SyscallConn()
	if err != nil {
		return 0, &fs.PathError{Op: "write", Path: w.Name(), Err: err}
	}
	from := int(part.File.Fd())
	closed := conn.Write(func(to uintptr) (done bool) {
		for n := int64(1); sent < part.Size && n > 0; sent += n {
			at := part.Offset + sent
			moved, e := unix.Splice(from, &at, int(to), nil, int(min(part.Size-sent, pipeSize)), unix.SPLICE_F_NONBLOCK)
			if errors.Is(e, unix.EAGAIN) {
				return false
			}
			n, err = int64(max(moved, 0)), e //nolint:unconvert // it is an int on 32-bit systems
		}
		return true
	})
	switch {
	case sent == 0 && errors.Is(err, unix.EINVAL): // w is no pipe, or the file system can't lend
		return io.Copy(w, part.Reader())
	case closed != nil || errors.Is(err, unix.EPIPE):
		return sent, &fs.PathError{Op: "write", Path: w.Name(), Err: cmp.Or(closed, err)}
	case err != nil:
		return sent, &fs.PathError{Op: "read", Path: part.File.Name(), Err: err}
	}
	return sent, nil
}
