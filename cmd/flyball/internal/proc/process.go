package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// heldNotice is how long a job's background may hold it open before the user is
// told why. Shorter remarks on children that were about to end.
const heldNotice = 5 * time.Second

// A Command is a program to run with no shell.
type Command struct {
	Args                  []string // the first is looked up in PATH
	Env                   []string // added to this process's
	Stdin, Stdout, Stderr *os.File // nil is the null device; the caller closes them, any time after Start
	Dir                   string   // where it runs, if not here
	Timeout               time.Duration
	Started               func() // if set, is called once it runs
}

// An Exit is how a job ended.
type Exit struct {
	Code     int            // 0 if a signal ended it
	Signal   syscall.Signal // 0 if none did
	TimedOut bool
	Began    time.Time
	Took     time.Duration

	CPU        time.Duration // user and system time of its tree
	PeakMemory int64         // bytes, of its tree; may be 0 for a job both brief and small
}

// Status returns e as a shell would give it, or 255 for a timeout.
func (e Exit) Status() int {
	switch {
	case e.TimedOut:
		return 255
	case e.Signal != 0:
		return 128 + int(e.Signal)
	}
	return e.Code
}

// A Process is a job that has started, in a process group of its own.
type Process struct {
	group
	slot  *Slot
	meter *meter
	args  []string
	began time.Time

	interrupt func()        // called when its context ends
	detach    func() bool   // from its context
	ended     chan struct{} // closed when an attempt to end the group is over

	// A group's number can't be reused while a child in it is yet to be reaped, so
	// it is signalled only under mu and before the last of those is.
	mu       sync.Mutex
	exited   bool // the leader has
	reaped   bool
	waited   bool // for; what is left is no longer measured
	ending   bool // it has been told to end
	pauses   stopwatch
	timer    *time.Timer
	killed   time.Time
	timedOut bool
	exit     Exit
}

// Start starts c. If ctx ends or the timeout passes, the whole group is ended:
// after an [Interrupt] it may take its time, and otherwise Config.KillAfter.
// An error that is fs.ErrNotExist means that the program was not found. Every
// Process must be waited for.
func (s *Slot) Start(ctx context.Context, c Command) (p *Process, err error) {
	s.pool.alive.RLock()
	defer func() {
		if err != nil {
			s.pool.alive.RUnlock()
		}
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(c.Args) == 0 {
		return nil, &fs.PathError{Op: "exec", Err: syscall.ENOENT}
	}
	p = &Process{slot: s, meter: s.pool.meter, args: c.Args, ended: make(chan struct{})}
	a := p.meter.open()
	if err := family.start(p, s.pool.launcher, c); err != nil {
		p.meter.drop(a)
		return nil, err
	}
	if delay := s.pool.config.Delay; delay > 0 {
		s.pool.mu.Lock()
		s.pool.postpone(delay)
		s.pool.mu.Unlock()
	}
	p.meter.started(p, a)
	p.interrupt = func() {
		if i, ok := errors.AsType[*Interrupt](context.Cause(ctx)); ok {
			p.end(i.Signal, interrupted)
		} else {
			p.end(syscall.SIGTERM, cancelled)
		}
	}
	p.detach = context.AfterFunc(ctx, p.interrupt)
	if c.Timeout > 0 {
		p.timeOutAfter(c.Timeout)
	}
	if c.Started != nil {
		c.Started()
	}
	return p, nil
}

// String returns the start of the job's command, for a message.
func (p *Process) String() string { return fmt.Sprintf("%.100q", strings.Join(p.args, " ")) }

// whileRunning calls f if the job's group may still be signalled.
func (p *Process) whileRunning(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.reaped {
		f()
	}
}

// Wait returns when the job has ended: its first process, or if it was told to
// end, all of its group. Call it once, before the slot is released. What the job
// left in the background is ended by its context or timeout until that release.
func (p *Process) Wait() Exit {
	p.await()
	return p.finish()
}

// An Output is the pipes that a job writes to.
type Output interface {
	// AwaitWriters returns when no process holds them, or giveUp is closed.
	AwaitWriters(giveUp <-chan struct{})
}

// WaitFor is Wait for a job that lasts as long as any process holds out, so that
// its background children finish and are heard.
func (p *Process) WaitFor(out Output) Exit {
	p.await()
	notice := time.AfterFunc(heldNotice, func() {
		p.slot.pool.heldOpen.Do(func() {
			say("waiting for what %v left in the background, which holds its output. To leave a daemon running, add >/dev/null 2>&1 to it.", p)
		})
	})
	out.AwaitWriters(p.ended)
	notice.Stop()
	return p.finish()
}

func (p *Process) finish() Exit {
	defer p.slot.pool.alive.RUnlock()
	p.lockSettled()
	p.waited = true
	p.unpause()
	e, lingers := p.exit, !p.reaped
	e.TimedOut, e.Began, e.Took = p.timedOut, p.began, time.Since(p.began)
	if p.pauses.total > 0 {
		p.slot.untimed = true
	}
	p.mu.Unlock()
	p.meter.ended(p, &e)
	if lingers {
		p.slot.lingering = append(p.slot.lingering, p)
	} else {
		p.forget()
	}
	return e
}

// lockSettled takes the lock, once any attempt to end the group is over.
func (p *Process) lockSettled() {
	p.mu.Lock()
	if p.ending {
		p.mu.Unlock()
		<-p.ended
		p.mu.Lock()
	}
}

// forget lets what is left of the group go on by itself.
func (p *Process) forget() {
	detached := p.detach()
	if !detached {
		p.interrupt() // it is about to be called, and must not come too late
	}
	p.lockSettled()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.branch(tree.Usage{})
	if !p.reaped {
		p.reaped = true
		p.release()
	}
	p.mu.Unlock()
	family.remove(p)
}

// Memory returns the bytes that the job's tree held at the latest sample, with
// the page cache left out. It is 0 before the first and after Wait.
func (p *Process) Memory() int64 {
	p.meter.mu.Lock()
	defer p.meter.mu.Unlock()
	if a := p.meter.accounts[p]; a != nil {
		return a.usage.Memory
	}
	return 0
}
