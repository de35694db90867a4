package jobserver

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// readPatience is how long a read may block, as it can when another client
	// takes the token first. Longer holds up the caller; shorter gives up on reads
	// that were only slow to be scheduled.
	readPatience = 20 * time.Millisecond

	// watchPeriod bounds a wait for the pipe, which holds a thread. Shorter wakes more often.
	watchPeriod = 250 * time.Millisecond
)

// A Client counts the jobs of this process against a jobserver. It is safe for
// concurrent use.
type Client struct {
	pipe *pipe

	mu       sync.Mutex
	implicit bool          // the token that make took for this process is in use
	tokens   []byte        // as they were read, since make may tell them apart
	reading  chan struct{} // open while a read that was given up on goes on
	ready    chan struct{} // open while the pipe is watched
	closed   bool
	err      error
}

// ErrClosed means that make has a jobserver and has kept this process from it, as
// it does in a recipe that it does not take for recursive.
var ErrClosed = errors.New("make's jobserver is closed to this command")

// Join returns a client of the jobserver that makeflags names, or nil if it names none.
func Join(makeflags string) (*Client, error) {
	a, ok := parse(makeflags)
	if !ok {
		return nil, nil //nolint:nilnil // most commands run outside make
	}
	p, ok := open(a)
	if !ok {
		return nil, ErrClosed
	}
	return &Client{pipe: p}, nil
}

// Inherited returns the descriptors that children need in order to take part.
func (c *Client) Inherited() []int { return c.pipe.inherited() }

// TryAcquire takes a token if one is free.
func (c *Client) TryAcquire() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.implicit {
		c.implicit = true
		return true
	}
	if c.closed || pending(c.reading) || !c.pipe.readable(0) {
		return false
	}
	// The pipe's mode is shared with make, so it can't be made non-blocking.
	got, unwanted, done := make(chan byte), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		token, ok := c.pipe.take()
		if ok {
			select {
			case got <- token:
			case <-unwanted:
				_ = c.pipe.put(token) // a broken pipe shows in Release too
			}
		}
	}()
	select {
	case token := <-got:
		c.tokens = append(c.tokens, token)
		return true
	case <-done:
	case <-time.After(readPatience):
		close(unwanted)
		c.reading = done
	}
	return false
}

// Ready returns a channel that is closed when TryAcquire is worth trying again.
// It does not tell of this client's own releases.
func (c *Client) Ready() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if pending(c.reading) {
		return c.reading
	}
	if !pending(c.ready) {
		ready := make(chan struct{})
		c.ready = ready
		go func() {
			defer close(ready)
			c.pipe.readable(watchPeriod)
		}()
	}
	return c.ready
}

// Release gives back a token. The implicit one goes last, as no one else can use it.
func (c *Client) Release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release()
}

func (c *Client) release() {
	last := len(c.tokens) - 1
	if last < 0 {
		c.implicit = false
		return
	}
	if err := c.pipe.put(c.tokens[last]); err != nil && c.err == nil {
		c.err = fmt.Errorf("returning a token to make's jobserver: %w", err)
	}
	c.tokens = c.tokens[:last]
}

// Close gives back every token, and reports if any was lost.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	for len(c.tokens) > 0 {
		c.release()
	}
	if c.reading != nil {
		select {
		case <-c.reading:
		case <-time.After(watchPeriod):
			return c.err // the read still needs the pipe
		}
	}
	return errors.Join(c.err, c.pipe.close())
}

func pending(c chan struct{}) bool {
	select {
	case <-c:
		return false
	default:
		return c != nil
	}
}
