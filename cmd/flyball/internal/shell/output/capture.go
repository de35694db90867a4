package output

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// heldPeriod is how often pipes that are still being read are checked for
	// writers. Longer charges a job with more of a slow consumer's time.
	heldPeriod = 20 * time.Millisecond
	// A job that ends within brief leaves its output in the pipes, which spares it
	// two goroutines and the poller. Longer holds up the first job that fills one.
	brief = 20 * time.Millisecond
	// The least and the most that a pipe holds.
	smallPipe, largePipe = 4 << 10, 1 << 20
)

// A Capture is the pipes that carry one attempt's output to its Job.
type Capture struct {
	stdout, stderr *os.File // for the process

	job     *Job
	ends    [2]readEnd
	timer   *time.Timer
	readers [2]*os.File      // of the ends that a goroutine reads
	done    [2]chan struct{} // closed when it has
	watched sync.Once
}

// Capture returns new pipes into j. They are never reused, as a job's children
// may still hold them. Call Start, and then Wait.
func (j *Job) Capture() (*Capture, error) {
	c := &Capture{job: j}
	var err error
	c.ends[Stdout], c.stdout, err = pipe()
	if err != nil {
		return nil, err
	}
	c.ends[Stderr], c.stderr, err = pipe()
	if err != nil {
		_, _ = c.ends[Stdout].file().Close(), c.stdout.Close()
		return nil, err
	}
	return c, nil
}

// Files returns the process's standard output and error.
func (c *Capture) Files() (stdout, stderr *os.File) {
	if c.job.printer.Merged { // only one pipe keeps the order between the two
		return c.stdout, c.stdout
	}
	return c.stdout, c.stderr
}

// Start begins to read. Call it when the process has started, or has failed to.
func (c *Capture) Start() {
	_, _ = c.stdout.Close(), c.stderr.Close()
	if p := c.job.printer; p.Lines || p.talkative.Load() {
		c.watch(false)
	} else {
		c.timer = time.AfterFunc(brief, func() { c.watch(false) })
	}
}

// watch starts a goroutine for each pipe, unless the process has ended and the
// pipe can be finished now. Only the first call counts.
func (c *Capture) watch(ended bool) {
	c.watched.Do(func() {
		for s := range Stream(len(c.ends)) {
			finished := ended && c.ends[s].finish(func(p []byte) { c.job.Write(s, p) })
			if !finished {
				c.readers[s], c.done[s] = c.ends[s].file(), make(chan struct{})
				go c.read(s)
			}
		}
	})
}

// AwaitWriters returns when no process holds the pipes any more, which may be
// after the job's first process has ended. If giveUp is closed before then, only
// what they have written so far is kept. Call it once that process has ended.
func (c *Capture) AwaitWriters(giveUp <-chan struct{}) {
	c.settle()
	for s, r := range c.readers {
		for r != nil && hasWriter(r) {
			select {
			case <-c.done[s]:
				r = nil
			case <-giveUp:
				_ = r.SetReadDeadline(time.Now()) // it may be closed, and Windows has none
				r = nil
			case <-time.After(heldPeriod):
			}
		}
	}
}

// Wait returns when the output has been read to its end. Call it once the process has ended.
func (c *Capture) Wait() {
	c.settle()
	for _, done := range c.done {
		if done != nil {
			<-done
		}
	}
}

func (c *Capture) settle() {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.watch(true)
}

func (c *Capture) read(s Stream) {
	r := c.readers[s]
	if err := c.copy(s, r); !errors.Is(err, os.ErrDeadlineExceeded) {
		_ = r.Close()
		close(c.done[s])
		return
	}
	// The job's own output may still be in the pipe, if we were held up.
	_ = r.SetReadDeadline(time.Time{})
	_ = c.copy(s, io.LimitReader(ready{r}, largePipe))
	close(c.done[s])
	_, _ = io.Copy(io.Discard, r) // a closed pipe would kill the daemon
	_ = r.Close()
}

// copy reads r until the error that it returns.
func (c *Capture) copy(s Stream, r io.Reader) error {
	// Most streams stay short, and a waiting job should not hold a block for each.
	buf := make([]byte, 256)
	for {
		n, err := r.Read(buf)
		if err != nil {
			return err
		}
		c.job.Write(s, buf[:n])
		if n == len(buf) && n < blockSize {
			block := blocks.Get().(*[blockSize]byte)
			defer blocks.Put(block)
			buf = block[:]
		}
	}
}
