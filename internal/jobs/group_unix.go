//go:build unix

package jobs

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/flyball-go/flyball/internal/tree"
)

// lostCode is the exit code of a job whose real one something else collected.
const lostCode = 255

// A group is a process group, by the number of its leader.
type group struct{ pid, anchor int }

// hold keeps the number of a group that has outlived its leader, by putting in it
// a child that exits at once and is not reaped until release.
func (g *group) hold() bool {
	if syscall.Kill(-g.pid, 0) != nil {
		return false
	}
	var err error
	attr := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Setpgid: true, Pgid: g.pid}}
	g.anchor, err = syscall.ForkExec("/bin/sh", []string{"sh", "-c", ":"}, attr)
	return err == nil
}

func (g *group) release() {
	_ = syscall.Kill(g.anchor, syscall.SIGKILL) // it may have been stopped
	for {
		if _, err := syscall.Wait4(g.anchor, nil, 0, nil); !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

func (g *group) signal(sig syscall.Signal) {
	// It fails only if there is no one whom we may signal.
	_ = syscall.Kill(-g.pid, sig)
}

func (g *group) terminate(sig syscall.Signal) {
	g.signal(sig)
	g.signal(syscall.SIGCONT) // a stopped process can't act on it
}

func (g *group) alive() bool { return tree.Alive(g.pid) }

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
	if !pollUntil(p.pid, p.reap) {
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
	p.exited, p.reaped = true, p.ending != nil || !p.hold()
	p.exit.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	p.exit.PeakMemory = tree.Peak(int64(usage.Maxrss)) //nolint:unconvert // it has 32 bits on some systems
	return 0
}

// wakeCost is the pause after a SIGCHLD for each waiter that it woke. Less notices
// exits sooner among many jobs, and spends more on asking after the rest.
const wakeCost = 20 * time.Microsecond

// children wakes its waiters whenever any child changes state.
var children bell

type bell struct {
	listen  sync.Once
	mu      sync.Mutex
	rung    chan struct{}
	waiters int
}

func (b *bell) until(done func() bool) {
	b.listen.Do(func() {
		b.rung = make(chan struct{})
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGCHLD)
		go b.ring(signals)
	})
	for {
		b.mu.Lock()
		rung := b.rung
		b.waiters++
		b.mu.Unlock()
		if done() {
			return
		}
		<-rung
	}
}

func (b *bell) ring(signals <-chan os.Signal) {
	for range signals {
		b.mu.Lock()
		close(b.rung)
		pause := time.Duration(b.waiters) * wakeCost
		b.rung, b.waiters = make(chan struct{}), 0
		b.mu.Unlock()
		if pause >= time.Millisecond { // timers are no finer
			time.Sleep(pause)
		}
	}
}
