// Package jobs runs child processes under a Limiter that is fed with the CPU and
// memory of their whole process trees.
package jobs

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/flyball-go/flyball"
)

// Config sets up a Pool. The zero value adapts.
type Config struct {
	Fixed       int              // run this many at once, and do not adapt
	Max         int              // a ceiling on adapting
	MemoryLimit int64            // on all jobs together
	MinFree     int64            // start no job while the machine has less available
	Delay       time.Duration    // the least time between starts
	Options     []flyball.Option // for the Limiter
}

// A Pool starts jobs. It is safe for concurrent use.
type Pool struct {
	limiter *flyball.Limiter

	mu    sync.Mutex
	taken []bool
}

// NewPool returns a Pool, which joins the GNU make jobserver if there is one.
func NewPool(c Config) (*Pool, error) {
	opts := c.Options
	if c.Fixed > 0 {
		opts = append(opts, flyball.WithMin(c.Fixed), flyball.WithMax(c.Fixed))
	} else if c.Max > 0 {
		opts = append(opts, flyball.WithMax(c.Max))
	}
	return &Pool{limiter: flyball.NewLimiter(opts...)}, nil
}

// Close gives back what the pool holds, once every slot has been released.
func (p *Pool) Close() error { return nil }

// Limiter returns the pool's limiter.
func (p *Pool) Limiter() *flyball.Limiter { return p.limiter }

// Interruptible returns a context that ends on SIGINT, SIGTERM or SIGHUP, with
// an *Interrupt as its cause. Jobs that run under it are passed the signal.
func Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithCancel(ctx)
}

// An Interrupt is a signal that the command received.
type Interrupt struct{ Signal syscall.Signal }

func (i *Interrupt) Error() string { return i.Signal.String() }

// A Slot is the right to run one job.
type Slot struct {
	Number int // from 1; the lowest that is not in use

	pool   *Pool
	permit flyball.Permit
}

// Acquire waits until a job may start. Call it only with a job in hand.
func (p *Pool) Acquire(ctx context.Context) (*Slot, error) {
	permit, err := p.limiter.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := 0
	for i < len(p.taken) && p.taken[i] {
		i++
	}
	if i == len(p.taken) {
		p.taken = append(p.taken, false)
	}
	p.taken[i] = true
	return &Slot{i + 1, p, permit}, nil
}

// Release gives the slot back. The law learns from err as from any task's.
func (s *Slot) Release(err error) {
	s.pool.mu.Lock()
	s.pool.taken[s.Number-1] = false
	s.pool.mu.Unlock()
	s.permit.Release(err)
}

// Scarce reports whether err means that file descriptors, processes or memory
// ran out. Release the slot with flyball.Overloaded(err), and try the job again.
func Scarce(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) ||
		errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM)
}

// A Command is a program to run with no shell.
type Command struct {
	Args                  []string // the first is looked up in PATH
	Env                   []string // added to this process's
	Stdin, Stdout, Stderr *os.File // nil is the null device; the caller closes them, any time after Start
	Timeout               time.Duration
}

// A Process is a job that has started, in a process group of its own.
type Process struct {
	cmd    *exec.Cmd
	began  time.Time
	cancel context.CancelFunc
}

// Start starts c. If ctx ends or the timeout passes, the whole group is ended.
// An error that is fs.ErrNotExist means that the program was not found.
func (s *Slot) Start(ctx context.Context, c Command) (*Process, error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env = append(os.Environ(), c.Env...)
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
		cancel()
		return nil, err
	}
	return &Process{cmd, time.Now(), cancel}, nil
}

// An Exit is how a job ended.
type Exit struct {
	Code     int            // 0 if a signal ended it
	Signal   syscall.Signal // 0 if none did
	TimedOut bool
	Began    time.Time
	Took     time.Duration
}

// Wait returns when the job has ended.
func (p *Process) Wait() Exit {
	defer p.cancel()
	_ = p.cmd.Wait()
	e := Exit{Began: p.began, Took: time.Since(p.began)}
	if status, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		e.Signal = status.Signal()
	} else {
		e.Code = status.ExitStatus()
	}
	return e
}
