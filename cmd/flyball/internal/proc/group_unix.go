//go:build unix

package proc

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// lostCode is the exit code of a job whose real one something else collected.
const lostCode = 255

// canPause says whether a group can be paused and resumed.
const canPause = true

// A group is a process group, by the number of its leader.
type group struct {
	pid, anchor int
	warden      *warden

	// offshoots are the groups that the job's processes had made at the latest
	// sample, as timeout(1) does. A daemon, which has a session of its own, is none.
	offshoots []int
	nested    bool // the job runs flyball, whose jobs those may be
}

// hold keeps the number of a group that has outlived its leader, by putting in it
// a child that exits at once and is not reaped until release.
func (g *group) hold() {
	if g.anchor != 0 || !exists(g.pid) {
		return
	}
	attr := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Setpgid: true, Pgid: g.pid}}
	g.anchor, _ = syscall.ForkExec("/bin/sh", []string{"sh", "-c", ":"}, attr) // 0 on failure
}

func exists(group int) bool { return syscall.Kill(-group, 0) == nil }

// release lets what is left of g outlive the command.
func (g *group) release() {
	g.warden.remove(g.pid)
	_ = syscall.Kill(g.anchor, syscall.SIGKILL) // it may have been stopped
	bury(g.anchor)
}

// bury waits for a child to exit.
func bury(pid int) {
	for {
		if _, err := syscall.Wait4(pid, nil, 0, nil); !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

var session, _ = unix.Getsid(0)

// branch notes the other groups that are now in the job's tree.
func (g *group) branch(u tree.Usage) {
	ours, _ := unix.Getpgid(0)
	groups := slices.DeleteFunc(u.Groups, func(id int) bool {
		s, err := unix.Getsid(id)
		if err != nil { // its leader has gone
			return !slices.Contains(g.offshoots, id)
		}
		return s != session || id == ours
	})
	for _, id := range g.offshoots {
		if !slices.Contains(groups, id) {
			g.warden.remove(id)
		}
	}
	for _, id := range groups {
		g.warden.add(id)
	}
	g.offshoots, g.nested = groups, u.Nested
}

// signal sends sig to the job's own group.
func (g *group) signal(sig syscall.Signal) {
	// It fails only if there is no one whom we may signal.
	_ = syscall.Kill(-g.pid, sig)
}

func (g *group) signalOffshoots(sig syscall.Signal) {
	for _, id := range g.offshoots {
		_ = syscall.Kill(-id, sig)
	}
}

func (g *group) signalAll(sig syscall.Signal) {
	g.signal(sig)
	g.signalOffshoots(sig)
}

func (g *group) freeze() { g.signalAll(syscall.SIGSTOP) }
func (g *group) thaw()   { g.signalAll(syscall.SIGCONT) }
func (g *group) kill()   { g.signalAll(syscall.SIGKILL) }

// survey returns the usage of each job's tree.
func survey(census *tree.Census, jobs []*Process) ([]tree.Usage, bool) {
	if len(jobs) == 0 {
		return nil, true
	}
	roots := make([]int, len(jobs))
	for i, p := range jobs {
		roots[i] = p.pid
	}
	byRoot, ok := census.Take(roots)
	usage := make([]tree.Usage, len(jobs))
	for i, root := range roots {
		usage[i] = byRoot[root]
	}
	return usage, ok
}

// await reaps the job's leader, without holding a thread: threads count against
// ulimit -u, and Go dies if it can't have one.
func (p *Process) await() {
	polled := pollUntil(p.pid, p.reap)
	if !polled {
		children.until(p.reap)
	}
	terminal.reclaim(p)
}

// reap collects the leader if it has exited. While the group is being ended it
// waits, since the zombie is what keeps the group's number ours.
func (p *Process) reap() bool {
	p.lockSettled()
	defer p.mu.Unlock()
	if !p.exited {
		if slices.ContainsFunc(p.offshoots, exists) {
			p.hold() // or the job would count as gone with its own group
		}
		p.collect(0)
	}
	return p.exited
}

// collect notes the leader's exit if it has come, and returns the signal that
// has stopped it if options asks for that. The caller holds the lock.
func (p *Process) collect(options int) (stop syscall.Signal) {
	var status syscall.WaitStatus
	var usage syscall.Rusage
	pid, err := syscall.Wait4(p.pid, &status, syscall.WNOHANG|options, &usage)
	switch {
	case errors.Is(err, syscall.EINTR):
		return p.collect(options)
	case err != nil:
		p.exit.Code = lostCode
	case pid == 0:
		return 0
	case status.Signaled():
		p.exit.Signal = status.Signal()
	case status.Exited():
		p.exit.Code = status.ExitStatus()
	default:
		return status.StopSignal()
	}
	if !p.ending {
		p.hold()
	}
	p.exited, p.reaped = true, p.anchor == 0
	if p.reaped {
		p.warden.remove(p.pid) // the number is no longer ours
	}
	p.exit.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	p.exit.PeakMemory = tree.Peak(int64(usage.Maxrss)) //nolint:unconvert // it has 32 bits on some systems
	return 0
}
