package proc

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// A group is a job object, which holds a process and all that it starts.
type group struct {
	pid          uint32
	process, job windows.Handle
}

// accounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION. Times are in units of 100 ns.
type accounting struct {
	user, kernel int64
	_            [2]int64
	_            [2]uint32
	active       uint32
	_            uint32
}

// query leaves its result zero on failure.
func query[T any](job windows.Handle, class int32) *T {
	info := new(T)
	_, _, _ = queryJob.Call(uintptr(job), uintptr(class), uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info), 0)
	return info
}

func setLimits(job windows.Handle, flags uint32) error {
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	if ok, _, err := setJob.Call(uintptr(job), windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info)); ok == 0 {
		return err
	}
	return nil
}

// These are called directly so that the pointers passed to them stay put.
var (
	kernel32 = windows.NewLazySystemDLL("kernel32.dll")
	queryJob = kernel32.NewProc("QueryInformationJobObject")
	setJob   = kernel32.NewProc("SetInformationJobObject")
)

// usage gives the peak of committed memory for its present size, which a job object does not tell.
func (g group) usage() tree.Usage {
	a := query[accounting](g.job, windows.JobObjectBasicAccountingInformation)
	limits := query[windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION](g.job, windows.JobObjectExtendedLimitInformation)
	return tree.Usage{CPU: time.Duration(a.user+a.kernel) * 100, Memory: int64(limits.PeakJobMemoryUsed), Tasks: int(a.active)}
}

func (g group) kill() {
	_ = windows.TerminateJobObject(g.job, 128+uint32(syscall.SIGKILL)) // it has nothing left to end
}

// A dismissal is the asking of one job to end.
type dismissal struct {
	signal syscall.Signal
	told   bool
}

// press reports whether g lives. At first it sends Ctrl-Break for any signal but
// SIGKILL, and kills if there is no console to send it by.
func (d *dismissal) press(g *group) bool {
	if !d.told {
		d.told = true
		if d.signal == syscall.SIGKILL || windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.pid) != nil {
			g.kill()
		}
	}
	return g.usage().Tasks > 0
}

// Windows has no call that pauses a job object. Nor does one need a warden or
// have offshoots: it holds all that the job starts, and dies with the command.
const canPause = false

func (group) freeze()           {}
func (group) thaw()             {}
func (group) branch(tree.Usage) {}

func (g group) close() {
	_ = windows.CloseHandle(g.process)
	_ = windows.CloseHandle(g.job)
}

func survey(_ *tree.Census, jobs []*Process) ([]tree.Usage, bool) {
	usage := make([]tree.Usage, len(jobs))
	for i, p := range jobs {
		p.whileRunning(func() { usage[i] = p.usage() })
	}
	return usage, true
}

func (p *Process) await() {
	code := uint32(255)
	if _, err := windows.WaitForSingleObject(p.process, windows.INFINITE); err == nil {
		_ = windows.GetExitCodeProcess(p.process, &code)
	}
	p.lockSettled()
	defer p.mu.Unlock()
	u := p.usage()
	p.exited, p.exit = true, Exit{Code: int(code), CPU: u.CPU, PeakMemory: u.Memory}
	p.reaped = u.Tasks == 0
	if p.reaped {
		p.close()
	}
}

// release lets what the job left in the background go on.
func (g group) release() {
	_ = setLimits(g.job, 0)
	g.close()
}

func (*Process) stopped() {}

func (*Process) hasTerminal() bool { return false }

func controlJobs() (stop func()) { return func() {} }
