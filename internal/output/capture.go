package output

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// linger is how long output is awaited from what a job left running in the
	// background. Longer keeps more of it, and delays a job that starts a daemon.
	linger = time.Second
	// pipeSize is the most that a pipe holds.
	pipeSize = 1 << 20
)

// A Capture is the pipes that carry one attempt's output to its Job.
type Capture struct {
	Stdout, Stderr *os.File // for the process

	job     *Job
	readers [2]*os.File
	reading sync.WaitGroup
}

// Capture returns new pipes into j. They are never reused, as a job's children
// may still hold them. Call Start, and then Wait.
func (j *Job) Capture() (*Capture, error) {
	c := &Capture{job: j}
	var err error
	if c.readers[Stdout], c.Stdout, err = os.Pipe(); err != nil {
		return nil, err
	}
	if c.readers[Stderr], c.Stderr, err = os.Pipe(); err != nil {
		_, _ = c.readers[Stdout].Close(), c.Stdout.Close()
		return nil, err
	}
	return c, nil
}

// Start begins to read. Call it when the process has started, or has failed to.
func (c *Capture) Start() {
	_, _ = c.Stdout.Close(), c.Stderr.Close()
	c.reading.Add(2)
	go c.read(Stdout)
	go c.read(Stderr)
}

// Wait returns when the output has been read. Call it once the process has ended.
func (c *Capture) Wait() {
	for _, r := range c.readers {
		_ = r.SetReadDeadline(time.Now().Add(linger)) // it may be closed, and Windows has none
	}
	c.reading.Wait()
}

func (c *Capture) read(s Stream) {
	r := c.readers[s]
	if err := c.copy(s, r); !errors.Is(err, os.ErrDeadlineExceeded) {
		_ = r.Close()
		c.reading.Done()
		return
	}
	// The job's own output may still be in the pipe, if we were held up.
	_ = r.SetReadDeadline(time.Time{})
	_ = c.copy(s, io.LimitReader(ready{r}, pipeSize))
	c.reading.Done()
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
		if c.job.Write(s, buf[:n]); n == len(buf) && n < blockSize {
			block := blocks.Get().(*[blockSize]byte)
			defer blocks.Put(block)
			buf = block[:]
		}
	}
}
