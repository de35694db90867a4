package proc

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// A launcher starts programs, each in a job object that dies with the command.
type launcher struct {
	env   []string
	paths sync.Map
}

// maxThreads replaces the 10,000 at which Go would die. Here a job holds a thread
// for its exit and one for each of up to three pipes, and 8,192 jobs may run.
const maxThreads = 10_000 + 4*8192

// shortages are the errors that mean that handles, processes or memory ran out.
var shortages = []syscall.Errno{
	windows.ERROR_TOO_MANY_OPEN_FILES, windows.ERROR_NO_PROC_SLOTS, windows.ERROR_MAX_THRDS_REACHED,
	windows.ERROR_NOT_ENOUGH_MEMORY, windows.ERROR_OUTOFMEMORY, windows.ERROR_COMMITMENT_LIMIT,
	windows.ERROR_NO_SYSTEM_RESOURCES, windows.ERROR_NONPAGED_SYSTEM_RESOURCES, windows.ERROR_PAGED_SYSTEM_RESOURCES,
	windows.ERROR_WORKING_SET_QUOTA, windows.ERROR_PAGEFILE_QUOTA, windows.ERROR_NOT_ENOUGH_QUOTA,
}

func newLauncher([]int) (*launcher, error) {
	debug.SetMaxThreads(maxThreads)
	return &launcher{env: os.Environ()}, nil
}

func (*launcher) close() error { return nil }

func fileLimit() int { return math.MaxInt32 }

func (l *launcher) find(name string) (string, error) {
	known, _ := l.paths.Load(name)
	if path, ok := known.(string); ok {
		return path, nil
	}
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) {
		err = &fs.PathError{Op: "exec", Path: name, Err: fs.ErrNotExist}
	}
	if err == nil {
		l.paths.Store(name, path)
	}
	return path, err
}

func (l *launcher) start(c Command) (group, error) {
	path, err := l.find(c.Args[0])
	if err != nil {
		return group{}, err
	}
	cmd := &exec.Cmd{Path: path, Args: c.Args, Dir: c.Dir, Env: append(l.env[:len(l.env):len(l.env)], c.Env...)}
	// Suspended, so that it starts nothing before it is in the job object.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED}
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	if c.Stderr != nil {
		cmd.Stderr = c.Stderr
	}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	defer func() { _ = cmd.Process.Release() }()
	g := group{pid: uint32(cmd.Process.Pid)}
	if err := g.enclose(); err != nil {
		_ = cmd.Process.Kill()
		g.close()
		return group{}, &fs.PathError{Op: "exec", Path: c.Args[0], Err: err}
	}
	return g, nil
}

// enclose puts the suspended process in a job object, and lets it run.
func (g *group) enclose() (err error) {
	const access = windows.SYNCHRONIZE | windows.PROCESS_QUERY_LIMITED_INFORMATION |
		windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	g.process, err = windows.OpenProcess(access, false, g.pid)
	if err != nil {
		return err
	}
	g.job, err = windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(setLimits(g.job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE), windows.AssignProcessToJobObject(g.job, g.process)); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(g.process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// ownCPU returns the CPU time that this process has used.
func ownCPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // it fails only on a bad handle
	ticks := func(t windows.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return (ticks(kernel) + ticks(user)) * 100 * time.Nanosecond
}
