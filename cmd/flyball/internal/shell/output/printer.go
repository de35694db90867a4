// Package output keeps the output of jobs apart: whole jobs or whole lines, in
// the order of input or of ending. Its memory is bounded, and it holds one file.
package output

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/scratch"
)

const (
	// No job starts while ended jobs take maxHeld bytes of memory. Less lets a
	// straggler hold up an ordered run sooner. Past half of it they go to disk.
	maxHeld = 32 << 20
	// Nor while printing has fallen maxBehind bytes behind. More runs further
	// ahead of a consumer that may never read on.
	maxBehind = 16 << 20
	// jobCost is about what an ended job takes beside its text.
	jobCost = 1 << 10
	// With Stream, jobs wait for their turn once maxSpooled bytes are on disk. Less
	// makes commands with much output take turns sooner.
	maxSpooled = 256 << 20
	// lastWords is how long an interrupted run waits for its output to be read.
	// Longer prints more jobs that had ended, and makes Ctrl-C slower under a pager.
	lastWords = 500 * time.Millisecond
)

// Config sets up a Printer.
type Config struct {
	Stdout, Stderr io.Writer
	Ordered        bool               // print jobs in the order of Add
	Lines          bool               // print whole lines as they come
	Stream         bool               // with Ordered and Lines, also print parts of lines
	Merged         bool               // capture standard error as part of standard output
	Around         func(write func()) // called around writing
	Failed         func(error)        // called if output is lost; nothing more is printed
}

// A Printer prints the output of jobs. It is safe for concurrent use.
type Printer struct {
	Config
	spool     spool
	talkative atomic.Bool  // some job might have filled a pipe
	pieces    atomic.Int64 // written so far
	spoolRoom int64        // see maxSpooled

	writing sync.Mutex
	err     error
	tagged  []byte

	mu           sync.Mutex
	queue        []*Job // all jobs if Ordered, else those that have ended
	printing     bool   // some goroutine is working through the queue
	blocked      int    // running jobs that are printing lines
	held, behind int64  // of ended jobs: their memory, and that with their disk
	changed      chan struct{}
	turn         sync.Cond // the first of the queue has changed, or is delayed
	cut          bool      // no more jobs are printed
}

// New returns a Printer, which must be closed.
func New(c Config) *Printer {
	p := &Printer{Config: c, changed: make(chan struct{}, 1)}
	p.spool.file, p.spool.err = scratch.New() // now, as descriptors may run out later
	if p.spool.err == nil {
		p.spoolRoom = maxSpooled
	}
	p.turn.L = &p.mu
	return p
}

// Close removes whatever was not printed.
func (p *Printer) Close() {
	if p.spool.file != nil {
		_ = p.spool.file.Close() // nothing in it is wanted
	}
}

// Add returns the next job, whose lines begin with tag. It waits while too much
// is unprinted, and reports false if ctx ends first. Only one goroutine may call it.
func (p *Printer) Add(ctx context.Context, tag string) (*Job, bool) {
	p.mu.Lock()
	for p.held > maxHeld || p.printing && p.behind > maxBehind || p.blocked > 0 {
		p.mu.Unlock()
		select {
		case <-p.changed:
		case <-ctx.Done():
			return nil, false
		}
		p.mu.Lock()
	}
	defer p.mu.Unlock()
	j := &Job{printer: p, tag: tag, live: p.Lines}
	j.streams = [2]stream{{to: p.Stdout, buffer: buffer{spool: &p.spool}}, {to: p.Stderr, buffer: buffer{spool: &p.spool}}}
	if p.Ordered {
		p.queue = append(p.queue, j)
		j.live = p.Lines && len(p.queue) == 1 && !p.cut
		j.oldest = j.live
	}
	return j, true
}

func (p *Printer) signal() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// Last says that, if the printer is Ordered, no job after j is to be printed.
// Call it before End.
func (j *Job) Last() {
	j.printer.mu.Lock()
	defer j.printer.mu.Unlock()
	j.last = j.printer.Ordered
}

// Insist has j's standard error printed even after the last job, as it says why
// the run stopped. Call it before End.
func (j *Job) Insist() {
	j.printer.mu.Lock()
	defer j.printer.mu.Unlock()
	j.insists = true
}

// Delayed says that j could not start for now. Later jobs then never wait for its
// turn to end, as they may hold what it needs.
func (j *Job) Delayed() {
	j.printer.mu.Lock()
	defer j.printer.mu.Unlock()
	j.delayed = true
	j.printer.turn.Broadcast()
}

// awaitRoom returns when the disk may hold more, or j is the oldest job.
func (j *Job) awaitRoom() {
	p := j.printer
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) > 0 && !p.queue[0].delayed && !j.oldest && !p.cut && p.spool.used() >= p.spoolRoom {
		p.turn.Wait()
	}
}

// Hurry is for a run that was interrupted. It returns when printed is closed, or
// soon after at the end of a job, unless the reader has stopped in the middle of one.
func (p *Printer) Hurry(printed <-chan struct{}) {
	for before := int64(-1); before != p.pieces.Load(); {
		before = p.pieces.Load()
		select {
		case <-printed:
			return
		case <-time.After(lastWords):
		}
		p.mu.Lock()
		p.cut = true
		p.turn.Broadcast()
		p.mu.Unlock()
	}
}

// End says that j has all its output. Once that is written, printed is called
// unless it is nil; size is the memory that printed holds on to.
//
// End may take as long as printing does, but only in one goroutine at a time.
// When every job's End has returned, all is printed.
func (j *Job) End(size int, printed func()) {
	p := j.printer
	p.mu.Lock()
	crowded := p.held > maxHeld/2
	p.mu.Unlock()
	memory, disk := j.pack(crowded)

	p.mu.Lock()
	defer p.mu.Unlock()
	j.ended, j.printed = true, printed
	j.held = memory + int64(jobCost+size+len(j.tag))
	j.behind = j.held + disk
	p.held, p.behind = p.held+j.held, p.behind+j.behind
	if !p.Ordered {
		p.queue = append(p.queue, j)
	}
	if !p.printing {
		p.printing = true
		p.printQueue()
		p.printing = false
		p.signal()
	}
}

// printQueue prints the jobs whose turn has come. It is called with the lock, and
// lets go of it while it writes.
func (p *Printer) printQueue() {
	var promoted *Job
	for len(p.queue) > 0 {
		j := p.queue[0]
		ended, cut := j.ended, p.cut
		if !ended && (!p.Lines || cut || j == promoted) {
			return
		}
		p.mu.Unlock()
		if cut {
			j.drop()
		} else {
			written := j.flush()
			if written && ended && j.printed != nil {
				j.printed()
			}
		}
		p.mu.Lock()
		promoted, j.oldest = j, true
		p.turn.Broadcast()
		if ended {
			p.cut = p.cut || j.last
			p.queue[0], p.queue = nil, p.queue[1:]
			p.held, p.behind = p.held-j.held, p.behind-j.behind
			p.signal()
		}
	}
}

// write calls emit with the output to itself, and reports whether all is well.
func (p *Printer) write(emit func() error) bool {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.err == nil {
		p.Around(func() { p.err = emit() })
		if p.err != nil {
			p.Failed(p.err)
		}
	}
	return p.err == nil
}

func (p *Printer) block(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocked += n
	if p.blocked == 0 {
		p.signal()
	}
}
