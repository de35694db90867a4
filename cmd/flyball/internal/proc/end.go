package proc

import (
	"cmp"
	"syscall"
	"time"
)

const (
	// killAfter is the default for Config.KillAfter. Longer lets more jobs clean
	// up, and is later to end one that has hung.
	killAfter = 10 * time.Second

	// dying is how long a killed job is waited for. Longer holds up the command
	// for a process that is stuck in the kernel, or that is not ours to kill.
	dying = 2 * time.Second

	// slowestLook bounds the time between looks at a job that is ending. Longer
	// is later to see it gone; shorter lists every process more often.
	slowestLook = 100 * time.Millisecond
)

// A cause is why a job is ended.
type cause int

const (
	interrupted cause = iota // by the user, who can send a second signal
	cancelled
	timedOut
)

// timeOutAfter ends the job once it has run for d, not counting time for which it
// is suspended or paused.
func (p *Process) timeOutAfter(d time.Duration) {
	before := p.stoppedFor()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waited && p.reaped {
		return
	}
	p.timer = time.AfterFunc(d, func() {
		if owed := p.stoppedFor() - before; owed > 0 {
			p.timeOutAfter(owed)
		} else {
			p.end(syscall.SIGTERM, timedOut)
		}
	})
}

func (p *Process) stoppedFor() time.Duration {
	suspended := family.pausedFor()
	p.mu.Lock()
	defer p.mu.Unlock()
	return suspended + p.pauses.elapsed()
}

// end sends the job sig, and returns when it has gone or has been killed.
func (p *Process) end(sig syscall.Signal, why cause) {
	p.mu.Lock()
	if p.ending {
		p.mu.Unlock()
		return
	}
	p.ending, p.timedOut = true, why == timedOut
	p.pauses.stop() // the dismissal wakes it
	reaped := p.reaped
	p.mu.Unlock()
	defer close(p.ended)
	if reaped {
		return
	}

	grace := cmp.Or(p.slot.pool.config.KillAfter, killAfter)
	d := dismissal{signal: sig}
	for began := time.Now(); p.press(&d); time.Sleep(min(time.Millisecond+time.Since(began)/8, slowestLook)) {
		killed := p.killedAt()
		switch {
		case !killed.IsZero() && time.Since(killed) > dying:
			return
		case !killed.IsZero() || sig == syscall.SIGKILL:
			p.whileRunning(p.killNow) // again, for any offshoot that has been seen since
		case why != interrupted && time.Since(began) > grace:
			p.whileRunning(p.killNow)
			say("killed %v, which had not ended %v after it was told to", p, grace)
		}
	}
}

// press goes on with d, and reports whether anything of the job lives. It works on
// a copy, so that the lock is not held while processes are listed. The group's
// number stays ours meanwhile, as nothing is reaped while the job is ending.
func (p *Process) press(d *dismissal) bool {
	p.mu.Lock()
	g := p.group
	p.mu.Unlock()
	return d.press(&g)
}

// killNow leaves the job no time to clean up. The caller holds the lock.
func (p *Process) killNow() {
	p.kill()
	if p.killed.IsZero() {
		p.killed = time.Now()
	}
}

func (p *Process) killedAt() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.killed
}
