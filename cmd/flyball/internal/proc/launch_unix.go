//go:build unix

package proc

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxPaths bounds the programs whose place is remembered, as each line of input may name another.
const maxPaths = 1024

// shortages are the errors that mean that descriptors, processes or memory ran out.
var shortages = []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM}

// A launcher starts programs as execvp does, with all that it can worked out once.
type launcher struct {
	env    []string
	dirs   []string
	null   *os.File
	extra  []uintptr // the children's descriptors from 3 up
	warden *warden
	close  func() error

	mu    sync.Mutex
	paths map[string]string
}

func newLauncher(inherited []int) (*launcher, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	path, ok := os.LookupEnv("PATH")
	if !ok {
		path = "/bin:/usr/bin"
	}
	l := &launcher{
		env: os.Environ(), dirs: strings.Split(path, ":"), paths: make(map[string]string),
		null: null, warden: newWarden(null),
	}
	l.close = sync.OnceValue(func() error {
		l.warden.close()
		return null.Close()
	})
	reapOrphans()
	// Descriptors that are not listed pass too, unless ForkExec needs their numbers.
	for fd := 3; len(inherited) > 0 && fd <= slices.Max(inherited); fd++ {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			l.extra = append(l.extra, uintptr(fd))
		} else {
			l.extra = append(l.extra, ^uintptr(0))
		}
	}
	return l, nil
}

func (l *launcher) start(c Command) (group, error) {
	attr := &syscall.ProcAttr{Dir: c.Dir, Env: l.environ(c.Env), Sys: groupAttr()}
	var highest uintptr
	for _, f := range []*os.File{c.Stdin, c.Stdout, c.Stderr} {
		if f == nil {
			f = l.null
		}
		fd := f.Fd()
		attr.Files, highest = append(attr.Files, fd), max(highest, fd)
	}
	attr.Files = append(attr.Files, l.extra...)
	pid, err := l.search(c.Args, attr)
	runtime.KeepAlive(c)
	if errors.Is(err, syscall.EBADF) && int(highest)+4 >= fileLimit() {
		err = syscall.EMFILE // ForkExec wanted the numbers above the highest
	}
	if err != nil {
		return group{}, &fs.PathError{Op: "exec", Path: c.Args[0], Err: err}
	}
	l.warden.add(pid)
	return group{pid: pid, warden: l.warden}, nil
}

func (l *launcher) environ(added []string) []string {
	if len(added) == 0 {
		return l.env
	}
	env := append(make([]string, 0, len(l.env)+len(added)), l.env...)
	for _, entry := range added {
		name := entry[:strings.IndexByte(entry, '=')+1]
		env = slices.DeleteFunc(env, func(e string) bool { return name != "" && strings.HasPrefix(e, name) })
		env = append(env, entry)
	}
	return env
}

// search runs the first program of the name in PATH that can be run.
func (l *launcher) search(args []string, attr *syscall.ProcAttr) (int, error) {
	name := args[0]
	if name == "" || strings.Contains(name, "/") {
		return execute(name, args, attr)
	}
	l.mu.Lock()
	path, known := l.paths[name]
	l.mu.Unlock()
	if known {
		pid, err := execute(path, args, attr)
		if !passedOver(err) {
			return pid, err
		}
	}
	failure := syscall.ENOENT
	for _, dir := range l.dirs {
		if dir == "" {
			dir = "."
		}
		path, pid := dir+"/"+name, 0
		err := unix.Access(path, unix.X_OK) // far cheaper than a fork that fails
		if err == nil {
			pid, err = execute(path, args, attr)
		}
		if err == nil {
			l.remember(name, path)
		}
		if !passedOver(err) {
			return pid, err
		}
		if errors.Is(err, syscall.EACCES) {
			failure = syscall.EACCES
		}
	}
	return 0, failure
}

func passedOver(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.ENOENT, syscall.ENOTDIR, syscall.EACCES, syscall.ESTALE, syscall.ENODEV, syscall.ETIMEDOUT}, errno)
}

func (l *launcher) remember(name, path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.paths) >= maxPaths {
		clear(l.paths)
	}
	l.paths[name] = path
}

// execute runs a file, as a shell script if the kernel does not know its format.
func execute(path string, args []string, attr *syscall.ProcAttr) (int, error) {
	pid, err := syscall.ForkExec(path, args, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		return syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", path}, args[1:]...), attr)
	}
	return pid, err
}

// fileLimit is this process's limit on descriptors. Go has raised it, and gives
// children the original for as long as nothing calls Setrlimit.
var fileLimit = sync.OnceValue(func() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
})

// ownCPU returns the CPU time that this process has used.
func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
