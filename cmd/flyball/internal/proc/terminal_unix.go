//go:build unix

package proc

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Jobs are outside the terminal's foreground group, so the command does for them
// what a shell would: it passes on Ctrl-Z, and lends the terminal to one that asks.

// controlJobs passes SIGTSTP on to the jobs, and disarms SIGPIPE, until stop is called.
func controlJobs() (stop func()) {
	stops, pipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE) // ignoring it would be inherited
	signal.Notify(stops, syscall.SIGTSTP)
	go func() {
		for range stops {
			family.suspend()
		}
	}()
	return func() {
		signal.Stop(pipes)
		signal.Stop(stops)
		close(stops)
	}
}

// suspend stops the jobs and then this process, and resumes them when it is resumed.
func (r *registry) suspend() {
	r.awake.Lock()
	defer r.awake.Unlock()
	began := time.Now()
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	r.each(func(p *Process) { p.signalAll(syscall.SIGTSTP) })
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-resumed
	}
	r.each(func(p *Process) {
		if !p.pauses.on() {
			p.thaw()
		}
	})
	r.paused += time.Since(began)
}

// terminal is the controlling terminal, which one job at a time may borrow.
var terminal lender

type lender struct {
	mu       sync.Mutex
	tty      *os.File
	borrower *Process
	asking   map[*Process]bool
}

// stopped is told of a job whose leader a signal has stopped.
func (p *Process) stopped() {
	var sig syscall.Signal
	p.whileRunning(func() {
		if !p.ending && !p.exited {
			sig = p.collect(syscall.WUNTRACED) // each stop is reported once
		}
	})
	t := &terminal
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case sig == syscall.SIGTSTP && t.borrower == p: // Ctrl-Z reached the job alone
		t.takeBack()
		_ = syscall.Kill(0, syscall.SIGTSTP)
	case sig == syscall.SIGTTIN || sig == syscall.SIGTTOU || t.asking[p]:
		p.whileRunning(func() { t.lend(p) })
	}
}

func (p *Process) hasTerminal() bool {
	terminal.mu.Lock()
	defer terminal.mu.Unlock()
	return terminal.borrower == p
}

// lend gives p the terminal if it is ours to give. If not, the next sample asks again.
func (t *lender) lend(p *Process) {
	if t.asking == nil {
		t.asking = make(map[*Process]bool)
	}
	t.asking[p] = true
	if t.tty == nil {
		t.tty, _ = os.Open("/dev/tty")
		if t.tty == nil {
			return
		}
	}
	ours, _ := unix.Getpgid(0)
	if t.foreground() == ours && unix.IoctlSetPointerInt(int(t.tty.Fd()), unix.TIOCSPGRP, p.pid) == nil {
		t.borrower = p
		delete(t.asking, p)
		p.signal(syscall.SIGCONT)
	}
}

func (t *lender) foreground() int {
	group, _ := unix.IoctlGetInt(int(t.tty.Fd()), unix.TIOCGPGRP)
	return group
}

// reclaim is told of each job that has exited.
func (t *lender) reclaim(p *Process) {
	p.mu.Lock()
	told := p.ending
	p.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.asking, p)
	if t.borrower != p {
		return
	}
	t.takeBack()
	if p.exit.Signal == syscall.SIGINT && !told { // Ctrl-C reached the job alone
		_ = syscall.Kill(0, syscall.SIGINT)
	}
}

// takeBack has a child put our group in the foreground. From the background that
// takes a blocked SIGTTOU, which Go offers only between fork and exec.
func (t *lender) takeBack() {
	t.borrower = nil
	ours, _ := unix.Getpgid(0)
	attr := &os.ProcAttr{Sys: &syscall.SysProcAttr{Foreground: true, Pgid: ours, Ctty: int(t.tty.Fd())}}
	if child, err := os.StartProcess("/bin/sh", []string{"sh", "-c", ":"}, attr); err == nil {
		_, _ = child.Wait()
	}
}
