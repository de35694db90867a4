// Package progress draws the live line of a run: how far it is, how fast it goes,
// and what its limit is doing.
//
// It does not use mpb, which redraws by erasing the rows above the cursor. In a trial
// of mpb v8.17 in tmux, that wiped a line written to standard output, and text with no
// final newline even when it went through mpb's writer, which also holds output back
// until the next frame. Jobs write both kinds.
package progress

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball"
)

const (
	// A run that ends within quietStart shows nothing. Less makes short runs flash.
	quietStart = 400 * time.Millisecond
	// The time between frames. Less is smoother, and takes CPU from the jobs.
	terminalPeriod = 200 * time.Millisecond
	// The same in a file or pipe, where every frame stays as a line.
	logPeriod = time.Second
)

// Config sets up a Bar.
type Config struct {
	Out   *os.File // standard error
	Force bool     // write plain lines if Out is not a terminal that can redraw one
	Stats func() flyball.Stats
}

// A Bar is the live line. It is safe for concurrent use. A nil Bar is off.
type Bar struct {
	done, total atomic.Int64
	stats       func() flyball.Stats

	mu      sync.Mutex
	screen  screen
	meter   meter
	timer   *time.Timer
	stopped bool
}

// Start returns a Bar, which is off unless it is forced or Out is a terminal.
func Start(c Config) *Bar {
	if t, ok := openTerminal(c.Out); ok {
		return start(t, c.Stats)
	}
	if c.Force {
		return start(log{c.Out}, c.Stats)
	}
	return nil
}

func start(s screen, stats func() flyball.Stats) *Bar {
	b := &Bar{stats: stats, screen: s, meter: newMeter(time.Now())}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.timer = time.AfterFunc(quietStart, b.tick)
	return b
}

// SetTotal says how many jobs there are in all, so that the time left can be shown.
func (b *Bar) SetTotal(n int) {
	if b != nil {
		b.total.Store(int64(n))
	}
}

// Add counts n more jobs as done.
func (b *Bar) Add(n int) {
	if b != nil {
		b.done.Add(int64(n))
	}
}

// Around calls write, with the line out of its way. It does so even if the Bar is
// off or stopped. write may call Add and SetTotal, but not Around or Stop.
func (b *Bar) Around(write func()) {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.screen.hide()
		defer b.screen.restore()
	}
	write()
}

// Stop takes the line off a terminal, or writes the last one of a log.
// A second Stop does nothing.
func (b *Bar) Stop() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.stopped {
		b.stopped = true
		b.timer.Stop()
		b.screen.finish(b.frame())
	}
}

func (b *Bar) tick() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.stopped {
		b.timer.Reset(b.screen.show(b.frame()))
	}
}

func (b *Bar) frame() frame {
	return b.meter.observe(time.Now(), b.done.Load(), b.total.Load(), b.stats())
}
